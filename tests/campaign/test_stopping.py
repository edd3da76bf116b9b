"""What a campaign settles, and what it gives up on, with simulated annotators."""

import math

import numpy as np
import pytest

import bayescrowd as bc

PEOPLE = [f"a{n:02}" for n in range(30)]


def collect(campaign, truth, accuracy):
    rng = np.random.default_rng(0)
    while not campaign.done:
        asked = campaign.ask(40)
        items = asked["item"].to_numpy()
        campaign.tell_many(
            asked.assign(label=truth[items] ^ (rng.random(len(items)) > accuracy(items)))
        )
    return campaign.fit.consensus


def test_a_rare_class_settles(start):
    truth = (np.arange(200) % 33 == 5).astype(int)
    campaign = start(items=range(200), annotators=PEOPLE, classes=[0, 1], stop=bc.MinConfidence())
    table = collect(campaign, truth, lambda items: 0.97)
    assert (table["label"] == truth).mean() >= 0.99
    rare = table[table["label"] == 1]
    assert len(rare) >= 5
    assert rare["confidence"].min() >= 0.95
    assert rare["count"].max() < 15


def test_it_gives_up_on_coin_flips_and_says_so(start):
    truth = np.arange(60) % 2
    campaign = start(items=range(60), annotators=PEOPLE, classes=[0, 1], stop=bc.MinConfidence())
    table = collect(campaign, truth, lambda items: np.where(items < 10, 0.5, 0.95))
    status, given_up = campaign.status, campaign.given_up
    assert status.reason == "every item meets the stopping rule or is given up"
    assert (status.given_up, status.settled) == (len(given_up), 60 - len(given_up))
    assert "campaign.given_up" in repr(status)
    assert (given_up < 10).sum() >= 8
    assert (given_up >= 10).sum() <= 3
    # The horizon is 20, and three requests may be open at once.
    assert table["count"].max() <= 22
    assert table["count"][given_up].median() < 20
    assert (table["label"] == truth)[10:].all()
    campaign.update(stop=bc.MinConfidence(horizon=math.inf))
    assert not len(campaign.given_up)
    assert set(campaign.ask(100)["item"]) == set(given_up)
    assert len(campaign.open_requests) == 3 * len(given_up)


@pytest.mark.filterwarnings("ignore:The consensus goes against")
def test_known_items_given_later_teach_the_link(start):
    """The whole crowd is wrong on a third of the items, which only known items can show."""
    data = bc.datasets.simulate_categories(300, 8, 5, classes=2).data
    wrong = data.gold.map(dict(zip(data.classes, data.classes[::-1], strict=True)))
    truth = data.gold.where(np.arange(300) % 3 > 0, wrong)
    members = {"items": data.items, "annotators": data.annotators, "classes": data.classes}
    campaign = start(**members, stop=bc.MinConfidence(0.85))
    campaign.tell_many(data)
    before = campaign.status.settled
    campaign.update(known=truth[:100])
    assert before > 100
    assert campaign.status.settled < 10
    expected = bc.calibrate(bc.Decoys().fit(data), truth[:100]).probabilities
    np.testing.assert_allclose(campaign.fit.probabilities, expected, atol=1e-9)


@pytest.mark.parametrize("horizon", [3, "30", math.nan])
def test_a_horizon_is_a_number_of_labels(horizon):
    with pytest.raises(ValueError, match="at least 4"):
        bc.MinConfidence(horizon=horizon)
