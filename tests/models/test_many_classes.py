"""With very many classes, matrices of knowing and guessing are held by their two parts."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import bayescrowd as bc
from bayescrowd.kinds.categories.guessing import MOST_WHOLE_CLASSES, GuessMatrices


def crowd(classes, items=200, people=12):
    rng, item = np.random.default_rng(0), np.arange(3 * items) // 3
    who = rng.random((items, people)).argsort(axis=1)[:, :3].ravel()
    truth = rng.integers(classes, size=items)
    label = np.where(
        rng.random(len(item)) < 0.8, truth[item], rng.integers(classes, size=len(item))
    )
    frame = pd.DataFrame({"item": item, "annotator": who, "label": label})
    return bc.Annotations(frame, gold=pd.Series(truth), classes=range(classes))


DATA = crowd(MOST_WHOLE_CLASSES + 1)
over_models = pytest.mark.parametrize("model", [bc.Decoys(), bc.OneCoin()], ids=repr)


def test_the_parts_are_indexed_as_the_whole_array_is():
    rng = np.random.default_rng(0)
    parts = GuessMatrices(rng.random(5), rng.random((5, 4)))
    whole = parts.knows[:, None, None] * np.eye(4) + parts.guesses[:, None]
    who, classes = np.array([4, 0, 4]), np.array([1, 3, 0])
    for key in (2, who, (who, classes), (who, slice(None), classes), (1, slice(None), 2)):
        np.testing.assert_array_equal(parts[key], whole[key])
    np.testing.assert_array_equal(parts, whole)
    np.testing.assert_array_equal(parts.diagonal(), whole.diagonal(axis1=1, axis2=2))


@over_models
def test_the_parts_give_what_whole_matrices_would(model, monkeypatch):
    fit = model.fit(DATA)
    parts, asked = fit.belief, bc.suggest(fit, 5, strategy=bc.InformationGain())
    monkeypatch.setattr("bayescrowd.kinds.categories.guessing.MOST_WHOLE_CLASSES", 1000)
    other = model.fit(DATA)
    assert isinstance(parts.confusion, GuessMatrices)
    assert set(other.posterior) - set(fit.posterior) == {"confusion"}
    np.testing.assert_allclose(parts.confusion, other.belief.confusion)
    np.testing.assert_allclose(parts.accuracy, other.belief.accuracy)
    pairs = np.divmod(np.arange(2400), 12)
    np.testing.assert_allclose(parts.information(*pairs), other.belief.information(*pairs))
    pd.testing.assert_frame_equal(asked, bc.suggest(other, 5, strategy=bc.InformationGain()))


@over_models
@pytest.mark.filterwarnings("ignore::bayescrowd.errors.ConvergenceWarning")
def test_all_that_reads_a_belief_takes_the_parts(model, tmp_path):
    fit = bc.calibrate(model.sample(DATA, draws=20, tune=5), DATA.gold.iloc[:30])
    fit.save(tmp_path / "fit.nc")
    loaded = bc.load(tmp_path / "fit.nc")
    assert "true_class" not in loaded.idata["belief"].dims
    np.testing.assert_array_equal(loaded.belief.confusion, fit.belief.confusion)
    pd.testing.assert_frame_equal(loaded.annotators, fit.annotators)
    assert bc.evaluate(loaded)["accuracy"] > 0.85
    assert len(bc.suggest(loaded, 3, annotator="a newcomer")) == 3
    assert len(bc.suggest(loaded.idata, 3, strategy=bc.Strategy("entropy", "max-diagonal"))) == 3
    assert len(bc.annotator_report(loaded)) == 12
    assert bc.plots.confusion(loaded).axes
    run = bc.ReplayRun(DATA, model)
    run.advance(run.labels + 10)
    assert len(run.fit.consensus) == 200


@pytest.mark.parametrize("call", [bc.aggregate, bc.OneCoin().fit], ids=["aggregate", "OneCoin"])
def test_memory_does_not_grow_with_annotators_times_classes_squared(call):
    data = crowd(1000, items=300, people=100)
    tracemalloc.start()
    fit = call(data)
    assert fit.idata["belief"].sizes["class"] == 1000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 100 * 1000**2 / 4


def test_one_coin_takes_thousands_of_labels_an_item():
    rng, (item, who) = np.random.default_rng(0), np.divmod(np.arange(12_000), 2000)
    label = np.where(rng.random(12_000) < 0.7, item % 3, rng.integers(3, size=12_000))
    fit = bc.OneCoin().fit(
        bc.Annotations(pd.DataFrame({"item": item, "annotator": who, "label": label}))
    )
    np.testing.assert_allclose(fit.probabilities, np.eye(3)[np.arange(6) % 3], atol=1e-100)


@pytest.mark.parametrize("item", [0, 7])
def test_one_coin_takes_in_a_label_as_a_sweep_would(item):
    whole = DATA.problem(DATA.gold.iloc[:1])
    rows = np.flatnonzero(whole.item == item)
    solver = bc.OneCoin().solver(whole.take(np.delete(np.arange(600), rows[-1])))
    solver.update_item(item, whole.annotator[rows], whole.label[rows])
    probabilities, counts = solver.belief.probabilities.copy(), solver._state.copy()
    solver._expect(whole, solver._class_weights, solver._weights)
    np.testing.assert_allclose(probabilities, solver.belief.probabilities)
    np.testing.assert_allclose(counts, solver._state)
