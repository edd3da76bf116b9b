import pickle
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, special

import bayescrowd as bc
from bayescrowd.annotations.groups import groups_of
from bayescrowd.core.joint import GROUP_SD_PRIOR
from bayescrowd.kernels import truths
from bayescrowd.kinds.categories.link.joint import GROUP_SDS
from bayescrowd.kinds.categories.link.kernel import Posterior

KINDS = ["categories", "ratings"]
SYSTEMS = pd.Series(np.array(["flattered", "good", "poor"])[np.arange(600) % 3])


@cache
def panel(kind):
    """A simulated panel of five judges, who all overrate one of three systems."""
    rng, flattered = np.random.default_rng(0), (SYSTEMS == "flattered").to_numpy()
    level = SYSTEMS.map({"flattered": 0.45, "good": 0.65, "poor": 0.25}).to_numpy()
    if kind == "categories":
        truth = rng.random(600) < level
        seen = truth | (flattered & (rng.random(600) < 0.6))
        labels = seen[:, None] ^ (rng.random((600, 5)) < 0.15)
        labels, truth = (np.where(each, "right", "wrong") for each in (labels, truth))
    else:
        truth = rng.normal(10 * level, 2).clip(0, 10)
        seen = truth + 3 * flattered + rng.normal(0, 0.7, 600)
        labels = rng.normal(seen[:, None], 1, (600, 5)).clip(0, 10)
    frame = pd.DataFrame(labels).rename_axis(index="item", columns="annotator").stack()
    data = bc.Annotations(
        frame.reset_index(name="label"),
        gold=pd.Series(truth),
        item_data=SYSTEMS.to_frame("system"),
        scale=(0, 10) if kind == "ratings" else None,
    )
    return (bc.Decoys() if kind == "categories" else bc.RatingFactors()).fit(data)


@cache
def linked(kind, count):
    return bc.calibrate(panel(kind), panel(kind).data.gold[:count] if count else None)


def followed(table):
    return table.xs("right", level="class") if "class" in table.index.names else table


def as_numbers(truth):
    return 1.0 * (truth == "right") if truth.dtype.kind != "f" else truth


@pytest.mark.parametrize("kind", KINDS)
def test_the_kernels_draws_are_from_the_graph(kind):
    """Under the posterior a score has mean 0, and its product with its own variable has mean -1."""
    link = linked(kind, 45).link_model.joint(groups_of(panel(kind).problem, "system"), True)
    model, values = link.build(), link.sample(256, np.random.default_rng(0))
    assert set(values) == {each.name for each in model.free_RVs}
    if "precision" in values:
        values["precision_log__"] = np.log(values.pop("precision"))
    points = [{name: at[draw] for name, at in values.items()} for draw in range(256)]
    gradient = model.compile_dlogp(mode="FAST_COMPILE")
    scores = np.array([gradient(each) for each in points])
    flat = np.hstack([values[each.name].reshape(256, -1) for each in model.continuous_value_vars])
    moments = np.hstack([scores, scores * (flat - flat.mean(axis=0)) + 1])
    assert np.abs(moments.mean(axis=0) / moments.std(axis=0)).max() < 0.25

    pooling = [model["group_sd_index"], model["group_effect"]]
    density, grid = model.compile_logp(pooling, mode="FAST_COMPILE"), np.arange(len(GROUP_SDS))
    logs = [[density(point | {"group_sd_index": at}) for at in grid] for point in points[::3]]
    gaps = values["group_sd_index"][::3] - special.softmax(logs, axis=1) @ grid
    assert abs(gaps.mean()) < 0.3 * gaps.std()


def test_the_groups_sd_has_the_posterior_that_importance_sampling_finds():
    joint = linked("categories", 45).link_model.joint(
        groups_of(panel("categories").problem, "system")
    )

    rng, evidence = np.random.default_rng(0), []
    for sd in GROUP_SDS:
        posterior = Posterior(joint.given(sd))
        prior = rng.standard_normal((len(posterior.mode), 15_000))
        evidence.append(special.logsumexp(posterior.log_likelihood(prior).sum(axis=0)))
    exact = special.softmax(evidence + np.log(GROUP_SD_PRIOR))
    drawn = np.bincount(joint.sample(1500, rng)["group_sd_index"], minlength=len(exact)) / 1500
    assert np.abs(exact - GROUP_SD_PRIOR).max() > 0.1
    np.testing.assert_allclose(drawn, exact, atol=0.06)


