"""Each label beside the labels that others gave its item."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from bayescrowd.core.problem import Problem

MOST_CELLS_A_LABEL = 8
"""Up to so many, counting in a whole table is faster than hashing."""


class Peers:
    """A label's peers are the labels that other annotators gave its item.

    Attributes
    ----------
    count
        How many peers each label has.
    """

    def __init__(self, problem: Problem) -> None:
        self._item = problem.item.astype(np.int64)
        pair = self._item * problem.n_annotators + problem.annotator
        # Few annotators label an item twice, so only those rows are grouped by pair.
        ordered = np.sort(pair)
        twice = ordered[1:][ordered[1:] == ordered[:-1]]
        self._repeats = np.flatnonzero(pd.Index(pair).isin(twice) if len(twice) else [])
        self._pair = pd.factorize(pair[self._repeats])[0]
        self.count = self.total(np.ones(len(self._item)))

    @property
    def share(self) -> np.ndarray:
        """Each label's share of all that its annotator gave its item."""
        share = np.ones(len(self._item))
        share[self._repeats] /= np.bincount(self._pair)[self._pair]
        return share

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each label, the sum of `values` over its peers."""
        return self._over_peers(_totals, values, values)

    def matches(self, codes: np.ndarray) -> np.ndarray:
        """For each label, how many of its peers are the same."""
        return self._over_peers(_matches, codes, 1)

    def squared_gaps(self, values: np.ndarray) -> np.ndarray:
        """For each label, the sum of its squared distances from its peers."""
        return np.maximum(self._over_peers(_squared_gaps, values, 0), 0)

    def _over_peers(
        self, over_group: Callable[..., np.ndarray], values: np.ndarray, alone: np.ndarray | int
    ) -> np.ndarray:
        """A sum over the item, less the annotator's part. For a lone label that part is `alone`."""
        by_item = over_group(self._item, values)
        found, rows = by_item - alone, self._repeats
        found[rows] = by_item[rows] - over_group(self._pair, values[rows])
        return found


def _totals(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(group, values)[group]


def _matches(group: np.ndarray, codes: np.ndarray) -> np.ndarray:
    cell = group * (codes.max(initial=0) + 1) + codes
    if cell.max(initial=0) > MOST_CELLS_A_LABEL * len(cell):
        cell = pd.factorize(cell)[0]
    return np.bincount(cell)[cell]


def _squared_gaps(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    # Taken about each group's mean, or large ratings would cancel.
    count = np.bincount(group)
    squares = (values - (np.bincount(group, values) / np.maximum(count, 1))[group]) ** 2
    return count[group] * squares + _totals(group, squares)


def checkable(problem: Problem) -> np.ndarray:
    """Which labels can be set against another annotator's, or against known truth."""
    return (Peers(problem).count > 0) | problem.is_known[problem.item]
