"""No writer replaces a campaign, or leaves a part behind."""

import errno
import gc
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import matplotlib
import numpy as np
import pytest
import xarray as xr

import bayescrowd as bc
from bayescrowd.experiments.replays import Curve
from bayescrowd.experiments.store import RunStore
from bayescrowd.storage.atomic import replacing

STEPS = np.arange(2000)
WRITERS = {
    "fit.nc": lambda fit, path: fit.save(path),
    "replay.nc": lambda _, path: bc.save(xr.Dataset({"accuracy": ("annotations", STEPS)}), path),
    "table.csv": lambda fit, path: bc.write_table(fit.consensus, path),
    "table.xlsx": lambda fit, path: bc.write_table(fit.consensus, path),
    "grid.run": lambda _, path: RunStore(path.parent).put(path.stem, Curve(STEPS, {}, {})),
    "report.html": lambda _, path: bc.Report("Long " * 1000, {}).save(path),
    "picture.png": lambda fit, path: bc.plots.item(fit, fit.data.items[0]).savefig(path),
}


@pytest.fixture(scope="module")
def fit():
    return bc.VoteDistribution().fit(bc.datasets.example())


def campaign_at(path):
    campaign = bc.Campaign(path, [1], ["a"], ["no", "yes"], model=bc.MajorityVote())
    campaign.tell(1, "a", "yes")
    return campaign


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


@contextmanager
def disk_full_after(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("name", WRITERS)
def test_a_campaign_is_not_replaced(fit, tmp_path, name):
    campaign_at(tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match="is a campaign.*another name"):
        WRITERS[name](fit, tmp_path / name)
    assert contents(tmp_path) == before


# openpyxl complains again as it is collected.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_leaves_the_old_file_and_nothing_else(fit, tmp_path, name):
    (path := tmp_path / name).write_text("old")
    WRITERS[name](fit, path)
    before = contents(tmp_path)
    assert before[name] != b"old"
    with pytest.raises(OSError, match="disk has room") as caught, disk_full_after(3000):
        WRITERS[name](fit, path)
    assert caught.value.errno == errno.EFBIG
    assert contents(tmp_path) == before


def test_the_error_of_a_full_disk_can_be_collected(fit, tmp_path):
    with pytest.raises(OSError, match="disk has room") as caught, disk_full_after(3000):
        fit.save(tmp_path / "fit.nc")
    caught.value.cycle = caught.value
    del caught
    assert gc.collect()


def test_a_campaign_is_known_through_a_link_and_when_it_is_cut_short(fit, tmp_path):
    campaign_at(path := tmp_path / "job #1?.db")
    (link := tmp_path / "fit.nc").symlink_to(path)
    for size in (None, 5000, 100):
        path.write_bytes(path.read_bytes()[:size])
        with pytest.raises(FileExistsError):
            fit.save(link)


def test_a_refusal_neither_waits_for_a_campaigns_lock_nor_drops_it(fit, tmp_path):
    campaign_at(path := tmp_path / "job.db")
    script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('BEGIN IMMEDIATE')"
    with closing(sqlite3.connect(path)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(FileExistsError):
            fit.save(path)
        other = subprocess.run([sys.executable, "-c", script, path], capture_output=True)
    assert b"database is locked" in other.stderr


def test_a_campaign_that_starts_during_a_write_is_kept(tmp_path):
    def write(path):
        with replacing(path) as scratch:
            scratch.write_text("results")
            campaign_at(path)

    with pytest.raises(FileExistsError):
        write(tmp_path / "job.db")
    assert len(bc.Campaign(tmp_path / "job.db").history) == 1


def test_a_picture_is_named_as_matplotlib_names_it(fit, tmp_path):
    figure = bc.plots.confusion(fit, fit.data.annotators[0])
    figure.savefig(tmp_path / "plain")
    figure.savefig(str(tmp_path / "other.bin"), format="pdf")
    with matplotlib.rc_context({"svg.image_inline": False}):
        figure.savefig(tmp_path / "parts.svg")
    starts = {name: content[:4] for name, content in contents(tmp_path).items()}
    assert starts.items() >= {"plain.png": b"\x89PNG", "other.bin": b"%PDF"}.items()
    assert "parts.svg.image0.png" in starts
    assert f'href="{tmp_path}/parts.svg.image0.png"' in (tmp_path / "parts.svg").read_text()
