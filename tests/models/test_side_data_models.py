"""The three models with side data recover what their equations simulate."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from support import draw_of

import bayescrowd as bc


def choose(rng, chances):
    return (np.log(chances) + rng.gumbel(size=chances.shape)).argmax(axis=-1)


def design(rng, items, people, each):
    who = np.argsort(rng.random((items, people)))[:, :each].ravel()
    return pd.DataFrame({"item": np.arange(items).repeat(each), "annotator": who})


@pytest.fixture(scope="module")
def grouped():
    rng = np.random.default_rng(0)
    frame, truth, group = design(rng, 900, 40, 10), rng.integers(3, size=900), np.arange(40) % 2
    skill = rng.normal(np.array([-0.7, 0.7])[group], 0.6)
    lean = np.array([[0.8, 0, 0], [0, 0, 0]])[group, None]
    logits = (np.log(6) + skill[:, None, None]) * np.eye(3) + rng.normal(lean, 0.4, (40, 3, 3))
    frame["label"] = choose(rng, softmax(logits, axis=-1)[frame["annotator"], truth[frame["item"]]])
    people = pd.DataFrame({"role": np.array(["novice", "trained"])[group]})
    data = bc.Annotations(frame, annotator_data=people)
    return bc.HierarchicalDawidSkene(groups="role").fit(data), skill, group


@pytest.mark.slow
def test_pooling_scales_and_the_effects_of_groups_are_recovered(grouped):
    fit, skill, group = grouped
    found = fit.posterior.squeeze(["chain", "draw"])
    within_groups = skill - pd.Series(skill).groupby(group).transform("mean")
    assert found["skill_sd"] == pytest.approx(within_groups.std(), abs=0.2)
    # The bound understates a weakly identified scale: here it gives 0.25, and NUTS 0.35.
    assert 0.4 / 2 < found["habit_sd"] < 0.4 * 1.25
    gap = found.sel(role="trained") - found.sel(role="novice")
    assert gap["group_skill"] == pytest.approx(1.4, abs=0.4)
    assert gap["group_lean"][1:].mean() - gap["group_lean"][0] == pytest.approx(0.8, abs=0.3)
    assert np.corrcoef(fit.annotators["skill"], skill)[0, 1] > 0.85


def test_a_stranger_is_trusted_as_their_group_is(grouped):
    roles = ["novice", "trained", "unheard of"]
    frame = pd.DataFrame({"item": range(3), "annotator": ["x", "y", "z"], "label": 0})
    known = pd.DataFrame({"item": [9], "annotator": [0], "label": [0]})
    people = pd.DataFrame({"role": roles}, ["x", "y", "z"])
    new = bc.Annotations(pd.concat([frame, known]), annotator_data=people)
    novice, trained, other, _ = bc.predict(grouped[0], new).probabilities[0]
    assert novice + 0.05 < other < trained - 0.05


def test_raykar_recovers_the_weights_and_classifies_items_with_no_label():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(900, 3)) * [1, 10, 1], columns=["a", "b", "noise"])
    features["colour"] = rng.choice(["red", "blue"], 900)
    log_odds = 1.5 * features["a"] - 0.1 * features["b"] + 2 * (features["colour"] == "red") - 1
    truth, frame = (rng.random(900) < expit(log_odds)).astype(int), design(rng, 700, 8, 3)
    frame["label"] = truth.to_numpy()[frame["item"]] ^ (rng.random(len(frame)) < 0.2)
    fit = bc.Raykar().fit(bc.Annotations(frame, item_data=features, items=features.index))
    weight = fit.posterior["weight"].squeeze().diff("class").squeeze().to_series()
    np.testing.assert_allclose(weight[["a", "b", "noise"]], [1.5, -1, 0], atol=0.3)
    assert weight["colour[red]"] - weight["colour[blue]"] == pytest.approx(1, abs=0.3)
    assert (fit.probabilities[1] - expit(log_odds))[700:].abs().mean() < 0.05


@pytest.mark.slow
def test_drift_and_the_effect_of_seconds_are_recovered():
    rng = np.random.default_rng(0)
    frame, truth = design(rng, 800, 20, 6), rng.integers(3, size=800)
    time, spent = rng.normal(size=(2, len(frame)))
    skill, drift, who = rng.normal(1, 0.5, 20), rng.normal(-0.3, 0.5, 20), frame["annotator"]
    wrong = rng.random(len(frame)) > expit(skill[who] + drift[who] * time + 0.7 * spent)
    frame["label"] = (truth[frame["item"]] + wrong * rng.integers(1, 3, len(frame))) % 3
    frame["when"] = pd.Timestamp("2024-06-01") + pd.to_timedelta(time, "D")
    frame["seconds"] = np.expm1(3 + 0.5 * spent)
    fit = bc.DriftingSkill(time="when").fit(bc.Annotations(frame, covariates=["when", "seconds"]))
    found = draw_of(fit)
    assert found["seconds_effect"] == pytest.approx(0.7, abs=0.1)
    assert found["drift_sd"] == pytest.approx(drift.std(), abs=0.12)
    # With 240 labels each, a logit's standard error is about 0.17, against a spread of 0.5.
    for name, simulated in {"drift": drift, "skill": skill}.items():
        assert np.std(fit.annotators[name] - simulated) < 0.5 * simulated.std()


@pytest.mark.parametrize("model", [bc.Raykar(), bc.DriftingSkill()], ids=lambda model: model.name)
def test_a_model_with_none_of_its_side_data_says_so(model):
    with pytest.warns(bc.DataWarning, match="has no .*Give them with"):
        model.build(bc.datasets.example())
