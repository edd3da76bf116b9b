"""What known items teach: ``truth = shift + stretch * percept + leftover * Normal(0, 1)``.

The priors centre on the identity, so a few known items move little. Their tails are heavy, and
shift and stretch share one, so truth on quite another scale is paid for once and then learned
freely.
"""

from typing import NamedTuple

import numpy as np

TAILS = 2.0
LINE_SCALE = 0.25  # of the bivariate Student t on shift and stretch
LEFTOVER_SCALE = 0.3  # of the half Student t on the leftover, times sqrt(1 + stretch**2)
# Fewer known items than this cannot teach a shift, a stretch and a leftover error from nothing.
ENOUGH_FOR_ANOTHER_SCALE = 5


class Line(NamedTuple):
    """In standard units, with any doubt that is left about shift and stretch."""

    shift: float = 0.0
    stretch: float = 1.0
    leftover: float = 0.0
    covariance: np.ndarray = np.zeros((2, 2))

    def carry(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of the truth, from those of the percept."""
        (of_shift, of_both), (_, of_stretch) = self.covariance.tolist()
        shared = self.leftover**2 + of_shift + mean * (2 * of_both + mean * of_stretch)
        return self.shift + self.stretch * mean, (self.stretch**2 + of_stretch) * variance + shared
