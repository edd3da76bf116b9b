"""The default priors of IBCC, CBCC and OneCoin, on crowds that fixed priors get wrong."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from enumeration import TINY, log_polya
from scipy.special import softmax
from support import assert_gibbs_matches_nuts, draw_of

import bayescrowd as bc
from bayescrowd.modelling import confusion
from bayescrowd.modelling.strata import needs_strata

MODELS = pytest.mark.parametrize(
    "model", [bc.IBCC(), bc.CBCC(), bc.OneCoin()], ids=lambda model: model.name
)
ITEM, SLOT = np.divmod(np.arange(3000), 3)


@dataclass(frozen=True)
class NoKernel(bc.IBCC):
    def log_response(self, crowd):
        return super().log_response(crowd)


def crowd(truth, item, annotator, accuracy, rng):
    size = truth.max() + 1
    slip = (rng.random(len(item)) > accuracy) * rng.integers(1, size, len(item))
    frame = {"item": item, "annotator": annotator, "label": (truth[item] + slip) % size}
    return bc.Annotations(pd.DataFrame(frame), classes=list(range(size)), gold=pd.Series(truth))


def one_label(shares=(0.9, 0.1), annotators=10, items=200):
    rng = np.random.default_rng(0)
    truth = rng.choice(len(shares), items, p=shares)
    return crowd(truth, np.arange(items), rng.integers(annotators, size=items), 0.97, rng)


def sorted_file():
    return crowd(np.arange(1000) // 500, ITEM, ITEM // 20 + SLOT, 0.9, np.random.default_rng(0))


def batches():
    rng = np.random.default_rng(0)
    truth = (np.arange(1000) // 100 % 2) ^ (rng.random(1000) < 0.1)
    return crowd(truth, ITEM, ITEM // 100 * 3 + SLOT, 0.9, rng)


def one_class_each():
    """One label an item, from rules that each fire on one class."""
    rng = np.random.default_rng(0)
    who = rng.integers(40, size=1000)
    return crowd((who < 12).astype(int), np.arange(1000), who, 0.97, rng)


def assert_near_the_vote(model, data):
    vote = bc.evaluate(bc.MajorityVote().fit(data))["accuracy"]
    for fit in model.fit(data), model.sample(data, draws=100, tune=100, chains=1):
        assert bc.evaluate(fit)["accuracy"] >= vote - 0.02, fit.method


@MODELS
@pytest.mark.filterwarnings("ignore::bayescrowd.ConvergenceWarning")
@pytest.mark.parametrize("shares", [(0.9, 0.1), (0.8, 0.2), (0.45, 0.45, 0.1), (0.6, 0.2, 0.2)])
@pytest.mark.parametrize(("annotators", "items"), [(3, 200), (10, 5000), (20, 200), (50, 1000)])
def test_a_rare_class_survives_one_label_an_item(model, shares, annotators, items):
    assert_near_the_vote(model, one_label(shares, annotators, items))


@MODELS
@pytest.mark.filterwarnings("ignore::bayescrowd.ConvergenceWarning")
@pytest.mark.parametrize("design", [sorted_file, batches, one_class_each])
def test_annotators_may_be_given_different_classes(model, design):
    assert_near_the_vote(model, design())


def test_prevalence_over_strata_is_learned_with_an_honest_spread():
    drawn = bc.IBCC().sample(batches(), draws=400, chains=2).posterior["prevalence"][..., 1]
    # Within strata of 90%, a thousand known classes would leave sqrt(0.9 * 0.1 / 1000).
    assert 0.009 < drawn.std() < 0.02
    assert abs(drawn.mean() - 0.5) < 2 * drawn.std()


@pytest.mark.parametrize("annotators", [3, 5, 30, 300])
@pytest.mark.parametrize("labels", [2, 3])
def test_bias_is_not_taken_for_assignment(annotators, labels):
    rng, item = np.random.default_rng(0), np.repeat(np.arange(1000), labels)
    for _ in range(10):
        truth = (rng.random(1000) < 0.3).astype(int)
        who = rng.random((1000, annotators)).argsort(axis=1)[:, :labels].ravel()
        # A third always say 0, or always say 1.
        accuracy = np.where(who % 3, rng.uniform(0.6, 1, annotators)[who], truth[item] == who % 2)
        assert not needs_strata(crowd(truth, item, who, accuracy, rng).problem())


@MODELS
def test_an_ordinary_crowd_keeps_the_usual_priors(model):
    data = bc.datasets.example()
    assert model.fit(data).probabilities.equals(model.with_fixed_priors().fit(data).probabilities)
    assert model.priors() == model.with_fixed_priors().priors()


@pytest.mark.parametrize(
    "stated",
    [{"prevalence": 1}, {"confusion": bc.ConfusionPrior()}, {"annotators": {0: [[6, 2], [2, 6]]}}],
)
def test_any_stated_prior_fixes_them_all(stated):
    model = bc.IBCC(**stated)
    assert (model.counts(one_label().problem()).confusion == [[6, 2], [2, 6]]).all()
    assert "stratum_prevalence" not in model.fit(batches()).posterior


@pytest.mark.parametrize("model", [bc.IBCC(), bc.OneCoin()], ids=lambda model: model.name)
@pytest.mark.parametrize("design", [one_label, batches])
def test_the_kernel_finds_the_mode_of_the_graph(model, design):
    data = design()
    fit = model.fit(data, known=data.gold[::50])
    graph, draw = model.graph(fit.problem), draw_of(fit)
    assert np.abs(graph.space.log_density(graph.space.position(draw))[1]).max() < 1e-3
    for name, (_, values) in graph.belief(draw).variables().items():
        np.testing.assert_allclose(values, getattr(fit.belief, name), atol=1e-9)


def test_the_graph_of_cbcc_has_the_priors_of_its_kernel():
    model, problem = bc.CBCC(), one_label().problem()
    assert model.priors(one_label()) == bc.CBCC(confusion=model.counts(problem).shared).priors(
        one_label()
    )
    fit = model.fit(batches())
    belief = model.graph(fit.problem).belief(draw_of(fit))
    np.testing.assert_allclose(belief.prevalence, fit.belief.prevalence)


@pytest.mark.parametrize("model", [bc.IBCC(), bc.OneCoin()], ids=lambda model: model.name)
def test_gibbs_with_strata_matches_enumeration(model, monkeypatch):
    stratum = np.array([0, 3, 0, 1, 1, 3], np.int32)
    monkeypatch.setattr(confusion, "needs_strata", lambda problem: True)
    monkeypatch.setattr(confusion, "strata", lambda problem: stratum)
    fit = model.sample(TINY, draws=5000, chains=2)
    coded, prior = fit.problem, model.counts(fit.problem).shared
    truths = np.eye(3)[list(product(range(3), repeat=6))]
    totals = np.einsum("tik,is->tsk", truths, np.eye(4)[stratum])
    who, given = np.eye(3)[coded.annotator], np.eye(3)[coded.label]
    counts = np.einsum("nj,tnk,ng->tjkg", who, truths[:, coded.item], given)
    if isinstance(model, bc.OneCoin):
        right, wrong = (
            np.einsum("tjkk->tj", counts),
            np.einsum("tjkg,kg->tj", counts, 1 - np.eye(3)),
        )
        coin = np.array([prior[0, 0], prior[0, 1:].sum()])
        logs = (log_polya(np.stack([right, wrong], -1), coin) - wrong * np.log(2)).sum(axis=1)
    else:
        logs = log_polya(counts, prior).sum(axis=(1, 2))
    weights = softmax(logs + log_polya(totals, np.ones(3)).sum(axis=1))
    np.testing.assert_allclose(fit.probabilities, np.tensordot(weights, truths, 1), atol=0.015)
    means = np.tensordot(weights, (totals + 1) / (totals + 1).sum(-1, keepdims=True), 1)
    drawn = fit.posterior["stratum_prevalence"].mean(["chain", "draw"])
    np.testing.assert_allclose(drawn, means, atol=0.015)


@pytest.mark.nuts
def test_gibbs_with_strata_matches_nuts():
    data = batches().subset(np.flatnonzero(ITEM < 400))
    assert needs_strata(data.problem())
    assert_gibbs_matches_nuts(bc.IBCC(), bc.Annotations(data.frame, classes=[0, 1]))


def test_new_items_get_the_strata_of_the_fit():
    fit = bc.IBCC().fit(batches())
    rows = fit.data.frame[fit.data.frame["item"].isin([5, 105])]
    predicted = bc.predict(fit, bc.Annotations(rows, classes=[0, 1]))
    np.testing.assert_allclose(predicted.probabilities, fit.probabilities.loc[[5, 105]])


def test_held_out_labels_are_scored_with_strata():
    ours, fixed = (bc.kfold(bc.IBCC(prevalence=p).fit(batches()), folds=3) for p in (None, 1))
    assert ours.elpd > fixed.elpd


def test_a_reference_holds_the_prior_fixed():
    model, problem = bc.IBCC(), one_label().problem()
    mirrored = replace(problem, label=1 - problem.label)
    held = model.counts(replace(mirrored, reference=problem)).shared
    assert (held == model.counts(problem).shared).all()
    assert (held != model.counts(mirrored).shared).all()


@pytest.mark.parametrize("model", [bc.IBCC(), NoKernel()], ids=lambda model: model.name)
def test_a_replay_finds_the_strata_as_labels_arrive(model):
    data = bc.Annotations(batches().frame[ITEM < 200], classes=[0, 1])
    run = bc.ReplayRun(data, model, start=0)
    assert "stratum_prevalence" not in run.fit.posterior
    run.advance(len(data))
    assert "stratum_prevalence" in run.fit.posterior
    np.testing.assert_allclose(run.fit.probabilities, bc.IBCC().fit(data).probabilities, atol=0.01)


@pytest.mark.parametrize("maker", [bc.IBCC, bc.CBCC, NoKernel])
def test_files_with_the_fixed_defaults_keep_them(maker, tmp_path):
    """Earlier releases wrote their default model with its priors stated."""
    fixed = maker(prevalence=1)
    fixed.fit(one_label()).save(tmp_path / "fit.nc")
    assert bc.load(tmp_path / "fit.nc", model=maker()).model == fixed
    members = {"items": [1, 2], "annotators": ["p"], "classes": ["a", "b"]}
    bc.Campaign(tmp_path / "job.db", model=fixed, **members)
    assert bc.Campaign(tmp_path / "job.db", model=maker()).settings.model == fixed


def test_a_saved_default_still_adapts(tmp_path):
    bc.IBCC().fit(batches()).save(tmp_path / "fit.nc")
    assert bc.load(tmp_path / "fit.nc").model.adapts
    with pytest.raises(ValueError, match="had prevalence=None"):
        bc.load(tmp_path / "fit.nc", model=bc.IBCC(prevalence=1))
