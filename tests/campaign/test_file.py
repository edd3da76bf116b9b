import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

import bayescrowd as bc
from bayescrowd.campaign.file import FORMAT_VERSION, CampaignFile

# It waits for a line before it starts, and prints each pair only after `tell` has returned.
COLLECTOR = """
import sys
import bayescrowd as bc
campaign = bc.Campaign(sys.argv[1])
print("ready", flush=True)
input()
while len(requests := campaign.ask(3)):
    for row in requests.itertuples():
        campaign.tell(row.item, row.annotator, "cat")
        print(row.item, row.annotator, flush=True)
"""


def collectors(path, count):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    started = [
        subprocess.Popen([sys.executable, "-c", COLLECTOR, path], **pipes) for _ in range(count)
    ]
    for process in started:
        assert process.stdout.readline() == "ready\n"
    return started


def go(process):
    print(file=process.stdin, flush=True)


def held(path):
    return [f"{row.item} {row.annotator}\n" for row in bc.Campaign(path).history.itertuples()]


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_no_told_label_is_lost_to_kill_9(start, path):
    start(items=range(2000), model=bc.MajorityVote())
    told = []
    for kills, process in enumerate(collectors(path, 2), 1):
        with process:
            go(process)
            told += [process.stdout.readline() for _ in range(10 * kills)]
            process.kill()
            told += [line for line in process.stdout if line.endswith("\n")]
        assert set(told) <= set(held(path))
        assert len(held(path)) <= len(told) + kills < 6000
        assert bc.Campaign(path).spent == len(held(path))


def test_two_processes_share_the_requests_and_the_budget(start, path):
    start(items=range(300), budget=120, model=bc.MajorityVote())
    both = collectors(path, 2)
    for process in both:
        go(process)
    first, second = (process.communicate()[0].splitlines(keepends=True) for process in both)
    assert [process.returncode for process in both] == [0, 0]
    assert sorted(first + second) == sorted(set(held(path)))
    assert len(first + second) == bc.Campaign(path).spent == 120


def test_threads_start_and_share_one_campaign(start):
    with ThreadPoolExecutor(4) as threads:
        campaigns = list(threads.map(lambda _: start(), range(4)))
        batches = list(threads.map(lambda campaign: campaign.ask(2), campaigns * 3))
    asked = [(row.item, row.annotator) for batch in batches for row in batch.itertuples()]
    assert len(asked) == len(set(asked)) == 18


