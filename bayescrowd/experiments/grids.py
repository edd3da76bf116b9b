"""Grids of data sets x strategies x runs, as one Dataset."""

import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from bayescrowd.active.state import Costs
from bayescrowd.active.stopping import StoppingRule
from bayescrowd.active.strategies import Start
from bayescrowd.annotations import Annotations
from bayescrowd.annotations.truth import Truth
from bayescrowd.errors import require_whole, some
from bayescrowd.experiments import cells
from bayescrowd.experiments.cells import Cell
from bayescrowd.experiments.replays import Curve, combine
from bayescrowd.experiments.store import RunStore
from bayescrowd.experiments.workers import Job, locally, on_cluster
from bayescrowd.progress import progress_bar

if TYPE_CHECKING:
    from distributed import Client

_CELL = ("dataset", "strategy")


def replay_grid(
    datasets: str | Annotations | Iterable[str] | Mapping[str, str | Annotations],
    strategies: Mapping[str, Any],
    runs: int = 10,
    budget: int | Mapping[str, int] | None = None,
    stop: StoppingRule | Mapping[str, StoppingRule] | None = None,
    seed: int = 0,
    *,
    start: Start | Mapping[str, Start] | None = None,
    cost: float | Mapping[str, Costs] | None = None,
    known: Mapping[str, Truth] | None = None,
    every: int | Mapping[str, int] | None = None,
    workers: int | None = None,
    client: "Client | str | None" = None,
    store: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """`replay` each strategy on each data set. The result does not depend on who does the work.

    Parameters
    ----------
    datasets
        Names in the catalogue, or a dict of such names and `Annotations`.
    strategies
        By name: a ``(model, strategy)`` pair, with None for the default; either one alone; or a
        dict of `model`, `strategy`, `budget`, `stop`, `start`, `link` and `every`.
    runs, seed, progress
        As in `replay`.
    budget, stop, start, cost, known, every
        As in `replay`, but a dict goes by data set. One that it leaves out gets the default.
    workers
        How many local processes; by default one for each core. With 1, all runs are made here.
    client
        A Dask client, or its scheduler's address, to work in place of local processes.
    store
        A folder that keeps each run as it ends. A run that is there already is not made again.

    Returns
    -------
    xarray.Dataset
        The metrics by (dataset, strategy, run, point), and the totals by (dataset, strategy, run).
        The coordinate `annotations` is the number of labels at each point of each replay; a short
        replay repeats its last point. `replay_of` takes one replay out.
    """
    require_whole("runs", runs, 1)
    if workers is not None:
        require_whole("workers", workers, 1)
        if client is not None:
            raise ValueError("Give workers= for local processes or client= for Dask, not both.")
    entries, data = cells.named_keywords(strategies), cells.named_data(datasets)
    shared: dict[str, Any] = {"budget": budget, "stop": stop, "seed": seed, "start": start}
    shared |= {"cost": cost, "known": known, "every": every}
    grid = [
        cells.checked_cell(name, strategy, data[name], cells.for_dataset(shared | own, name, data))
        for name in data
        for strategy, own in entries.items()
    ]
    # Every cell has its first run early, and the short runs come last, to fill the workers evenly.
    by_size = sorted(grid, key=lambda cell: -len(data[cell.dataset]))
    jobs = [(cell, run) for run in range(runs) for cell in by_size]
    curves: dict[Job, Curve] = {}
    if store is not None:
        keys, folder = cells.cell_keys(grid, data), RunStore(store)
        names = {(cell, run): f"{keys[cell]}-{run}" for cell, run in jobs}
        curves = {job: curve for job in jobs if (curve := folder.get(names[job])) is not None}
    left = [job for job in jobs if job not in curves]
    finished = locally(left, data, workers) if client is None else on_cluster(left, data, client)
    with closing(finished), progress_bar("Replaying", len(left), progress) as bar:
        for job, curve in finished:
            if store is not None:
                folder.put(names[job], curve)
            curves[job] = curve
            bar.update()
    replays = {cell: combine([curves[cell, run] for run in range(runs)]) for cell in grid}
    return _stacked(replays, data, list(entries)).assign_attrs(seed=seed)


def _stacked(
    replays: Mapping[Cell, xr.Dataset], data: Mapping[str, Annotations], strategies: list[str]
) -> xr.Dataset:
    """One axis of all the replays' label counts would grow with the square of the data sets."""
    points = np.arange(max(each.sizes["annotations"] for each in replays.values()))
    padded = []
    for each in replays.values():
        at = xr.DataArray(np.minimum(points, each.sizes["annotations"] - 1), dims="point")
        padded.append(each.isel(annotations=at).reset_coords("annotations"))

    def by_cell(values: list[Any], *dims: Any) -> tuple[Any, np.ndarray]:
        array = np.array(values)
        return (*_CELL, *dims), array.reshape(len(data), len(strategies), *array.shape[1:])

    # Categories and ratings have different metrics, and each is NaN for the other.
    templates = {name: each[name] for each in padded for name in each.data_vars}
    variables = {
        name: by_cell(
            [each[name].data if name in each else np.full(like.shape, np.nan) for each in padded],
            *like.dims,
        )
        for name, like in templates.items()
    }
    coords = {
        "dataset": list(data),
        "strategy": strategies,
        "run": padded[0]["run"],
        "annotations": variables.pop("annotations"),
        "items": ("dataset", [len(each.items) for each in data.values()]),
        "recorded": ("dataset", [len(each) for each in data.values()]),
        "model": by_cell([cell.arguments["model"].name for cell in replays]),
        "rule": by_cell([cell.arguments["strategy"].name for cell in replays]),
        "metrics": by_cell([" ".join(map(str, each.data_vars)) for each in replays.values()]),
    }
    return xr.Dataset(variables, coords)


def replay_of(
    grid: xr.Dataset, dataset: str | None = None, strategy: str | None = None
) -> xr.Dataset:
    """One replay of a grid, just as `replay` returns it.

    Parameters
    ----------
    grid
        What `replay_grid` returned.
    dataset, strategy
        Their names. Either may be left out if the grid has only one.
    """
    if not isinstance(grid, xr.Dataset) or "point" not in grid.dims:
        raise TypeError("replay_of takes what bc.replay_grid returns, and then the two names.")
    for dim, name in zip(_CELL, (dataset, strategy), strict=True):
        names = np.atleast_1d(grid[dim]).tolist()
        if name not in names and (name is not None or len(names) > 1):
            raise ValueError(f"{dim}= takes one of {some(names, 20)}, not {name!r}.")
        if dim in grid.dims:
            grid = grid.isel({dim: 0 if name is None else names.index(name)})
    about = {"model": grid["model"].item(), "strategy": grid["rule"].item(), **grid.attrs}
    about |= {name: grid[name].item() for name in ("items", "recorded")}
    metrics = [name for name in grid["metrics"].item().split() if name in grid]
    replay = grid.swap_dims(point="annotations").drop_duplicates("annotations")
    return replay[metrics].reset_coords(drop=True).assign_attrs(about)
