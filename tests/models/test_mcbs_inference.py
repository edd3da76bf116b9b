"""M-CBS's kernels against its graph, against brute force, and against a fresh fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
from scipy import stats
from support import annotations, assert_gibbs_matches_nuts, draw_of

import bayescrowd as bc
from bayescrowd.core.draws import each_draw
from bayescrowd.datasets import simulate_ratings
from bayescrowd.graphs.space import INTERPRETED

both = pytest.mark.parametrize("model", [bc.MCBS(), bc.MCBS.paper()], ids=["default", "paper"])


def gradient_function(model, jacobian):
    """From a draw to each free variable's unconstrained value and the gradient there."""
    gradients = pytensor.grad(model.logp(jacobian=jacobian), model.value_vars)
    function = pytensor.function(model.value_vars, gradients, mode=INTERPRETED)
    free = [model.values_to_rvs[value] for value in model.value_vars]

    def unconstrained(variable, at):
        transform = model.rvs_to_transforms[variable]
        if transform is None:
            return at
        return np.log(at) if transform.name == "log" else np.log((3 + at) / (3 - at))

    def evaluate(draw):
        values = [np.asarray(unconstrained(each, draw[each.name])) for each in free]
        return {v.name: pair for v, *pair in zip(free, values, function(*values), strict=True)}

    return evaluate


def test_the_graphs_gradient_vanishes_at_the_published_mode():
    data = simulate_ratings(100, 8, crowd={"ordinary": 3, "adversary": 1}, seed=2).data
    model, known = bc.MCBS.paper(40), data.gold[:20]
    draw = draw_of(model.fit(data, known))
    gradients = gradient_function(model.build(data, known), jacobian=False)(draw)
    assert max(np.abs(gradient).max() for _, gradient in gradients.values()) < 0.01


@pytest.mark.filterwarnings("ignore:.*R-hat")
@pytest.mark.parametrize(
    ("model", "known"),
    [
        (bc.MCBS(tails=4, annotators={"a1": {"precision_rate": 0.5, "bias_sd": 0.1}}), 0),
        (bc.MCBS(), 4),
        (bc.MCBS(features=["x", "y"]), 3),
        # Under an even prior only the half with an honest majority is reported, and not the whole.
        (replace(bc.MCBS.paper(10), bias_sd=0.4, adversary=0.4), 0),
    ],
    ids=["heavy tails", "known items", "features", "paper"],
)
@pytest.mark.slow
def test_gibbs_draws_satisfy_the_graphs_score_identities(model, known):
    """Under the graph's posterior and no other, E[g] = 0 and E[(value - mean) g] = -1."""
    small = simulate_ratings(10, 4, 3, crowd={"biased": 2, "adversary": 1, "spammer": 1}).data
    data = bc.Annotations(
        small.frame,
        scale=(0, 130),
        items=range(11),
        annotators=[*small.annotators, "idle"],
        item_data=pd.DataFrame({"x": small.gold, "y": np.arange(11) % 3}, range(11)).fillna(1),
    )
    assert_score_identities(model, data, small.gold[:known] + 9 if known else None)


@pytest.mark.filterwarnings("ignore:.*R-hat")
def test_the_tighter_priors_of_sparse_ratings_are_the_graphs():
    data = simulate_ratings(16, 4, 2).data
    data = data.subset((np.arange(32) % 2 == 0) | (np.arange(32) < 8))
    assert bc.MCBS().sparsity(data.problem()).firmness == pytest.approx(10)
    assert_score_identities(bc.MCBS(), data, None)


def assert_score_identities(model, data, truth):
    posterior = model.sample(data, truth, draws=1200, chains=1).posterior
    evaluate = gradient_function(model.build(data, truth), jacobian=True)
    found = list(map(evaluate, each_draw(posterior)))
    for name in found[0]:
        values, gradients = np.array([each[name] for each in found]).swapaxes(0, 1)
        for statistic in gradients, (values - values.mean(axis=0)) * gradients + 1:
            by_entry = statistic.reshape(40, 30, -1).mean(axis=1)
            # The sum over entries is what an error in a joint shift or stretch would move.
            batches = np.c_[by_entry, by_entry.sum(axis=1)]
            assert np.abs(batches.mean(axis=0) / stats.sem(batches)).max() < 4.5, name


