"""A Gibbs sampler whose stationary distribution is the posterior of the default M-CBS's graph."""

import numpy as np

from bayescrowd.kernels import compiled
from bayescrowd.kinds.ratings import line_kernel
from bayescrowd.modelling.rating import ITEM_MEAN_SD, ITEM_RATE, ITEM_SHAPE
from bayescrowd.models.mcbs import joint_moves
from bayescrowd.models.mcbs.conditionals import ITEM_MEAN, ITEM_PRECISION, TYPICAL_NOISE, Ratings
from bayescrowd.models.mcbs.draws import (
    Draw,
    Layout,
    draw_annotators,
    draw_factor,
    item_evidence,
    split_biases,
)
from bayescrowd.models.mcbs.model import EFFECT_SD, Priors


@compiled
def advance(
    draw: Draw,
    priors: Priors,
    ratings: Ratings,
    layout: Layout,
    sweeps: int,
    rng: np.random.Generator,
) -> None:
    """Run some sweeps. The features' effects are only stretched here; the chain draws them."""
    for _ in range(sweeps):
        if len(layout.informed):
            _shift(draw, priors, layout, rng)
        split_biases(draw, priors, rng)
        if len(layout.informed):
            _stretch(draw, priors, layout, rng)
        _draw_crowd(draw, priors, layout, rng)
        draw_annotators(draw, priors, ratings, layout, rng)
        _draw_items(draw, ratings, layout, rng)


@compiled
def _shift(draw: Draw, priors: Priors, layout: Layout, rng: np.random.Generator) -> None:
    precision = ITEM_MEAN_SD**-2
    pull = -precision * draw.crowd[ITEM_MEAN]
    shift = joint_moves.propose_shift(draw, priors, layout, precision, pull, rng)
    if not len(layout.anchored) or _move_line(draw.line, shift, 1.0, rng):
        joint_moves.shift_all(draw, layout, shift)
        draw.crowd[ITEM_MEAN] += shift


@compiled
def _stretch(draw: Draw, priors: Priors, layout: Layout, rng: np.random.Generator) -> None:
    crowd = draw.crowd
    power, linear, quadratic = joint_moves.stretch_terms(draw, priors, layout)
    width = 8 / np.sqrt(1 + abs(power))
    power += 2 * ITEM_SHAPE - 1 - len(draw.effects)
    quadratic += 2 * ITEM_RATE * crowd[ITEM_PRECISION]
    inverse = (crowd[ITEM_MEAN] / ITEM_MEAN_SD) ** 2
    for effect in draw.effects:
        inverse += (effect / EFFECT_SD) ** 2
    factor = draw_factor((power, linear, quadratic, inverse), 0.0, width, rng)
    if not len(layout.anchored) or _move_line(draw.line, 0.0, factor, rng):
        joint_moves.stretch_all(draw, layout, factor)
        for values in (draw.effects, draw.offset):
            for at in range(len(values)):
                values[at] /= factor
        crowd[ITEM_MEAN] /= factor
        crowd[ITEM_PRECISION] *= factor**2
        crowd[TYPICAL_NOISE] /= factor**2


@compiled
def _move_line(line: np.ndarray, shift: float, factor: float, rng: np.random.Generator) -> bool:
    """Let the line follow a move of the percepts, if its prior accepts."""
    moved_shift, moved_stretch = line[0] - line[1] * shift, line[1] * factor
    gain = np.log(factor) + line_kernel.log_prior(moved_shift, moved_stretch, line[2])
    if line_kernel.log_prior(line[0], line[1], line[2]) - gain > rng.standard_exponential():
        return False
    line[0], line[1] = moved_shift, moved_stretch
    return True


@compiled
def _draw_items(draw: Draw, ratings: Ratings, layout: Layout, rng: np.random.Generator) -> None:
    anchored, prior = layout.anchored, draw.crowd[ITEM_PRECISION]
    precision, pull = item_evidence(draw, ratings)
    for item in range(len(pull)):
        precision[item] += prior
        pull[item] += prior * (draw.crowd[ITEM_MEAN] + draw.offset[item])
    if len(anchored):
        anchors = line_kernel.Anchors(
            layout.truth, np.empty(len(anchored)), np.empty(len(anchored))
        )
        for at, item in enumerate(anchored):
            anchors.variance[at] = 1 / precision[item]
            anchors.mean[at] = pull[item] / precision[item]
        line_kernel.draw_line(draw.line, anchors, layout.line_step, rng)
        shift, stretch, leftover = draw.line[0], draw.line[1], draw.line[2]
        for at, item in enumerate(anchored):
            precision[item] += (stretch / leftover) ** 2
            pull[item] += stretch * (layout.truth[at] - shift) / leftover**2
    for item in range(len(pull)):
        mean, variance = pull[item] / precision[item], 1 / precision[item]
        draw.moments[item, 0], draw.moments[item, 1] = mean, variance
        draw.percept[item] = mean + np.sqrt(variance) * rng.standard_normal()


@compiled
def _draw_crowd(draw: Draw, priors: Priors, layout: Layout, rng: np.random.Generator) -> None:
    crowd, count = draw.crowd, len(layout.informed)
    total = squares = 0.0
    for item in layout.informed:
        total += draw.percept[item] - draw.offset[item]
    variance = 1 / (count * crowd[ITEM_PRECISION] + ITEM_MEAN_SD**-2)
    crowd[ITEM_MEAN] = variance * crowd[ITEM_PRECISION] * total
    crowd[ITEM_MEAN] += np.sqrt(variance) * rng.standard_normal()
    for item in layout.informed:
        squares += (draw.percept[item] - draw.offset[item] - crowd[ITEM_MEAN]) ** 2
    for who in range(len(draw.scale)):
        if layout.workload[who]:
            count += 1
            squares += (draw.scaled_bias[who] / priors.bias_sd[who]) ** 2
    crowd[ITEM_PRECISION] = rng.standard_gamma(ITEM_SHAPE + priors.noise_shape + count / 2) / (
        ITEM_RATE + priors.noise_rate * crowd[TYPICAL_NOISE] + squares / 2
    )
    shape, rate = priors.noise_shape, priors.noise_rate * crowd[ITEM_PRECISION]
    for who in range(len(draw.scale)):
        if layout.workload[who] and np.isnan(priors.precision_rate[who]):
            shape += priors.precision_shape[who]
            rate += priors.precision_shape[who] * draw.precision[who] * draw.scale[who] ** 2
    crowd[TYPICAL_NOISE] = rng.standard_gamma(shape) / rate
