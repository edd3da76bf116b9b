import numpy as np
import pandas as pd
import pytest
from enumeration import TINY, class_probabilities, log_polya
from support import draw_of, public

import bayescrowd as bc

MADE = bc.datasets.simulate_categories(80, 8, 4, ["x", "y", "z"], seed=5)
SKEWED = bc.IBCC(prevalence={"b": 1, "a": 3, "c": 2}, annotators={"r": bc.ConfusionPrior(2, 3)})


@pytest.mark.parametrize("known", [None, {1: "a"}])
@pytest.mark.parametrize("model", [SKEWED, bc.IBCC.paper()], ids=["own priors", "paper"])
def test_gibbs_matches_enumeration(model, known):
    fit = model.sample(TINY, known, draws=4000, chains=2)
    prior, classes = model.counts(fit.problem), model.resolved_class_prior(fit.problem).counts
    exact = class_probabilities(
        fit.problem, classes, lambda counts: log_polya(counts, prior.confusion).sum()
    )
    np.testing.assert_allclose(fit.probabilities, exact, atol=0.012)
    prevalence = (classes + exact.sum(axis=0)) / (classes.sum() + 6)
    drawn = fit.idata.posterior["prevalence"].mean(["chain", "draw"])
    np.testing.assert_allclose(drawn, prevalence, atol=0.012)


def test_one_coin_gibbs_matches_enumeration():
    def log_evidence(counts):
        right = np.trace(counts, axis1=1, axis2=2)
        coins = np.column_stack([right, counts.sum(axis=(1, 2)) - right])
        return log_polya(coins, np.array([6.0, 2.0])).sum() - coins[:, 1].sum() * np.log(2)

    fit = bc.OneCoin().sample(TINY, {1: "a"}, draws=3000, chains=2)
    exact = class_probabilities(fit.problem, np.ones(3), log_evidence)
    np.testing.assert_allclose(fit.probabilities, exact, atol=0.015)


@pytest.mark.parametrize(
    "model", [bc.IBCC(annotators={"a1": bc.ConfusionPrior(30, 1)}), bc.OneCoin()], ids=str
)
def test_the_kernel_finds_the_mode_of_the_graph(model):
    fit = model.fit(MADE.data, known=MADE.data.gold[:5])
    graph, draw = model.graph(fit.problem), draw_of(fit)
    position = graph.space.position(draw)
    assert np.abs(graph.space.log_density(position)[1]).max() < 1e-4
    assert np.abs(graph.space.log_density(position * 1.05)[1]).max() > 1e-2
    for name, (_, values) in graph.belief(draw).variables().items():
        np.testing.assert_allclose(values, getattr(fit.belief, name), atol=1e-9)


@pytest.mark.nuts
def test_gibbs_matches_nuts():
    gibbs, nuts = (
        bc.IBCC().sample(MADE.data, chains=2, draws=1500, sampler=sampler, progress=False)
        for sampler in ("auto", "nuts")
    )
    assert (gibbs.method, nuts.method) == ("gibbs", "nuts")
    np.testing.assert_allclose(nuts.probabilities, gibbs.probabilities, atol=0.04)
    for name, draws in gibbs.idata.posterior.items():
        other = nuts.idata.posterior[name]
        assert other.coords.equals(draws.coords)
        for summary in ("mean", "std"):
            ours, theirs = (getattr(each, summary)(["chain", "draw"]) for each in (draws, other))
            np.testing.assert_allclose(ours, theirs, atol=0.02)


def test_simulated_matrices_are_recovered_with_honest_intervals():
    made = bc.datasets.simulate_categories(1500, 20, 6, prevalence=[5, 3, 2], seed=1)
    posterior = bc.IBCC().sample(made.data, draws=300, chains=2, tune=50).idata.posterior
    lower, upper = posterior["confusion"].quantile([0.05, 0.95], ["chain", "draw"])
    assert 0.8 < ((lower < made.confusion) & (made.confusion < upper)).mean() < 0.97
    prevalence = posterior["prevalence"].mean(["chain", "draw"])
    np.testing.assert_allclose(prevalence, np.bincount(made.data.gold) / 1500, atol=0.02)


def test_the_default_prior_expects_the_same_accuracy_at_any_class_count():
    for size in (2, 10, 100):
        counts = bc.ConfusionPrior().counts(pd.RangeIndex(size))
        np.testing.assert_allclose(counts.diagonal() / counts.sum(axis=1), 0.75)
    assert bc.IBCC.paper().confusion.counts(pd.RangeIndex(3))[0].tolist() == [1.5, 1, 1]


def test_priors_go_by_name():
    frame = pd.DataFrame(np.arange(1, 10).reshape(3, 3), list("cab"), list("bca"))
    model = bc.IBCC(annotators={"q": frame}, prevalence={"c": 3, "a": 1, "b": 2})
    prior = model.counts(TINY.problem())
    assert prior.confusion[1].tolist() == frame.loc[list("abc"), list("abc")].to_numpy().tolist()
    assert prior.confusion[0, 0].tolist() == [6, 1, 1]
    assert model.resolved_class_prior(TINY.problem()).counts.tolist() == [1, 2, 3]
    assert "confusion['r'] ~ Dirichlet([[2, 1.5, 1.5], [1.5, 2, 1.5]" in str(SKEWED)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"annotators": {"R": bc.ConfusionPrior()}}, "names 'R'"),
        ({"confusion": np.ones((2, 2))}, "for 2 classes"),
        ({"confusion": np.zeros((3, 3))}, "above 0"),
        ({"confusion": 6}, "square matrix"),
        ({"prevalence": {"a": 1, "b": 1}}, "one entry for each"),
        ({"prevalence": -1}, "above 0"),
    ],
)
def test_bad_priors_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        bc.IBCC(**settings).fit(TINY)


def test_the_mode_is_off_the_boundary():
    assert (bc.IBCC().fit(public("ws-cf")).consensus["confidence"] < 0.999).mean() > 0.15


def test_caries_prevalence_of_han_adiguzel_and_carpenter():
    fit = bc.IBCC().sample(public("caries"), draws=500, chains=2, tune=100)
    assert fit.belief.prevalence[1] == pytest.approx(0.196, abs=0.006)


def test_anesthesia_prevalence_of_dawid_and_skene():
    path = bc.datasets.folder() / "anesthesia.csv"
    if not path.is_file():
        pytest.skip("anesthesia.csv (Dawid and Skene 1979) is not in the BAYESCROWD_DATA folder")
    data = bc.Annotations(pd.read_csv(path), annotator="rater", label="rating", repeats="keep")
    prevalence = bc.DawidSkene().fit(data).belief.prevalence
    assert prevalence.round(3).tolist() == [0.400, 0.422, 0.112, 0.067]