@pytest.mark.nuts
@pytest.mark.parametrize(
    "model", [bc.MCBS(), replace(bc.MCBS.paper(40), adversary=0.1)], ids=["default", "paper"]
)
def test_gibbs_matches_nuts(model):
    data = simulate_ratings(30, 6, 4, crowd={"ordinary": 3, "biased": 2, "adversary": 1}).data
    assert_gibbs_matches_nuts(model, data, data.gold[:8])


def brute_force(rows, units, draws, tails, adversary):
    """The truth's posterior mean and sd, by weighing draws from the prior. Sides are enumerated."""
    percept, scale, bias, precision = draws
    weight = 1.0
    for who in range(scale.shape[1]):
        likelihoods = np.ones((2, len(percept)))
        for item, _, rating in (row for row in rows if row[1] == who):
            expected = units[0] + units[1] * (scale[:, who] * percept[:, item] + bias[:, who])
            noise = units[1] * scale[:, who] / np.sqrt(precision[:, who])
            errors = (np.array([[rating], [10 - rating]]) - expected) / noise
            likelihoods *= (stats.t(tails) if tails else stats.norm).pdf(errors) / noise
        weight = weight * (np.array([1 - adversary, adversary]) @ likelihoods)
    truth = units[0] + units[1] * percept
    mean = np.average(truth, axis=0, weights=weight)
    return mean, np.sqrt(np.average((truth - mean) ** 2, axis=0, weights=weight))


TINY = [(0, 0, 8.0), (0, 1, 6.5), (1, 0, 3.0), (1, 1, 4.0), (2, 1, 9.0)]


def test_default_gibbs_matches_brute_force():
    rng, size = np.random.default_rng(0), (400_000, 2)
    data = annotations(*TINY, scale=(0, 10))
    item_precision = rng.gamma(2, 1, (size[0], 1))
    typical_noise = rng.gamma(2, 1 / (4 * item_precision))
    percept = rng.normal(rng.normal(size=(size[0], 1)), item_precision**-0.5, (size[0], 3))
    scale = rng.gamma(12, 1 / 12, size)
    bias = rng.normal(0, 0.25 * np.sqrt(scale**2 / item_precision + 1 / 9))
    draws = percept, scale, bias, rng.gamma(3, 1 / (3 * typical_noise), size)
    mean, sd = brute_force(TINY, bc.MCBS().units(data.problem(None)), draws, 16, 0.1)
    found = bc.MCBS().sample(data, draws=4000, chains=1, keep=["truth"]).consensus
    np.testing.assert_allclose(found["mean"], mean, atol=0.1)
    np.testing.assert_allclose(found["sd"], sd, rtol=0.07)


def test_published_gibbs_matches_brute_force():
    rng, size = np.random.default_rng(0), (400_000, 2)
    percept = rng.uniform(-3, 3, (size[0], 3))
    percept[:, 0] = (7.5 - 5) * 0.6
    scale = rng.gamma(41, 1 / 40, size)
    draws = percept, scale, scale * rng.normal(0, 0.05, size), rng.gamma(1.2, 1 / 0.9, size)
    mean, sd = brute_force(TINY, (5, 10 / 6), draws, None, 0.5)
    fit = bc.MCBS.paper(40).sample(
        annotations(*TINY, scale=(0, 10)), {0: 7.5}, draws=4000, chains=1, keep=["truth"]
    )
    np.testing.assert_allclose(fit.consensus["mean"], mean, atol=0.2)
    np.testing.assert_allclose(fit.consensus["sd"], sd, rtol=0.07, atol=1e-6)


