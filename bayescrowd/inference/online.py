"""Keep a point fit up to date as labels arrive one by one."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from bayescrowd.annotations import Problem
from bayescrowd.inference.solver import Solver

RESTART_GROWTH = 1.3
RESTART_STRIDES = 10


class OnlineFit:
    """A new label updates its own item at once; every so many labels, a sweep updates the rest.

    Sweeps alone can stay in a mode that the first few labels chose. So the fit starts afresh each
    time the labels have grown by 30%, which adds only a constant to the cost of a label.
    """

    solver: Solver
    _since_sweep: int
    _restart_at: float

    def __init__(self, solvers: Callable[[Problem], Solver], problem: Problem) -> None:
        self._solvers = solvers
        self._merged = problem
        self._recent: dict[int, list[tuple[int, float]]] = defaultdict(list)
        self.restart()

    @property
    def problem(self) -> Problem:
        """All the labels so far."""
        if self._recent:
            rows = [(item, *each) for item, added in self._recent.items() for each in added]
            old = self._merged.item, self._merged.annotator, self._merged.label
            self._merged = self._merged.with_labels(
                *(
                    np.concatenate([before, np.array(after, before.dtype)])
                    for before, after in zip(old, zip(*rows, strict=True), strict=True)
                )
            )
            self._recent.clear()
        return self._merged

    def add(self, item: int, annotator: int, label: float) -> bool:
        """Take in one label, as checked codes. True if every belief has changed, not just one."""
        merged, added = self._merged, self._recent[item]
        added.append((annotator, label))
        rows = slice(merged.starts[item], merged.starts[item + 1])
        annotators = merged.annotator[rows].tolist() + [each[0] for each in added]
        labels = merged.label[rows].tolist() + [each[1] for each in added]
        self.solver.update_item(
            item, np.array(annotators, np.int32), np.array(labels, merged.label.dtype)
        )
        self._since_sweep += 1
        if self._since_sweep < self.solver.sweep_every * max(len(merged.label) / 2, merged.n_items):
            return False
        if len(self.problem.label) >= self._restart_at:
            self.restart(RESTART_STRIDES)
        else:
            any(self.solver.sweep(self.problem) for _ in range(self.solver.sweeps_at_once))
            self._since_sweep = 0
        return True

    def restart(self, limit: int | None = None) -> None:
        """Fit the labels so far from the start, as `Model.fit` would."""
        problem = self.problem
        self.solver = self._solvers(problem)
        self.solver.solve(problem, limit=limit)
        self._since_sweep = 0
        self._restart_at = RESTART_GROWTH * max(len(problem.label), problem.n_items / 2)