@pytest.mark.parametrize("kind", KINDS)
def test_known_items_undo_the_judges_favour_for_a_group(kind):
    fit = linked(kind, 150)
    truth = as_numbers(fit.data.gold).groupby(SYSTEMS).mean()
    assert followed(bc.rate(linked(kind, 0), "system"))["mean"].idxmax() == "flattered"
    table = followed(bc.rate(fit, "system"))
    assert (abs(table["mean"] - truth) < 0.75 * (table["upper"] - table["lower"])).all()
    own_width = 3.29 * as_numbers(fit.data.gold).std() * (1 / 50 - 1 / 200) ** 0.5
    assert (table["upper"] - table["lower"]).mean() < 0.8 * own_width
    assert table.loc["good", "highest"] > 0.9
    assert table["highest"].sum() == pytest.approx(1)
    gaps = followed(bc.rate_differences(fit, "system"))
    assert gaps.loc[("good", "flattered"), "probability"] > 0.9
    assert gaps.loc[("poor", "good"), "mean"] == pytest.approx(table["mean"].diff()["poor"])
    order = gaps["probability"].unstack()
    np.testing.assert_allclose((order + order.T).stack().dropna(), 1)


@pytest.mark.parametrize("kind", KINDS)
def test_with_no_known_item_draws_share_an_error_and_keep_to_the_consensus(kind):
    fit = linked(kind, 0)
    draws = as_numbers(fit.draw_truth(1000))
    assert draws.dims == ("draw", "item")
    assert draws.mean("item").var() > 20 * draws.var("draw").mean() / 600
    if kind == "categories":
        assert abs(draws.mean("draw") - fit.probabilities["right"]).mean() < 0.03
    else:
        assert abs(draws.median("draw") - fit.consensus["mean"]).max() < 0.3
        assert (draws.min(), draws.max()) == (0, 10)
    row = bc.rate(fit).iloc[0]
    assert row["lower"] < as_numbers(fit.data.gold).mean() < row["upper"]
    assert row["mean"] == pytest.approx(float(draws.mean()))


@pytest.mark.parametrize("kind", KINDS)
def test_known_items_are_held_and_a_saved_fit_gives_the_same_draws(kind, tmp_path):
    fit = linked(kind, 45)
    fit.save(tmp_path / "fit.nc")
    draws = fit.draw_truth(20, by="system")
    assert (draws[:, :45] == fit.known.to_numpy()).all()
    assert draws.equals(bc.load(tmp_path / "fit.nc").draw_truth(20, by=SYSTEMS.to_dict()))
    assert draws.equals(pickle.loads(pickle.dumps(fit)).draw_truth(20, by="system"))
    assert not draws.equals(fit.draw_truth(20, seed=1, by="system"))


def test_a_fit_with_no_link_gives_its_own_posterior_and_a_warning():
    data = bc.datasets.simulate_categories(60, 4, 2, classes=2).data
    point = bc.OneCoin().fit(data)
    draws = point.draw_truth(2000)
    np.testing.assert_allclose(draws.mean("draw"), point.probabilities[1], atol=0.05)
    assert draws.sum("item").var() == pytest.approx(point.probabilities.prod(axis=1).sum(), rel=0.1)
    with warnings.catch_warnings(action="ignore", category=bc.ConvergenceWarning):
        sampled = bc.OneCoin().sample(data, draws=200, chains=1)
        rated = bc.RatingFactors().sample(
            bc.datasets.simulate_ratings(20).data, draws=30, chains=1, tune=20
        )
    draws = sampled.draw_truth(600)
    np.testing.assert_allclose(draws.mean("draw"), sampled.probabilities[1], atol=0.08)
    assert draws.sum("item").var() > 1.3 * sampled.probabilities.prod(axis=1).sum()
    np.testing.assert_allclose(
        rated.draw_truth(30).mean("draw"), rated.posterior["truth"][0].mean("draw")
    )
    with pytest.warns(bc.DataWarning, match="no link.*calibrate"):
        assert bc.rate(point)["mean"].sum() == pytest.approx(1)


def test_known_items_that_correct_nothing_still_narrow_a_rate():
    data = bc.datasets.simulate_categories(500, classes=2, crowd={"expert": 1}).data
    crowd = bc.Decoys().fit(data)
    fits = bc.calibrate(crowd), bc.calibrate(crowd, data.gold[:100])
    assert (crowd.consensus["label"][:100] == data.gold[:100]).all()
    before, after = (bc.rate(each).loc[1] for each in fits)
    assert after["lower"] <= data.gold.mean() <= after["upper"]
    assert after["upper"] - after["lower"] < 0.7 * (before["upper"] - before["lower"])


