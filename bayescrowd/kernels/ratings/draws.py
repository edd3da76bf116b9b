"""The state of a Gibbs chain for M-CBS, and the slice sampler that its steps share."""

from typing import NamedTuple

import numpy as np

from bayescrowd.kernels import compiled


class Draw(NamedTuple):
    """One chain's current draw, changed in place."""

    percept: np.ndarray  # item
    moments: np.ndarray  # item x 2: the mean and variance from which the percept was drawn
    scale: np.ndarray  # annotator
    bias: np.ndarray  # annotator
    outlook: np.ndarray  # annotator: the bias is scale * outlook + habit
    precision: np.ndarray  # annotator
    adversary: np.ndarray  # annotator, boolean
    crowd: np.ndarray  # as in the ascent
    line: np.ndarray  # shift, stretch, leftover
    weight: np.ndarray  # rating: Student t noise is Normal noise with a Gamma weight


class Layout(NamedTuple):
    """What stays fixed. Whatever no data touch is drawn last, from its prior, which mixes best."""

    workload: np.ndarray  # annotator: their number of ratings
    informed: np.ndarray  # the items that are rated or known
    anchored: np.ndarray  # the known items
    truth: np.ndarray  # of those
    line_step: (
        np.ndarray
    )  # 2 x 2: a square root of the covariance of proposals for shift and stretch


@compiled
def draw_factor(
    terms: tuple[float, float, float, float], least: float, width: float, rng: np.random.Generator
) -> float:
    """Slice-sample a factor f > least, from f = 1.

    The density of log f is f**power * exp(linear * f - quadratic * f**2 / 2 - inverse / f**2 / 2).
    """
    power, linear, quadratic, inverse = terms
    level = -rng.standard_exponential()
    low = -width * rng.random()
    high = low + width
    while high - low > 1e-12:
        step = low + (high - low) * rng.random()
        factor = np.exp(step)
        gain = power * step + linear * (factor - 1)
        gain -= (quadratic * (factor**2 - 1) + inverse * (factor**-2 - 1)) / 2
        if gain >= level and factor >= least:
            return factor
        low, high = (step, high) if step < 0 else (low, step)
    return 1.0
