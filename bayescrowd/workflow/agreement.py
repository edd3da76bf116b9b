"""How far annotators agree, with no model: each label against its peers, and overall."""

from typing import Literal

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations, Problem

type Level = Literal["nominal", "ordinal", "interval"]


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


def krippendorff_alpha(data: Annotations, level: Level | None = None) -> float:
    """Agreement beyond chance: 1 is perfect, 0 is chance, and below 0 is systematic disagreement.

    Only labels of different annotators are paired, so repeating oneself is not agreement.

    Parameters
    ----------
    data
        The labels. Items with one annotator are left out.
    level
        How labels differ. ``"nominal"``, the default for categories: same or not. ``"ordinal"``:
        by rank, in the order of the classes. ``"interval"``, the default for ratings: by value.

    Returns
    -------
    float
        NaN if all the paired labels are the same, since chance then agrees perfectly too.
    """
    if not isinstance(data, Annotations):
        raise TypeError(
            f"krippendorff_alpha takes Annotations, not {type(data).__name__}. "
            "Use bc.Annotations(frame) or fit.data."
        )
    level = level or ("nominal" if data.kind == "categories" else "interval")
    if level not in ("nominal", "ordinal", "interval"):
        raise ValueError(f"level= takes 'nominal', 'ordinal' or 'interval', not {level!r}.")
    if level == "ordinal":
        data.require_order()
    problem = (data.as_kind("ratings") if level == "interval" else data).problem()
    peers = Peers(problem)
    paired = peers.count > 0
    if not paired.any():
        raise ValueError("No item has labels from two annotators. Have some items labelled twice.")
    values = problem.label[paired]
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(counts) == 1:
        return float("nan")
    problem = problem.with_labels(problem.item[paired], problem.annotator[paired], values)
    peers, size = Peers(problem), len(values)
    if level == "nominal":
        observed = 1 - peers.matches(codes) / peers.count
        expected = (counts @ (size - counts)) / (size * (size - 1))
    else:
        if level == "ordinal":
            values = (counts.cumsum() - counts / 2)[codes]
        observed = peers.squared_gaps(values) / peers.count
        expected = 2 * values.var(ddof=1)
    return float(1 - observed.mean() / expected)
