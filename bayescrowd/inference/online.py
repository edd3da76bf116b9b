"""Keep a point fit up to date as labels arrive one by one."""

from collections import defaultdict

import numpy as np

from bayescrowd.annotations import Problem
from bayescrowd.inference.solver import Solver


class OnlineFit:
    """A new label updates its own item at once; every so many labels, a sweep updates the rest."""

    def __init__(self, solver: Solver, problem: Problem) -> None:
        self.solver = solver
        self._merged = problem
        self._recent: dict[int, list[tuple[int, float]]] = defaultdict(list)
        self._interval = max(1, round(solver.sweep_every * problem.n_items))
        self._since_sweep = 0
        self.settle()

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
        if self._since_sweep < self._interval:
            return False
        self._since_sweep = 0
        self.solver.sweep(self.problem)
        return True

    def settle(self) -> None:
        """Sweep until the fit has converged on the labels so far."""
        self._since_sweep = 0
        self.solver.solve(self.problem)
