"""No command overwrites what it reads, and a bad path is refused before any work."""

import shutil
from pathlib import Path

import pytest

import bayescrowd as bc


@pytest.fixture(autouse=True)
def files(data, monkeypatch):
    Path("batch").mkdir()
    Path("folder.csv").mkdir()
    shutil.copy("labels.csv", "batch/one.csv")
    Path("truth.csv").write_text("item,truth\n1,cat\n")
    for name in ("soft.csv", "soft.html", "soft.nc"):
        Path(name).symlink_to("labels.csv")
    Path("hard.csv").hardlink_to("labels.csv")
    Path("inner.csv").hardlink_to("batch/one.csv")
    Path("here").symlink_to(".")
    Path("loop.csv").symlink_to("loop.csv")
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setattr(bc, "read", lambda *_, **__: pytest.fail("The work has started."))


@pytest.mark.parametrize(
    "line",
    [
        "aggregate labels.csv -o labels.csv",
        "aggregate labels.csv -o batch/../labels.csv",
        "aggregate labels.csv -o here/labels.csv",
        "aggregate labels.csv -o ~/labels.csv",
        "aggregate ~/labels.csv -o labels.csv",
        "aggregate labels.csv --out-annotators hard.csv",
        "aggregate labels.csv --report soft.html",
        "aggregate labels.csv --save soft.nc",
        "aggregate soft.csv -o labels.csv",
        "aggregate truth.csv labels.csv -o labels.csv",
        "aggregate labels.csv --gold truth.csv -o truth.csv",
        "aggregate labels.csv --known truth.csv -o truth.csv",
        "aggregate batch -o batch/one.csv",
        "aggregate batch -o inner.csv",
        "suggest labels.csv -o soft.csv",
        "compare labels.csv -o soft.csv",
        "replay labels.csv --out-curves soft.csv",
        "replay labels.csv --known truth.csv -o truth.csv",
    ],
)
def test_an_input_is_never_overwritten(refused, line):
    assert "would overwrite an input" in refused(line)


@pytest.mark.parametrize("command", ["aggregate", "datasets"])
def test_a_downloaded_file_is_never_overwritten(refused, monkeypatch, command):
    monkeypatch.setenv("BAYESCROWD_DATA", "batch")
    Path("batch/ws-cf.csv").write_text("a download")
    assert "would overwrite an input" in refused(f"{command} ws-cf -o batch/ws-cf.csv")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("aggregate labels.csv -o a.csv --out-annotators here/a.csv", "both name"),
        ("aggregate labels.csv -o a.csv --out-annotators A.csv", "both name"),
        ("replay labels.csv --store a.csv -o a.csv", "both name"),
        ("aggregate batch -o batch/new.csv", "read as labels next time"),
        ("aggregate labels.csv -o missing/a.csv", "Make the folder"),
        ("aggregate labels.csv -o folder.csv", "is a folder"),
        ("aggregate labels.csv -o loop.csv", "loop"),
        ("aggregate labels.csv -o a.pdf", ".csv or .tsv or .xlsx"),
        ("aggregate labels.csv --report truth.csv", ".html"),
        ("aggregate labels.csv --save truth.csv", ".nc"),
    ],
)
def test_a_bad_output_is_refused_first(refused, line, reason):
    assert reason in refused(line)


@pytest.mark.parametrize(
    "line",
    [
        "aggregate labels.csv -o job.csv",
        "aggregate labels.csv --out-annotators job.csv",
        "aggregate labels.csv --save job.nc",
        "aggregate labels.csv --report job.html",
        "suggest labels.csv -o job.csv",
        "replay labels.csv --save job.nc",
    ],
)
def test_a_campaign_is_refused_first(refused, line):
    bc.Campaign(line.split()[-1], [1], ["a"], ["no", "yes"], model=bc.MajorityVote())
    assert "is a campaign" in refused(line)
