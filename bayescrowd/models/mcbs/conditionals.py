"""One annotator's conditional densities, which every kernel of M-CBS shares.

In standard units, an honest annotator reports ``scale * percept + bias + noise``. An adversary
reports the same, reflected about the middle of the scale. `precision` is the inverse variance of
the noise, so the prior is on ``precision * scale**2``.
"""

from typing import NamedTuple

import numpy as np

from bayescrowd.kernels import compiled, inlined
from bayescrowd.kinds.ratings.units import GRAIN
from bayescrowd.models.mcbs.model import Priors

# The entries of a state's `crowd`. The published model has none, and holds them at 0, 1 and 1.
ITEM_MEAN, ITEM_PRECISION, TYPICAL_NOISE = range(3)


class Ratings(NamedTuple):
    """One entry a rating, in any order, and the point about which adversaries reflect."""

    item: np.ndarray
    annotator: np.ndarray
    value: np.ndarray
    pivot: float


type Sums = tuple[float, float, float, float, float, float]
"""An annotator's weighted sums of 1, x, y, x**2, x * y and y**2, for percepts x and ratings y."""


@inlined
def add_to_sums(sums: np.ndarray, weight: float, mean: float, variance: float, y: float) -> None:
    sums[0] += weight
    sums[1] += weight * mean
    sums[2] += weight * y
    sums[3] += weight * (mean * mean + variance)
    sums[4] += weight * mean * y
    sums[5] += weight * (y * y + GRAIN**2)


@compiled
def read_sums(row: np.ndarray) -> Sums:
    return row[0], row[1], row[2], row[3], row[4], row[5]


@compiled
def reflect(sums: Sums, pivot: float) -> Sums:
    """The sums after reflecting each rating about the pivot."""
    one, x, y, xx, xy, yy = sums
    return one, x, 2 * pivot * one - y, xx, 2 * pivot * x - xy, yy + 4 * pivot * (pivot * one - y)


@compiled
def squared_error(sums: Sums, scale: float, bias: float) -> float:
    one, x, y, xx, xy, yy = sums
    error = yy + scale * (scale * xx + 2 * bias * x - 2 * xy) + bias * (bias * one - 2 * y)
    return max(error, one * GRAIN**2)


@compiled
def precision_rate(priors: Priors, who: int, typical_noise: float) -> float:
    rate = priors.precision_rate[who]
    return priors.precision_shape[who] * typical_noise if np.isnan(rate) else rate


@compiled
def bias_parts(priors: Priors, who: int, item_precision: float) -> tuple[float, float]:
    """The prior variances of the two parts of ``bias = scale * scaled_bias + fixed_bias``."""
    variance = priors.bias_sd[who] ** 2
    return variance / item_precision, variance * priors.fixed_bias**2


@compiled
def scale_terms(sums: Sums, scaled_bias: float, fixed_bias: float) -> tuple[float, float]:
    """The sums of (x + scaled_bias) times (y - fixed_bias), and times itself."""
    one, x, y, xx, xy, _ = sums
    return xy + scaled_bias * y - fixed_bias * (x + scaled_bias * one), xx + scaled_bias * (
        2 * x + scaled_bias * one
    )


@compiled
def bias_given_scale(
    sums: Sums, scale: float, precision: float, bias_precision: float
) -> tuple[float, float]:
    """The mean and variance of the bias."""
    variance = 1 / (precision * sums[0] + bias_precision)
    return variance * precision * (sums[2] - scale * sums[1]), variance


@compiled
def best_scale(power: float, linear: float, quadratic: float) -> float:
    """Where ``power * log(scale) + linear * scale - quadratic * scale**2 / 2`` is largest."""
    root = np.sqrt(linear * linear + 4 * power * quadratic)
    return 2 * power / (root - linear) if linear < 0 else (linear + root) / (2 * quadratic)


def mirror_is_likelier(priors: Priors, adversary: np.ndarray, rated: np.ndarray) -> bool:
    """Whether the priors prefer honest annotators and adversaries swapped. Ratings cannot tell.

    Under an even prior, the majority is taken to be honest.
    """
    distrust = np.log(priors.adversary / (1 - priors.adversary)) - 1e-6
    return bool((distrust * rated) @ (1 - 2 * np.rint(adversary)) > 1e-9)
