import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
import xarray as xr

import bayescrowd as bc

# No __main__ guard, and a score and a model of its own. It prints how many runs were stored.
SCRIPT = """
from dataclasses import dataclass
from pathlib import Path
import xarray as xr
import bayescrowd as bc

WEIGHTS = {"a", "set", "of", "words"}
VOTES = bc.MajorityVote()

def doubt(state):
    return -len(WEIGHTS) * state.belief.probabilities.max(axis=1)

@dataclass(frozen=True)
class Own(bc.VoteDistribution):
    def solver(self, problem):
        return VOTES.solver(problem)

data = bc.datasets.simulate_categories(20, 5, 3).data
own = Own(), bc.Strategy(doubt, "random")
grid = bc.replay_grid(data, {"own": own}, runs=RUNS, workers=2, store="runs")
xr.testing.assert_identical(bc.replay_of(grid), bc.replay(data, *own, runs=RUNS))
print(len(list(Path("runs").iterdir())))
"""


@pytest.mark.slow
def test_a_plain_script_and_then_a_notebook_share_their_runs(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    (tmp_path / "script.py").write_text(SCRIPT.replace("RUNS", "3"))
    command = [sys.executable, "script.py"]
    ended = subprocess.run(command, cwd=tmp_path, timeout=300, capture_output=True, text=True)
    assert ended.stdout == "3\n", ended.stderr
    assert "Warning" not in ended.stderr
    cell = nbformat.v4.new_code_cell(SCRIPT.replace("RUNS", "5"))
    nbclient.execute(nbformat.v4.new_notebook(cells=[cell]), cwd=str(tmp_path), timeout=300)
    assert [out["text"] for out in cell.outputs if out.get("name") == "stdout"] == ["5\n"]


@pytest.mark.slow
def test_a_cluster_survives_a_killed_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    driver, log, killed = os.getpid(), tmp_path / "log", tmp_path / "killed"

    def fatal(state):
        """The first worker to be half way through the third or a later run is killed there."""
        if os.getpid() != driver and state.counts.sum() == 40:
            with log.open("a") as file:
                file.write(".")
            if log.stat().st_size >= 3:
                with suppress(FileExistsError):
                    killed.mkdir()
                    os.kill(os.getpid(), signal.SIGKILL)
        return -state.counts

    data = bc.datasets.simulate_categories(20, 8, 4).data
    strategies = {
        "entropy": bc.VoteDistribution(),
        "own": (bc.MajorityVote(), bc.Strategy(fatal, "random")),
    }
    expected = bc.replay_grid(data, strategies, runs=6, workers=1)
    # Dask serves its health pages even with no dashboard, so they too are held to loopback.
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    local |= {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        first_workers = set(client.nthreads())
        grid = bc.replay_grid(data, strategies, runs=6, client=client, store=tmp_path / "runs")
        assert killed.exists()
        assert len(first_workers - set(client.nthreads())) == 1
        xr.testing.assert_identical(grid, expected)
        assert len(list((tmp_path / "runs").iterdir())) == 12
        by_address = bc.replay_grid(data, strategies, runs=1, client=cluster.scheduler_address)
        xr.testing.assert_identical(by_address, expected.isel(run=[0]))
        with pytest.raises(ValueError, match=r"(?s)budget counts.*data set 'data'"):
            bc.replay_grid(data, strategies, runs=1, budget=5, client=client)
