"""The decoy model's graph against enumeration, and its kernels against its graph."""

from dataclasses import replace
from itertools import islice, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support import annotations, assert_gibbs_matches_nuts, draw_of

import bayescrowd as bc
from bayescrowd.core.draws import each_draw
from bayescrowd.models.decoys import routes
from bayescrowd.models.decoys.kernel import DecoySolver

MODEL = bc.Decoys(annotators={2: (5, 2)}, batches=True)
over_designs = pytest.mark.parametrize("batches", [False, True])
KNOWN = {1: 2, 4: 0, 151: 1}


def ragged(items=150):
    """Annotator 6 mostly copies 5. There are repeats, an idle annotator and an unlabelled item."""
    rng = np.random.default_rng(0)
    truth = rng.choice(4, items, p=[0.4, 0.3, 0.2, 0.1])
    right = rng.random((items, 7)) < [0.9, 0.8, 0.7, 0.6, 0.7, 0.3, 0.3]
    label = np.where(right, truth[:, None], rng.integers(4, size=(items, 7)))
    label[:, 6] = np.where(rng.random(items) < 0.95, label[:, 5], label[:, 6])
    item, who = np.nonzero(rng.random((items, 7)) < [1, 0.8, 0.8, 0.6, 0.1, 0.8, 0.6])
    frame = pd.DataFrame({"item": item, "annotator": who, "label": label[item, who]})
    again = frame.query("annotator == 5").head(3).assign(label=lambda rows: 3 - rows["label"])
    return bc.Annotations(pd.concat([frame, again]), items=[items, items + 1], annotators=[7])


DATA = ragged()
PROBLEM = DATA.problem(DATA.with_known(KNOWN)[1])
GRAPH = MODEL.graph(PROBLEM)
DRAW = next(GRAPH.prior_draws(0))


def by_hand(item, labels, without=None):
    """P(hardness, truth, decoy, labels), from the equations in the model's docstring."""
    shares, rows = MODEL.units(PROBLEM).vote_shares, np.flatnonzero(PROBLEM.item == item)
    who = PROBLEM.annotator
    prior = DRAW["exposure"][who[rows]].mean(axis=0) if len(rows) else shares
    if item in KNOWN:
        prior = np.eye(4)[KNOWN[item]]
    joint = np.einsum("h,t,d->htd", [0.7, 0.3], prior, shares)
    sources = rows[who[rows] == 5]
    for row, (hard, truth, decoy) in product(rows[rows != without], np.ndindex(joint.shape)):
        knows, given = 0.15 + 0.85 * DRAW["skill"][who[row]] ** (3 if hard else 1), labels[row]
        guess = 0.4 * (given == decoy) + 0.6 * DRAW["habit"][who[row], given]
        chance = knows * (given == truth) + (1 - knows) * guess
        if who[row] == 6 and len(sources) == 1:
            chance += DRAW["copying"][6] * ((given == labels[sources[0]]) - chance)
        joint[hard, truth, decoy] *= chance
    return joint


def test_the_graph_sums_out_truth_decoy_and_hardness():
    assert MODEL.sources(DATA).to_dict() == {6: 5}
    joint = np.array([by_hand(item, PROBLEM.label) for item in range(152)])
    evidence, belief = joint.sum(axis=(1, 2, 3)), GRAPH.belief(DRAW)
    np.testing.assert_allclose(belief.probabilities, joint.sum(axis=(1, 3)) / evidence[:, None])
    np.testing.assert_allclose(belief.extras["difficulty"][1], joint[:, 1].sum((1, 2)) / evidence)
    found = GRAPH.evaluator(GRAPH.log_likelihood)(DRAW)
    np.testing.assert_allclose(found["item"], np.log(evidence), atol=1e-12)
    for row, item in enumerate(PROBLEM.item[:40]):
        others = by_hand(item, PROBLEM.label, without=row).sum()
        assert found["annotation"][row] == pytest.approx(np.log(evidence[item] / others))


