"""IBCC by message passing, which replays and campaigns use under a weak prior."""

import numpy as np
import pytest
from enumeration import TINY, class_probabilities, log_polya
from support import public

import bayescrowd as bc

PAPER = bc.IBCC.paper()


def passed(model, data, known=None):
    return model.fit_with(model.running_solver_maker(), data, known)


def test_it_is_near_the_exact_posterior():
    known, prior = {0: "a", 4: "b"}, 1 + 2 * np.eye(3)
    exact = class_probabilities(
        TINY.problem(TINY.with_known(known)[1]), np.ones(3), lambda n: log_polya(n, prior).sum()
    )
    found = passed(bc.IBCC(confusion=prior), TINY, known).probabilities
    gaps = np.abs(found - exact).max(axis=1)
    # One person gave item 1 the same answer twice, and the messages take the two as independent.
    assert gaps.drop(1).max() < 0.06
    assert gaps[1] < 0.12


def test_it_is_near_gibbs_where_labels_identify_the_classes():
    data = bc.datasets.example()
    sampled = PAPER.sample(data, draws=1000, progress=False)
    found = passed(PAPER, data)
    assert found.belief.distance(sampled.belief) < 0.02
    np.testing.assert_allclose(
        found.annotators["accuracy"], sampled.annotators["accuracy"], atol=0.02
    )


def test_its_fixed_point_leaves_each_item_out():
    data = bc.datasets.simulate_categories(30, 5, 3).data
    problem, chances = data.problem(), passed(PAPER, data).probabilities.to_numpy()
    for item in range(30):
        counts, own = np.tile(1 + 0.5 * np.eye(3), (5, 1, 1)), problem.item == item
        for row in np.flatnonzero(~own):
            counts[problem.annotator[row], :, problem.label[row]] += chances[problem.item[row]]
        matrices = counts / counts.sum(axis=2, keepdims=True)
        odds = matrices[problem.annotator[own], :, problem.label[own]].prod(axis=0)
        odds *= 1 + np.delete(chances, item, axis=0).sum(axis=0)
        assert chances[item] == pytest.approx(odds / odds.sum(), abs=1e-3)


@pytest.mark.parametrize(("name", "least"), [("mg", 0.6), ("sp-2015", 0.85)])
def test_a_replay_under_the_paper_s_prior_does_not_collapse(name, least):
    data = public(name, "keep")
    run = bc.ReplayRun(data, PAPER, bc.Strategy("entropy", "max-diagonal"))
    run.advance(2 * len(data.items))
    assert run.scores()["accuracy"] > least
