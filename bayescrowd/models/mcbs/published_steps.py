"""The published M-CBS's coordinate ascent to the joint mode, and its Gibbs sampler."""

import numpy as np

from bayescrowd.kernels import compiled
from bayescrowd.kinds.ratings.units import BOUND
from bayescrowd.models.mcbs import joint_moves
from bayescrowd.models.mcbs.ascent import (
    BIAS,
    PRECISION,
    SCALE,
    State,
    sum_by_annotator,
    sum_by_item,
    weigh_sides,
)
from bayescrowd.models.mcbs.conditionals import (
    Ratings,
    Sums,
    best_scale,
    bias_given_scale,
    read_sums,
    scale_terms,
    squared_error,
)
from bayescrowd.models.mcbs.draws import (
    Draw,
    Layout,
    draw_annotators,
    draw_factor,
    item_evidence,
    split_biases,
)
from bayescrowd.models.mcbs.model import Priors


@compiled
def update_items(state: State, priors: Priors, ratings: Ratings, first: int, stop: int) -> None:
    """Update the items from `first` up to `stop`, given all their ratings and no others."""
    sum_by_item(state, priors, ratings, first, stop)
    rated, known = state.from_ratings, state.from_known
    for item in range(first, stop):
        precision = rated[item, 0] + known[item, 0]
        mean = (rated[item, 1] + known[item, 1]) / precision if precision > 0 else 0.0
        state.mean[item] = mean if known[item, 0] > 0 else min(max(mean, -BOUND), BOUND)
        state.variance[item] = 1 / max(precision, 3 / BOUND**2)  # no vaguer than the flat prior


@compiled
def update_annotators(state: State, priors: Priors, ratings: Ratings) -> None:
    """Update every annotator."""
    sum_by_annotator(state, priors, ratings)
    for who, count in enumerate(state.workload):
        for side in range(2):
            response, sums = state.response[who, side], state.sums[who, side]
            sums[6] += _fit_response(response, read_sums(sums), count, priors, who)
    weigh_sides(state, priors)


@compiled
def _fit_response(response: np.ndarray, sums: Sums, count: int, priors: Priors, who: int) -> float:
    """One round of scale, bias and precision. Returns this annotator's share of the density."""
    shape, rate = priors.precision_shape[who] - 1, priors.precision_rate[who]
    if count == 0:
        response[SCALE], response[BIAS], response[PRECISION] = 1.0, 0.0, shape / rate
        return 0.0
    power, precision = priors.scale_shape[who] - 1 + 2 * shape, response[PRECISION]
    linear, quadratic = scale_terms(sums, response[BIAS] / response[SCALE], 0.0)
    linear, quadratic = (
        precision * linear - priors.scale_rate[who],
        precision * (quadratic + 2 * rate),
    )
    scale = best_scale(power, linear, quadratic)
    bias_prior = (priors.bias_sd[who] * scale) ** 2
    bias, _ = bias_given_scale(sums, scale, precision, 1 / bias_prior)
    precision = (shape + count / 2) / (rate * scale**2 + squared_error(sums, scale, bias) / 2)
    response[SCALE], response[BIAS], response[PRECISION] = scale, bias, precision
    score = power * np.log(scale) - priors.scale_rate[who] * scale - bias**2 / bias_prior / 2
    return score + (shape + count / 2) * np.log(precision)


@compiled
def advance(
    draw: Draw,
    priors: Priors,
    ratings: Ratings,
    layout: Layout,
    sweeps: int,
    rng: np.random.Generator,
) -> None:
    """Run some Gibbs sweeps. Known items are held, so with any the whole cannot move."""
    floating = len(layout.informed) > 0 and len(layout.anchored) == 0
    for _ in range(sweeps):
        if floating:
            shift = joint_moves.propose_shift(draw, priors, layout, 0.0, 0.0, rng)
            if _reach(draw, layout, shift) <= BOUND:
                joint_moves.shift_all(draw, layout, shift)
        split_biases(draw, priors, rng)
        if floating:
            _stretch(draw, priors, layout, rng)
        draw_annotators(draw, priors, ratings, layout, rng)
        _draw_items(draw, ratings, layout, rng)


@compiled
def _reach(draw: Draw, layout: Layout, shift: float) -> float:
    """How far from 0 the farthest percept would be after a shift."""
    farthest = 0.0
    for item in layout.informed:
        farthest = max(farthest, abs(draw.percept[item] + shift))
    return farthest


@compiled
def _stretch(draw: Draw, priors: Priors, layout: Layout, rng: np.random.Generator) -> None:
    power, linear, quadratic = joint_moves.stretch_terms(draw, priors, layout)
    inverse = 0.0
    for who in range(len(draw.scale)):
        if layout.workload[who]:
            power -= 1
            inverse += (draw.scaled_bias[who] / priors.bias_sd[who]) ** 2
    terms = (power - len(layout.informed), linear, quadratic, inverse)
    factor = draw_factor(terms, _reach(draw, layout, 0.0) / BOUND, 8 / np.sqrt(1 + abs(power)), rng)
    joint_moves.stretch_all(draw, layout, factor)


@compiled
def _draw_items(draw: Draw, ratings: Ratings, layout: Layout, rng: np.random.Generator) -> None:
    precision, pull = item_evidence(draw, ratings)
    for item in range(len(pull)):
        low, high = -BOUND, BOUND
        if precision[item] > 0:  # a slice through the Normal, cut off at the bounds
            mean = pull[item] / precision[item]
            depth = 2 * rng.standard_exponential() / precision[item]
            radius = np.sqrt((draw.percept[item] - mean) ** 2 + depth)
            low, high = max(low, mean - radius), min(high, mean + radius)
        draw.percept[item] = low + (high - low) * rng.random()
        draw.moments[item, 0], draw.moments[item, 1] = (low + high) / 2, (high - low) ** 2 / 12
    for at, item in enumerate(layout.anchored):
        draw.percept[item] = layout.truth[at]
