"""PyMC's own functions on a built graph, and a model that has nothing but its graph."""

import subprocess
import sys
from itertools import product

import numpy as np
import pymc as pm
import pytest
from enumeration import TINY
from support import draw_of, public

import bayescrowd as bc
from bayescrowd.graphs.space import INTERPRETED

DATA = bc.datasets.example()
QUICK = {"compile_kwargs": {"mode": INTERPRETED}}


class NoKernel(bc.IBCC):
    def log_response(self, crowd):
        return super().log_response(crowd)


@pytest.mark.parametrize("model", [bc.IBCC(), bc.CBCC()], ids=lambda model: model.name)
def test_pymc_predicts_and_scores_a_gibbs_trace(model):
    fit = model.sample(DATA, draws=600, chains=2)
    idata = fit.idata.isel(draw=slice(0, None, 30))
    with model.build(DATA):
        prior = pm.sample_prior_predictive(40, random_seed=0, **QUICK)
        predicted = pm.sample_posterior_predictive(idata, random_seed=0, progressbar=False, **QUICK)
        pm.compute_log_likelihood(idata, progressbar=False, **QUICK)
    assert prior.prior["confusion"].coords["annotator"].values.tolist() == DATA.annotators.tolist()
    assert prior.prior["accuracy"].mean() == pytest.approx(0.75, abs=0.03)
    assert prior.prior_predictive["label"].shape == (1, 40, 750)

    # Predictions use the fitted annotators, and an item's labels share one true class.
    labels = predicted.posterior_predictive["label"].to_numpy().reshape(-1, 150, 5)
    who = fit.problem.annotator.reshape(150, 5)
    first, second = (fit.belief.confusion[who[:, slot]] for slot in (0, 1))
    expected = ((first * second).sum(axis=2) @ fit.belief.prevalence).mean()
    assert (labels[..., 0] == labels[..., 1]).mean() == pytest.approx(expected, abs=0.02)

    draw = draw_of(fit)
    responses = draw["confusion"][fit.problem.annotator, :, fit.problem.label].reshape(150, 5, 3)
    by_item = np.log(responses.prod(axis=1) @ draw["prevalence"])
    np.testing.assert_allclose(idata.log_likelihood["label"][0, 0], by_item)


def test_the_likelihood_sums_the_classes_out():
    fit = bc.IBCC().fit(TINY, known={1: "a"})
    graph, draw, coded = fit.model.graph(fit.problem), draw_of(fit), fit.problem

    def probability(rows):
        truths = np.array([truth for truth in product(range(3), repeat=6) if truth[1] == 0])
        labels = draw["confusion"][coded.annotator, truths[:, coded.item], coded.label][:, rows]
        return draw["prevalence"][np.delete(truths, 1, axis=1)].prod(axis=1) @ labels.prod(axis=1)

    found, rows = graph.evaluator(graph.log_likelihood)(draw), np.arange(len(TINY))
    assert found["item"].sum() == pytest.approx(np.log(probability(rows)))
    expected = [probability(rows) / probability(rows != row) for row in rows]
    np.testing.assert_allclose(np.exp(found["annotation"]), expected)


def test_a_model_with_no_kernel_finds_the_same_mode():
    known = DATA.gold[:5]
    assert NoKernel().kernel_solver(DATA.problem()) is None
    ours, theirs = NoKernel().fit(DATA, known), bc.IBCC().fit(DATA, known)
    np.testing.assert_allclose(ours.probabilities, theirs.probabilities, atol=2e-3)
    assert ours.idata.posterior.coords.equals(theirs.idata.posterior.coords)


def test_a_graph_made_inside_another_leaves_it_alone():
    with bc.IBCC().build(DATA) as outer:
        before = set(outer.named_vars)
        assert set(bc.IBCC().initial_values(DATA)) == {"prevalence", "confusion"}
    assert set(outer.named_vars) == before


def test_classes_do_not_permute_on_the_graph():
    """From PyMC's own start, the weak published prior lands in a permuted mode on these data."""
    paper = bc.IBCC.paper()
    ours, theirs = NoKernel(confusion=paper.confusion).fit(public("mg")), paper.fit(public("mg"))
    assert bc.evaluate(ours)["accuracy"] == pytest.approx(bc.evaluate(theirs)["accuracy"], abs=0.02)


def test_a_kernel_fit_does_not_wait_for_pymc():
    script = (
        "import sys, bayescrowd as bc; bc.suggest(bc.IBCC().fit(bc.datasets.example()));"
        "sys.exit('pymc' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
