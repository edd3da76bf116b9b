"""What known items teach: ``truth = shift + stretch * percept + leftover * Normal(0, 1)``.

A line is the array (shift, stretch, leftover). The priors centre on the identity, so a few known
items move little. Their tails are heavy, and shift and stretch share one, so truth on quite
another scale is paid for once and then learned freely.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

TAILS = 2.0
LINE_SCALE = 0.25  # of the bivariate Student t on shift and stretch
LEFTOVER_SCALE = 0.3  # of the half Student t on the leftover, times sqrt(1 + stretch**2)

IDENTITY = np.array([0.0, 1.0, 0.0])


class Anchors(NamedTuple):
    """Known items: their truth, and the mean and variance of their percept from ratings alone."""

    truth: np.ndarray
    mean: np.ndarray
    variance: np.ndarray


@njit(cache=True)
def log_prior(shift: float, stretch: float, leftover: float) -> float:
    """The log density of shift, stretch and log leftover, up to a constant."""
    distance = (shift**2 + (stretch - 1) ** 2) / LINE_SCALE**2
    relative = leftover / (LEFTOVER_SCALE * np.sqrt(1 + stretch**2))
    return (
        np.log(relative)
        - (TAILS + 2) / 2 * np.log1p(distance / TAILS)
        - (TAILS + 1) / 2 * np.log1p(relative**2 / TAILS)
    )


@njit(cache=True)
def log_density(anchors: Anchors, shift: float, stretch: float, leftover: float) -> float:
    """The line's log posterior, with the percepts integrated out."""
    total = log_prior(shift, stretch, leftover)
    for at in range(len(anchors.truth)):
        variance = stretch**2 * anchors.variance[at] + leftover**2
        error = anchors.truth[at] - shift - stretch * anchors.mean[at]
        total -= (np.log(variance) + error**2 / variance) / 2
    return total


def fit_line(anchors: Anchors) -> tuple[np.ndarray, np.ndarray]:
    """The line, and the covariance of its shift and stretch.

    There may be two modes, the identity with much left over and a far line with little. Both are
    climbed, and the one with more mass wins.
    """
    truth, mean, _ = anchors
    design = np.column_stack([np.ones_like(mean), mean])
    modes = []
    for start in IDENTITY[:2], IDENTITY[:2] + np.linalg.lstsq(design, truth - mean)[0]:
        error = truth - design @ start
        line = np.append(start, np.sqrt(np.mean(error**2)) + 1e-3 * np.ptp(truth) + 1e-9)
        modes.append(climb(anchors, line, 200))
    return max(
        modes, key=lambda mode: log_density(anchors, *mode[0]) + np.linalg.slogdet(mode[1])[1] / 2
    )


@njit(cache=True)
def climb(anchors: Anchors, line: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Fisher scoring from `line`.

    The leftover allows for the doubt about the other two, and aims at its posterior mean: its mode
    would make intervals too short.
    """
    shift, stretch, leftover = line[0], line[1], line[2]
    covariance = np.zeros((2, 2))
    for _ in range(steps):
        pull = (TAILS + 2) / (TAILS * LINE_SCALE**2 + shift**2 + (stretch - 1) ** 2)
        to_shift, to_stretch = -pull * shift, -pull * (stretch - 1)
        of_shift, of_both, of_stretch = pull, 0.0, pull
        tail = leftover**2 / (TAILS * LEFTOVER_SCALE**2 * (1 + stretch**2) + leftover**2)
        widen, narrow = 2.0, (TAILS + 1) * tail
        to_stretch += (narrow - 1) * stretch / (1 + stretch**2)
        for at in range(len(anchors.truth)):
            mean = anchors.mean[at]
            weight = 1 / (stretch**2 * anchors.variance[at] + leftover**2)
            error = anchors.truth[at] - shift - stretch * mean
            doubt = covariance[0, 0] + mean * (2 * covariance[0, 1] + mean * covariance[1, 1])
            lever = weight * stretch * anchors.variance[at]
            to_shift += weight * error
            to_stretch += weight * error * mean + lever * (weight * error**2 - 1)
            of_shift += weight
            of_both += weight * mean
            of_stretch += weight * mean**2 + 2 * lever**2
            widen += weight**2 * leftover**2 * (error**2 + doubt)
            narrow += weight * leftover**2
        determinant = max(of_shift * of_stretch - of_both**2, pull**2)
        covariance[0, 0], covariance[1, 1] = of_stretch / determinant, of_shift / determinant
        covariance[0, 1] = covariance[1, 0] = -of_both / determinant
        # Half steps, since whole ones can overshoot for ever when few items are known.
        shift += (covariance[0, 0] * to_shift + covariance[0, 1] * to_stretch) / 2
        stretch += (covariance[0, 1] * to_shift + covariance[1, 1] * to_stretch) / 2
        leftover = max(leftover * min(np.sqrt(widen / narrow), 2.0), 1e-9)
    return np.array([shift, stretch, leftover]), covariance


def carry(
    line: np.ndarray, covariance: np.ndarray, mean: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of the truth, from those of the percept."""
    shift, stretch, leftover = line
    doubt = covariance[0, 0] + mean * (2 * covariance[0, 1] + mean * covariance[1, 1])
    return shift + stretch * mean, (stretch**2 + covariance[1, 1]) * variance + leftover**2 + doubt
