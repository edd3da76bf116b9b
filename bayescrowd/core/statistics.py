"""What predictive checks look at: summaries of a set of labels, for one design of who saw what."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bayescrowd.core.problem import Problem

BUSIEST, PAIRS, LEAST_SHARED = 100, 45, 10

DEPENDENT = (
    "Some annotators agree more, or less, than the model allows. Look for copying or a shared "
    "misreading among the cells outside their intervals"
)


class Statistic(NamedTuple):
    """A summary of the labels, the names along its axes, and what to do if a model misses it."""

    title: str
    coords: dict[str, Any]
    compute: Callable[[np.ndarray], np.ndarray]
    advice: str


class ByAnnotator:
    """Sums over each annotator's labels, divided by their weight. Those with none are left out."""

    def __init__(self, problem: Problem, weight: np.ndarray | None = None) -> None:
        self._annotator = problem.annotator.astype(np.intp)
        totals = np.bincount(problem.annotator, weight)
        self._present = np.flatnonzero(totals)
        self._totals = totals[self._present]
        self.place = self._present.searchsorted(problem.annotator)
        self.coords = {"annotator": problem.annotators[self._present]}

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._annotator, values)[self._present] / self._totals

    def shares(self, codes: np.ndarray, size: int) -> np.ndarray:
        """By annotator and code."""
        counts = np.bincount(self.place * size + codes, minlength=len(self._totals) * size)
        return counts.reshape(-1, size) / self._totals[:, None]


class ByPair:
    """The pairs of busy annotators who share most items. `first` and `second` are their rows."""

    def __init__(self, problem: Problem) -> None:
        busiest = np.sort(np.argsort(-np.bincount(problem.annotator), kind="stable")[:BUSIEST])
        rows = [np.flatnonzero(problem.annotator == who) for who in busiest]
        shape = (problem.n_annotators, problem.n_items)
        cells = (np.ones(len(problem.item)), (problem.annotator, problem.item))
        seen = sparse.csr_array(cells, shape)[busiest].sign()
        shared = np.triu((seen @ seen.T).toarray(), 1)
        best = np.argsort(-shared, axis=None, kind="stable")[:PAIRS]
        best = np.sort(best[shared.ravel()[best] >= LEAST_SHARED])
        names, matched = [], [np.empty((3, 0), int)]
        for pair, (one, other) in enumerate(zip(*np.divmod(best, len(busiest)), strict=True)):
            items = problem.item[rows[one]], problem.item[rows[other]]
            _, first, second = np.intersect1d(*items, return_indices=True)
            matched.append(np.stack([rows[one][first], rows[other][second], 0 * first + pair]))
            names.append(" & ".join(map(str, problem.annotators[busiest[[one, other]]])))
        self.first, self.second, self._pair = np.hstack(matched)
        self.coords = {"pair": names}

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._pair, values) / np.bincount(self._pair)
