from itertools import product

import numpy as np
import pandas as pd
import pytest
from enumeration import TINY
from scipy.special import softmax
from support import assert_gibbs_matches_nuts, draw_of, public

import bayescrowd as bc


def simulated(items=800, people=12):
    """Three classes, 30% hard items, and everyone labels half of the items."""
    rng = np.random.default_rng(0)
    truth, is_hard = rng.integers(3, size=items), rng.random(items) < 0.3
    rival = np.where(is_hard, (truth + rng.integers(1, 3, items)) % 3, truth)
    look = rng.choice(3, items, p=[0.85, 0.1, 0.05])
    front, lure = np.where(look == 0, truth, rival), np.where(look == 1, truth, rival)
    item, who = (rng.random((items, people)) < 0.5).nonzero()
    perceived = np.where(rng.random(len(item)) < 0.7 * SWAY[who], lure[item], front[item])
    label = (perceived + (rng.random(len(item)) < 0.08) * rng.integers(1, 3, len(item))) % 3
    frame = pd.DataFrame({"item": item, "annotator": who, "label": label})
    return bc.Annotations(frame, gold=pd.Series(truth), items=range(items)), is_hard


SWAY = np.linspace(0.1, 0.7, 12)
DATA, IS_HARD = simulated()
MODEL = bc.HardItems(prevalence=[1, 2, 3], annotators={"r": (2, 2)})
KNOWN = {1: "a"}


def by_hand(draw, problem):
    """Each item's probability with its labels, by (draw, item, class, hard)."""
    size, lured = problem.n_classes, 0.7 * draw["sway"][:, problem.annotator]
    chances = np.moveaxis(draw["confusion"][:, problem.annotator, :, problem.label], 0, 1)
    joint = np.zeros((len(lured), problem.n_items, size, 2))

    def likelihood(front, lure):
        each = (1 - lured) * chances[..., front] + lured * chances[..., lure]
        return np.stack(
            [each[:, problem.item == i].prod(axis=1) for i in range(problem.n_items)], 1
        )

    for truth, other in product(range(size), range(size - 1)):
        rival = other + (other >= truth)
        looks = 0.85 * likelihood(truth, rival) + 0.1 * likelihood(rival, truth)
        looks += 0.05 * likelihood(rival, rival)
        joint[:, :, truth, 1] += (draw["hard_share"] * draw["rivals"][:, truth, other])[
            :, None
        ] * looks
        joint[:, :, truth, 0] = (1 - draw["hard_share"])[:, None] * likelihood(truth, truth)
    possible = (problem.known[:, None] < 0) | (problem.known[:, None] == np.arange(size))
    return joint * draw["prevalence"][:, None, :, None] * possible[..., None]


def from_the_prior(count, rng):
    draw = {
        "prevalence": rng.dirichlet([1, 2, 3], count),
        "hard_share": rng.uniform(0, 0.6, count),
        "strength": 3 + rng.exponential(5, count),
        "skill": rng.beta([3, 3, 2], [1, 1, 2], (count, 3)),
        "sway": rng.beta(2, 2, (count, 3)),
        "rivals": rng.dirichlet([0.5, 0.5], (count, 3)),
    }
    rivals = np.zeros((count, 1, 3, 3))
    rivals[..., ~np.eye(3, dtype=bool)] = draw["rivals"].reshape(count, 1, 6)
    skill = draw["skill"][..., None, None]
    counts = draw["strength"][:, None, None, None] * (skill * np.eye(3) + (1 - skill) * rivals)
    weights = rng.standard_gamma(counts) + 1e-200
    return draw | {"confusion": weights / weights.sum(axis=-1, keepdims=True)}


@pytest.fixture(scope="module")
def sampled():
    return bc.HardItems().sample(DATA, tune=100, chains=2)


def test_gibbs_matches_importance_sampling_with_every_state_listed():
    fit = MODEL.sample(TINY, KNOWN, draws=3000, chains=2)
    draws = from_the_prior(600_000, np.random.default_rng(0))
    joint = by_hand(draws, fit.problem)
    evidence = joint.sum(axis=(2, 3))
    weights = softmax(np.log(evidence).sum(axis=1))
    exact = np.tensordot(weights, joint / evidence[..., None, None], 1)
    np.testing.assert_allclose(fit.probabilities, exact.sum(axis=2), atol=0.015)
    np.testing.assert_allclose(fit.consensus["difficulty"], exact[..., 1].sum(axis=1), atol=0.015)
    for name, values in draws.items():
        mean = fit.posterior[name].values.mean(axis=(0, 1))
        tolerance = 0.6 if name == "strength" else 0.025
        np.testing.assert_allclose(mean, np.tensordot(weights, values, 1), atol=tolerance)


@pytest.mark.nuts
def test_gibbs_matches_nuts():
    """The priors are firm: the default matrices have corners that NUTS cannot reach."""
    model = bc.HardItems(rivals=3, skill=(12, 4), strength=40)
    assert_gibbs_matches_nuts(model, simulated(60, 5)[0], {0: 1})