@pytest.mark.parametrize("kind", KINDS)
def test_known_items_that_were_clearly_picked_do_not_drag_the_rate(kind):
    gold = panel(kind).data.gold
    with warnings.catch_warnings(action="ignore", category=bc.DataWarning):
        fit = bc.calibrate(panel(kind), gold[as_numbers(gold).nsmallest(60).index])
    with pytest.warns(bc.DataWarning, match="picked.*ignorable=True"):
        row = bc.rate(fit).iloc[0]
    assert row["lower"] < as_numbers(gold).mean() < row["upper"]
    assert bc.rate(fit, ignorable=True).iloc[0]["mean"] < row["mean"]


def test_with_no_known_item_a_rare_class_is_covered_though_noisy_votes_overstate_it():
    data = bc.datasets.simulate_categories(1000, classes=2, prevalence=[0.95, 0.05]).data
    row = bc.rate(bc.calibrate(bc.Decoys().fit(data)), draws=400).loc[1]
    assert row["lower"] < data.gold.mean() < data.frame["label"].mean() / 3


def test_items_with_no_label_follow_their_group():
    data = panel("categories").data
    fit = bc.calibrate(bc.Decoys().fit(data.subset(data.frame["item"] < 300)), data.gold[:100])
    draws = as_numbers(fit.draw_truth(by="system")).to_pandas().T
    labelled, blank = (part.groupby(SYSTEMS).mean() for part in (draws[:300], draws[300:]))
    np.testing.assert_allclose(blank.mean(axis=1), labelled.mean(axis=1), atol=0.03)


@settings(max_examples=4)
@given(st.permutations([3, ("a", 1), "$x"]), st.integers(0, 99))
def test_groups_keep_their_names_in_any_order_of_rows(names, seed):
    fit, renamed = linked("ratings", 0), dict(zip(SYSTEMS[:3], names, strict=True))
    by = pd.Series([renamed[each] for each in SYSTEMS]).sample(frac=1, random_state=seed)
    table, usual = bc.rate(fit, by, draws=300), bc.rate(fit, SYSTEMS, draws=300)
    assert table.equals(bc.rate(fit, by.sort_index(), draws=300))
    found = dict(zip(table.index, table["mean"], strict=True))
    np.testing.assert_allclose([found[name] for name in names], usual["mean"], atol=0.4)


@pytest.mark.parametrize(
    ("by", "fault"),
    [
        ("model", "no column 'model', only 'system'"),
        (SYSTEMS[5:], "no group for 5 items"),
        (SYSTEMS.where(SYSTEMS.index > 0), "no group for 1 item"),
        (SYSTEMS.rename(str), "ids of the same type"),
        (pd.concat([SYSTEMS, pd.Series({0: "poor"})]), "two groups for item 0"),
        (list(SYSTEMS), "Series or a dict"),
        (SYSTEMS.str.len() > 0, "from 2 to"),
    ],
)
def test_bad_groups_are_refused(by, fault):
    with pytest.raises((ValueError, TypeError), match=fault):
        bc.rate_differences(linked("ratings", 0), by)


def test_the_plot_ranks_the_groups_for_each_class():
    table = bc.rate(linked("categories", 150), "system", draws=100)
    right, wrong = bc.plots.rates(table).axes
    assert [each.get_text() for each in right.get_yticklabels()] == ["good", "flattered", "poor"]
    np.testing.assert_allclose(right.lines[0].get_xdata(), 1 - wrong.lines[0].get_xdata()[::-1])
    gaps = bc.plots.rates(bc.rate_differences(linked("ratings", 150), "system", draws=100))
    assert gaps.axes[0].get_yticklabels()[0].get_text() == "good less poor"
    with pytest.raises(TypeError, match="bc.rate"):
        bc.plots.rates(linked("ratings", 0))


def test_classes_are_drawn_by_the_softmax_of_their_log_odds(monkeypatch):
    monkeypatch.setattr(truths, "CACHED_CELLS", 2 * 3 * 20_000)
    rng = np.random.default_rng(0)
    offset, features, spread = (
        500 + rng.normal(size=(5, 3)),
        rng.random((5, 3, 2)),
        rng.random((5, 4)),
    )
    design = sparse.random_array((15, 6), density=0.4, format="csr", rng=rng)
    # Two values of the parameters, which the draws take in turn.
    weight, matrix, point = (rng.normal(size=(*shape, 2)) for shape in ((2,), (4, 3), (6,)))
    odds = offset[..., None] + features @ weight + np.tensordot(spread, matrix, 1)
    exact = special.softmax(odds + (design @ point).reshape(odds.shape), axis=1)
    weight, matrix, point = (np.tile(each, 10_000) for each in (weight, matrix, point))
    drawn = truths.draw_from_logit(
        offset, [(features, weight), (spread, matrix)], design, point, rng
    )
    is_drawn = drawn.reshape(5, 1, -1, 2) == np.arange(3)[:, None, None]
    np.testing.assert_allclose(is_drawn.mean(axis=2), exact, atol=0.02)
