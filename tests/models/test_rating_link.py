"""The link for ratings: its sampler against its graph, and what known items do. All simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support import annotations

import bayescrowd as bc
from bayescrowd.kinds.ratings import student
from bayescrowd.kinds.ratings.link import kernel
from bayescrowd.kinds.ratings.link.model import WEIGHTS

pytestmark = pytest.mark.filterwarnings("ignore::bayescrowd.errors.DataWarning")


def shared_error(seed=0, scale=(0, 10), items=200):
    """A crowd that rates a point too low, and errs together on each item."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(6, 2.5, items).clip(0, 10)
    ratings = rng.normal(rng.normal(truth - 1, 0.6)[:, None], 1.2, (items, 5)).clip(0, 10)
    rows = ((*at, rating) for at, rating in np.ndenumerate(ratings))
    return bc.Mean().fit(annotations(*rows, scale=scale, gold=pd.Series(truth)))


CROWD = shared_error()
GOLD = CROWD.data.gold


def points_of(fit):
    draws = fit.link["posterior"].to_dataset()
    return np.column_stack(
        [
            *(draws[name].values.ravel() for name in WEIGHTS),
            np.log(draws["precision"].values.ravel()),
        ]
    )


def test_the_closed_forms_are_scipys():
    x, t = np.linspace(-30, 30, 41), stats.t(4)
    np.testing.assert_allclose([student.density(x), student.below(x)], [t.pdf(x), t.cdf(x)])
    np.testing.assert_allclose(student.quantile(t.cdf(x)), x, atol=1e-7)
    grid = t.ppf(np.linspace(0, 1, 400_001)[1:-1])
    low, high = np.array([-1, 0.5, -6]), np.array([2, 9, -3])
    expected = grid[:, None].clip(low, high).var(axis=0)
    np.testing.assert_allclose(student.censored_variance(low, high), expected, rtol=1e-3)
    assert student.censored_variance(*np.array([[-np.inf], [np.inf]])) == pytest.approx(2, rel=1e-4)


@pytest.mark.parametrize(("scale", "count"), [((0, 10), 120), (None, 40), ((0, 10), 0)])
def test_the_kernels_density_is_the_graphs(scale, count):
    fit = bc.calibrate(shared_error(scale=scale), GOLD.iloc[:count])
    link, points = fit.link_model, points_of(fit)[::200]
    assert link.regression.censored.any() == bool(scale and count)
    density = link.build().compile_logp(mode="FAST_COMPILE")
    theirs = [density(dict(zip([*WEIGHTS, "precision_log__"], at, strict=True))) for at in points]
    assert np.ptp(theirs - kernel.log_density(link.regression, points)) < 1e-6


@pytest.mark.parametrize("count", [0, 3, 40])
def test_draws_match_importance_sampling(count):
    fit, rng = bc.calibrate(CROWD, GOLD.iloc[:count]), np.random.default_rng(0)
    points = points_of(fit)
    proposal = stats.multivariate_t(np.median(points, axis=0), np.cov(points.T), df=3, seed=rng)
    wide = proposal.rvs(60_000)
    with np.errstate(all="ignore"):
        logs = kernel.log_density(fit.link_model.regression, wide) - proposal.logpdf(wide)
    weights = special.softmax(np.nan_to_num(logs, nan=-np.inf))
    for level in (0.1, 0.5, 0.9):
        below = weights @ (wide < np.quantile(points, level, axis=0))
        np.testing.assert_allclose(below, level, atol=0.04)


@pytest.mark.parametrize("count", [0, 40])
def test_the_tables_agree_with_the_posterior_predictive(count):
    fit, rng = bc.calibrate(CROWD, GOLD.iloc[:count]), np.random.default_rng(0)
    link, points, table = fit.link_model, points_of(fit), fit.consensus[count:]
    centre, terms, width = (each[count:] for each in link._rows(fit.problem, link.crowd))
    noise = rng.standard_t(4, (len(points), len(centre))) * np.exp(-points[:, -1:] / 2)
    location = centre + points[:, :-1] @ terms.T
    truth = (location + width * noise).clip(0, 10)
    np.testing.assert_allclose(table["mean"], location.mean(axis=0).clip(0, 10), atol=1e-9)
    inside = (truth >= table["lower"].to_numpy()) & (truth <= table["upper"].to_numpy())
    assert inside.mean() == pytest.approx(0.9, abs=0.05)
    assert np.mean(table["sd"] / truth.std(axis=0)) == pytest.approx(1, abs=0.2)


def test_known_items_remove_the_shared_shift_and_intervals_cover():
    scores = []
    for crowd in map(shared_error, range(5)):
        known, rest = crowd.data.gold.iloc[:40], crowd.data.gold.iloc[40:]
        fit = bc.calibrate(crowd, known)
        assert not fit.warnings
        scores.append(bc.evaluate(fit) / [bc.evaluate(crowd, rest)["mae"], 1, 1, 1])
    assert pd.DataFrame(scores)["mae"].max() < 0.7
    assert 0.87 < pd.DataFrame(scores)["coverage"].mean() < 0.97


