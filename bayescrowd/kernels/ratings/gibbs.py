"""A Gibbs sampler for M-CBS whose stationary distribution is the posterior of its graph."""

import numpy as np

from bayescrowd.kernels import compiled
from bayescrowd.kernels.ratings import calibration, hyperpriors
from bayescrowd.kernels.ratings.ascent import ITEM_MEAN, ITEM_PRECISION, TYPICAL_NOISE
from bayescrowd.kernels.ratings.conditionals import (
    GRAIN,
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
from bayescrowd.kernels.ratings.draws import Draw, Layout, draw_factor
from bayescrowd.kernels.ratings.joint_moves import shift_all, stretch_all
from bayescrowd.kernels.ratings.units import BOUND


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
            shift_all(draw, priors, layout, rng)
        _draw_outlooks(draw, priors, rng)
        if floating:
            stretch_all(draw, priors, layout, rng)
        if not priors.published:
            _draw_crowd(draw, priors, layout, rng)
        _draw_annotators(draw, priors, ratings, layout, rng)
        _draw_items(draw, priors, ratings, layout, rng)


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
            scale *= draw_factor(terms, 0.0, 8 / np.sqrt(power), rng)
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
    variance = 1 / (count * crowd[ITEM_PRECISION] + hyperpriors.ITEM_MEAN_SD**-2)
    crowd[ITEM_MEAN] = variance * crowd[ITEM_PRECISION] * total
    crowd[ITEM_MEAN] += np.sqrt(variance) * rng.standard_normal()
    for item in layout.informed:
        squares += (draw.percept[item] - crowd[ITEM_MEAN]) ** 2
    for who in range(len(draw.scale)):
        if layout.workload[who]:
            count += 1
            squares += (draw.outlook[who] / priors.bias_sd[who]) ** 2
    crowd[ITEM_PRECISION] = rng.standard_gamma(
        hyperpriors.ITEM_SHAPE + hyperpriors.NOISE_SHAPE + count / 2
    ) / (hyperpriors.ITEM_RATE + hyperpriors.NOISE_RATE * crowd[TYPICAL_NOISE] + squares / 2)
    shape, rate = hyperpriors.NOISE_SHAPE, hyperpriors.NOISE_RATE * crowd[ITEM_PRECISION]
    for who in range(len(draw.scale)):
        if layout.workload[who] and np.isnan(priors.precision_rate[who]):
            shape += priors.precision_shape[who]
            rate += priors.precision_shape[who] * draw.precision[who] * draw.scale[who] ** 2
    crowd[TYPICAL_NOISE] = rng.standard_gamma(shape) / rate