def test_hundreds_of_agreeing_labels_lose_nothing_to_rounding():
    rows = [(item, who, item % 2) for item, who in product(range(4), range(400))]
    fit = bc.Decoys().fit(annotations(*rows, (0, 400, 1)))
    by_graph = fit.model.graph(fit.problem).belief(draw_of(fit))
    np.testing.assert_allclose(by_graph.probabilities, fit.probabilities, rtol=1e-6)


def test_simulated_labels_have_the_graph_s_probabilities():
    rows = next(r for r in map(np.flatnonzero, PROBLEM.item == np.c_[5:150]) if len(r) == 3)
    whole, alone = (GRAPH.replicator(by, 0) for by in ("item", "annotation"))
    drawn = np.ravel_multi_index(np.array([whole(DRAW)[rows] for _ in range(2000)]).T, (4, 4, 4))
    labels, expected = PROBLEM.label.copy(), []
    for labels[rows] in np.ndindex(4, 4, 4):
        expected.append(2000 * by_hand(PROBLEM.item[rows[0]], labels).sum())
    cells = np.where(np.array(expected) > 5, np.arange(64), np.argmin(expected))
    counts = [np.bincount(cells, at) for at in (np.bincount(drawn, minlength=64), expected)]
    assert stats.chisquare(*(each[counts[1] > 0] for each in counts)).pvalue > 0.01
    hits = np.mean([alone(DRAW) == PROBLEM.label for _ in range(1000)], axis=0)
    scored = np.exp(GRAPH.evaluator(GRAPH.log_likelihood)(DRAW)["annotation"])
    np.testing.assert_allclose(hits, scored, atol=0.06)


@over_designs
def test_em_climbs_the_graph_s_density_to_its_mode(batches):
    model = replace(MODEL, batches=batches)
    graph, solver, gaps, heights = model.graph(PROBLEM), DecoySolver(model, PROBLEM), [], []
    for _ in range(4):
        solver.sweep(PROBLEM)
        draw = {name: each.values for name, each in solver.parameters().items()}
        heights.append(graph.space.log_density(graph.space.position(draw))[0])
        gaps.append(heights[-1] - solver.log_density)
    assert np.ptp(gaps) < 1e-8
    assert (np.diff(heights) > 0).all()
    solver.tolerance = 1e-15
    assert solver.solve(PROBLEM)
    draw = {name: each.values for name, each in solver.parameters().items()}
    assert np.abs(graph.space.log_density(graph.space.position(draw))[1]).max() < 1e-3
    for name, (_, values) in graph.belief(draw).variables().items():
        np.testing.assert_allclose(solver.belief.variables()[name].values, values, atol=1e-12)


@over_designs
@pytest.mark.slow
def test_gibbs_draws_satisfy_the_graph_s_score_identities(batches):
    """Under the graph's posterior and no other, E[g] = 0 and E[(value - mean) g] = -1."""
    model = replace(MODEL, batches=batches)
    graph, posterior = model.graph(PROBLEM), model.sample(DATA, KNOWN, 6000, chains=1).posterior
    free, transforms = graph.model.free_RVs, graph.model.rvs_to_transforms
    forward = graph.evaluator({v.name: transforms[v].forward(v, *v.owner.inputs) for v in free})
    draws = islice(each_draw(posterior), 0, None, 5)
    values = np.array([np.concatenate([*map(np.ravel, forward(at).values())]) for at in draws])
    gradients = np.array([graph.space.log_density(at)[1] for at in values])
    for statistic in gradients, (values - values.mean(axis=0)) * gradients + 1:
        batches = statistic.reshape(40, 30, -1).mean(axis=1)
        assert np.abs(batches.mean(axis=0) / stats.sem(batches)).max() < 4.5


@pytest.mark.nuts
def test_gibbs_matches_nuts():
    assert_gibbs_matches_nuts(replace(MODEL, habit=12), ragged(70), {1: 2, 4: 0})


