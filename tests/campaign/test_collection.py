import warnings
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import table

import bayescrowd as bc

pytestmark = pytest.mark.filterwarnings("ignore:.*nothing can be learned")


def pairs(requests):
    return list(zip(requests["item"], requests["annotator"], strict=True))


def collect(campaign, answer, n=5):
    while not campaign.done:
        requests = campaign.ask(n)
        assert len(requests), "it is not done, yet has nothing to ask or to wait for"
        for item, annotator in pairs(requests):
            campaign.tell(item, annotator, answer(item, annotator))


def test_a_told_label_is_there_on_reopening(start, path):
    start().tell(2, "a1", "dog")
    data = bc.Campaign(path).data
    assert data.frame.to_numpy().tolist() == [[2, "a1", "dog"]]
    assert data.items.tolist() == list(range(6))
    assert data.classes.tolist() == ["cat", "dog"]
    assert [each.name for each in path.parent.iterdir()] == ["job.db"]


def test_the_same_label_twice_changes_nothing(start, path):
    campaign = start()
    campaign.tell(0, "a1", "cat")
    before = path.read_bytes()
    campaign.tell(0, "a1", "cat")
    campaign.tell(np.int64(0), np.str_("a1"), " Cat")
    assert path.read_bytes() == before


def test_a_correction_is_free_and_keeps_the_earlier_answers(start):
    campaign = start(cost=2)
    for label in ("cat", "dog", "cat"):
        campaign.tell(0, "a1", label)
        assert campaign.data.frame["label"].tolist() == [label]
    history = campaign.history
    assert history["label"].tolist() == ["cat", "dog", "cat"]
    assert history["current"].tolist() == [False, False, True]
    assert history["cost"].tolist() == [2, 0, 0]
    assert (campaign.spent, campaign.status.labels) == (2, 1)


@pytest.mark.parametrize(
    ("kind", "labels"),
    [
        ({}, ["cow", "", None, np.nan, pd.NA, ["cat"], ("cat",), {"cat": 1}, np.array([1, 2]), 0]),
        (
            {"scale": (0, 10)},
            [11, -0.1, np.inf, np.nan, None, pd.NA, "high", [3], True, 1j, 9**999],
        ),
    ],
)
def test_a_bad_label_is_refused_and_changes_nothing(start, path, kind, labels):
    campaign = start(**kind)
    ((item, annotator),) = pairs(campaign.ask(1))
    good, before = 5 if kind else "cat", path.read_bytes()
    for label in labels:
        with pytest.raises(ValueError, match="Give"):
            campaign.tell(item, annotator, label)
    for ids in [(99, annotator), (str(item), annotator), (item, "a9"), ([0], "a1"), (0, None)]:
        with pytest.raises(ValueError, match="has no"):
            campaign.tell(*ids, good)
    with pytest.raises(ValueError, match="Give"):
        campaign.tell_many(table((0, "a1", good), (1, "a1", labels[0])))
    assert path.read_bytes() == before


def test_a_table_may_not_contradict_itself(start):
    with pytest.raises(ValueError, match="two different labels"):
        start().tell_many(table((0, "a1", "cat"), (0, "a1", "dog")))
    with pytest.raises(ValueError, match="columns item"):
        start().tell_many([(0, "a1", "cat")])


def test_an_open_request_waits_until_it_expires(start, path, clock):
    campaign = start(expiry=timedelta(minutes=1))
    first = pairs(campaign.ask(10)) + pairs(bc.Campaign(path).ask(10))
    assert len(first) == len(set(first)) == 18
    campaign.tell(*first[0], "cat")
    clock[0] += 59
    assert campaign.ask().empty
    assert pairs(campaign.open_requests) == first[1:]
    assert not campaign.done
    clock[0] += 2
    assert campaign.open_requests.empty
    assert sorted(pairs(campaign.ask(99))) == sorted(first[1:])


