import numpy as np
import pytest
from support import annotations

import bayescrowd as bc

MODELS = [bc.Mean(), bc.Median()]


@pytest.mark.parametrize(("model", "average"), [(bc.Mean(), "mean"), (bc.Median(), "median")])
def test_matches_pandas_on_ragged_data(model, average):
    frame = bc.datasets.simulate_ratings(seed=1).data.frame.sample(frac=0.6, random_state=0)
    found = model.fit(bc.Annotations(frame)).consensus["mean"]
    expected = frame.groupby("item")["label"].agg(average)
    np.testing.assert_allclose(found[expected.index], expected)


def test_standard_error_by_hand():
    rows = ("p", "a1", 1.0), ("p", "a2", 3.0), ("q", "a1", 5.0), ("q", "a2", 9.0), ("r", "a1", 4.0)
    # Sums of squares 2, 8 and 0 pool to a variance of 5, which counts as two more ratings.
    expected = [(2 + 10) / 3 / 2, (8 + 10) / 3 / 2, 10 / 2]
    np.testing.assert_allclose(bc.Mean().fit(annotations(*rows)).consensus["sd"] ** 2, expected)


@pytest.mark.parametrize("model", MODELS)
def test_intervals_cover_the_truth_of_an_unbiased_crowd(model):
    data = bc.datasets.simulate_ratings(2000, crowd={"ordinary": 1}).data
    assert 0.85 < bc.evaluate(model.fit(data))["coverage"] < 0.95


@pytest.mark.parametrize("model", MODELS)
def test_known_items_are_held_and_unrated_ones_are_vaguest(model):
    rows = ("p", "a1", 1.0), ("p", "a2", 2.0), ("q", "a1", 5.0), ("q", "a2", 9.0)
    table = model.fit(annotations(*rows, items=["p", "q", "r"]), {"p": 0.5}).consensus
    assert table.loc["p", ["mean", "sd"]].tolist() == [0.5, 0]
    assert table.loc["r", "mean"] == 4.25
    assert table["sd"].idxmax() == "r"


@pytest.mark.parametrize("model", MODELS)
def test_a_solver_starts_from_nothing_and_updates_one_item(model):
    problem = bc.datasets.simulate_ratings(20).data.problem(None)
    solver = model.solver(problem.with_labels(*(np.zeros(0),) * 3))
    assert (solver.belief.mean == 50).all()
    solver.update_item(3, problem.annotator[15:20], problem.label[15:20])
    assert solver.belief.mean[3] == pytest.approx(model.solver(problem).belief.mean[3])
    assert solver.belief.variance.argmin() == 3
