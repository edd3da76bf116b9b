import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from support import annotations, draw_of

import bayescrowd as bc


def test_predictions_are_the_exact_posterior_for_old_and_new_annotators(
    tiny, tiny_fit, log_evidence
):
    new = annotations(("p", "a0", 1), ("p", "a1", 0), ("p", "a2", 1), ("q", "stranger", 1))
    found = bc.predict(tiny_fit, new, draws=4000).probabilities[1]
    for item, rows in new.frame.groupby("item"):
        both = pd.concat([tiny.frame, rows])
        exact = np.exp(log_evidence(both, [(item, 1)]) - log_evidence(both))
        assert found[item] == pytest.approx(exact, abs=0.015)


def test_an_items_difficulty_is_integrated_out(tiny):
    fit = bc.GLAD().fit(tiny)
    draw = draw_of(fit)
    difficulty = np.exp(0.5 * norm.ppf((np.arange(2000) + 0.5) / 2000))
    right = 1 / (1 + np.exp(-draw["ability"][:, None] / difficulty))
    joint = draw["prevalence"] * [(1 - right).prod(axis=0).mean(), right.prod(axis=0).mean()]
    new = annotations(*[("p", who, 1) for who in tiny.annotators])
    found = bc.predict(fit, new, draws=2000).probabilities
    np.testing.assert_allclose(found.loc["p"], joint / joint.sum(), rtol=0.06)


@pytest.mark.parametrize("known", [0, 30])
def test_new_ratings_get_what_a_refit_would_give(panel, known):
    frame, gold = panel.data.frame, panel.data.gold / 10 + 3
    given = gold[:known] if known else None
    old, new = (bc.Annotations(frame.query(q), scale=(0, 100)) for q in ("item<180", "item>=180"))
    found = bc.predict(bc.MCBS().sample(old, given, draws=400), new, draws=60).consensus
    refit = bc.MCBS().sample(panel.data, given, draws=400).consensus.loc[new.items]
    assert ((found["mean"] - refit["mean"]).abs() / refit["sd"]).mean() < 0.25
    assert (found["sd"] / refit["sd"]).mean() == pytest.approx(1, abs=0.15)


def test_a_fitted_crowd_beats_votes_on_new_items(crowd):
    frame = crowd.data.frame
    old = bc.Annotations(frame.query("item < 300"))
    new = bc.Annotations(frame.query("item >= 300"), gold=crowd.data.gold[300:])
    scores = [bc.evaluate(bc.predict(m.fit(old), new)) for m in (bc.IBCC(), bc.MajorityVote())]
    assert scores[0]["accuracy"] > scores[1]["accuracy"] + 0.02


def test_new_labels_are_read_in_the_fits_classes(crowd_fit):
    new = annotations((0, "a00", "Dog "), items=["unlabelled"])
    found = bc.predict(crowd_fit, new, draws=100).probabilities
    assert found.columns.tolist() == ["bird", "cat", "dog"]
    np.testing.assert_allclose(found.loc["unlabelled"], crowd_fit.belief.prevalence, atol=0.01)
    unheard_of = annotations((0, "a01", "dog"), (1, "a01", "dog"), gold={0: "dog", 1: "fish"})
    assert bc.evaluate(bc.predict(crowd_fit, unheard_of, draws=5))["accuracy"] == 0.5
    with pytest.raises(ValueError, match="no class 'fish'"):
        bc.predict(crowd_fit, annotations((0, "a00", "fish")))
    with pytest.warns(bc.DataWarning, match="none of these annotators"):
        bc.predict(crowd_fit, annotations((0, 0, "cat")), draws=5)
