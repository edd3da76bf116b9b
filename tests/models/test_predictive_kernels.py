"""The kernels behind checks, comparisons and predictions, each held to its model's graph."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import draw_of

import bayescrowd as bc
from bayescrowd.kinds.ratings import student
from bayescrowd.kinds.ratings.quadrature import integrate
from bayescrowd.workflow.draws import predictive_kernel


def ragged(simulated, **declared):
    """With a copier, repeats, an item of 300 labels, an idle annotator and an unlabelled item."""
    frame = simulated.data.frame.sample(frac=0.8, random_state=0)
    copies = frame.query("annotator == 'a0'").assign(annotator="copier").iloc[2:]
    busy = frame.query("item == 0").sample(300, replace=True, random_state=0)
    busy = busy.assign(item=999, annotator=np.resize(["a1", "a2", "a3"], 300))
    frame = pd.concat([frame, copies, frame.head(3), busy])
    return bc.Annotations(frame, items=[1000], annotators=["idle"], **declared)


CLASSES = ragged(bc.datasets.simulate_categories(150, 6, 5, 6, crowd={"spammer": 1}))
RATINGS = ragged(bc.datasets.simulate_ratings(40, 6, 4), scale=(0, 100))
CASES = {
    "decoys": (bc.Decoys(batches=False), CLASSES, None),
    "decoys in batches": (
        bc.Decoys(batches=True, annotators={"a2": (9, 2)}, hard_share=0.6),
        CLASSES,
        dict.fromkeys([1, 2, 3, 1000], CLASSES.classes[1]),
    ),
    "factors": (bc.RatingFactors(), RATINGS, None),
    "factors with known": (bc.RatingFactors(tails=5), RATINGS, {1: 20, 2: 70, 3: 55, 1000: 10}),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    model, data, known = CASES[request.param]
    fit = model.fit(data, known)
    # Other labels than were fitted, as in a prediction, so the units must be the fit's.
    rows = np.flatnonzero(fit.problem.item % 5 > 0) if known else np.arange(len(data))
    problem = replace(fit.problem.take(rows), reference=fit.problem)
    graph = model.graph(problem)
    graph.load(problem, fit.problem)
    return predictive_kernel(model, problem), graph, draw_of(fit)


def test_the_variables_are_the_graphs(case):
    kernel, graph, _ = case
    assert kernel.free.items() <= graph.free.items()
    assert graph.free.keys() - kernel.free.keys() <= {"unexplained"}


@pytest.mark.parametrize("by", ["annotation", "item"])
def test_scores_are_the_graphs(case, by):
    kernel, graph, draw = case
    # Each centres the grid for a percept in its own way.
    close = 2e-3 if "percept" in draw else 1e-8
    np.testing.assert_allclose(kernel.scorer(by)(draw), graph.scorer(by)(draw), atol=close)


def test_beliefs_are_the_graphs(case):
    kernel, graph, draw = case
    (ours, evidence), (theirs, _) = kernel.weigher()(draw), graph.weigher()(draw)
    np.testing.assert_allclose(evidence, kernel.scorer("item")(draw))
    if "percept" in draw:
        # The graph's moments are from one step of Fisher scoring, and the kernel's are integrals.
        assert (abs(ours[:, 0] - theirs[:, 0]) <= 0.3 * np.sqrt(theirs[:, 1])).all()
        assert ours[:, 1].mean() == pytest.approx(theirs[:, 1].mean(), rel=0.1)
    else:
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_simulated_labels_are_like_the_graphs(case):
    kernel, graph, draw = case
    problem, found = graph._problem, []
    each = problem.kind.statistics(problem).values()
    for simulate in (kernel.simulator(0), graph.simulator(1)):
        labels = [simulate(draw) for _ in range(150)]
        found.append([np.hstack([s.compute(at).ravel() for s in each]) for at in labels])
    (ours, theirs), spread = np.mean(found, axis=1), np.sqrt(np.var(found, axis=1).sum(0) / 150)
    assert (abs(ours - theirs) <= 4.5 * spread).all()


def test_what_is_new_is_drawn_from_the_graphs_prior(case):
    kernel, graph, draw = case
    for name, dims in kernel.free.items():
        if dims[:1] in (("item",), ("annotator",)) and name not in kernel.locations:
            samplers = kernel.prior_sampler(name, 0), graph.prior_sampler(name, 1)
            ours, theirs = (np.array([each(draw) for _ in range(200)]) for each in samplers)
            assert stats.ks_2samp(ours.ravel(), theirs.ravel()).pvalue > 1e-3, name
            assert stats.ks_2samp(ours, theirs, method="asymp").pvalue.min() > 1e-5, name


def test_a_habit_that_is_all_but_ruled_out_loses_no_digits():
    model, problem = bc.Decoys(batches=False), CLASSES.problem()
    draw = draw_of(model.fit(CLASSES))
    draw["habit"] = draw["habit"] * [1e-40, 1e-200, 1, 1, 1, 1]
    ours, theirs = predictive_kernel(model, problem), model.graph(problem)
    np.testing.assert_allclose(*(at.scorer("annotation")(draw) for at in (ours, theirs)), atol=1e-7)


def test_the_moments_of_a_percept_are_its_integrals():
    problem = replace(RATINGS.problem(), items=pd.Index([0]), item=np.zeros(4, np.int32))
    rating, slope, precision = np.array([[0.3, 1.1, 900, -0.5], [1, 0.8, 1, -1], [4, 9, 2, 1]])
    found = integrate(problem, (rating, slope, precision), (np.array([0.2]), np.array([1.5])), 8)
    grid = np.linspace(-6, 6, 4001)
    weight = stats.t.pdf(rating, 8, slope * grid[:, None], precision**-0.5).prod(axis=1)
    weight *= stats.norm.pdf(grid, 0.2, 1.5**-0.5)
    mean = np.average(grid, weights=weight)
    exact = mean, np.average((grid - mean) ** 2, weights=weight)
    np.testing.assert_allclose(np.ravel(found.percept), exact, rtol=1e-3)
    np.testing.assert_allclose(found.evidence, np.log(np.trapezoid(weight, grid)), atol=1e-3)


def test_draws_of_competence_are_the_graphs():
    model = bc.RatingFactors()
    fit = model.fit(RATINGS)
    both = predictive_kernel(model, fit.problem), model.graph(fit.problem)
    np.testing.assert_allclose(*(each.skill_draws(fit.posterior) for each in both))


@pytest.mark.parametrize("tails", [1, 4.5, 30])
def test_noise_is_a_student_t(tails):
    drawn = student.draw(tails, 50_000, np.random.default_rng(0))
    assert stats.kstest(drawn, stats.t(tails).cdf).pvalue > 0.01


def test_other_models_use_their_graph():
    class Flat(bc.RatingFactors):
        def percept_prior(self, crowd):
            return None

    for model in (Flat(), bc.RatingFactors(tails=4.5), bc.RatingFactors(tails=1000), bc.MCBS()):
        assert predictive_kernel(model, RATINGS.problem()) is None
