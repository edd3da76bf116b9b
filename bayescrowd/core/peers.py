"""Each label beside the labels that others gave its item."""

import numpy as np
import pandas as pd

from bayescrowd.core.problem import Problem


class Peers:
    """A label's peers are the labels that other annotators gave its item.

    Attributes
    ----------
    count
        How many peers each label has.
    """

    def __init__(self, problem: Problem) -> None:
        self._item = problem.item.astype(np.int64)
        self._pair = pd.factorize(self._item * problem.n_annotators + problem.annotator)[0]
        self.count = self.total(np.ones(len(self._item)))

    @property
    def share(self) -> np.ndarray:
        """Each label's share of all that its annotator gave its item."""
        return 1 / np.bincount(self._pair)[self._pair]

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each label, the sum of `values` over its peers."""
        by_item, by_pair = (np.bincount(key, values)[key] for key in (self._item, self._pair))
        return by_item - by_pair

    def matches(self, codes: np.ndarray) -> np.ndarray:
        """For each label, how many of its peers are the same."""
        size = codes.max(initial=0) + 1
        keys = (pd.factorize(key * size + codes)[0] for key in (self._item, self._pair))
        by_item, by_pair = (np.bincount(key)[key] for key in keys)
        return by_item - by_pair

    def squared_gaps(self, values: np.ndarray) -> np.ndarray:
        """For each label, the sum of its squared distances from its peers."""
        # Taken about each item's mean, or large ratings would cancel.
        sums, counts = (np.bincount(self._item, each)[self._item] for each in (values, None))
        values = values - sums / counts
        gaps = self.count * values**2 - 2 * values * self.total(values) + self.total(values**2)
        return np.maximum(gaps, 0)


def checkable(problem: Problem) -> np.ndarray:
    """Which labels can be set against another annotator's, or against known truth."""
    return (Peers(problem).count > 0) | problem.is_known[problem.item]
