"""Simulated rating jobs of ordinary designs, on which a model can do far worse than the mean."""

import numpy as np
import pandas as pd
import pytest

import bayescrowd as bc

pytestmark = pytest.mark.filterwarnings("error::bayescrowd.errors.DataWarning")

FIVE = (1, 5)


def job(truth, who, ratings, scale=FIVE):
    """`who` and `ratings` have a row for each item."""
    ratings = ratings.clip(*scale) if scale else ratings
    item = np.arange(len(truth)).repeat(who.shape[1])
    frame = pd.DataFrame({"item": item, "annotator": who.ravel(), "label": ratings.ravel()})
    return bc.Annotations(frame, gold=pd.Series(truth), scale=scale)


def noisy(truth, who, rng):
    return job(truth, who, rng.normal(truth[:, None], 0.3, who.shape))


def sorted_file(rng):
    return noisy(np.sort(rng.uniform(1, 5, 600)), np.arange(600)[:, None] // 20 + range(3), rng)


def batches(rng):
    batch = np.arange(600) // 60
    truth = rng.normal(2 + 2 * (batch % 2), 0.4).clip(*FIVE)
    return noisy(truth, 3 * batch[:, None] + range(3), rng)


def one_rating(rng, annotators=20):
    return noisy(rng.uniform(1, 5, 600), rng.integers(annotators, size=(600, 1)), rng)


def one_rating_by_passers_by(rng):
    return one_rating(rng, 150)


def one_rating_sorted(rng):
    return noisy(np.sort(rng.uniform(1, 5, 600)), np.arange(600)[:, None] // 50, rng)


def copiers(rng):
    truth = rng.uniform(1, 5, 300)
    ratings = rng.normal(truth[:, None], 0.5, (300, 9))
    ratings[:, :3] = rng.normal(truth, 1.0)[:, None]
    return job(truth, np.tile(range(9), (300, 1)), ratings)


def lognormal(rng):
    truth, who = rng.lognormal(4, 1, 300), rng.random((300, 20)).argsort(axis=1)[:, :5]
    return job(truth, who, truth[:, None] * rng.normal(1, 0.1, who.shape), None)


def share_of_the_mean(fit):
    return (bc.evaluate(fit) / bc.evaluate(bc.Mean().fit(fit.data)))[["mae", "rmse"]].max()


@pytest.mark.parametrize(
    "design",
    [
        sorted_file,
        batches,
        one_rating,
        one_rating_by_passers_by,
        one_rating_sorted,
        copiers,
        lognormal,
    ],
)
@pytest.mark.slow
def test_aggregate_converges_and_is_about_as_good_as_the_mean_or_better(design):
    fit = bc.aggregate(design(np.random.default_rng(5)))
    assert not fit.warnings
    assert share_of_the_mean(fit) < 1.15


@pytest.mark.parametrize("design", [one_rating, one_rating_by_passers_by])
def test_mcbs_holds_at_one_rating_an_item(design):
    data = design(np.random.default_rng(5))
    for fit in (bc.MCBS().fit(data), bc.MCBS().sample(data)):
        assert share_of_the_mean(fit) < 1.15


def test_no_item_is_settled_on_noise_that_was_never_measured():
    data = one_rating(np.random.default_rng(5))
    fit = bc.MCBS().fit(data)
    assert not bc.MinPrecision(1).met(bc.State.of(fit.belief, fit.problem), np.arange(600)).any()


def test_exact_agreement_gives_a_tight_interval_inside_the_scale():
    truth = np.append(np.random.default_rng(5).uniform(0, 100, 49), 99.7)
    data = job(truth, np.tile(range(3), (50, 1)), np.tile(truth, (3, 1)).T, (0, 100))
    row = bc.aggregate(data).consensus.iloc[-1]
    assert row["mean"] == pytest.approx(99.7, abs=0.2)
    assert 95 < row["lower"] < 99.7 < row["upper"] <= 100


def test_truth_that_piles_up_at_the_top_stays_inside_the_scale():
    """As when experts give most summaries full marks, and the crowd is harsher."""
    rng = np.random.default_rng(5)
    quality = rng.normal(size=400)
    ratings = rng.normal(3.5 + 0.6 * quality[:, None], 0.6, (400, 5)).round()
    data = job((5.6 + 1.2 * quality).clip(*FIVE), np.tile(range(5), (400, 1)), ratings)
    fit = bc.aggregate(data, data.gold.iloc[:100])
    limits = fit.consensus[["mean", "lower", "upper"]]
    assert (limits.min(axis=None) >= 1, limits.max(axis=None)) == (True, 5)
    assert (fit.cut([1, 5.001]).iloc[:, 1] == 1).all()
    assert bc.evaluate(fit)["coverage"] > 0.85
    assert share_of_the_mean(fit) < 0.3


def test_new_items_need_not_be_like_their_annotators_old_ones():
    rng = np.random.default_rng(5)
    fit = bc.calibrate(bc.RatingFactors().fit(sorted_file(rng)))
    new = noisy(rng.uniform(1, 5, 100), np.tile([3, 4, 5], (100, 1)), rng)
    plain = bc.evaluate(bc.Mean().fit(new))["mae"]
    assert bc.evaluate(bc.predict(fit, new))["mae"] < 1.15 * plain
