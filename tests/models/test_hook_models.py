"""MACE, GLAD and the ordinal model recover what their equations simulate."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import annotations, draw_of

import bayescrowd as bc

ITEMS, PEOPLE = 300, 12
ITEM, WHO = np.divmod(np.arange(ITEMS * PEOPLE), PEOPLE)


def fitted(model, label):
    return model.fit(bc.Annotations(pd.DataFrame({"item": ITEM, "annotator": WHO, "label": label})))


def test_mace_recovers_competence_and_habits():
    rng = np.random.default_rng(0)
    truth, competence = rng.integers(3, size=ITEMS), np.linspace(0.1, 0.9, PEOPLE)
    guess = np.where(rng.random(len(WHO)) < 0.6, WHO % 3, rng.integers(3, size=len(WHO)))
    fit = fitted(bc.MACE(), np.where(rng.random(len(WHO)) < competence[WHO], truth[ITEM], guess))
    np.testing.assert_allclose(fit.annotators["competence"], competence, atol=0.1)
    assert (draw_of(fit)["guess"].argmax(axis=1) == np.arange(PEOPLE) % 3).all()


def test_glad_recovers_ability_and_difficulty():
    rng = np.random.default_rng(0)
    truth, ability = rng.integers(2, size=ITEMS), np.linspace(-1, 3, PEOPLE)
    difficulty = rng.lognormal(0, 0.5, ITEMS)
    right = rng.random(len(WHO)) < expit(ability[WHO] / difficulty[ITEM])
    fit = fitted(bc.GLAD(), truth[ITEM] == right)
    np.testing.assert_allclose(fit.annotators["ability"], ability, atol=0.6)
    assert np.corrcoef(np.log(fit.consensus["difficulty"]), np.log(difficulty))[0, 1] > 0.45


def test_the_ordinal_model_recovers_lean_and_blur():
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=ITEMS)
    lean, blur = np.linspace(-0.6, 0.6, PEOPLE), np.resize([0.2, 0.6], PEOPLE)
    seen = rng.logistic(truth[ITEM] + lean[WHO], blur[WHO])
    fit = fitted(bc.Ordinal(), seen.round().clip(0, 4).astype(int))
    np.testing.assert_allclose(fit.annotators["lean"], lean, atol=0.3)
    np.testing.assert_allclose(fit.annotators["blur"], blur, rtol=0.3)


def test_the_ordinal_model_will_not_guess_an_order():
    with pytest.raises(ValueError, match="lowest to highest with classes="):
        bc.Ordinal().fit(annotations((1, "a", "low"), (1, "b", "high"), (2, "a", "medium")))
