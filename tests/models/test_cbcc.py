import numpy as np
import pandas as pd
import pytest
from enumeration import TINY, class_probabilities, log_polya
from scipy import special, stats

import bayescrowd as bc
from bayescrowd.models.cbcc.dirichlet import digamma

MADE = bc.datasets.simulate_categories(400, 40, 6, 2, crowd={"expert": 0.6, "spammer": 0.4}, seed=0)
MODEL = bc.CBCC(
    confusion=bc.ConfusionPrior(), strength=4, annotators={"r": bc.ConfusionPrior(3, 1)}
)


@pytest.fixture(scope="module")
def sampled():
    return bc.CBCC().sample(MADE.data, draws=700, chains=2, tune=100)


def test_gibbs_matches_enumeration():
    """Classes and memberships are listed; the communities are integrated by Monte Carlo."""
    fit = MODEL.sample(TINY, {1: "a"}, draws=3000, chains=2)
    rng, prior = np.random.default_rng(0), MODEL.counts(fit.problem)
    weight = rng.dirichlet([1, 1], 8000)
    rows = np.stack([rng.dirichlet(row, (8000, 2)) for row in prior.shared], axis=2)

    def log_evidence(counts):
        members = log_polya(counts[:2, None, None], 4 * rows).sum(axis=-1)
        given_communities = special.logsumexp(members, b=weight, axis=-1).sum(axis=0)
        return special.logsumexp(given_communities) + log_polya(counts[2], prior.confusion[2]).sum()

    exact = class_probabilities(fit.problem, np.ones(3), log_evidence)
    np.testing.assert_allclose(fit.probabilities, exact, atol=0.02)


def test_the_graph_has_the_stated_density():
    fit = MODEL.sample(TINY, draws=600, chains=2)
    graph = MODEL.graph(fit.problem)
    prior = MODEL.counts(fit.problem)

    def rows(matrix, counts):
        return sum(stats.dirichlet.logpdf(*pair) for pair in zip(matrix, counts, strict=True))

    def by_hand(draw):
        communities, confusion = draw["community_confusion"], draw["confusion"]
        total = sum(rows(matrix, prior.shared) for matrix in communities)
        for matrix in confusion[:2]:
            each = [rows(matrix, 4 * community) for community in communities]
            total += special.logsumexp(each, b=draw["community_weight"])
        total += rows(confusion[2], prior.confusion[2])
        for _, own in pd.DataFrame({"j": fit.problem.annotator, "g": fit.problem.label}).groupby(
            fit.problem.item
        ):
            total += np.log(draw["prevalence"] @ confusion[own["j"], :, own["g"]].prod(axis=0))
        # On a simplex, the Jacobian is the product of the entries.
        return total + sum(np.log(draw[free.name]).sum() for free in graph.model.free_RVs)

    means = [
        {name: each.values[chain, :20].mean(axis=0) for name, each in fit.posterior.items()}
        for chain in range(2)
    ]
    first, second = (
        graph.space.log_density(graph.space.position(at))[0] - by_hand(at) for at in means
    )
    assert first == pytest.approx(second, abs=1e-8)


@pytest.mark.nuts
def test_gibbs_matches_nuts():
    data = bc.datasets.simulate_categories(100, 10, 6, 2, crowd={"ordinary": 2, "spammer": 1}).data
    gibbs, nuts = (
        bc.CBCC().sample(
            data, chains=2, draws=1500, sampler=how, target_accept=0.95, progress=False
        )
        for how in ("auto", "nuts")
    )
    for name, (_, values) in gibbs.belief.variables().items():
        np.testing.assert_allclose(nuts.belief.variables()[name].values, values, atol=0.06)
    assert (
        np.abs(nuts.belief.extras["membership"][1] - gibbs.belief.extras["membership"][1]).max()
        < 0.04
    )
    for name, draws in gibbs.idata.posterior.items():
        theirs = nuts.idata.posterior[name].mean(["chain", "draw"])
        np.testing.assert_allclose(theirs, draws.mean(["chain", "draw"]), atol=0.03)


def test_communities_are_found_and_ordered_by_accuracy(sampled):
    expected = (MADE.annotators["kind"] == "spammer").astype(int)
    assert sampled.annotators["community"].tolist() == expected.tolist()
    accuracy = np.einsum("cdmkk->cdm", sampled.idata.posterior["community_confusion"])
    assert (accuracy[..., 0] >= accuracy[..., 1]).all()


def test_the_point_fit_does_not_collapse_and_is_near_the_posterior_means(sampled):
    fit = bc.CBCC().fit(MADE.data)
    for name, draws in sampled.idata.posterior.items():
        point = fit.idata.posterior[name].squeeze(["chain", "draw"])
        np.testing.assert_allclose(point, draws.mean(["chain", "draw"]), atol=0.03)
    assert fit.annotators["community"].equals(sampled.annotators["community"])


def test_digamma():
    points = np.logspace(-9, 6, 40)
    np.testing.assert_allclose([digamma(x) for x in points], special.digamma(points), rtol=1e-10)