def test_simulated_skills_are_recovered():
    design = bc.datasets.simulate_categories(1500, 20, 6, 4).data
    truth = next(bc.Decoys().graph(design.problem()).prior_draws(1))
    data = bc.Annotations(design.frame.assign(label=truth["label"]))
    skill = bc.Decoys().sample(data, draws=300, chains=2, max_thin=4).posterior["skill"]
    errors = (skill.mean(["chain", "draw"]) - truth["skill"]) / skill.std(["chain", "draw"])
    assert skill.std(["chain", "draw"]).max() < 0.3 * truth["skill"].std()
    assert 0.6 < np.sqrt((errors**2).mean()) < 1.5


def test_one_more_label_moves_its_item_as_a_sweep_would():
    solver = DecoySolver(MODEL, PROBLEM)
    solver.solve(PROBLEM)
    for item in range(20):
        rows, whole = PROBLEM.item == item, solver.belief.probabilities[item].copy()
        solver.belief.probabilities[item] = 0
        solver.update_item(item, PROBLEM.annotator[rows], PROBLEM.label[rows])
        np.testing.assert_allclose(solver.belief.probabilities[item], whole)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.permutations(range(8)), st.permutations(range(4)))
def test_names_do_not_matter(people, classes):
    frame = DATA.frame
    renamed = frame.assign(
        annotator=np.take(people, frame["annotator"]), label=np.take(classes, frame["label"])
    )
    one, other = (bc.Decoys().fit(bc.Annotations(each)) for each in (frame, renamed))
    np.testing.assert_allclose(other.probabilities[classes], one.probabilities, atol=1e-6)


def test_independent_annotators_have_no_source():
    for classes in (2, 5):
        data = bc.datasets.simulate_categories(2000, 12, 7, classes, hard=0.2).data
        assert bc.Decoys().sources(data).empty
    assert bc.Decoys(copiers=False).sources(DATA).empty


def test_chains_lengthen_only_until_they_mix():
    slow = bc.datasets.simulate_categories(3000, 4, 2, crowd={"ordinary": 1}).data
    with pytest.warns(bc.ConvergenceWarning):
        bc.Decoys().sample(slow, draws=101, tune=20)
    assert bc.Decoys().sample(slow, draws=101, tune=20, max_thin=64).posterior.sizes["draw"] == 101
    one, other = (bc.Decoys().sample(DATA, draws=500, max_thin=most) for most in (1, 8))
    assert one.posterior.equals(other.posterior)


@pytest.mark.parametrize("setting", [{"floor": 1}, {"hard_share": 0}, {"skill": 3}, {"habit": -1}])
def test_bad_settings_are_refused(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        bc.Decoys(**setting)


def test_a_prediction_knows_how_rare_a_class_is():
    """Errors and truths are rare alike, so a split vote is even. A flat prior would give 0.9."""
    rows = [(at, (at // 10 + turn) % 9, at % 10 == 0) for at in range(600) for turn in range(3)]
    split = annotations(("new", 0, True), ("new", 1, False))
    found = bc.predict(bc.Decoys().fit(annotations(*rows)), split).probabilities.loc["new", True]
    assert found == pytest.approx(0.5, abs=0.1)


@over_designs
def test_items_that_are_put_off_to_logs_get_the_same_results(batches, monkeypatch):
    """Underflow is feigned by scaling each label's probability, which no posterior depends on."""
    state = DecoySolver(replace(MODEL, batches=batches), PROBLEM).state

    def results():
        state.update_items(np.random.default_rng(0))
        return [*map(np.copy, state.found)], state.update_items(), [*map(np.copy, state.found)]

    def scaled(rows, cells, chances, table):
        routes.responses(rows, cells, chances, table)
        table[:, :: routes.HARD] *= 1e-50

    plain = results()
    monkeypatch.setattr("bayescrowd.models.decoys.states.responses", scaled)
    mixed = results()
    assert mixed[1] == pytest.approx(plain[1] + len(PROBLEM.label) * np.log(1e-50), abs=1e-6)
    for one, other in zip([*plain[0], *plain[2]], [*mixed[0], *mixed[2]], strict=True):
        np.testing.assert_allclose(one, other, atol=1e-10)
