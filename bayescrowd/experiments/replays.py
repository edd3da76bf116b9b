"""Learning curves: several seeded runs of a strategy against recorded labels."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
import xarray as xr

from bayescrowd.active.state import Costs
from bayescrowd.active.stopping import StoppingRule
from bayescrowd.active.strategies import BaseStrategy, Start
from bayescrowd.annotations import Annotations
from bayescrowd.annotations.truth import Truth
from bayescrowd.errors import require_whole
from bayescrowd.experiments.run import ReplayRun
from bayescrowd.modelling.base import Model
from bayescrowd.progress import progress_bar
from bayescrowd.recommended import model_for

POINTS = 200


def replay(
    data: Annotations,
    model: Model | None = None,
    strategy: BaseStrategy | None = None,
    runs: int = 10,
    budget: int | None = None,
    stop: StoppingRule | None = None,
    seed: int = 0,
    *,
    start: Start | None = None,
    cost: Costs | None = None,
    known: Truth | None = None,
    classes: Iterable[Any] | None = None,
    link: bool | None = None,
    every: int | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Run a strategy against recorded labels, and score the consensus as they come in.

    Parameters
    ----------
    data
        Labels with gold. The strategy may ask only for pairs that they hold.
    model, strategy
        By default the model of `aggregate`, as a point fit, and the strategy of `suggest`.
    runs, seed
        The runs differ in their starting labels and in every random choice.
    budget
        The most labels to use, the starting ones included; by default all.
    stop
        A stopping rule. A run ends when every item meets it or has no label left.
    start
        The number of random labels that each item starts with, or ``"subset"`` for
        `starting_subset`. By default it is one; O-CBS starts from the subset, and O-CBS+ from
        nothing.
    cost
        The price of a label by annotator; by default the strategy's, or else 1.
    known
        Truth that the link is given, or else the model. Those items are neither asked about nor
        scored.
    classes
        The classes that the model is told of before any label, as in a campaign. By default they
        are `data.classes`: those that were declared, or else all that the recording holds.
    link
        Whether the link follows the model. By default it does after `Decoys` and `RatingFactors`.
    every
        Labels between points of the curves. By default there are about 200 points, and one at each
        whole number of labels an item.

    Returns
    -------
    xarray.Dataset
        The metrics of `evaluate` by (run, annotations), and by run the `labels` used, their `cost`
        and the `max_workload`. A run that has stopped keeps its last values.
    """
    require_whole("runs", runs, 1)
    if classes is not None and isinstance(data, Annotations):
        data = data.with_classes(classes)
    model = model_for(data, model)
    solvers = model.running_solver_maker()
    curves = []
    with progress_bar("Replaying", show=progress) as bar:
        for number in range(runs):
            run = ReplayRun(
                data,
                model,
                strategy,
                budget,
                stop,
                seed,
                run=number,
                start=start,
                cost=cost,
                known=known,
                link=link,
                _solvers=solvers,
            )
            bar.total = bar.n + (runs - number) * (run.budget - run.labels)
            curves.append(record(run, every, bar.update))
    names = {"model": model.name, "strategy": run.strategy.name, "seed": seed}
    return combine(curves).assign_attrs(names, items=len(data.items), recorded=len(data))


@dataclass(frozen=True)
class Curve:
    """What one run scored at each checkpoint that it reached and at its end, and its totals."""

    checkpoints: np.ndarray
    scores: dict[str, np.ndarray]
    totals: dict[str, float]


def record(
    run: ReplayRun, every: int | None = None, advanced: Callable[[int], object] = int
) -> Curve:
    """Play a run to its end. `advanced` is told of each stretch of labels."""
    if every is not None:
        require_whole("every", every, 1)
    items = len(run.state.items)
    steps = (every,) if every else (ceil(run.budget / POINTS), items)
    grid = np.unique(np.concatenate([*(np.arange(0, run.budget, n) for n in steps), [run.budget]]))
    checkpoints, scores = [run.labels], [run.scores()]
    for point in grid[grid > run.labels].tolist():
        before = run.labels
        run.advance(point)
        advanced(run.labels - before)
        if run.labels == before:
            break
        checkpoints.append(point)
        scores.append(run.scores())
    return Curve(
        np.array(checkpoints),
        {name: np.array([each[name] for each in scores]) for name in scores[0]},
        {"labels": run.labels, "cost": run.cost, "max_workload": int(run.state.workloads.max())},
    )


def combine(curves: Sequence[Curve]) -> xr.Dataset:
    """Put runs on one axis, from the first point that all of them have."""
    first = max(curve.checkpoints[0] for curve in curves)
    axis = np.unique(np.concatenate([curve.checkpoints for curve in curves]))
    axis = axis[axis >= first]
    latest = [np.searchsorted(curve.checkpoints, axis, side="right") - 1 for curve in curves]
    by_point = {
        name: (
            ("run", "annotations"),
            np.array([curve.scores[name][at] for curve, at in zip(curves, latest, strict=True)]),
        )
        for name in curves[0].scores
    }
    by_run = {name: ("run", [curve.totals[name] for curve in curves]) for name in curves[0].totals}
    return xr.Dataset({**by_point, **by_run}, {"run": range(len(curves)), "annotations": axis})