@pytest.mark.parametrize("chosen", ["one", "lowest", "highest", "easiest", "with a slip"])
def test_unrepresentative_known_items_do_no_harm(chosen):
    known = {
        "one": GOLD.iloc[:1],
        "lowest": GOLD.nsmallest(40),
        "highest": GOLD.nlargest(40),
        "easiest": GOLD[(CROWD.consensus["mean"] - GOLD).abs().nsmallest(40).index],
        "with a slip": GOLD.iloc[:10].mask(GOLD.index[:10] == 0, 5000),
    }[chosen]
    without = bc.evaluate(bc.calibrate(CROWD), GOLD.drop(known.index))
    fit = bc.calibrate(CROWD, known)
    assert bc.evaluate(fit)["mae"] < 1.05 * without["mae"]
    assert bc.evaluate(fit)["coverage"] > min(without["coverage"], 0.9) - 0.05
    assert (fit.consensus.loc[known.index, "upper"] == known).all()


def test_high_known_items_do_no_harm_where_the_crowd_rates_everything_too_high():
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.exponential(15, 200) * (rng.random(200) < 0.6))
    ratings = rng.normal(1.5 * truth.to_numpy()[:, None] + 3, 12, (200, 8)).clip(0, 100)
    rows = ((*at, rating) for at, rating in np.ndenumerate(ratings))
    crowd = bc.Mean().fit(annotations(*rows, scale=(0, 100), gold=truth))
    fit = bc.calibrate(crowd, truth.nlargest(50).sample(20, random_state=0))
    assert "known_unrepresentative" in bc.diagnose(fit).findings
    assert not list(bc.calibrate(crowd, truth.iloc[:20]).link_model.findings())


@pytest.mark.parametrize(("shift", "stretch"), [(500, 12), (500, -12), (0, 0.01)])
def test_known_items_teach_another_scale(shift, stretch):
    truth = shift + stretch * GOLD
    usual = bc.calibrate(CROWD, GOLD.iloc[:40])
    fit = bc.calibrate(CROWD, truth.iloc[:40])
    assert bc.evaluate(fit, truth)["mae"] < 1.15 * abs(stretch) * bc.evaluate(usual)["mae"]
    assert bc.evaluate(fit, truth)["coverage"] > 0.85
    shared = fit.belief.shared_variance**0.5 / abs(stretch)
    assert shared == pytest.approx(usual.belief.shared_variance**0.5, rel=0.25)
    # It is 0.6 in truth. The heavy tails and the prior add to that.
    assert 0.6 < shared < 1.2


def test_easy_known_items_teach_nothing_but_one_exact_hit_is_no_sign_of_them():
    data = CROWD.data
    crowd, means = bc.RatingFactors().fit(data), bc.Mean().fit(data).consensus["mean"]
    easy = data.gold[(data.gold - means).abs().nsmallest(20).index]
    with pytest.warns(bc.DataWarning, match="for being easy"):
        taught = bc.calibrate(crowd, easy)
    plain = bc.calibrate(crowd).consensus.drop(easy.index)
    np.testing.assert_allclose(taught.consensus.drop(easy.index), plain, atol=0.05)
    assert not bc.calibrate(crowd, means[:1]).warnings


def with_spammers(answers, seed):
    """The truths are near 50 on a scale up to 200, and 6 of the 20 annotators ignore them."""
    data = bc.datasets.simulate_ratings(crowd={"ordinary": 1}, seed=seed).data
    frame = data.frame.copy()
    spam = frame["annotator"].isin(data.annotators[:6])
    frame.loc[spam, "label"] = answers(np.random.default_rng(seed), spam.sum())
    return bc.Annotations(frame, gold=data.gold, scale=(0, 200))


SPAM = {
    "even": lambda rng, count: rng.uniform(0, 200, count),
    "whole": lambda rng, count: rng.integers(0, 201, count),
    "middle": lambda rng, count: rng.normal(100, 3, count),
    "top": lambda rng, count: np.full(count, 200),
}


@pytest.mark.parametrize("style", SPAM)
@pytest.mark.parametrize("model", [bc.RatingFactors(), bc.MCBS()])
def test_spammers_do_not_pull_the_level(model, style):
    for seed in range(3):
        data = with_spammers(SPAM[style], seed)
        assert data.frame["label"].mean() - data.gold.mean() > 12
        level = bc.calibrate(model.fit(data)).consensus["mean"].mean()
        assert level == pytest.approx(data.gold.mean(), abs=3)


@pytest.mark.filterwarnings("ignore:This fit has no draws")
@pytest.mark.parametrize("style", SPAM)
def test_the_report_names_those_spammers_and_no_others(style):
    data = with_spammers(SPAM[style], 0)
    report = bc.annotator_report(bc.RatingFactors().fit(data)).loc[data.annotators]
    assert list(report["spammer"] > 0.5) == [True] * 6 + [False] * 14
