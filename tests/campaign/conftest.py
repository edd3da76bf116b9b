import pytest

import bayescrowd as bc


@pytest.fixture
def path(tmp_path):
    return tmp_path / "job.db"


@pytest.fixture
def start(path):
    """Start a campaign of six items, three annotators and two classes, or as the keywords say."""

    def started(**keywords):
        kind = {} if "scale" in keywords else {"classes": ["cat", "dog"]}
        usual = {"items": range(6), "annotators": ["a1", "a2", "a3"], **kind}
        return bc.Campaign(path, **usual | keywords)

    return started


@pytest.fixture
def clock(monkeypatch):
    """The campaign's time, in a list of one, to be moved by hand."""
    now = [1_000_000.0]
    monkeypatch.setattr("bayescrowd.campaign.ledger.time", lambda: now[0])
    return now
