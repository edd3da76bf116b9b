from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import bayescrowd as bc
from bayescrowd.kinds.categories.belief import shares
from bayescrowd.kinds.categories.link.predictions import _reliability
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.kinds.ratings.link.predictions import informed

KINDS, CLASSES, LABELLED = ["categories", "ratings"], ["cat", "dog", "eel"], 400


@cache
def crowd(kind):
    """Two simulated labels for each of 400 items, and none for 100 more."""
    ordinary = {"crowd": {"ordinary": 1}}
    if kind == "categories":
        data, model = (
            bc.datasets.simulate_categories(500, 8, 2, CLASSES, **ordinary).data,
            bc.Decoys(),
        )
    else:
        data, model = bc.datasets.simulate_ratings(500, 8, 2, **ordinary).data, bc.RatingFactors()
    return model.fit(data.subset(data.frame["item"] < LABELLED))


@cache
def scores(kind):
    """Of a model whose errors are its own."""
    gold, rng = crowd(kind).data.gold, np.random.default_rng(1)
    if kind == "ratings":
        return (gold + rng.normal(0, 8, len(gold))) / 100 - 3
    signal = rng.normal(1.8 * pd.get_dummies(gold).to_numpy())
    return pd.DataFrame(special.softmax(1.8 * signal, axis=1), gold.index, CLASSES)


def error(fit, items=slice(LABELLED)):
    found = bc.evaluate(fit, fit.data.gold.iloc[items])
    return found["mae"] if "mae" in found else 1 - found["accuracy"]


@pytest.mark.parametrize("kind", KINDS)
def test_good_predictions_help_with_labels_and_without_and_useless_ones_do_not_hurt(kind):
    good, blank = scores(kind), slice(LABELLED, None)
    plain, helped = (bc.calibrate(crowd(kind), predictions=each) for each in (None, good))
    assert error(helped) < 0.85 * error(plain)
    assert error(helped, blank) < 0.6 * error(plain, blank)
    shuffled = good.sample(frac=1, random_state=0).set_axis(good.index)
    rotated = [good.set_axis(np.roll(CLASSES, 1), axis=1)] if kind == "categories" else []
    for useless in (shuffled, 0 * good + 1 / 3, *rotated):
        assert error(bc.calibrate(crowd(kind), predictions=useless)) < 1.04 * error(plain)
    some = bc.calibrate(crowd(kind), predictions=good[:450])
    assert error(some, slice(450, None)) > 1.5 * error(some, slice(LABELLED, 450))


def test_suggest_asks_about_the_items_that_the_classifier_doubts():
    fit = bc.calibrate(crowd("categories"), predictions=scores("categories"))
    sure = scores("categories").max(axis=1)[LABELLED:]
    most_doubtful = bc.Strategy(lambda state: state.belief.uncertainty(slice(None)))
    asked = bc.suggest(fit, 100, most_doubtful)["item"]
    assert 5 < (asked >= LABELLED).sum() < 95
    assert sure[asked[asked >= LABELLED]].mean() < sure.drop(asked, errors="ignore").mean() - 0.15
    unlabelled_first = bc.suggest(fit, 100)["item"]
    assert fit.consensus["entropy"][unlabelled_first].is_monotonic_decreasing
    assert unlabelled_first.min() == LABELLED
    plain = bc.calibrate(crowd("categories"))
    fewer, more = (set(bc.suggest(each, 150)["item"]) for each in (plain, fit))
    doubt = 1 - scores("categories").max(axis=1)
    assert doubt[list(more - fewer)].mean() > doubt[list(fewer - more)].mean()


def test_the_reliability_of_simulated_scores_is_recovered():
    rng, reliability = np.random.default_rng(0), np.array([0.9, 0.5, 0.1])
    given = rng.dirichlet(np.full(3, 0.3), 20_000)
    chances = given * reliability + (1 - given @ reliability)[:, None] / 3
    truth = (chances.cumsum(axis=1) < rng.random((20_000, 1))).sum(axis=1)
    label = np.where(rng.random(20_000) < 0.7, truth, rng.integers(3, size=20_000))
    likelihood = shares(0.7 * np.eye(3)[label] + 0.1)
    np.testing.assert_allclose(_reliability(given * (3 * likelihood - 1)), reliability, atol=0.05)


