from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import annotations

import bayescrowd as bc

COPIERS = set(combinations([6, 7, 8], 2))


def from_matrix(labels, truth):
    return annotations(
        *((*at, label) for at, label in np.ndenumerate(labels)), gold=pd.Series(truth)
    )


@cache
def with_copiers(kind):
    """Six independent annotators, and three poorer ones who give identical labels."""
    rng, columns = np.random.default_rng(0), [0, 1, 2, 3, 4, 5, 6, 6, 6]
    if kind == "categories":
        truth = rng.integers(2, size=400)
        labels = truth[:, None] ^ (rng.random((400, 7)) > [*[0.8] * 6, 0.55])
    else:
        truth = rng.normal(size=400)
        labels = rng.normal(truth[:, None], [*[0.7] * 6, 0.9])
    return from_matrix(labels[:, columns], truth)


@pytest.mark.parametrize("model", [bc.Decoys(), bc.IBCC(), bc.Mean()], ids=lambda each: each.name)
def test_copiers_are_found_even_where_the_model_takes_them_for_the_truth(model):
    fit = model.fit(with_copiers(model.kind))
    table = bc.dependence(fit)
    assert len(table) == 36
    assert table["dependent"].tolist() == [True] * 3 + [False] * 33
    assert set(zip(table["first"][:3], table["second"][:3], strict=True)) == COPIERS
    assert set(bc.diagnose(fit).findings["dependent_annotators"].names) == COPIERS
    assert bc.effective_annotators(fit) == pytest.approx(7, abs=0.7)


@pytest.mark.parametrize("crowd", [{"expert": 1}, {"expert": 0.4, "biased": 0.3, "adversary": 0.3}])
def test_independent_crowds_are_quiet(crowd):
    for model, simulate in [
        (bc.MajorityVote(), bc.datasets.simulate_categories),
        (bc.Mean(), bc.datasets.simulate_ratings),
    ]:
        fit = model.fit(simulate(1000, 6, 4, crowd=crowd).data)
        assert not bc.dependence(fit)["dependent"].any()
        assert bc.effective_annotators(fit) > 5.3


def test_known_items_show_an_error_that_everyone_shares():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=500)
    labels = truth[:, None] + rng.normal(size=(500, 1)) + rng.normal(size=(500, 5))
    data = from_matrix(labels, truth)
    fit = bc.Mean().fit(data, data.gold[:400])
    assert not bc.dependence(fit)["dependent"].any()
    table = bc.dependence(fit, known_only=True)
    line = np.polynomial.polynomial.polyfit(truth[:400], labels[:400], 1)
    partial = np.corrcoef((labels[:400] - line[0] - truth[:400, None] * line[1]).T)
    np.testing.assert_allclose(table["correlation"], partial[table["first"], table["second"]], 0.01)
    assert bc.effective_annotators(fit, known_only=True) == pytest.approx(5 / (1 + 4 * 0.5), 0.07)


@settings(max_examples=5)
@given(st.integers(0, 99), st.integers(20, 120))
def test_overlap_and_agreement_are_those_of_a_join_under_any_names_and_order(seed, least):
    frame = with_copiers("categories").frame.sample(frac=0.5, random_state=seed)
    frame["annotator"] = np.random.default_rng(seed).permutation(list("abcdefghi"))[
        frame["annotator"]
    ]
    fit = bc.MajorityVote().fit(bc.Annotations(pd.concat([frame, frame[:50]]), repeats="keep"))
    found = bc.dependence(fit, least).set_index(["first", "second"]).sort_index()
    pairs = frame.merge(frame, on="item").query("annotator_x < annotator_y")
    same = (pairs["label_x"] == pairs["label_y"]).groupby(
        [pairs["annotator_x"], pairs["annotator_y"]]
    )
    expected = same.agg(["size", "mean"]).query("size >= @least")
    assert found.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(found[["overlap", "agreement"]], expected)


def test_thin_data_gives_an_empty_table_or_names_the_remedy():
    fit = bc.MajorityVote().fit(annotations((1, "a", "x"), (1, "b", "y"), (2, "a", "x")))
    assert bc.dependence(fit).empty
    with pytest.raises(ValueError, match="more items in common"):
        bc.effective_annotators(fit)
    with pytest.raises(ValueError, match="needs known items"):
        bc.dependence(fit, known_only=True)
    with pytest.raises(ValueError, match="min_overlap"):
        bc.plots.dependence(bc.dependence(fit))


def test_the_plot_puts_copiers_side_by_side():
    table = bc.dependence(bc.Decoys().fit(with_copiers("categories")))
    axes = bc.plots.dependence(table).axes[0]
    names = [int(each.get_text()) for each in axes.get_yticklabels()]
    assert np.ptp([names.index(each) for each in (6, 7, 8)]) == 2
    cells, last = axes.images[0].get_array(), table.iloc[-1]
    assert cells[names.index(last["first"]), names.index(last["second"])] == last["correlation"]


def test_with_known_items_accuracy_allows_for_the_errors_that_all_share():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=1500)
    seen = truth ^ (rng.random(1500) < 0.2)
    labels = seen[:, None] ^ (rng.random((1500, 6)) < np.linspace(0.03, 0.3, 6))
    data, accuracy = from_matrix(labels, truth), pd.Series((labels == truth[:, None]).mean(axis=0))
    fit = bc.calibrate(bc.Decoys().fit(data), data.gold[:150])
    report = bc.annotator_report(fit).sort_index()
    sd = np.sqrt(accuracy * (1 - accuracy) / 150)  # of a count on the known items alone
    assert (abs(report["accuracy"] - accuracy) < 2 * sd).all()
    assert (report["upper"] - report["lower"]).between(1.8 * sd, 3.29 * sd).all()
    assert (abs(fit.annotators["accuracy"] - accuracy) < 2 * sd).all()
    assert (abs(fit.crowd.annotators["accuracy"] - accuracy) > 2 * sd).all()
    drawn = bc.plots.forest(fit).axes[0].lines[0].get_xdata()
    np.testing.assert_allclose(np.sort(drawn), np.sort(report["accuracy"]))
