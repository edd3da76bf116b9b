"""Keep a point fit up to date as labels arrive one by one."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from bayescrowd.core.belief import Belief
from bayescrowd.core.problem import Problem
from bayescrowd.inference.solver import Solver

RESTART_GROWTH = 1.3


class OnlineFit:
    """A new label updates its own item at once; every so many labels, a sweep updates the rest.

    Sweeps alone can stay in a mode that the first few labels chose. So the fit starts afresh each
    time the labels have grown by 30%, which adds only a constant to the cost of a label.

    If the labels have covariates, `covariates` holds those of the labels to come.
    """

    solver: Solver
    _since_sweep: int
    _restart_at: float

    def __init__(
        self,
        solvers: Callable[[Problem], Solver],
        problem: Problem,
        covariates: pd.DataFrame | None = None,
    ) -> None:
        self._solvers, self._covariates = solvers, covariates
        self._merged = problem
        self._recent: dict[int, list[tuple[int, float, int]]] = defaultdict(list)
        self.restart()

    @property
    def belief(self) -> Belief:
        """As things stand. A label that changes only its own item does so in place."""
        return self.solver.belief

    @property
    def problem(self) -> Problem:
        """All the labels so far."""
        if self._recent:
            merged, covariates = self._merged, None
            added = [(item, *each) for item, recent in self._recent.items() for each in recent]
            *new, rows = zip(*added, strict=True)
            if self._covariates is not None:
                covariates = pd.concat([merged.covariates, self._covariates.take(list(rows))])
            old = merged.item, merged.annotator, merged.label
            item, annotator, label = (
                np.concatenate([before, np.array(after, before.dtype)])
                for before, after in zip(old, new, strict=True)
            )
            self._merged = merged.with_labels(item, annotator, label, covariates)
            self._recent.clear()
        return self._merged

    def add(self, item: int, annotator: int, label: float, row: int = 0) -> bool:
        """Take in one label, as checked codes, with its `row` of `covariates`.

        True if every belief has changed, and not just one.
        """
        merged, added = self._merged, self._recent[item]
        added.append((annotator, label, row))
        rows = slice(merged.starts[item], merged.starts[item + 1])
        annotators = merged.annotator[rows].tolist() + [each[0] for each in added]
        labels = merged.label[rows].tolist() + [each[1] for each in added]
        self._update_item(
            item, np.array(annotators, np.int32), np.array(labels, merged.label.dtype)
        )
        self._since_sweep += 1
        if self._since_sweep < self.solver.sweep_every * max(len(merged.label) / 2, merged.n_items):
            return False
        if len(self.problem.label) >= self._restart_at:
            self.restart(self.solver.restart_rounds)
        else:
            self._sweep()
        return True

    def _update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        self.solver.update_item(item, annotators, labels)

    def _sweep(self) -> None:
        any(self.solver.sweep(self.problem) for _ in range(self.solver.sweeps_at_once))
        self._since_sweep = 0

    def restart(self, limit: int | None = None) -> None:
        """Fit the labels so far from the start, as `Model.fit` would."""
        problem = self.problem
        self.solver = self._solvers(problem)
        self.solver.solve(problem, limit=limit)
        self._since_sweep = 0
        self._restart_at = RESTART_GROWTH * max(len(problem.label), problem.n_items / 2)


class LinkedOnlineFit(OnlineFit):
    """The same, followed by the link, which alone is given the known items.

    What known items teach is learned again at each fresh start, since that costs many sweeps.
    """

    def __init__(
        self,
        solvers: Callable[[Problem], Solver],
        problem: Problem,
        covariates: pd.DataFrame | None = None,
    ) -> None:
        self._known, self._is_taught = problem.known, problem.is_known.any()
        unknown = problem.kind.unknown(problem.n_items)
        super().__init__(solvers, replace(problem, known=unknown), covariates)

    @property
    def belief(self) -> Belief:
        return self._belief

    def _update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        super()._update_item(item, annotators, labels)
        beliefs = self._belief, self.solver.belief
        self._link.update_item(self._draws, *beliefs, item, annotators, labels)

    def _sweep(self) -> None:
        super()._sweep()
        self._apply_link(afresh=not self._is_taught)

    def restart(self, limit: int | None = None) -> None:
        super().restart(limit)
        self._apply_link(afresh=True)

    def _apply_link(self, afresh: bool) -> None:
        problem, crowd = self.problem, self.solver.belief
        if self._is_taught:
            problem = replace(problem, known=self._known)
        if afresh:
            self._link = problem.kind.link(problem, crowd)
            self._draws = self._link.enough_draws()
        self._belief: Belief = self._link.predict(self._draws, problem, crowd)
