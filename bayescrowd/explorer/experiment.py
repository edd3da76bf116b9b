"""Several strategies replayed side by side on a thread, which can be paused and stopped."""

import threading
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import bayescrowd as bc
from bayescrowd.explorer.choices import Entry

POINTS = 150
# A strategy remembers about this many past beliefs: on large data, at fewer of the points.
REMEMBERED_NUMBERS = 10_000_000


class Standing(NamedTuple):
    """How far one strategy has come. It never changes, so another thread may read it."""

    fit: bc.Fit
    bought: pd.DataFrame
    curve: tuple[dict[str, float], ...]
    beliefs: tuple[tuple[int, np.ndarray], ...]

    def movement(self, item: Any) -> pd.DataFrame:
        """One item's belief by the number of labels bought."""
        at, now = self.fit.data.items.get_loc(item), _beliefs(self.fit)
        rows = {labels: table[at] for labels, table in self.beliefs}
        rows[len(self.bought)] = now.to_numpy()[at]
        return pd.DataFrame(list(rows.values()), list(rows), now.columns)


def _beliefs(fit: bc.Fit) -> pd.DataFrame:
    is_ratings = fit.data.kind == "ratings"
    return fit.consensus[["mean", "lower", "upper"]] if is_ratings else fit.probabilities


class Experiment:
    """Each strategy's run is the first of `bc.replay` with the same start, budget and seed.

    Attributes
    ----------
    standings
        By the strategy's name, once it has begun.
    failures
        Why a strategy dropped out, by its name.
    least_seconds
        A quicker experiment is slowed to this, so that it can be watched.
    """

    def __init__(
        self,
        data: bc.Annotations,
        entries: Sequence[Entry],
        start: int,
        budget: int,
        seed: int,
        least_seconds: float = 0,
    ) -> None:
        self.data, self.entries, self.budget = data, tuple(entries), min(budget, len(data))
        self.least_seconds = least_seconds
        self.standings: dict[str, Standing] = {}
        self.failures: dict[str, Exception] = {}
        self._settings: dict[str, Any] = {"start": start, "budget": budget, "seed": seed}
        self._unpaused, self._stopped = threading.Event(), threading.Event()
        self._unpaused.set()
        self._thread = threading.Thread(target=self._play, name="experiment", daemon=True)
        self._thread.start()

    @property
    def state(self) -> str:
        """Running, paused, stopped or finished."""
        if self._stopped.is_set():
            return "stopped"
        if not self._thread.is_alive():
            return "finished"
        return "running" if self._unpaused.is_set() else "paused"

    def pause(self) -> None:
        """Buy no more labels until `resume`."""
        self._unpaused.clear()

    def resume(self) -> None:
        """Go on after a pause."""
        self._unpaused.set()

    def stop(self) -> None:
        """End it, keeping what has been found."""
        self._stopped.set()
        self._unpaused.set()

    def curves(self) -> pd.DataFrame:
        """One row for each strategy and point."""
        return pd.DataFrame(
            {"strategy": name, **point}
            for name, standing in self.standings.items()
            for point in standing.curve
        )

    def _may_go_on(self) -> bool:
        self._unpaused.wait()
        return not self._stopped.is_set()

    def _play(self) -> None:
        runs: dict[str, bc.ReplayRun] = {}
        for point in range(POINTS + 1):
            began = time.monotonic()
            for name, model, strategy in self.entries:
                if name in self.failures or not self._may_go_on():
                    continue
                try:
                    if not point:
                        runs[name] = bc.ReplayRun(self.data, model, strategy, **self._settings)
                    self._advance(name, runs[name], point)
                except Exception as error:
                    self.failures = self.failures | {name: error}
            if all(run.done or name in self.failures for name, run in runs.items()):
                return
            if self._stopped.wait(self.least_seconds / POINTS - (time.monotonic() - began)):
                return

    def _advance(self, name: str, run: bc.ReplayRun, point: int) -> None:
        before = self.standings.get(name)
        curve, beliefs = (before.curve, before.beliefs) if before else ((), ())
        if curve:
            first = curve[0]["labels"]
            target = first + (run.budget - first) * point // POINTS
            while run.labels < target and self._may_go_on() and run.step():
                pass
            if run.labels == curve[-1]["labels"] or self._stopped.is_set():
                return
        fit = run.fit
        scores = {} if self.data.gold is None else run.scores()
        doubt = "sd" if fit.data.kind == "ratings" else "confidence"
        scores[f"mean_{doubt}"] = fit.consensus[doubt].mean()
        table = _beliefs(fit)
        if len(beliefs) * table.size <= REMEMBERED_NUMBERS * point / POINTS:
            beliefs += ((run.labels, table.to_numpy(copy=True)),)
        standing = Standing(fit, run.history, (*curve, {"labels": run.labels, **scores}), beliefs)
        self.standings = self.standings | {name: standing}
