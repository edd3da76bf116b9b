"""The posterior of the line that known items teach, with their percepts integrated out."""

from typing import NamedTuple

import numpy as np

from bayescrowd.kernels import compiled
from bayescrowd.kinds.ratings.line import LEFTOVER_SCALE, LINE_SCALE, TAILS, Line


class Anchors(NamedTuple):
    """Known items: their truth, and the mean and variance of their percept from ratings alone."""

    truth: np.ndarray
    mean: np.ndarray
    variance: np.ndarray


@compiled
def log_prior(shift: float, stretch: float, leftover: float) -> float:
    """The log density of shift, stretch and log leftover, up to a constant."""
    distance = (shift**2 + (stretch - 1) ** 2) / LINE_SCALE**2
    relative = leftover / (LEFTOVER_SCALE * np.sqrt(1 + stretch**2))
    return (
        np.log(relative)
        - (TAILS + 2) / 2 * np.log1p(distance / TAILS)
        - (TAILS + 1) / 2 * np.log1p(relative**2 / TAILS)
    )


@compiled
def log_density(anchors: Anchors, shift: float, stretch: float, leftover: float) -> float:
    """The line's log posterior, with the percepts integrated out."""
    total = log_prior(shift, stretch, leftover)
    for at in range(len(anchors.truth)):
        variance = stretch**2 * anchors.variance[at] + leftover**2
        error = anchors.truth[at] - shift - stretch * anchors.mean[at]
        total -= (np.log(variance) + error**2 / variance) / 2
    return total


@compiled
def draw_line(
    line: np.ndarray, anchors: Anchors, step: np.ndarray, rng: np.random.Generator
) -> None:
    """Metropolis steps of mixed lengths. The percepts are integrated out, or they would pin it."""
    density = log_density(anchors, line[0], line[1], line[2])
    for turn in range(8):
        shift, stretch, leftover = line[0], line[1], line[2]
        length = np.exp(0.5 + rng.standard_normal())
        first, second = length * rng.standard_normal(), length * rng.standard_normal()
        if turn % 2:
            leftover *= np.exp(second * len(anchors.truth) ** (-rng.random() / 2) / 2)
        else:
            shift += step[0, 0] * first + step[0, 1] * second
            stretch += step[1, 0] * first + step[1, 1] * second
        proposed = log_density(anchors, shift, stretch, leftover)
        if density - proposed < rng.standard_exponential():
            line[0], line[1], line[2], density = shift, stretch, leftover, proposed


def steps_of(line: Line) -> np.ndarray:
    """A square root of its covariance, which sizes the steps of `draw_line`."""
    variances, directions = np.linalg.eigh(line.covariance)
    return np.ascontiguousarray(directions * np.sqrt(np.abs(variances)))


def fit_line(anchors: Anchors) -> Line:
    """The best line.

    There may be two modes, the identity with much left over and a far line with little. Both are
    climbed, and the one with more mass wins.
    """
    truth, mean, _ = anchors
    design = np.column_stack([np.ones_like(mean), mean])
    modes = []
    for shift, tilt in (0.0, 0.0), np.linalg.lstsq(design, truth - mean)[0]:
        error = truth - shift - (1 + tilt) * mean
        leftover = np.sqrt(np.mean(error**2)) + 0.1 * abs(1 + tilt) + 1e-9
        modes.append(Line(*_climb(anchors, shift, 1 + tilt, leftover)))
    return max(
        modes,
        key=lambda line: (
            log_density(anchors, *line[:3]) + np.linalg.slogdet(line.covariance)[1] / 2
        ),
    )


@compiled
def _climb(
    anchors: Anchors, shift: float, stretch: float, leftover: float
) -> tuple[float, float, float, np.ndarray]:
    """Fisher scoring from a given line.

    The leftover allows for the doubt about the other two. Its mode would make intervals too short,
    so it aims at the posterior mean: of the sd for one item, and of the variance for many.
    """
    covariance = np.zeros((2, 2))
    for _ in range(500):
        pull = (TAILS + 2) / (TAILS * LINE_SCALE**2 + shift**2 + (stretch - 1) ** 2)
        to_shift, to_stretch = -pull * shift, -pull * (stretch - 1)
        of_shift, of_both, of_stretch = pull, 0.0, pull
        tail = leftover**2 / (TAILS * LEFTOVER_SCALE**2 * (1 + stretch**2) + leftover**2)
        widen, narrow = 3 - 5 / (len(anchors.truth) + 4), (TAILS + 1) * tail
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
        by_shift = covariance[0, 0] * to_shift + covariance[0, 1] * to_stretch
        by_stretch = covariance[0, 1] * to_shift + covariance[1, 1] * to_stretch
        # Short steps, since whole ones can overshoot for ever when few items are known.
        length = len(anchors.truth) / (len(anchors.truth) + 6)
        shift, stretch = shift + length * by_shift, stretch + length * by_stretch
        leftover = max(leftover * min(np.sqrt(widen / narrow), 2.0), 1e-9)
        if by_shift * to_shift + by_stretch * to_stretch + (widen / narrow - 1) ** 2 < 1e-14:
            break
    return shift, stretch, leftover, covariance
