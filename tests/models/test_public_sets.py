"""The main job on real crowds."""

import warnings

import arviz as az
import numpy as np
import pytest
from support import public

import bayescrowd as bc

KINDS = bc.datasets.catalogue()["kind"]
WITH_GOLD = KINDS.index[KINDS == "categories"].drop(["caries", "triviaqa"])


def mean_scores(fit):
    return sum(bc.evaluate(fit(public(name))) for name in WITH_GOLD) / len(WITH_GOLD)


def test_vote_shares_score_as_an_independent_implementation_does():
    scores = mean_scores(bc.VoteDistribution().fit)
    assert scores[["accuracy", "log_loss", "ece"]].round(3).tolist() == [0.825, 0.690, 0.092]


@pytest.mark.parametrize("model", [bc.IBCC(), bc.CBCC()], ids=lambda model: model.name)
def test_the_defaults_beat_majority_vote(model):
    assert (
        mean_scores(model.fit)["accuracy"] > mean_scores(bc.MajorityVote().fit)["accuracy"] + 0.02
    )


@pytest.mark.parametrize("name", KINDS.index)
def test_fit_sample_and_suggest(name):
    data = public(name)
    labelled = set(zip(data.frame["item"], data.frame["annotator"], strict=True))
    for model in [bc.MCBS()] if data.kind == "ratings" else [bc.IBCC(), bc.CBCC()]:
        with warnings.catch_warnings(action="ignore", category=bc.ConvergenceWarning):
            short = model.sample(data, draws=20, tune=20, chains=2)
        for fit in (model.fit(data), short):
            assert np.isfinite(fit.consensus.select_dtypes("number")).all(axis=None)
            with warnings.catch_warnings(action="ignore", category=bc.DataWarning):
                asked = bc.suggest(fit, n=10)
            assert len(asked) == min(10, len(data.items) * len(data.annotators) - len(labelled))
            assert not labelled & set(zip(asked["item"], asked["annotator"], strict=True))


@pytest.mark.parametrize(
    ("model", "name"),
    [(bc.IBCC(), "mg"), (bc.IBCC(), "zc-us"), (bc.CBCC(), "ws-cf"), (bc.CBCC(), "zc-us")],
    ids=lambda each: getattr(each, "name", each),
)
def test_chains_agree_at_the_defaults(model, name):
    """The fit's own check covers `confusion`, on which ArviZ would take a minute."""
    fit = model.sample(public(name))
    assert fit.converged
    rhat = az.rhat(fit.idata, var_names="~confusion")
    assert max(float(each.max()) for each in rhat.values()) <= 1.05
