import tracemalloc
from dataclasses import replace

import arviz as az
import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.stats import multivariate_normal
from support import draw_of

import bayescrowd as bc
from bayescrowd.workflow import likelihood, psis


@pytest.fixture(scope="module")
def exact(tiny, log_evidence):
    frame = tiny.frame
    without = {
        "annotation": [frame.drop(row) for row in frame.index],
        "item": [frame[frame["item"] != item] for item in tiny.items],
    }
    whole = log_evidence(frame)
    return {by: [whole - log_evidence(rest) for rest in each] for by, each in without.items()}


@pytest.mark.parametrize("by", ["annotation", "item"])
def test_loo_matches_exact_leave_one_out(tiny_fit, exact, by):
    result = bc.loo(tiny_fit, by, draws=4000)
    assert result.elpd_i.dims == (by,)
    np.testing.assert_allclose(result.elpd_i, exact[by], atol=0.06)
    assert result.elpd == pytest.approx(sum(exact[by]), abs=0.15)


def test_one_item_a_fold_matches_exact_leave_one_out(tiny_fit, exact):
    result = bc.kfold(tiny_fit, "item", folds=7, draws=1000)
    np.testing.assert_allclose(result.elpd_i, exact["item"], atol=0.08)


def test_loo_in_blocks_on_disk_is_arviz_loo(tiny_fit, monkeypatch):
    tree = tiny_fit.idata.copy()
    tree["log_likelihood"] = bc.log_likelihood(tiny_fit).to_dataset()
    theirs = az.loo(tree, pointwise=True, reff=1.0)
    monkeypatch.setattr(likelihood, "BLOCK_BYTES", 100_000)
    ours = bc.loo(tiny_fit, draws=4000)
    np.testing.assert_allclose(ours.elpd_i, theirs.elpd_i)
    np.testing.assert_allclose(ours.pareto_k, theirs.pareto_k)
    np.testing.assert_allclose([ours.se, ours.p], [theirs.se, theirs.p])
    assert ours.elpd_i["labelled_by"].values.tolist() == tiny_fit.data.frame["annotator"].tolist()


def test_transposing_holds_only_a_block(monkeypatch):
    monkeypatch.setattr(likelihood, "BLOCK_BYTES", 2**18)
    rows = (np.full(20_000, draw) for draw in range(100))
    tracemalloc.start()
    total = sum(block.sum() for block in likelihood._transposed(rows, 100, 20_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 20_000 * 4950
    assert peak < 8 * 100 * 20_000 / 4


def test_a_point_that_no_draw_moves_keeps_its_value():
    elpd, _, penalty = psis.leave_out(np.full((1, 100), -2.0))
    np.testing.assert_allclose([elpd[0], penalty[0]], [-2, 0], atol=1e-12)


@pytest.mark.parametrize("draws", [25, 226, 1000])
def test_smoothing_is_arviz_smoothing_for_light_and_heavy_tails(draws):
    rng = np.random.default_rng(0)
    logs = -np.geomspace(0.01, 30, 40)[:, None] * rng.normal(size=(40, draws)) ** 2
    np.testing.assert_allclose(psis.leave_out(logs), array_stats.loo(logs[:, None]), atol=1e-9)


def test_the_density_of_ratings_is_in_the_users_units():
    data = bc.datasets.simulate_ratings(30, 4, 3, (100, 900), crowd={"ordinary": 1}).data
    model = bc.MCBS(tails=None, adversary=0)
    fit, frame = model.fit(data), data.frame
    draw, units = draw_of(fit), model.units(fit.problem)
    centre = units.from_standard(draw["item_mean"])
    expected = []
    for _, rows in frame.groupby("item"):
        who = data.annotators.get_indexer(rows["annotator"])
        slope, noise = fit.belief.slope[who], fit.belief.noise[who]
        shared = np.outer(slope, slope) * units.spread**2 / draw["item_precision"]
        ratings = multivariate_normal(
            fit.belief.intercept[who] + slope * centre, shared + np.diag(noise**2)
        )
        expected.append(ratings.logpdf(rows["label"]))
    np.testing.assert_allclose(bc.log_likelihood(fit, "item")[0, 0], expected, atol=0.01)


@pytest.mark.parametrize("by", ["annotation", "item"])
def test_kfold_agrees_with_loo_on_ratings(panel_fit, by):
    folded = bc.kfold(bc.MCBS().fit(panel_fit.data), by, folds=3)
    assert -0.12 < (folded.elpd - bc.loo(panel_fit, by, draws=100).elpd) / len(panel_fit.data) < 0


def test_compare_puts_the_right_model_first(crowd, crowd_fit):
    fits = {"coin": bc.OneCoin().sample(crowd.data, draws=250), ("ibcc", 1): crowd_fit}
    table = bc.compare(fits, "item")
    assert table.index.tolist() == [("ibcc", 1), "coin"]
    best, other = table.iloc[0], table.iloc[1]
    assert other["elpd_diff"] == pytest.approx(other["elpd"] - best["elpd"])
    assert other["elpd_diff"] < -3 * other["dse"] < 0
    assert best["weight"] > 0.8
    assert table["weight"].sum() == pytest.approx(1)
    assert best["bad_k"] <= 5
    assert best["log_loss"] == bc.evaluate(crowd_fit)["log_loss"]


def test_kfold_compares_map_fits_and_ignores_their_estimates(crowd):
    coin, full = bc.OneCoin().fit(crowd.data), bc.IBCC().fit(crowd.data)
    fits = {"coin": coin, "ibcc": full, "same": replace(coin, model=bc.IBCC())}
    table = bc.compare(fits, method="kfold", folds=2)
    assert table.index[-1] == "coin"
    assert table.loc["same", "elpd"] == table.loc["ibcc", "elpd"]
    assert table.loc["ibcc", "elpd"] < bc.log_likelihood(full).sum()


def test_bad_pareto_k_points_to_kfold():
    data = bc.datasets.simulate_categories(10, 40, 30, 6, crowd={"ordinary": 1}).data
    with pytest.warns(UserWarning, match="method='kfold'"):
        table = bc.compare({"a": bc.IBCC().sample(data, draws=250)}, "item")
    assert table.loc["a", "bad_k"] > 5


def test_fits_that_cannot_be_compared_are_refused(tiny, tiny_fit):
    others = {
        "'b' is a MAP fit.*kfold": bc.IBCC().fit(tiny),
        "no graph": bc.MajorityVote().fit(tiny),
        "different data": replace(tiny_fit, data=tiny.subset(np.arange(1, len(tiny)))),
        "different known": replace(tiny_fit, known=tiny.with_known({0: 0})[1]),
        "as categories and as ratings": replace(tiny_fit, data=tiny.as_kind("ratings")),
    }
    for reason, other in others.items():
        with pytest.raises(ValueError, match=reason):
            bc.compare({"a": tiny_fit, "b": other})
    with pytest.raises(ValueError, match="dict"):
        bc.compare([tiny_fit])
    with pytest.raises(ValueError, match="by="):
        bc.compare({"a": tiny_fit}, by="annotator")
