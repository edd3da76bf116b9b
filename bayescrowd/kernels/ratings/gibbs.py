"""A Gibbs sampler for M-CBS whose stationary distribution is the posterior of its graph.

Single updates creep along the two directions that ratings cannot see, a shift and a stretch of all
percepts against all annotators, so each sweep also moves along those as a whole.
"""

from typing import NamedTuple

import numpy as np

from bayescrowd.kernels import compiled
from bayescrowd.kernels.ratings import calibration
from bayescrowd.kernels.ratings.ascent import ITEM_MEAN, ITEM_PRECISION, TYPICAL_NOISE
from bayescrowd.kernels.ratings.conditionals import (
    GRAIN,
    ITEM_MEAN_SD,
    ITEM_RATE,
    ITEM_SHAPE,
    NOISE_RATE,
    NOISE_SHAPE,
    Priors,
    Ratings,
    add_to_sums,
    bias_given_scale,
    bias_parts,
    precision_rate,
    read_sums,
    reflect,
    scale_terms,
    squared_error,
)
from bayescrowd.kernels.ratings.units import BOUND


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
def advance(
    draw: Draw,
    priors: Priors,
    ratings: Ratings,
    layout: Layout,
    sweeps: int,
    rng: np.random.Generator,
) -> None:
    """Run some sweeps."""
    for _ in range(sweeps):
        floating = len(layout.informed) > 0 and not (priors.published and len(layout.anchored) > 0)
        if floating:
            _shift_all(draw, priors, layout, rng)
        _draw_outlooks(draw, priors, rng)
        if floating:
            _stretch_all(draw, priors, layout, rng)
        if not priors.published:
            _draw_crowd(draw, priors, layout, rng)
        _draw_annotators(draw, priors, ratings, layout, rng)
        _draw_items(draw, priors, ratings, layout, rng)


