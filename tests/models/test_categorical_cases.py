"""Awkward tables, on every built-in model for categories that needs no graph."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import annotations

import bayescrowd as bc

BAYESIAN = [bc.IBCC(), bc.CBCC(), bc.OneCoin(), bc.HardItems()]
ALL = [*BAYESIAN, bc.DawidSkene(), bc.MajorityVote(), bc.VoteDistribution()]
CROWD = bc.datasets.simulate_categories(60, 8, 4, seed=2).data

pytestmark = pytest.mark.filterwarnings("ignore::bayescrowd.errors.DataWarning")


def over(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: model.name)


def both_fits(model, data, known=None):
    yield model.fit(data, known)
    if model in BAYESIAN:
        yield model.sample(data, known, draws=600, chains=2, tune=50)


@over(ALL)
def test_four_votes_to_one_is_a_clear_win(model):
    data = annotations(*((0, who, label) for who, label in zip("pqrst", "aaaab", strict=True)))
    for fit in both_fits(model, data):
        assert fit.probabilities.loc[0, "a"] > 0.79


@over(BAYESIAN)
def test_one_vote_is_not_certainty(model):
    for fit in both_fits(model, annotations((0, "p", "a"), classes=["a", "b"])):
        assert 0.6 < fit.probabilities.loc[0, "a"] < 0.95


@over(ALL)
def test_the_type_of_the_labels_does_not_matter(model):
    frame = bc.datasets.simulate_categories(40, 6, 3, 2, seed=1).data.frame
    expected = model.fit(bc.Annotations(frame))
    for values in ([False, True], ["no", "yes"], pd.Categorical(["no", "yes"])):
        labels = pd.Series(values).take(frame["label"]).set_axis(frame.index)
        fit = model.fit(bc.Annotations(frame.assign(label=labels)))
        np.testing.assert_array_equal(fit.probabilities, expected.probabilities)
        assert fit.consensus["label"].tolist() == [values[k] for k in expected.consensus["label"]]


@over(ALL)
@settings(max_examples=5)
@given(st.permutations(range(60)), st.permutations(range(8)), st.permutations(range(3)))
def test_renaming_does_not_matter(model, items, annotators, classes):
    names = {"item": items, "annotator": annotators, "label": classes}
    frame = CROWD.frame.assign(annotator=CROWD.problem().annotator)
    renamed = pd.DataFrame({column: np.take(new, frame[column]) for column, new in names.items()})
    found = model.fit(bc.Annotations(renamed)).probabilities.loc[items, classes]
    np.testing.assert_allclose(found, model.fit(CROWD).probabilities, atol=1e-4)


@over(ALL)
def test_gold_is_never_seen(model):
    blind = bc.Annotations(CROWD.frame)
    pd.testing.assert_frame_equal(model.fit(CROWD).consensus, model.fit(blind).consensus)


@over(ALL)
def test_a_tie_is_visible_and_has_one_winner(model):
    rows = [(0, "p", "b"), (0, "q", "a"), (1, "p", "a"), (1, "q", "b")]
    for order in (rows, rows[::-1]):
        consensus = model.fit(annotations(*order)).consensus
        assert consensus[["label", "tied"]].to_numpy().tolist() == [["a", True]] * 2


@over(ALL)
def test_an_unchosen_class_keeps_its_column(model):
    probabilities = model.fit(bc.Annotations(CROWD.frame, classes=[0, 1, 2, 9])).probabilities
    assert probabilities.columns.tolist() == [0, 1, 2, 9]
    assert probabilities[9].mean() < 0.05


def test_whoever_has_no_label_gets_the_prior():
    data = bc.Annotations(CROWD.frame, items=[99], annotators=["new"])
    fit = bc.IBCC().fit(data)
    np.testing.assert_allclose(fit.probabilities.loc[99], fit.belief.prevalence)
    assert fit.annotators.loc["new"].tolist() == pytest.approx([0, 0.75])
    np.testing.assert_allclose(fit.probabilities[:60], bc.IBCC().fit(CROWD).probabilities)


@over(ALL)
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(0, "p", "a"), (1, "p", "b"), (2, "p", "b")], "one annotator"),
        ([(0, "p", "a"), (0, "q", "b"), (0, "r", "b")], "one item"),
        ([(0, "p", "a"), (0, "q", "a"), (1, "p", "a")], "Every label is the same"),
    ],
)
def test_thin_data_gives_finite_results_and_a_warning(model, rows, cause):
    with pytest.warns(bc.DataWarning, match=cause):
        fits = list(both_fits(model, annotations(*rows)))
    for fit in fits:
        np.testing.assert_allclose(fit.probabilities.sum(axis=1), 1)
        assert np.isfinite(fit.annotators.to_numpy(dtype=float)).all()


@over(ALL)
def test_no_labels_at_all_gives_the_prior(model):
    fit = model.fit(annotations(items=[1, 2], annotators=["p"], classes=["a", "b"]))
    np.testing.assert_allclose(fit.probabilities, 0.5)


@over(ALL)
def test_thousands_of_labels_on_one_item_do_not_underflow(model):
    data = bc.datasets.simulate_categories(6, 3000, 3000, crowd={"ordinary": 1}).data
    assert model.fit(data).consensus["label"].tolist() == data.gold.tolist()


@over(ALL)
def test_known_items_are_clamped(model):
    wrong = (CROWD.gold[:3] + 1) % 3
    for fit in both_fits(model, CROWD, wrong):
        np.testing.assert_allclose(fit.probabilities[:3], np.eye(3)[wrong])


@over(ALL)
def test_a_known_class_that_nobody_chose_leaves_unanimous_items_alone(model):
    rows = [(item, who, "ab"[item % 2]) for item in range(12) for who in "pqr"]
    data = annotations(*rows, (12, "p", "a"), (12, "q", "b"), (12, "r", "a"))
    consensus = model.fit(data, known={0: "c"}).consensus
    assert consensus["label"][:12].tolist() == ["c", *"bababababab"]
    assert (consensus["confidence"][:12] > 0.8).all()


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"0": 1}, "known= names '0'"),
        ({0: 7}, "not one of the declared"),
        ([1], "Series or a dict"),
    ],
)
def test_bad_known_is_refused(known, message):
    with pytest.raises(ValueError, match=message):
        bc.IBCC().fit(CROWD, known)
