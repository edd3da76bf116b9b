"""From estimates in standard units to a belief in the user's units."""

from typing import NamedTuple

import numpy as np

from bayescrowd.core.belief import Variable
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.kinds.ratings.line import Line
from bayescrowd.kinds.ratings.units import BOUND, Units


class Annotators(NamedTuple):
    """Each annotator's response in standard units, and the chance that it is then reflected."""

    slope: np.ndarray
    intercept: np.ndarray
    noise: np.ndarray
    adversary: np.ndarray


def rating_belief(
    percept: tuple[np.ndarray, np.ndarray],
    annotators: Annotators,
    line: Line,
    known: np.ndarray,
    units: Units,
    span: Units,
    **extras: Variable,
) -> RatingBelief:
    """The belief, from the percepts' mean and variance. `span` maps the scale to -3 to 3."""
    slope, intercept, noise, adversary = annotators
    scale = np.abs(slope)
    precision = (scale / noise / units.spread) ** 2
    # A negative slope is an adversary's too, whose bias is told before the reflection.
    reverses = slope < 0
    bias = units.spread * np.where(reverses, 2 * units.pivot - intercept, intercept)

    # Undo the line, to state the maps in terms of the truth. The ridge guards a stretch of 0.
    gain = line.stretch / (line.stretch**2 + (line.leftover / 10) ** 2)
    sign = 1 - 2 * adversary
    on_truth = sign * slope * gain
    at_zero = units.from_standard(sign * intercept + 2 * adversary * units.pivot)
    mean, variance = truth_moments(percept, line, known, units)
    return RatingBelief(
        mean=mean,
        variance=variance,
        shared_variance=(line.leftover * units.spread) ** 2,
        unit=span.spread * abs(line.stretch),
        slope=on_truth,
        intercept=at_zero - on_truth * units.from_standard(line.shift),
        noise=noise * units.spread,
        scale=scale,
        bias=bias,
        precision=precision,
        adversary=np.where(reverses, 1 - adversary, adversary),
        competence=competence_in_units(scale, bias, precision, units, span),
        extras=extras,
    )


def truth_moments(
    percept: tuple[np.ndarray, np.ndarray], line: Line, known: np.ndarray, units: Units
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of the truth. A known item is held at its value."""
    mean, variance = line.carry(*percept)
    free = np.isnan(known)
    return np.where(free, units.from_standard(mean), known), free * variance * units.spread**2


def competence_in_units(
    scale: np.ndarray, bias: np.ndarray, precision: np.ndarray, units: Units, span: Units
) -> np.ndarray:
    """`competence`, from the columns of `fit.annotators`."""
    off_middle = (bias + (scale - 1) * (span.centre - units.centre)) / span.spread
    return competence(scale, off_middle, precision * span.spread**2)


def competence(scale: np.ndarray, offset: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Equation 7 of Kara et al., on a scale of -3 to 3. `offset` is their scale times bias.

    The equation grows without limit as the scale nears 0, so it would put first someone who always
    gives one answer. A scale below a half counts as a half.
    """
    scale = np.maximum(scale, 0.5)
    top = np.maximum(np.minimum(offset + scale * BOUND, BOUND), -BOUND)
    bottom = np.minimum(np.maximum(offset - scale * BOUND, -BOUND), BOUND)
    return (top - bottom) * np.sqrt(precision * (1 + scale**2) / (2 * np.pi)) / scale**2
