import numpy as np
import pandas as pd
import pytest

import bayescrowd as bc
from bayescrowd.campaign.live import LiveFit

PEEKED = []


def peek(state):
    PEEKED.append(state.belief.probabilities.copy())
    return np.zeros(len(state.items))


@pytest.fixture(scope="module")
def data():
    return bc.datasets.simulate_categories(items=200, annotators=12, classes=2).data


@pytest.fixture
def refits(monkeypatch):
    calls, refit = [], LiveFit.refit
    monkeypatch.setattr(LiveFit, "refit", lambda *given: calls.append(refit(*given)))
    return calls


def seeded(start, data, rows, **keywords):
    # Backwards, so that the file's numbers are not the data's positions.
    members = {"items": data.items[::-1], "annotators": data.annotators[::-1]}
    campaign = start(**members, classes=data.classes, **keywords)
    campaign.tell_many(rows)
    return campaign


def test_the_fit_is_the_models_fit_of_the_data(start, data):
    campaign = seeded(start, data, data, model=bc.IBCC())
    pd.testing.assert_frame_equal(campaign.data.frame, data.frame)
    pd.testing.assert_frame_equal(campaign.fit.probabilities, bc.IBCC().fit(data).probabilities)


@pytest.mark.parametrize("for_one", [False, True])
def test_ask_scores_as_suggest_does(start, data, for_one):
    campaign = seeded(start, data, data)
    annotator = data.annotators[3] if for_one else None
    expected = bc.suggest(campaign.fit, 8, annotator=annotator)
    pd.testing.assert_frame_equal(campaign.ask(8, annotator), expected)


def test_other_processes_labels_come_in_without_a_refit(start, path, data, refits):
    rows = data.frame.sample(frac=1, random_state=0)
    campaign = seeded(start, data, rows[:900], model=bc.IBCC(), strategy=bc.Strategy(peek))
    other = bc.Campaign(path)
    campaign.ask(1)
    stale = PEEKED[-1]
    refits.clear()
    for first in range(900, 1000, 20):
        other.tell_many(rows[first : first + 20])
        other.update(budget=5000 + first)
        other.remove_items([data.items[first % 200]])
        campaign.ask(1)
    assert not refits
    fresh = campaign.fit.probabilities.to_numpy()
    assert np.abs(PEEKED[-1] - fresh).mean() < 0.003 < 0.02 < np.abs(stale - fresh).mean()


def test_a_correction_a_new_item_or_known_items_give_a_fresh_fit(start, path, data):
    campaign = seeded(start, data, data, strategy=bc.Strategy(peek))
    other = bc.Campaign(path)
    item, annotator, label = data.frame.iloc[0]
    wrong = data.classes[data.classes != label][0]
    for change in (
        lambda: other.tell(item, annotator, wrong),
        lambda: other.add_items([-1]),
        lambda: other.update(known={item: wrong}),
    ):
        campaign.ask(1)
        change()
        campaign.ask(1)
        np.testing.assert_allclose(PEEKED[-1], campaign.fit.probabilities, atol=1e-12)


def test_an_older_copy_put_in_the_files_place_is_followed(start, path):
    campaign = start()
    empty = path.read_bytes()
    campaign.tell(0, "a1", "cat")
    assert campaign.status.labels == 1
    path.write_bytes(empty)
    assert campaign.status.labels == 0


def test_a_newcomer_costs_no_refit_and_starts_at_the_prior(start, data, refits):
    campaign = seeded(start, data, data, strategy=bc.Strategy(peek))
    campaign.ask(1)
    refits.clear()
    for newcomer in ("zz", "00", "mm"):
        campaign.add_annotators([newcomer])
        for item in campaign.ask(3, newcomer)["item"]:
            campaign.tell(item, newcomer, data.gold[item])
    campaign.ask(1)
    assert not refits
    assert np.abs(PEEKED[-1] - campaign.fit.probabilities.to_numpy()).max() < 0.05


@pytest.mark.parametrize(
    ("model", "link", "linked"),
    [(None, None, True), (None, False, False), (bc.IBCC(), None, False), (bc.IBCC(), True, True)],
)
def test_the_link_follows_the_default_model_or_any_on_request(
    start, path, data, model, link, linked
):
    seeded(start, data, data, model=model, link=link)
    assert bc.Campaign(path).fit.linked == linked
    assert bc.ReplayRun(data, model, link=link).fit.linked == linked
