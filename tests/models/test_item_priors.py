"""Kernels with a prior that differs by item, against enumeration and against their graphs."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from enumeration import TINY, log_polya
from scipy.special import softmax
from support import draw_of

import bayescrowd as bc

COLUMNS = {"c": "p_c", "a": "p_a", "b": "p_b"}
PRIORS = np.random.default_rng(0).dirichlet(np.ones(3), 6)
DATA = bc.Annotations(
    TINY.frame,
    items=[5],
    repeats="keep",
    item_data=pd.DataFrame(PRIORS, columns=["p_a", "p_b", "p_c"]),
)
KERNEL_MODELS = [bc.IBCC, bc.OneCoin, bc.CBCC, bc.HardItems]


def test_ibcc_s_gibbs_matches_enumeration():
    model, coded = bc.IBCC(item_prior=COLUMNS), DATA.problem()
    truths, logs = np.array(list(product(range(3), repeat=6))), []
    for truth in truths:
        counts = np.zeros((3, 3, 3))
        np.add.at(counts, (coded.annotator, truth[coded.item], coded.label), 1)
        logs.append(
            np.log(PRIORS[range(6), truth]).sum() + log_polya(counts, 1 + 5 * np.eye(3)).sum()
        )
    exact = np.einsum("s,sik->ik", softmax(logs), np.eye(3)[truths])
    np.testing.assert_allclose(model.sample(DATA, draws=3000).probabilities, exact, atol=0.012)


@pytest.mark.parametrize("maker", KERNEL_MODELS)
def test_a_chain_agrees_with_its_graph(maker):
    model = maker(item_prior=COLUMNS)
    fit = model.sample(DATA, {1: "a"}, draws=1500, chains=2)
    (by_graph,) = model.graph(fit.problem).chain_beliefs(fit.posterior.isel(chain=[0]), False)
    np.testing.assert_allclose(fit.probabilities, by_graph.probabilities, atol=0.04)
    np.testing.assert_allclose(fit.probabilities.loc[5], PRIORS[5])
    np.testing.assert_allclose(fit.belief.prevalence, PRIORS.mean(axis=0))


@pytest.mark.parametrize("maker", KERNEL_MODELS[:2])
def test_em_finds_the_mode_of_the_graph(maker):
    fit = maker(item_prior=["p_a", "p_b", "p_c"]).fit(DATA)
    space = fit.model.graph(fit.problem).space
    assert np.abs(space.log_density(space.position(draw_of(fit)))[1]).max() < 1e-4


@pytest.mark.parametrize("maker", KERNEL_MODELS)
def test_a_good_classifier_helps_a_running_fit(maker):
    data = bc.datasets.simulate_categories(300, 10, 2, crowd={"ordinary": 1}).data
    scores = 2 * np.eye(3)[data.gold] + np.random.default_rng(0).normal(size=(300, 3))
    hints = pd.DataFrame(softmax(2 * scores, axis=1), columns=list("xyz"))
    data = bc.Annotations(data.frame, gold=data.gold, item_data=hints)
    helped, plain = (
        bc.ReplayRun(data, model) for model in (maker(item_prior=list("xyz")), maker())
    )
    for run in (helped, plain):
        run.advance(403)
    assert helped.scores()["accuracy"] > plain.scores()["accuracy"] + 0.08
    assert helped.fit.belief.distance(helped.model.fit(helped.fit.data).belief) < 0.01


def test_logits_are_not_taken_for_an_item_prior():
    data = bc.Annotations(DATA.frame, item_data=np.log(DATA.item_data))
    with pytest.raises(ValueError, match="If they are logits"):
        bc.IBCC(item_prior=COLUMNS).fit(data)


def test_mcbs_regresses_the_prior_mean_on_features():
    made = bc.datasets.simulate_ratings(300, 12, 2, crowd={"ordinary": 1}).data
    rng = np.random.default_rng(0)
    features = pd.DataFrame({"hint": rng.normal(made.gold, 5), "noise": rng.normal(size=300)})
    data = bc.Annotations(
        made.frame.query("item < 250"),
        gold=made.gold,
        scale=made.scale,
        items=made.items,
        item_data=features,
    )
    model = bc.MCBS(features=["hint", "noise"])
    point, sampled = model.fit(data), model.sample(data, draws=600)
    effects = sampled.posterior["item_effect"].mean(["chain", "draw"])
    assert effects.sel(feature="hint") > 0.7 > 0.1 > abs(effects.sel(feature="noise"))
    # Ratings fix the percepts only up to a stretch, so effects compare in percepts' spreads.
    means = [each.posterior.mean(["chain", "draw"]) for each in (point, sampled)]
    np.testing.assert_allclose(*(m["item_effect"] / m["percept"].std() for m in means), atol=0.03)
    unrated = made.gold[250:]
    assert (
        bc.evaluate(point, unrated)["mae"] < 0.5 * bc.evaluate(bc.MCBS().fit(data), unrated)["mae"]
    )