def test_predicted_values_give_the_exact_posterior_of_a_normal_model():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=20_000)
    rating, score = rng.normal(truth, 1), rng.normal(truth, 1.5)
    belief = RatingBelief(mean=rating / 2, variance=np.full(20_000, 0.5), unit=1)
    found, precision = informed(belief, stats.zscore(score), truth < 9), 2 + 1.5**-2
    assert np.abs(found.mean - (rating + score / 1.5**2) / precision).mean() < 0.02
    np.testing.assert_allclose(found.variance, 1 / precision, rtol=0.03)


@pytest.mark.parametrize("kind", KINDS)
def test_predictions_are_in_the_graph_and_stay_through_new_known_items_and_saving(kind, tmp_path):
    first = bc.calibrate(crowd(kind), predictions=scores(kind))
    fit = bc.calibrate(first, first.data.gold[:40])
    pd.testing.assert_frame_equal(pd.DataFrame(fit.predictions), pd.DataFrame(first.predictions))
    draws, model = fit.link["posterior"].to_dataset(), fit.link_model.build()
    weight = draws["predictions"] if kind == "ratings" else draws["weight"].sel(term="predictions")
    assert weight.mean() > 0
    point = {name: at.values[1, 7] for name, at in draws.items()}
    point = {each.name: point.get(each.name) for each in model.value_vars}
    if kind == "ratings":
        point["precision_log__"] = np.log(draws["precision"].values[1, 7])
    pointwise = model.compile_logp(model.observed_RVs, sum=False, mode="FAST_COMPILE")(point)[0]
    np.testing.assert_allclose(fit.link["log_likelihood"]["known_truth"][1, 7], pointwise)

    fit.save(tmp_path / "fit.nc")
    loaded = bc.load(tmp_path / "fit.nc")
    assert loaded.draw_truth(16).equals(fit.draw_truth(16))
    assert loaded.crowd.predictions is None
    assert bc.calibrate(loaded.crowd).consensus.equals(bc.calibrate(crowd(kind)).consensus)


def test_new_items_go_through_the_link_without_predictions():
    votes, new = bc.VoteDistribution().fit(crowd("categories").data), crowd("categories").data
    fits = (bc.calibrate(votes, predictions=each) for each in (None, scores("categories")))
    pd.testing.assert_frame_equal(*(bc.predict(fit, new).probabilities for fit in fits))


@settings(max_examples=4)
@given(st.permutations(CLASSES), st.integers(0, 99))
def test_the_order_of_rows_and_columns_does_not_matter(columns, seed):
    good = scores("categories")
    both = good, good[columns].sample(frac=1, random_state=seed)
    found = [bc.calibrate(crowd("categories"), predictions=each).probabilities for each in both]
    np.testing.assert_allclose(*found, atol=1e-6)


def test_aggregate_takes_predicted_classes():
    data = bc.datasets.simulate_categories(40, 4, 2, CLASSES).data
    fit = bc.aggregate(data, predictions=data.gold)
    assert fit.predictions.idxmax(axis=1).tolist() == data.gold.tolist()


@pytest.mark.parametrize(
    ("kind", "change", "fault"),
    [
        ("categories", np.log, "softmax"),
        ("categories", np.asarray, "pd.DataFrame"),
        ("categories", lambda table: table[["cat", "dog"]], "a column for each"),
        ("categories", lambda table: table["cat"], "a column for each"),
        (
            "categories",
            lambda table: table.rename(lambda item: item + 1),
            "declare them with items=",
        ),
        ("categories", lambda table: table.iloc[[0, 0]], "two rows"),
        ("ratings", pd.DataFrame, "Series of numbers"),
        ("ratings", lambda values: values * np.inf, "finite"),
        ("ratings", lambda values: values * np.nan, "empty"),
    ],
)
def test_bad_predictions_are_refused(kind, change, fault):
    with pytest.raises((TypeError, ValueError), match=fault):
        bc.aggregate(crowd(kind).data, predictions=change(scores(kind)))