def test_single_asks_spread_over_the_items(start):
    campaign = start()
    assert sorted(campaign.ask(1)["item"].item() for _ in range(6)) == list(range(6))


def test_open_requests_count_against_the_budget(start, path, clock):
    campaign = start(budget=0.3, cost=0.1)
    first = pairs(campaign.ask(2))
    assert len(bc.Campaign(path).ask(5)) == 1
    assert campaign.ask().empty
    campaign.cancel(*first[0])
    campaign.tell(*first[1], "cat")
    status = campaign.status
    assert (status.spent, status.reserved, status.done) == (0.1, 0.1, False)
    assert len(campaign.ask(5)) == 1
    clock[0] += 3601
    with warnings.catch_warnings(action="error"):
        collect(campaign, lambda *_: "cat")
    assert (campaign.status.labels, campaign.status.reason) == (3, "the budget is spent")


def test_the_last_of_the_budget_goes_to_whoever_it_can_pay(start):
    campaign = start(cost={"a1": 5, "a2": 5, "a3": 1}, budget=8)
    collect(campaign, lambda *_: "cat")
    assert campaign.spent == campaign.history["cost"].sum()
    assert campaign.spent == 8 or (campaign.history["annotator"] == "a3").sum() == 6
    assert campaign.spent <= 8


def test_a_request_is_paid_at_the_price_it_was_made_at(start):
    campaign = start(budget=4)
    asked = pairs(campaign.ask(2))
    campaign.update(cost=2)
    for pair in asked + pairs(campaign.ask(5)):
        campaign.tell(*pair, "cat")
    assert campaign.history["cost"].tolist() == [1, 1, 2]


def test_a_label_past_the_budget_is_kept_with_a_warning(start):
    campaign = start(budget=1)
    campaign.tell(0, "a1", "cat")
    with pytest.warns(bc.DataWarning, match="past the budget"):
        campaign.tell(1, "a1", "cat")
    assert len(campaign.data) == 2


def test_caps_count_labels_and_open_requests(start):
    campaign = start(max_workload=3)
    campaign.tell(0, "a1", "cat")
    assert campaign.ask(1, "a1")["annotator"].tolist() == ["a1"]
    assert sorted(campaign.ask(9, max_per_annotator=1)["annotator"]) == ["a1", "a2", "a3"]
    assert campaign.ask(9, available=["a1", "a2"])["annotator"].tolist() == ["a2", "a2"]
    for pair in pairs(campaign.open_requests):
        campaign.tell(*pair, "cat")
    collect(campaign, lambda *_: "cat")
    assert campaign.fit.annotators["count"].tolist() == [3, 3, 3]
    assert campaign.status.reason == "nobody is left who can be asked"


def test_members_join_and_leave(start, path):
    campaign, other = start(items=[5, 7]), bc.Campaign(path)
    campaign.tell(5, "a1", "dog")
    other.ask(1, "a1")
    other.remove_annotators(["a1", "a3"])
    other.add_annotators(["a0"])
    other.add_items([1])
    other.remove_items([7])
    assert campaign.open_requests.empty
    assert (campaign.items.tolist(), campaign.annotators.tolist()) == ([1, 5], ["a0", "a2"])
    assert sorted(pairs(campaign.ask(9))) == [(1, "a0"), (1, "a2"), (5, "a0"), (5, "a2")]
    with pytest.raises(ValueError, match="has left"):
        campaign.ask(1, "a1")
    campaign.tell(7, "a1", "cat")
    assert campaign.data.frame.to_numpy().tolist() == [[5, "a1", "dog"], [7, "a1", "cat"]]
    campaign.add_annotators(["a1"])
    assert pairs(other.ask(9)) == [(1, "a1")]
    with pytest.raises(ValueError, match="another type"):
        campaign.add_items([2, "5"])
    with pytest.raises(ValueError, match="has no item 2"):
        campaign.remove_items([1, 2])
    assert campaign.items.tolist() == [1, 5]