@pytest.mark.parametrize("known", [0, 40])
def test_the_variational_fit_is_near_the_posterior_means(known):
    data = simulate_ratings(seed=3).data
    truth = data.gold[:known] if known else None
    fit, sampled = bc.MCBS().fit(data, truth), bc.MCBS().sample(data, truth, draws=500, chains=2)
    gap = (fit.consensus["mean"] - sampled.consensus["mean"]) / sampled.consensus["sd"]
    assert gap.abs().mean() < 0.1
    np.testing.assert_allclose(fit.belief.noise, sampled.belief.noise, rtol=0.15)
    np.testing.assert_allclose(fit.belief.bias, sampled.belief.bias, atol=1.5)


@both
@pytest.mark.parametrize("count", [0, 10])
def test_the_graph_reads_a_gibbs_trace_as_the_kernel_does(model, count):
    data = simulate_ratings(40, 8, crowd={"ordinary": 3, "adversary": 1}).data
    known = data.gold[:count] if count else None
    fit = model.sample(data, known, draws=400, chains=1)
    wrapped = model.wrap(fit.idata, data, known)
    np.testing.assert_allclose(wrapped.consensus, fit.consensus, rtol=0.1)
    np.testing.assert_allclose(wrapped.annotators, fit.annotators, atol=0.02)
    graph, draw = model.graph(fit.problem), draw_of(fit, 0, 7)
    derived = {each.name: each for each in graph.model.deterministics}
    assert set(draw) == {*derived, *(each.name for each in graph.model.free_RVs)}
    for name, values in graph.evaluator(derived)(draw).items():
        np.testing.assert_allclose(draw[name], values)


@pytest.mark.filterwarnings("ignore:.*R-hat")
def test_predictive_draws_take_adversaries_from_the_posterior_only_after_the_data():
    data = simulate_ratings(60, 8, crowd={"expert": 3, "adversary": 1}).data
    fit = bc.MCBS().sample(data, draws=50, chains=1)
    options = {"compile_kwargs": {"mode": INTERPRETED}, "random_seed": 0}
    with bc.MCBS().build(data):
        after = pm.sample_posterior_predictive(fit.idata, progressbar=False, **options)
        before = pm.sample_prior_predictive(200, **options)
    replicated = after["posterior_predictive"]["label"].mean(("chain", "draw"))
    assert np.corrcoef(replicated, fit.problem.label)[0, 1] > 0.93
    truth = before["prior"]["truth"].values[0][:, fit.problem.item]
    labels = before["prior_predictive"]["label"].values[0]
    reverses = [
        np.corrcoef(x[rows], y[rows])[0, 1] < 0
        for rows in fit.problem.annotator == np.arange(8)[:, None]
        for x, y in zip(truth, labels, strict=True)
    ]
    assert np.mean(reverses) == pytest.approx(0.1, abs=0.03)


@both
@pytest.mark.parametrize("known", [0, 20])
def test_a_solver_grown_from_nothing_ends_where_a_fresh_fit_does(model, known):
    data = simulate_ratings(100, 10, crowd={"ordinary": 4, "adversary": 1}).data
    truth = data.gold[:known] if known else None
    problem, order = data.problem(truth), np.random.default_rng(0).permutation(500)

    def first(count):
        rows = order[:count]
        return problem.with_labels(problem.item[rows], problem.annotator[rows], problem.label[rows])

    solver = model.solver(first(0))
    for count in range(0, 501, 5):
        solver.sweep(first(count))
    assert solver.solve(problem)
    np.testing.assert_allclose(solver.belief.mean, model.fit(data, truth).belief.mean, atol=0.05)


@both
def test_updating_one_item_is_near_a_fresh_fit(model):
    data = simulate_ratings().data
    problem, fresh = data.problem(None), model.fit(data).belief
    solver = model.solver(
        partial := problem.with_labels(problem.item[4:], problem.annotator[4:], problem.label[4:])
    )
    solver.solve(partial)
    others = solver.belief.mean[1:].copy()
    solver.update_item(0, problem.annotator[:5], problem.label[:5])
    assert solver.belief.mean[0] == pytest.approx(fresh.mean[0], abs=0.2 * fresh.variance[0] ** 0.5)
    assert solver.belief.variance[0] == pytest.approx(fresh.variance[0], rel=0.1)
    assert (solver.belief.mean[1:] == others).all()
