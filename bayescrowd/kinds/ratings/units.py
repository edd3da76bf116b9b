"""The map between the user's ratings and the standard units in which priors are stated."""

from typing import Any, NamedTuple, Self

import numpy as np

from bayescrowd.core.problem import Problem

BOUND = 3.0
"""The published model maps the rating scale to [-BOUND, BOUND] and keeps the truth inside."""

GRAIN = 1e-3
"""Added in quadrature to each residual. Without it, exact ties send a precision to infinity."""

UNSEEN_NOISE = 0.05
"""The variance of an item's ratings, in standard units, that is assumed until some item has two."""


class Units(NamedTuple):
    """A rating is ``centre + spread * standard``. Adversaries reflect about `pivot` (standard)."""

    centre: float
    spread: float
    pivot: float

    @classmethod
    def of_ratings(cls, problem: Problem) -> Self:
        """Mean 0 and sd 1. A slip such as 5000 for 50 is cut down first, so it sets neither."""
        ratings, scale = problem.label, problem.kind.scale
        middle, guess = (0.0, 1.0) if scale is None else (sum(scale) / 2, (scale[1] - scale[0]) / 4)
        if not len(ratings):
            return cls(float(middle), float(guess), 0.0)
        ratings = cls.without_slips(ratings)
        centre = ratings.mean()
        # The first few ratings say less about the spread than a declared scale does.
        doubt = 0.0 if scale is None else 0.5 ** len(ratings)
        spread = np.sqrt((1 - doubt) * ratings.var() + doubt * guess**2)
        spread = spread if np.ptp(ratings) > 0 else guess
        pivot = 0.0 if scale is None else (middle - centre) / spread
        return cls(float(centre), float(spread), float(pivot))

    @staticmethod
    def without_slips(ratings: np.ndarray) -> np.ndarray:
        """Cut to within twice the width of the middle 90% from its ends."""
        ends = [skipped := (len(ratings) + 15) // 20, -1 - skipped]
        low, high = np.partition(ratings, ends)[ends] if len(ratings) else (0, 0)
        reach = 2 * (high - low)
        return ratings.clip(low - reach, high + reach) if reach else ratings

    @classmethod
    def of_range(cls, problem: Problem) -> Self:
        """The range that holds the declared scale and all ratings becomes [-BOUND, BOUND]."""
        ends = np.append(problem.label, problem.kind.scale or ())
        low, high = (ends.min(), ends.max()) if len(ends) else (0.0, 0.0)
        return cls(float(low + high) / 2, float(high - low) / (2 * BOUND) or 1.0, 0.0)

    def near_pivot(self) -> Self:
        """With the pivot within 2 sds, for ratings that keep to one corner of their scale."""
        return self._replace(pivot=float(np.clip(self.pivot, -2, 2)))

    def to_standard(self, values: Any) -> Any:
        return (values - self.centre) / self.spread

    def from_standard(self, values: Any) -> Any:
        return self.centre + self.spread * values


def within_variance(item: np.ndarray, rating: np.ndarray, unseen: float) -> float:
    """The pooled variance within items. It is `unseen` with no repeats, and soon forgets that."""
    count = np.bincount(item)
    means = np.bincount(item, rating) / np.maximum(count, 1)
    repeats = len(rating) - np.count_nonzero(count)
    pseudo_count = 4 / (1 + repeats**2 / 4)
    squares = ((rating - means[item]) ** 2).sum()
    return float(squares + pseudo_count * unseen) / (repeats + pseudo_count)