def test_a_mistyped_path_makes_no_file(tmp_path, path):
    with pytest.raises(FileNotFoundError, match="no campaign at"):
        bc.Campaign(path, budget=5)
    with pytest.raises(ValueError, match="classes= or scale="):
        bc.Campaign(path, items=[1], annotators=[1])
    with pytest.raises(ValueError, match="cannot store"):
        bc.Campaign(path, items=[object()], classes=[0, 1])
    with pytest.raises(FileNotFoundError, match="no folder"):
        bc.Campaign(tmp_path / "none" / "job.db", items=[1], annotators=[1], classes=[0, 1])
    with pytest.raises(OSError, match="is a folder"):
        bc.Campaign(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_deleted_file_is_not_made_again(start, path):
    campaign = start()
    path.unlink()
    with pytest.raises(FileNotFoundError, match="moved or deleted"):
        campaign.tell(0, "a1", "cat")
    assert not path.exists()


def test_an_empty_file_can_become_a_campaign(start, path):
    path.touch()
    assert len(start().ask(2)) == 2


def overwrite(path, at, content):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(content)


SPOILERS = {
    "text": (lambda path: path.write_text("item,label\n" * 50), "not a bayescrowd campaign"),
    "one byte": (lambda path: path.write_text("x"), "not a bayescrowd campaign"),
    "foreign": (lambda path: run_sql(path, "PRAGMA application_id = 0"), "not a bayescrowd"),
    "newer": (lambda path: run_sql(path, f"PRAGMA user_version = {FORMAT_VERSION + 1}"), "Upgrade"),
    "cut": (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
    "last page": (
        lambda path: overwrite(path, path.stat().st_size - 4096, b"\xff" * 99),
        "damaged",
    ),
    "no table": (lambda path: run_sql(path, "DROP TABLE items"), "damaged"),
    "no member": (lambda path: run_sql(path, "DELETE FROM items WHERE id = 2"), "damaged"),
    "no setting": (lambda path: run_sql(path, "DELETE FROM settings WHERE name = 'budget'"), "dam"),
    "setting": (lambda path: run_sql(path, "UPDATE settings SET value = '{'"), "damaged"),
}


@pytest.mark.parametrize("how", SPOILERS)
def test_a_file_that_cannot_be_used_is_left_untouched(start, path, how):
    spoil, message = SPOILERS[how]
    start()
    spoil(path)
    before = path.read_bytes()
    for opening in (start, lambda: bc.Campaign(path)):
        with pytest.raises(ValueError, match=message):
            opening()
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("change", ["item = 6", "annotator = -1", "label = 2", "label = 'x'"])
def test_a_row_out_of_range_never_reaches_the_model(start, path, change):
    start().tell(0, "a1", "cat")
    run_sql(path, f"UPDATE answers SET {change}")
    with pytest.raises(ValueError, match="damaged"):
        bc.Campaign(path).ask()


def test_a_lock_that_is_never_let_go_is_reported(start, path, monkeypatch):
    campaign = start()
    monkeypatch.setattr("bayescrowd.campaign.file.PATIENCE_SECONDS", 0.01)
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(TimeoutError, match="locked"):
            campaign.tell(0, "a1", "cat")


LOCKS = {
    "writer": ["BEGIN IMMEDIATE"],
    "committer": ["BEGIN EXCLUSIVE"],
    "reader": ["BEGIN", "SELECT * FROM state"],
}


@pytest.mark.parametrize("holder", LOCKS)
def test_ctrl_c_ends_the_wait_for_a_lock_and_stores_nothing(start, path, holder):
    campaign, heard = start(), threading.Event()

    def interrupt_and_then_unlock():
        signal.raise_signal(signal.SIGINT)
        was_heard_while_locked = heard.wait(10)
        other.rollback()
        return was_heard_while_locked

    with closing(sqlite3.connect(path, check_same_thread=False)) as other:
        for statement in LOCKS[holder]:
            other.execute(statement)
        with ThreadPoolExecutor(1) as thread:
            outcome = thread.submit(lambda: heard.wait(0.2) or interrupt_and_then_unlock())
            with pytest.raises(KeyboardInterrupt):
                campaign.tell(0, "a1", "cat")
            heard.set()
    assert outcome.result()
    assert held(path) == []
    campaign.tell(0, "a1", "cat")
    assert held(path) == ["0 a1\n"]


def test_a_commit_waits_for_the_drive_itself(start, path):
    start()
    with CampaignFile(path).transaction(write=True) as connection:
        assert connection.execute("PRAGMA fullfsync").fetchone() == (1,)
        assert connection.execute("PRAGMA synchronous").fetchone() == (3,)


@pytest.mark.filterwarnings("ignore:Every label is the same")
def test_a_file_of_format_1_opens_whole(path):
    shutil.copy(Path(__file__).with_name("format-1.db"), path)
    campaign = bc.Campaign(path)
    settings = campaign.settings
    assert (settings.classes, settings.known) == (["cat", "dog"], {3: "dog"})
    assert (settings.model, settings.strategy) == (bc.IBCC.paper(), bc.InformationGain())
    assert (settings.cost, settings.budget) == ({"a1": 1, "a2": 2, 7: 0.5}, 20)
    assert (settings.stop, settings.max_workload, settings.seed) == (bc.MinConfidence(0.9), 3, 5)
    assert campaign.items.tolist() == [1, 3, date(2020, 1, 2), "two"]
    assert campaign.annotators.tolist() == [7, "a1"]
    assert campaign.history.drop(columns="time").to_numpy().tolist() == [
        [1, "a1", "cat", 1, False],
        ["two", "a2", "dog", 2, True],
        [1, "a1", "dog", 0, True],
    ]
    assert campaign.open_requests.drop(columns="time").to_numpy().tolist() == [
        [date(2020, 1, 2), 7, 0.5]
    ]
    assert (campaign.status.spent, campaign.status.reserved) == (3, 0.5)
    assert campaign.fit.consensus.loc[1, "label"] == "dog"
    assert len(campaign.ask(2)) == 2