@pytest.mark.parametrize("kind", [{}, {"scale": (0, 1)}])
def test_a_campaign_can_start_with_nobody(start, kind):
    campaign = start(annotators=None, **kind)
    assert campaign.ask().empty
    campaign.add_annotators(["a1"])
    assert len(campaign.ask(9)) == 6


def test_a_newcomer_needs_a_price_if_prices_differ(start):
    campaign = start(strategy=bc.InformationGain(cost={"a1": 1, "a2": 2, "a3": 3}))
    with pytest.raises(ValueError, match="no price for 'a4'"):
        campaign.add_annotators(["a4"])
    assert len(campaign.annotators) == 3
    campaign.add_annotators(["a4"], cost=7)
    campaign.tell_many(table((0, "a4", "cat"), (0, "a2", "cat")))
    assert campaign.spent == 9


def test_known_items_are_held_and_never_asked_about(start):
    campaign = start(known={0: "dog"})
    assert 0 not in campaign.ask(99)["item"].tolist()
    campaign.tell(0, "a1", "cat")
    assert campaign.fit.probabilities.loc[0, "dog"] == 1


def test_it_stops_when_the_fit_meets_the_rule(start, path):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=30)
    people = [f"a{number}" for number in range(12)]
    campaign = start(items=range(30), annotators=people, classes=[0, 1], stop=bc.MinConfidence(0.9))
    assert campaign.status.progress == 0
    collect(campaign, lambda item, _: truth[item] ^ (rng.random() < 0.1))
    status, consensus = bc.Campaign(path).status, campaign.fit.consensus
    assert (status.reason, status.progress) == ("every item meets the stopping rule", 1)
    assert "30 of 30 items" in repr(status)
    assert consensus["confidence"].min() >= 0.9
    assert (consensus["label"] == truth).mean() >= 0.9
    assert status.labels < 180
    assert campaign.ask().empty


def test_ratings_stop_at_a_precision(start):
    rng = np.random.default_rng(0)
    truth = rng.uniform(20, 80, 15)
    rules = {"model": bc.MCBS.paper(), "strategy": bc.OCBSPlus(), "stop": bc.MinPrecision(8)}
    campaign = start(items=range(15), annotators=range(100, 120), scale=(0, 100), **rules)
    collect(campaign, lambda item, _: truth[item] + rng.normal(0, 4))
    assert campaign.status.reason == "every item meets the stopping rule"
    assert np.abs(campaign.fit.consensus["mean"] - truth).mean() < 4


ids = st.integers(-(2**70), 2**70) | st.text(min_size=1).filter(str.strip) | st.dates()


@settings(max_examples=15)
@given(
    st.lists(ids, min_size=1, max_size=4, unique_by=str),
    st.lists(ids, min_size=1, max_size=3, unique_by=str),
)
def test_ids_keep_their_types(tmp_path_factory, items, annotators):
    check_ids(tmp_path_factory.mktemp("ids") / "job.db", items, annotators)


def test_awkward_ids_and_paths(tmp_path):
    items = [1, "1", "007", "x'); DROP TABLE items;--", ("doc", 2), date(2020, 1, 2), "\0\ud800"]
    check_ids(tmp_path / "a?b #%20é.db", items, [np.int64(2**62 + 1), "NA"])


def check_ids(path, items, annotators):
    bc.Campaign(path, items, annotators, [False, True], model=bc.MajorityVote())
    campaign = bc.Campaign(path)
    asked = pairs(campaign.ask(99))
    campaign.tell_many(table(*[(*pair, True) for pair in asked]))
    frame = campaign.data.frame
    assert set(pairs(frame)) == set(asked) == {(i, a) for i in items for a in annotators}
    assert {type(each) for each in frame["item"]} == {type(each) for each in items}
    assert frame["label"].dtype == bool
