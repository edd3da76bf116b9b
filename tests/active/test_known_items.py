import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import public

import bayescrowd as bc

DATA = bc.datasets.simulate_categories(400, 12, 3, 2, prevalence=[0.8, 0.2], hard=0.3).data


@pytest.fixture(scope="module")
def fit():
    return bc.calibrate(bc.Decoys().fit(DATA))


def test_items_come_up_as_often_as_their_inclusion_says(fit):
    tables = pd.concat(bc.suggest_known(fit, 200, seed=seed) for seed in range(300))
    by_item = tables.groupby("item")
    inclusion = by_item["inclusion"].first()
    assert (len(inclusion), inclusion.sum()) == (400, pytest.approx(200))
    np.testing.assert_allclose(by_item.size() / 300, inclusion, atol=0.12)
    assert inclusion.corr(fit.consensus["entropy"], method="spearman") > 0.99
    # Horvitz and Thompson's estimate is unbiased under any such design.
    estimate = (DATA.gold[tables.index] / tables["inclusion"].to_numpy()).sum() / 300 / 400
    assert estimate == pytest.approx(DATA.gold.mean(), abs=0.005)


@given(st.integers(1, 390), st.integers(0, 99))
def test_the_items_are_distinct_new_and_fixed_by_the_seed(n, seed):
    fit = bc.VoteDistribution().fit(DATA, DATA.gold[:10])
    table = bc.suggest_known(fit, n, seed=seed)
    assert len(table.index.unique().difference(fit.known.index)) == n
    assert table.equals(bc.suggest_known(fit, n, seed=seed))


def test_a_small_group_gets_as_many_as_a_large_one():
    ratings = bc.calibrate(bc.Mean().fit(bc.datasets.simulate_ratings(300).data))
    by = pd.Series(np.where(np.arange(300) < 50, "small", "large"))
    counts = by[bc.suggest_known(ratings, 40, by).index].value_counts()
    assert abs(counts["small"] - 20) <= 2


@pytest.mark.filterwarnings("ignore::bayescrowd.errors.DataWarning")
def test_rates_stay_valid_though_the_doubtful_items_lean_to_a_rare_class(monkeypatch):
    # They lean only if the link expects shared errors, which this crowd shows that it has not.
    monkeypatch.setattr("bayescrowd.kinds.categories.link.link.independence", lambda *_: 0.0)
    data = bc.datasets.simulate_categories(1000, classes=2, prevalence=[0.95, 0.05]).data
    fit, rows, truth = bc.calibrate(bc.Decoys().fit(data)), [], data.gold.mean()
    for seed in range(6):
        linked = bc.calibrate(fit, data.gold[bc.suggest_known(fit, 100, seed=seed).index])
        is_flagged = any("picked" in each for each in linked.warnings)
        rows.append({**bc.rate(linked, draws=200).loc[1], "flagged": is_flagged})
    rows = pd.DataFrame(rows)
    assert rows["flagged"].any()
    assert ((rows["lower"] <= truth) & (truth <= rows["upper"])).sum() >= 5
    assert (rows["upper"] - rows["lower"]).max() < 0.1


def test_too_many_items_are_refused(fit):
    with pytest.raises(ValueError, match="only 400 unknown items. Lower n="):
        bc.suggest_known(fit, 401)
    with pytest.raises(TypeError, match="takes a Fit"):
        bc.suggest_known(DATA)


def test_doubtful_items_that_lean_to_one_class_still_beat_random_ones():
    data = public("zc-us")
    fit = bc.calibrate(bc.Decoys().fit(data))

    def accuracy(items):
        label = bc.calibrate(fit, data.gold[items]).consensus["label"]
        return (label == data.gold).mean()

    chosen = [accuracy(bc.suggest_known(fit, 100, seed=seed).index) for seed in range(4)]
    random = [accuracy(data.gold.sample(100, random_state=seed).index) for seed in range(4)]
    assert np.mean(chosen) > np.mean(random)


HIDDEN_CHOICE = pytest.mark.xfail(
    strict=True, reason="Missed: with two classes, so weak a crowd hides the choice by class."
)


@pytest.mark.parametrize("classes", [pytest.param(2, marks=HIDDEN_CHOICE), 6])
def test_items_of_nearly_one_class_do_no_harm_even_if_they_look_suggested(classes):
    data = bc.datasets.simulate_categories(600, 12, 2, classes, hard=0.5).data
    fit = bc.calibrate(bc.Decoys().fit(data))
    before = (fit.consensus["label"] == data.gold).mean()
    for seed in range(10):
        doubtful = data.gold[bc.suggest_known(fit, 400, seed=seed).index]
        doubtful = doubtful.sample(frac=1, random_state=seed)
        alike = doubtful == doubtful.iloc[0]
        known = pd.concat([doubtful[alike].iloc[:21], doubtful[~alike].iloc[:3]])
        after = (bc.calibrate(fit, known).consensus["label"] == data.gold).mean()
        assert after > before - 0.05
