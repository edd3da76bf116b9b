import pickle
from dataclasses import dataclass

import numpy as np
import pytest

import bayescrowd as bc

CHOSEN = {
    "model": bc.IBCC(prevalence={"cat": 2, "dog": 1}, annotators={"a1": [[9, 1], [1, 9]]}),
    "strategy": bc.Strategy("fewest", "suppressed"),
    "cost": {"a1": 1, "a2": 2, "a3": 0.5},
    "budget": 20,
    "stop": bc.MinConfidence(0.8),
    "known": {1: "dog"},
    "expiry": np.inf,
    "max_workload": 4,
    "seed": 3,
}
OTHERS = {
    "model": bc.IBCC(),
    "strategy": bc.InformationGain(),
    "cost": {"a1": 1, "a2": 2, "a3": 1},
    "budget": 21,
    "stop": bc.MinConfidence(0.9),
    "known": {1: "cat"},
    "expiry": 60,
    "max_workload": 5,
    "seed": 0,
    "classes": ["dog", "cat"],
    "scale": (0, 1),
    "items": [0, 6],
    "annotators": ["a4"],
}


@dataclass(frozen=True)
class OwnVote(bc.MajorityVote):
    weight: float = 1


def last_first(state):
    return np.arange(len(state.items))


def test_a_reopened_campaign_remembers_every_setting(start, path):
    start(**CHOSEN)
    for campaign in (bc.Campaign(path), start(**CHOSEN)):
        assert {name: getattr(campaign.settings, name) for name in CHOSEN} == CHOSEN


@pytest.mark.parametrize(
    "model",
    [
        *(bc.MajorityVote(), bc.DawidSkene(), bc.OneCoin(), bc.IBCC.paper(), bc.CBCC.paper()),
        *(bc.Mean(), bc.Median(), bc.MCBS(annotators={"a1": {"adversary": 0}})),
    ],
    ids=lambda model: model.name,
)
def test_each_built_in_model_is_remembered_and_asks(start, path, model):
    ratings = model.kind == "ratings"
    start(model=model, **({"scale": (1, 5)} if ratings else {}))
    campaign = bc.Campaign(path)
    assert campaign.settings.model == model
    for _ in range(2):
        for row in campaign.ask(4).itertuples():
            campaign.tell(row.item, row.annotator, 3 if ratings else "cat")
    assert campaign.status.labels == 8


def test_reopening_with_another_setting_is_an_error(start, path):
    start(**CHOSEN)
    before = path.read_bytes()
    for name, value in OTHERS.items():
        with pytest.raises(ValueError, match=f"Leave {name}= out"):
            bc.Campaign(path, **{name: value})
    assert path.read_bytes() == before


def test_the_starting_line_still_opens_it_after_others_have_joined(start):
    campaign = start(**CHOSEN)
    campaign.add_items([10])
    campaign.add_annotators(["a4"], cost=3)
    campaign.remove_items([0])
    assert start(**CHOSEN).items.tolist() == [1, 2, 3, 4, 5, 10]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"budget": 0}, "above 0"),
        ({"budget": np.nan}, "above 0"),
        ({"expiry": "1h"}, "seconds"),
        ({"cost": {"a1": 1}}, "no price"),
        ({"cost": np.inf}, "price above 0"),
        ({"max_workload": 1.5}, "whole number"),
        ({"known": {9: "cat"}}, "known="),
        ({"known": {0: "cow"}}, "declared classes"),
        ({"model": bc.MCBS()}, "is for ratings"),
        ({"model": bc.IBCC}, "brackets"),
        ({"strategy": "entropy"}, "strategy= takes"),
        ({"stop": 100}, "stop= takes"),
        ({"stop": bc.MinPrecision(5)}, "for ratings"),
        ({"model": bc.MajorityVote(), "strategy": bc.Strategy()}, "ranks annotators"),
    ],
)
def test_a_bad_setting_makes_no_file_and_changes_none(start, path, keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        start(**keywords)
    assert not path.exists()
    campaign, before = start(), path.read_bytes()
    with pytest.raises((ValueError, TypeError), match=message):
        campaign.update(**keywords)
    assert path.read_bytes() == before
    assert len(campaign.ask(2)) == 2


def test_a_campaign_can_be_sent_to_another_process(start):
    sent = pickle.loads(pickle.dumps(start(strategy=bc.Strategy(last_first))))
    assert sent.ask(1)["item"].tolist() == [5]


def test_update_reaches_every_process(start, path):
    campaign = start(budget=1)
    assert len(campaign.ask(3)) == 1
    bc.Campaign(path).update(budget=3)
    assert len(campaign.ask(3)) == 2
    campaign.update(budget=None)
    assert len(campaign.ask(3)) == 3
    with pytest.raises(ValueError, match="not 'classes'"):
        campaign.update(classes=["cow"])


@pytest.mark.parametrize(
    ("name", "value", "other", "shown"),
    [
        ("strategy", bc.Strategy(last_first), bc.Strategy(lambda state: 0), "last_first"),
        ("model", OwnVote(2), OwnVote(3), "OwnVote"),
    ],
)
def test_own_code_has_to_be_passed_again(start, path, name, value, other, shown):
    assert len(start(**{name: value}).ask(1)) == 1
    without = bc.Campaign(path)
    without.tell(0, "a1", "cat")
    assert len(without.data) == 1
    with pytest.raises(ValueError, match=f"your own {shown}.*Pass it again"):
        without.ask()
    assert getattr(bc.Campaign(path, **{name: value}).settings, name) is value
    with pytest.raises(ValueError, match=f"Leave {name}= out"):
        bc.Campaign(path, **{name: other})
    without.update(**{name: other if name == "model" else value})
    assert len(without.ask(1)) == 1