def test_the_graph_sums_out_class_hardness_and_look():
    data, known = MODEL.prepare(TINY, KNOWN)
    problem, draws = data.problem(known), from_the_prior(1, np.random.default_rng(1))
    graph, draw = MODEL.graph(problem), {name: values[0] for name, values in draws.items()}
    (joint,) = by_hand(draws, problem)
    evidence, belief = joint.sum(axis=(1, 2)), graph.belief(draw)
    np.testing.assert_allclose(
        belief.probabilities, joint.sum(axis=2) / evidence[:, None], atol=1e-12
    )
    np.testing.assert_allclose(belief.extras["difficulty"].values, joint[..., 1].sum(1) / evidence)
    evidence[1] /= draw["prevalence"][0]
    found = graph.evaluator(graph.log_likelihood)(draw)["item"]
    np.testing.assert_allclose(found, np.log(evidence), atol=1e-12)


def test_the_graph_s_gradient_averages_to_zero_over_gibbs_draws():
    """That holds only for draws from the graph's own posterior, priors included."""
    model = bc.HardItems(rivals=3, skill=(6, 4), strength=30)
    fit = model.sample(TINY, KNOWN, draws=1500, chains=2)
    graph = model.graph(fit.problem)
    free = graph.model.free_RVs
    transforms = graph.model.rvs_to_transforms
    forward = graph.evaluator({v.name: transforms[v].forward(v, *v.owner.inputs) for v in free})
    gradients = []
    for chain, step in product(range(2), range(0, 1500, 6)):
        values = forward(draw_of(fit, chain, step)).values()
        gradients.append(graph.space.log_density(np.concatenate([np.ravel(v) for v in values]))[1])
    errors = np.std(gradients, axis=0) / np.sqrt(len(gradients))
    assert (np.abs(np.mean(gradients, axis=0)) < 4 * errors).all()


def test_accuracy_counts_hard_items_as_the_graph_does(sampled):
    draw = draw_of(sampled)
    belief = sampled.model.graph(sampled.problem).belief(draw)
    np.testing.assert_allclose(draw["accuracy"], belief.accuracy)
    frame = DATA.frame
    right = (frame["label"] == frame["item"].map(DATA.gold)).groupby(frame["annotator"]).mean()
    np.testing.assert_allclose(sampled.annotators["accuracy"], right, atol=0.06)


def test_hard_items_are_found_and_the_probabilities_stay_honest(sampled):
    difficulty = sampled.consensus["difficulty"].groupby(IS_HARD).mean()
    assert difficulty[True] > 2 * difficulty[False]
    assert np.corrcoef(sampled.annotators["sway"], SWAY)[0, 1] > 0.8
    assert sampled.idata.posterior["hard_share"].mean() == pytest.approx(0.3, abs=0.08)
    ours, independent = bc.evaluate(sampled), bc.evaluate(bc.IBCC().fit(DATA))
    assert ours["ece"] < 0.03 < independent["ece"]
    assert ours["log_loss"] < 0.8 * independent["log_loss"]


def test_the_point_fit_is_near_the_posterior_means(sampled):
    def gaps(model):
        point, means = model.fit(DATA).belief.variables(), sampled.belief.variables()
        return {name: np.abs(point[name].values - means[name].values).mean() for name in point}

    found = gaps(bc.HardItems())
    assert max(found.values()) < 0.05
    for name, bound in {"probabilities": 0.012, "confusion": 0.01, "accuracy": 0.01}.items():
        assert found[name] < bound < gaps(bc.IBCC())[name], name


@pytest.mark.parametrize("classes", [2, 12])
def test_little_is_lost_where_no_item_is_hard(classes):
    data = bc.datasets.simulate_categories(400, 20, 5, classes, seed=3).data
    ours, right = (bc.evaluate(model.fit(data)) for model in (bc.HardItems(), bc.IBCC()))
    assert ours["accuracy"] > right["accuracy"] - 0.01
    assert ours["log_loss"] < right["log_loss"] + 0.03


@pytest.mark.parametrize("name", ["sp-2013", "ws-amt", "web"])
def test_with_one_label_an_item_the_point_fit_keeps_to_the_labels(name):
    data = public(name)
    single = data.subset(data.frame.sample(frac=1, random_state=0).drop_duplicates("item").index)
    kept = bc.HardItems().fit(single).consensus["label"] == single.frame.set_index("item")["label"]
    assert kept.mean() > 0.95


def test_the_shortcuts_for_many_labels_reach_the_same_fit(monkeypatch):
    plain = bc.HardItems().fit(DATA).probabilities
    monkeypatch.setattr("bayescrowd.models.hard_items.kernel.MANY_LABELS", 0)
    assert np.abs(bc.HardItems().fit(DATA).probabilities - plain).to_numpy().mean() < 0.002


def test_one_more_label_moves_its_item_as_a_refit_would():
    frame = DATA.frame
    last = frame.index[frame["item"] == 3][-1]
    before, after = DATA.subset(frame.index != last).problem(), DATA.problem()
    solver, rows = bc.HardItems().solver(before), slice(after.starts[3], after.starts[4])
    solver.solve(before)
    stale = solver.belief.probabilities[3].copy()
    solver.update_item(3, after.annotator[rows], after.label[rows])
    fresh = bc.HardItems().fit(DATA).belief.probabilities[3]
    assert np.abs(solver.belief.probabilities[3] - fresh).max() < np.abs(stale - fresh).max() / 5
