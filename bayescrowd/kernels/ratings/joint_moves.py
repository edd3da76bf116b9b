"""Moves of a whole Gibbs draw along the two directions that ratings cannot see.

Single updates only creep along a shift or a stretch of all percepts against all annotators.
"""

import numpy as np

from bayescrowd.kernels import compiled
from bayescrowd.kernels.ratings import calibration, hyperpriors
from bayescrowd.kernels.ratings.ascent import ITEM_MEAN, ITEM_PRECISION, TYPICAL_NOISE
from bayescrowd.kernels.ratings.conditionals import (
    Priors,
    bias_parts,
)
from bayescrowd.kernels.ratings.draws import Draw, Layout, draw_factor
from bayescrowd.kernels.ratings.units import BOUND


@compiled
def _move_line(line: np.ndarray, shift: float, factor: float, rng: np.random.Generator) -> bool:
    """Let the line follow a move of the percepts, if its prior accepts."""
    moved_shift, moved_stretch = line[0] - line[1] * shift, line[1] * factor
    gain = np.log(factor) + calibration.log_prior(moved_shift, moved_stretch, line[2])
    if calibration.log_prior(line[0], line[1], line[2]) - gain > rng.standard_exponential():
        return False
    line[0], line[1] = moved_shift, moved_stretch
    return True


@compiled
def shift_all(draw: Draw, priors: Priors, layout: Layout, rng: np.random.Generator) -> None:
    """Add a number to every percept, and take it back out of every bias."""
    precision = 0.0 if priors.published else hyperpriors.ITEM_MEAN_SD**-2
    pull = -precision * draw.crowd[ITEM_MEAN]
    for who in range(len(draw.scale)):
        if layout.workload[who]:
            outlook_prior, habit_prior = bias_parts(priors, who, draw.crowd[ITEM_PRECISION])
            weight = draw.scale[who] / (outlook_prior * draw.scale[who] ** 2 + habit_prior)
            precision += weight * draw.scale[who]
            pull += weight * draw.bias[who]
    shift = pull / precision + rng.standard_normal() / np.sqrt(precision)
    if priors.published:
        for item in layout.informed:
            if abs(draw.percept[item] + shift) > BOUND:
                return
    if len(layout.anchored) and not _move_line(draw.line, shift, 1.0, rng):
        return
    for item in layout.informed:
        draw.percept[item] += shift
    for who in range(len(draw.scale)):
        draw.bias[who] -= shift * draw.scale[who]
    draw.crowd[ITEM_MEAN] += shift


@compiled
def stretch_all(draw: Draw, priors: Priors, layout: Layout, rng: np.random.Generator) -> None:
    """Multiply every annotator's scale by a factor, and divide every percept by it."""
    crowd = draw.crowd
    power = linear = quadratic = inverse = least = 0.0
    for who in range(len(draw.scale)):
        if not layout.workload[who]:
            continue
        power += priors.scale_shape[who]
        linear -= priors.scale_rate[who] * draw.scale[who]
        if not np.isnan(priors.precision_rate[who]):
            power += 2 * priors.precision_shape[who]
            about_percept = draw.precision[who] * draw.scale[who] ** 2
            quadratic += 2 * priors.precision_rate[who] * about_percept
        if priors.published:
            power -= 1
            inverse += (draw.outlook[who] / priors.bias_sd[who]) ** 2
    width = 8 / np.sqrt(1 + abs(power))
    if priors.published:
        power -= len(layout.informed)
        for item in layout.informed:
            least = max(least, abs(draw.percept[item]) / BOUND)
    else:
        power += 2 * hyperpriors.ITEM_SHAPE - 1
        quadratic += 2 * hyperpriors.ITEM_RATE * crowd[ITEM_PRECISION]
        inverse += (crowd[ITEM_MEAN] / hyperpriors.ITEM_MEAN_SD) ** 2
    factor = draw_factor((power, linear, quadratic, inverse), least, width, rng)
    if len(layout.anchored) and not _move_line(draw.line, 0.0, factor, rng):
        return
    for item in layout.informed:
        draw.percept[item] /= factor
    for who in range(len(draw.scale)):
        draw.scale[who] *= factor
        draw.outlook[who] /= factor
    crowd[ITEM_MEAN] /= factor
    crowd[ITEM_PRECISION] *= factor**2
    crowd[TYPICAL_NOISE] /= factor**2
