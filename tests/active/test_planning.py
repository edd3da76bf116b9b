import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support import public

import bayescrowd as bc
from bayescrowd.kinds.categories.belief import ClassBelief

LEVEL, CHANGE = ["lower", "mean", "upper"], ["change_lower", "change", "change_upper"]


def pilot(data, labels=2):
    shuffled = data.frame.sample(frac=1, random_state=0)
    return data.subset(shuffled.groupby("item").head(labels).index.to_numpy())


@pytest.fixture(scope="module")
def fits():
    return {
        "accuracy": bc.Decoys().fit(pilot(bc.datasets.example())),
        "mae": bc.RatingFactors().fit(pilot(bc.datasets.example("ratings"))),
    }


def test_the_curve_for_equal_coins_is_the_binomial_s():
    problem = bc.datasets.simulate_categories(20, 4, 2, classes=2).data.problem()
    coins = np.tile([[0.7, 0.3], [0.3, 0.7]], (4, 1, 1))
    belief = ClassBelief(
        probabilities=np.tile([0.2, 0.8], (20, 1)), prevalence=np.full(2, 0.5), confusion=coins
    )
    losses = problem.kind.losses(problem, belief, np.arange(20), np.random.default_rng(0))
    odd = np.array([1, 3, 5, 11])
    np.testing.assert_allclose(
        losses.curve[odd - 1], stats.binom.cdf(odd // 2, odd, 0.7), atol=0.01
    )
    assert losses.mean == pytest.approx(0.2)


@pytest.mark.parametrize(("metric", "sign"), [("accuracy", 1), ("mae", -1)])
def test_more_labels_help_less_and_less(fits, metric, sign):
    table = bc.plan(fits[metric], [1, 3, 4, 5])
    assert table.columns.name == metric
    assert table.index.tolist() == [1, 2, 3, 4, 5]
    assert table.index[table["now"]].tolist() == [2]
    steps = sign * np.diff(table["mean"])
    assert (steps > 0).all()
    assert steps[0] > steps[1] > steps[-1]
    for columns in (LEVEL, CHANGE):
        assert (np.diff(table[columns], axis=1) >= 0).all()
    np.testing.assert_allclose(table["change"], table["mean"] - table.loc[2, "mean"], atol=1e-12)
    drawn = bc.plots.plan(table).axes[0].lines[0]
    np.testing.assert_array_equal(drawn.get_xydata(), table["mean"].reset_index())


@pytest.mark.parametrize(
    ("name", "metric"), [("dog", "accuracy"), ("rte", "accuracy"), ("affect-joy", "mae")]
)
def test_a_plan_from_two_real_labels_an_item_covers_what_five_give(name, metric):
    data = public(name)
    model = bc.Decoys() if metric == "accuracy" else bc.RatingFactors()
    now, then = (bc.calibrate(model.fit(pilot(data, labels))) for labels in (2, 5))
    row, real = bc.plan(now).loc[5], bc.evaluate(then)[metric]
    assert row["lower"] < real < row["upper"]
    assert row["change_lower"] < real - bc.evaluate(now)[metric] < row["change_upper"]


def test_known_items_narrow_the_interval_around_the_real_accuracy():
    data = pilot(public("mg"))
    fit = bc.Decoys().fit(data)
    taught = bc.calibrate(fit, data.gold.sample(200, random_state=0))
    blind, informed = (bc.plan(each, []).iloc[0] for each in (fit, taught))
    assert informed["upper"] - informed["lower"] < 0.6 * (blind["upper"] - blind["lower"])
    assert informed["lower"] < bc.evaluate(taught)["accuracy"] < informed["upper"]


@settings(max_examples=5)
@given(st.integers(0, 99), st.floats(0.01, 100))
def test_a_plan_follows_the_ratings_units_and_ignores_gold_and_row_order(fits, seed, factor):
    data = fits["mae"].data
    frame = data.frame.sample(frac=1, random_state=seed).assign(label=lambda at: at.label * factor)
    other = bc.Annotations(frame, scale=tuple(factor * end for end in data.scale))
    found = bc.plan(bc.RatingFactors().fit(other))[LEVEL] / factor
    pd.testing.assert_frame_equal(found, bc.plan(fits["mae"])[LEVEL], rtol=1e-3)


def test_what_cannot_be_planned_is_refused(fits):
    data = bc.datasets.example()
    for wrong in (0, [3, 101], "3", [np.nan]):
        with pytest.raises(ValueError, match="from 1 to 100"):
            bc.plan(fits["accuracy"], wrong)
    with pytest.raises(TypeError, match="takes a Fit"):
        bc.plan(data)
    with pytest.raises(ValueError, match=r"bc\.aggregate"):
        bc.plan(bc.MajorityVote().fit(data))
    with pytest.raises(ValueError, match="second label"):
        bc.plan(bc.Decoys().fit(pilot(data, 1)))
