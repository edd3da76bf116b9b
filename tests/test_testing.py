"""The conformance check, calibration of the samplers, and a user's model from end to end."""

from dataclasses import dataclass

import numpy as np
import pymc as pm
import pytest

import bayescrowd as bc
from bayescrowd.modelling.graph_model import KERNELS

BUILT_IN = bc.built_in_models()


class Guessers(bc.CategoricalModel):
    def log_response(self, crowd):
        knows = pm.Beta("knows", 3, 1, dims="annotator")[crowd.annotator, None, None]
        return pm.math.log(knows * np.eye(crowd.n_classes) + (1 - knows) / crowd.n_classes)


class Leaning(bc.RatingModel):
    def response(self, crowd):
        lean = pm.Normal("lean", 0, 0.5, dims="annotator")
        return bc.Response(intercept=lean, noise=pm.LogNormal("blur", -0.7, 0.7, dims="annotator"))


@pytest.mark.parametrize("model", [*BUILT_IN.values(), Leaning()], ids=[*BUILT_IN, "Leaning"])
def test_models_conform(model):
    assert bc.testing.check_model(model) is None


def test_a_faulty_model_is_told_every_fault():
    @dataclass(frozen=True)
    class Faulty(bc.IBCC):
        def log_response(self, crowd):
            return super().log_response(crowd) + 0.1

        def kernel_solver(self, problem):
            object.__setattr__(self, "last", len(problem.label))
            return bc.IBCC(confusion=1 + 99 * np.roll(np.eye(3), 1, axis=1)).kernel_solver(problem)

    with pytest.raises(AssertionError, match=r"(?s)sum to 1.*accuracy on an easy.*its attributes"):
        bc.testing.check_model(Faulty())


def test_a_replay_compiles_a_users_graph_once(monkeypatch):
    compiled, real = [], pm.pytensorf.compile
    monkeypatch.setattr(
        pm.pytensorf, "compile", lambda *a, **k: compiled.append(1) or real(*a, **k)
    )
    data = bc.datasets.simulate_categories(20, 4, 3).data
    bc.replay(data, Guessers(), runs=1, budget=21)
    once = len(compiled)
    bc.replay(data, Guessers(), runs=3, budget=30)
    assert 0 < len(compiled) - once <= once


@pytest.mark.nuts
def test_a_trace_that_the_user_sampled_gets_the_whole_workflow():
    data = bc.datasets.simulate_categories(80, 6, 4, crowd={"expert": 1, "ordinary": 2}).data
    model, known = Guessers(), (data.gold[:2] + 1) % 3
    idata = pm.sample(
        300,
        tune=300,
        chains=2,
        cores=1,
        model=model.build(data, known),
        initvals=model.initial_values(data, known),
        nuts_sampler="nutpie",
        compile_kwargs={"jitter_rvs": set()},
        random_seed=0,
        progressbar=False,
    )
    fit = model.wrap(idata, data, known)
    assert fit.consensus["label"][:2].tolist() == known.tolist()
    assert bc.diagnose(fit).ok
    assert bc.check(fit).passed
    coin = bc.OneCoin().sample(data, known, draws=300)
    assert np.abs(fit.probabilities - coin.probabilities).to_numpy().mean() < 0.02
    table = bc.compare({"own": fit, "coin": coin})
    assert table["elpd_diff"].abs().max() < 4
    assert bc.annotator_report(fit).eval("lower < accuracy < upper").all()
    assert len(bc.suggest(fit, 3)) == 3


SAMPLERS = [name for name, model in BUILT_IN.items() if type(model) in KERNELS]


@pytest.mark.parametrize("model", [BUILT_IN[name] for name in SAMPLERS], ids=SAMPLERS)
def test_gibbs_samplers_are_calibrated(model):
    ranks = bc.testing.calibration_ranks(model, 40, known=6, thin=2)
    assert bc.testing.uniformity(ranks).min() > 0.001


@pytest.mark.slow
def test_calibration_simulates_adversaries_from_their_prior():
    """Drawn given the design's own labels, they mirror a third of the crowds."""
    ranks = bc.testing.calibration_ranks(bc.MCBS(), 150, thin=2)
    assert bc.testing.uniformity(ranks)["item_mean"] > 0.01


def test_calibration_catches_a_sampler_with_another_prior():
    class Miswired(bc.IBCC):
        def kernel_chains(self, problem):
            return bc.IBCC.paper().kernel_chains(problem)

    ranks = bc.testing.calibration_ranks(Miswired(), 40, known=6, thin=2)
    assert bc.testing.uniformity(ranks).min() < 0.001
