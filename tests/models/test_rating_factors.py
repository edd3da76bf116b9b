"""`RatingFactors`: its kernel against its graph, and what it recovers from simulated crowds."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import annotations, assert_gibbs_matches_nuts, draw_of

import bayescrowd as bc
from bayescrowd.core.draws import each_draw
from bayescrowd.datasets import simulate_ratings
from bayescrowd.graphs.space import Space

# Wide priors, so that every term matters and the roles overlap.
WIDE = bc.RatingFactors(slope_sd=0.6, loading_sd=0.6, spammer=0.2, adversary=0.15, tails=6)
OWN = {0: {"bias": 0.8, "noise": 1.6}, 5: {"spammer": 0.5}, 6: {"bias": -1, "adversary": 0.4}}


def small_crowd():
    """Two batches, a busy annotator, a rare one, an isolated one, and two unrated items."""
    rng = np.random.default_rng(1)
    truth = rng.normal(2.4, 0.5, 17)
    pairs = [(item, who) for item in range(12) for who in ((0, 1, 2) if item < 6 else (0, 3, 4))]
    pairs += [(2, 5), (7, 5), (12, 6), (13, 6), (14, 6)]
    rows = [(item, who, rng.normal(truth[item], 0.5)) for item, who in pairs]
    return annotations(
        *rows, items=range(17), annotators=range(8), scale=(0, 6), gold=pd.Series(truth)
    )


@pytest.mark.slow
@pytest.mark.parametrize("known", [[], [0, 3, 7, 9, 16]], ids=["none known", "five known"])
def test_draws_meet_the_score_identities_of_the_graph(known):
    """Under the graph's posterior, the score has mean 0, and score times position has mean -1."""
    data = small_crowd()
    model = WIDE if known else replace(WIDE, annotators=OWN)
    fit = model.sample(data, data.gold[known] if known else None, draws=1000, chains=2)
    graph = model.graph(fit.problem)
    space, forward = Space(graph.model), unconstraining(graph)
    positions = np.array([forward(draw) for draw in each_draw(fit.posterior)])
    scores = np.array([space.log_density(at)[1] for at in positions])
    for values in (scores, scores * (positions - positions.mean(axis=0)) + 1):
        batches = values.reshape(50, -1, values.shape[1]).mean(axis=1)
        assert np.abs(batches.mean(axis=0) / batches.std(axis=0) * np.sqrt(50)).max() < 4.5


def unconstraining(graph):
    """From a draw to its position."""
    model = graph.model
    values = {
        each.name: each
        if (to := model.rvs_to_transforms[each]) is None
        else to.forward(each, *each.owner.inputs)
        for each in map(model.values_to_rvs.get, model.value_vars)
    }
    evaluate = graph.evaluator(values)
    return lambda draw: np.concatenate([np.ravel(each) for each in evaluate(draw).values()])


@pytest.mark.nuts
def test_gibbs_matches_nuts():
    """The crowd is clear enough that NUTS need not cross between roles, which it does poorly."""
    data = simulate_ratings(30, 6, 4, crowd={"ordinary": 3, "biased": 2}).data
    assert_gibbs_matches_nuts(bc.RatingFactors(), data, data.gold[:8])


def test_an_isolated_annotators_role_keeps_its_prior_odds():
    """About the pivot, being honest and being an adversary explain their ratings equally well."""
    data = annotations(*((item, "a", 1.0 + item) for item in range(5)), scale=(1, 5))
    with pytest.warns(bc.DataWarning, match="one annotator"):
        fit = replace(WIDE, slope_sd=0.1, spammer=1e-9).sample(data, draws=1500, chains=2)
    assert fit.annotators["adversary"].item() == pytest.approx(0.15, abs=0.03)


def test_the_kernel_and_the_graph_derive_the_same_variables():
    data = small_crowd()
    fit = WIDE.sample(data, data.gold[:5], draws=300, chains=2)
    graph, draw = WIDE.graph(fit.problem), draw_of(fit)
    derived = graph.evaluator({each.name: each for each in graph.model.deterministics})(draw)
    assert set(derived) == {"truth", "scale", "bias", "precision"}
    for name, values in derived.items():
        np.testing.assert_allclose(draw[name], values, atol=1e-9, err_msg=name)
    assert list(graph.belief(draw).annotators(fit.problem)) == list(fit.annotators)


@pytest.mark.parametrize("data", [small_crowd(), simulate_ratings(100, 10, 4).data], ids=len)
def test_no_sweep_lowers_the_bound(data):
    problem = data.problem()
    solver = WIDE.solver(problem)
    gains = np.diff([(solver.sweep(problem), solver.bound())[1] for _ in range(40)])
    # The factors are started afresh once, after eight sweeps.
    assert np.delete(gains, 6).min() > -1e-8
    assert gains[-1] < 1e-2


def test_it_finds_biases_spammers_and_adversaries():
    rng = np.random.default_rng(0)
    truth, bias = rng.normal(50, 12, (200, 1)), np.r_[-8, 8, np.zeros(8)]
    ratings = rng.normal(truth + bias, 4)
    ratings[:, 8], ratings[:, 9] = rng.normal(50, 12, 200), 100 - ratings[:, 9]
    rows = ((*at, rating) for at, rating in np.ndenumerate(ratings))
    data = annotations(*rows, scale=(0, 100), gold=pd.Series(truth[:, 0]))
    for fit in (bc.RatingFactors().fit(data), bc.RatingFactors().sample(data, draws=300, chains=2)):
        people = fit.annotators
        np.testing.assert_allclose(
            people["bias"][:8] - people["bias"][2:8].mean(), bias[:8], atol=1
        )
        np.testing.assert_allclose(people["adversary"], np.arange(10) == 9, atol=0.01)
        assert people["competence"].idxmin() == 8
        assert bc.evaluate(fit)["correlation"] > 0.99


def test_one_item_and_a_resumed_fit_land_near_a_fresh_fit():
    problem, model = simulate_ratings(100, 10, 5).data.problem(), bc.RatingFactors()
    fresh = model.solver(problem)
    fresh.solve(problem)
    fewer = problem.take(np.flatnonzero((np.arange(500) % 5 > 0) & (problem.item != 3)))
    running, sd = model.solver(fewer), fresh.belief.variance**0.5
    running.solve(fewer)
    running.update_item(3, problem.annotator[15:20], problem.label[15:20])
    assert abs(running.belief.mean - fresh.belief.mean)[3] < 0.5 * sd[3]
    running.solve(problem)
    assert np.mean(abs(running.belief.mean - fresh.belief.mean) / sd) < 0.1


def test_a_slip_takes_neither_its_item_nor_the_others():
    data = simulate_ratings(100, 10, 5, crowd={"ordinary": 1}).data
    frame = data.frame.copy()
    frame.loc[0, "label"] = 5000
    slipped = bc.aggregate(bc.Annotations(frame, gold=data.gold).as_kind("ratings"))
    assert bc.evaluate(slipped)["rmse"] < 1.15 * bc.evaluate(bc.Mean().fit(data))["rmse"]


@pytest.mark.parametrize("bad", [{"bias_sd": 0}, {"tails": None}, {"spammer": 0.6}], ids=str)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        bc.RatingFactors(**bad)
