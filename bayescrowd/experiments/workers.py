"""Play a grid's runs in this process, in local ones or on a Dask cluster; yield each as it ends."""

import signal
import threading
from collections.abc import Generator, Mapping, Sequence
from contextlib import nullcontext
from copy import copy
from typing import TYPE_CHECKING, Any

import loky
from tqdm import tqdm

from bayescrowd.annotations import Annotations
from bayescrowd.experiments.cells import Cell, play
from bayescrowd.experiments.replays import Curve

if TYPE_CHECKING:
    from distributed import Client

type Job = tuple[Cell, int]
type Finished = Generator[tuple[Job, Curve]]


def locally(jobs: Sequence[Job], data: Mapping[str, Annotations], workers: int | None) -> Finished:
    """By default there is a process for each core. A single worker is this process."""
    count = min(workers or loky.cpu_count(), len(jobs))
    if count <= 1:
        for cell, run in jobs:
            yield (cell, run), play(data[cell.dataset], cell, run)
        return
    # Unlike multiprocessing, loky runs no script again, and sends a notebook's functions whole.
    # The pool is new each time, since old workers would hold a user's modules as they once were.
    pool = loky.ProcessPoolExecutor(count, timeout=30, initializer=_leave_interrupts_to_the_parent)
    try:
        futures = {pool.submit(play, data[job[0].dataset], *job): job for job in jobs}
        for future in loky.as_completed(futures):
            yield futures[future], future.result()
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()


def _leave_interrupts_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # tqdm's own lock is a semaphore, which a killed worker would leak with a warning.
    tqdm.set_lock(threading.RLock())


def on_cluster(
    jobs: Sequence[Job], data: Mapping[str, Annotations], client: "Client | str"
) -> Finished:
    """The scheduler gives a lost worker's runs to the others."""
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise ImportError("A cluster needs Dask: pip install 'dask[distributed]'") from error
    if not isinstance(client, Client | str) or not client:
        raise TypeError(f"client= takes a Dask Client or its scheduler's address, not {client!r}.")
    if not jobs:
        return
    own = Client(client, set_as_default=False) if isinstance(client, str) else None
    cluster: Any = own or client
    with own or nullcontext():
        # As tasks and not scattered, so that the scheduler can make them again if a worker dies.
        shared = {
            name: cluster.submit(copy, data[name], pure=False)
            for name in {cell.dataset for cell, _ in jobs}
        }
        futures = {
            cluster.submit(play, shared[job[0].dataset], *job, pure=False, priority=-order): job
            for order, job in enumerate(jobs)
        }
        try:
            for future in as_completed(futures, loop=cluster.loop):
                yield futures[future], future.result()
        finally:
            cluster.cancel([*futures, *shared.values()])
