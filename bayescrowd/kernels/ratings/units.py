"""The map between the user's ratings and the standard units in which priors are stated."""

from typing import NamedTuple, Self

import numpy as np

BOUND = 3.0
"""The published model maps the rating scale to [-BOUND, BOUND] and keeps the truth inside."""


class Units(NamedTuple):
    """A rating is ``centre + spread * standard``. Adversaries reflect about `pivot` (standard)."""

    centre: float
    spread: float
    pivot: float

    @classmethod
    def of_ratings(cls, ratings: np.ndarray, scale: tuple[float, float] | None) -> Self:
        """Mean 0 and sd 1. A slip such as 5000 for 50 is first cut down, so that it sets neither."""
        middle, guess = (0.0, 1.0) if scale is None else (sum(scale) / 2, np.ptp(scale) / 4)
        if not len(ratings):
            return cls(float(middle), float(guess), 0.0)
        low, high = np.quantile(ratings, [0.05, 0.95], method="nearest")
        if low < high:
            ratings = ratings.clip(low - 2 * (high - low), high + 2 * (high - low))
        centre = ratings.mean()
        # The first few ratings say less about the spread than a declared scale does.
        doubt = 0.0 if scale is None else 0.5 ** len(ratings)
        spread = np.sqrt((1 - doubt) * ratings.var() + doubt * guess**2)
        spread = spread if np.ptp(ratings) > 0 else guess
        pivot = 0.0 if scale is None else (middle - centre) / spread
        return cls(float(centre), float(spread), float(pivot))

    @classmethod
    def of_range(cls, ratings: np.ndarray, scale: tuple[float, float] | None) -> Self:
        """The range that holds the declared scale and all ratings becomes [-BOUND, BOUND]."""
        ends = np.append(ratings, scale or ())
        low, high = (ends.min(), ends.max()) if len(ends) else (0.0, 0.0)
        return cls(float(low + high) / 2, float(high - low) / (2 * BOUND) or 1.0, 0.0)

    def to_standard[Values](self, values: Values) -> Values:
        return (values - self.centre) / self.spread  # type: ignore[operator]

    def from_standard[Values](self, values: Values) -> Values:
        return self.centre + self.spread * values  # type: ignore[operator, return-value]