@compiled
def _draw_factor(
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


@compiled
def _draw_outlooks(draw: Draw, priors: Priors, rng: np.random.Generator) -> None:
    """Split each bias into its two parts, given which every other step is conjugate."""
    for who in range(len(draw.scale)):
        outlook_prior, habit_prior = bias_parts(priors, who, draw.crowd[ITEM_PRECISION])
        share = outlook_prior / (outlook_prior * draw.scale[who] ** 2 + habit_prior)
        mean = share * draw.scale[who] * draw.bias[who]
        draw.outlook[who] = mean + np.sqrt(share * habit_prior) * rng.standard_normal()


@compiled
def _draw_annotators(
    draw: Draw, priors: Priors, ratings: Ratings, layout: Layout, rng: np.random.Generator
) -> None:
    tails = priors.tails
    totals = np.zeros((len(draw.scale), 6))
    for row in range(len(ratings.value)):
        who, y = ratings.annotator[row], ratings.value[row]
        percept = draw.percept[ratings.item[row]]
        if np.isfinite(tails):
            meant = 2 * ratings.pivot - y if draw.adversary[who] else y
            error = (meant - draw.scale[who] * percept - draw.bias[who]) ** 2 + GRAIN**2
            rate = (tails + draw.precision[who] * error) / 2
            draw.weight[row] = rng.standard_gamma((tails + 1) / 2) / rate
        add_to_sums(totals[who], draw.weight[row], percept, 0.0, y)

    for who in range(len(draw.scale)):
        honest = read_sums(totals[who])
        reflected = reflect(honest, ratings.pivot)
        scale, precision = draw.scale[who], draw.precision[who]
        shape = priors.precision_shape[who]
        rate = precision_rate(priors, who, draw.crowd[TYPICAL_NOISE])

        if layout.workload[who]:
            sums = reflected if draw.adversary[who] else honest
            outlook = draw.outlook[who]
            linear, quadratic = scale_terms(sums, outlook, draw.bias[who] - scale * outlook)
            linear = precision * linear - priors.scale_rate[who]
            quadratic = precision * (quadratic + 2 * rate)
            power = priors.scale_shape[who] + 2 * shape
            terms = (power, linear * scale, quadratic * scale**2, 0.0)
            scale *= _draw_factor(terms, 0.0, 8 / np.sqrt(power), rng)
        else:
            scale = rng.standard_gamma(priors.scale_shape[who]) / priors.scale_rate[who]
        outlook_prior, habit_prior = bias_parts(priors, who, draw.crowd[ITEM_PRECISION])
        bias_precision = 1 / (outlook_prior * scale**2 + habit_prior)

        # The side is drawn with the bias integrated out, or the bias would hold it in place.
        bias, variance = bias_given_scale(honest, scale, precision, bias_precision)
        other, _ = bias_given_scale(reflected, scale, precision, bias_precision)
        lead = precision * (
            squared_error(honest, scale, bias) - squared_error(reflected, scale, other)
        ) + bias_precision * (bias**2 - other**2)
        odds = priors.adversary[who] / (1 - priors.adversary[who]) * np.exp(min(lead / 2, 500.0))
        adversary = rng.random() < odds / (1 + odds)
        bias = (other if adversary else bias) + np.sqrt(variance) * rng.standard_normal()

        error = squared_error(reflected if adversary else honest, scale, bias)
        gamma = rng.standard_gamma(shape + layout.workload[who] / 2)
        draw.precision[who] = gamma / (rate * scale**2 + error / 2)
        draw.scale[who], draw.bias[who], draw.adversary[who] = scale, bias, adversary


@compiled
def _draw_items(
    draw: Draw, priors: Priors, ratings: Ratings, layout: Layout, rng: np.random.Generator
) -> None:
    size, anchored = len(draw.percept), layout.anchored
    prior = 0.0 if priors.published else draw.crowd[ITEM_PRECISION]
    precision, pull = np.full(size, prior), np.full(size, prior * draw.crowd[ITEM_MEAN])
    for row in range(len(ratings.value)):
        item, who, y = ratings.item[row], ratings.annotator[row], ratings.value[row]
        meant = 2 * ratings.pivot - y if draw.adversary[who] else y
        weight = draw.weight[row] * draw.precision[who] * draw.scale[who]
        precision[item] += weight * draw.scale[who]
        pull[item] += weight * (meant - draw.bias[who])

    if priors.published:
        for item in range(size):
            low, high = -BOUND, BOUND
            if precision[item] > 0:  # a slice through the Normal, cut off at the bounds
                mean = pull[item] / precision[item]
                depth = 2 * rng.standard_exponential() / precision[item]
                radius = np.sqrt((draw.percept[item] - mean) ** 2 + depth)
                low, high = max(low, mean - radius), min(high, mean + radius)
            draw.percept[item] = low + (high - low) * rng.random()
            draw.moments[item, 0] = (low + high) / 2
            draw.moments[item, 1] = (high - low) ** 2 / 12
        for at in range(len(anchored)):
            draw.percept[anchored[at]] = layout.truth[at]
        return

    if len(anchored):
        anchors = calibration.Anchors(
            layout.truth, np.empty(len(anchored)), np.empty(len(anchored))
        )
        for at, item in enumerate(anchored):
            anchors.variance[at] = 1 / precision[item]
            anchors.mean[at] = pull[item] / precision[item]
        _draw_line(draw.line, anchors, layout.line_step, rng)
        shift, stretch, leftover = draw.line[0], draw.line[1], draw.line[2]
        for at, item in enumerate(anchored):
            precision[item] += (stretch / leftover) ** 2
            pull[item] += stretch * (layout.truth[at] - shift) / leftover**2
    for item in range(size):
        mean, variance = pull[item] / precision[item], 1 / precision[item]
        draw.moments[item, 0], draw.moments[item, 1] = mean, variance
        draw.percept[item] = mean + np.sqrt(variance) * rng.standard_normal()


@compiled
def _draw_line(
    line: np.ndarray, anchors: calibration.Anchors, step: np.ndarray, rng: np.random.Generator
) -> None:
    """Metropolis steps of mixed lengths. The percepts are integrated out, or they would pin it."""
    density = calibration.log_density(anchors, line[0], line[1], line[2])
    for turn in range(8):
        shift, stretch, leftover = line[0], line[1], line[2]
        length = np.exp(0.5 + rng.standard_normal())
        first, second = length * rng.standard_normal(), length * rng.standard_normal()
        if turn % 2:
            leftover *= np.exp(second * len(anchors.truth) ** (-rng.random() / 2) / 2)
        else:
            shift += step[0, 0] * first + step[0, 1] * second
            stretch += step[1, 0] * first + step[1, 1] * second
        proposed = calibration.log_density(anchors, shift, stretch, leftover)
        if density - proposed < rng.standard_exponential():
            line[0], line[1], line[2], density = shift, stretch, leftover, proposed


@compiled
def _draw_crowd(draw: Draw, priors: Priors, layout: Layout, rng: np.random.Generator) -> None:
    crowd, count = draw.crowd, len(layout.informed)
    total = squares = 0.0
    for item in layout.informed:
        total += draw.percept[item]
    variance = 1 / (count * crowd[ITEM_PRECISION] + ITEM_MEAN_SD**-2)
    crowd[ITEM_MEAN] = variance * crowd[ITEM_PRECISION] * total
    crowd[ITEM_MEAN] += np.sqrt(variance) * rng.standard_normal()
    for item in layout.informed:
        squares += (draw.percept[item] - crowd[ITEM_MEAN]) ** 2
    for who in range(len(draw.scale)):
        if layout.workload[who]:
            count += 1
            squares += (draw.outlook[who] / priors.bias_sd[who]) ** 2
    crowd[ITEM_PRECISION] = rng.standard_gamma(ITEM_SHAPE + NOISE_SHAPE + count / 2) / (
        ITEM_RATE + NOISE_RATE * crowd[TYPICAL_NOISE] + squares / 2
    )
    shape, rate = NOISE_SHAPE, NOISE_RATE * crowd[ITEM_PRECISION]
    for who in range(len(draw.scale)):
        if layout.workload[who] and np.isnan(priors.precision_rate[who]):
            shape += priors.precision_shape[who]
            rate += priors.precision_shape[who] * draw.precision[who] * draw.scale[who] ** 2
    crowd[TYPICAL_NOISE] = rng.standard_gamma(shape) / rate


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
def _shift_all(draw: Draw, priors: Priors, layout: Layout, rng: np.random.Generator) -> None:
    """Add a number to every percept, and take it back out of every bias."""
    precision = 0.0 if priors.published else ITEM_MEAN_SD**-2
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
def _stretch_all(draw: Draw, priors: Priors, layout: Layout, rng: np.random.Generator) -> None:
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
        power += 2 * ITEM_SHAPE - 1
        quadratic += 2 * ITEM_RATE * crowd[ITEM_PRECISION]
        inverse += (crowd[ITEM_MEAN] / ITEM_MEAN_SD) ** 2
    factor = _draw_factor((power, linear, quadratic, inverse), least, width, rng)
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
