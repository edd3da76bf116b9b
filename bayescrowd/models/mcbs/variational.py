"""The steps of the default M-CBS's variational fit."""

import numpy as np

from bayescrowd.kernels import compiled
from bayescrowd.modelling.rating import ITEM_MEAN_SD, ITEM_RATE, ITEM_SHAPE
from bayescrowd.models.mcbs.ascent import (
    BIAS,
    BIAS_VARIANCE,
    COVARIANCE,
    PRECISION,
    SCALE,
    SCALE_VARIANCE,
    State,
    sum_by_annotator,
    sum_by_item,
    weigh_sides,
)
from bayescrowd.models.mcbs.conditionals import (
    ITEM_MEAN,
    ITEM_PRECISION,
    TYPICAL_NOISE,
    Ratings,
    Sums,
    best_scale,
    bias_given_scale,
    bias_parts,
    precision_rate,
    read_sums,
    squared_error,
)
from bayescrowd.models.mcbs.model import Priors


@compiled
def update_items(state: State, priors: Priors, ratings: Ratings, first: int, stop: int) -> None:
    """Update the items from `first` up to `stop`, given all their ratings and no others."""
    sum_by_item(state, priors, ratings, first, stop)
    rated, known, prior = state.from_ratings, state.from_known, state.crowd[ITEM_PRECISION]
    for item in range(first, stop):
        precision = rated[item, 0] + known[item, 0] + prior
        pull = (
            rated[item, 1] + known[item, 1] + prior * (state.crowd[ITEM_MEAN] + state.offset[item])
        )
        state.mean[item], state.variance[item] = pull / precision, 1 / precision


@compiled
def update_annotators(state: State, priors: Priors, ratings: Ratings) -> None:
    """Update every annotator."""
    sum_by_annotator(state, priors, ratings)
    for who, count in enumerate(state.workload):
        for side in range(2):
            response, sums = state.response[who, side], state.sums[who, side]
            sums[6] += _fit_response(response, read_sums(sums), count, priors, who, state.crowd)
    weigh_sides(state, priors)


@compiled
def _fit_response(
    response: np.ndarray, sums: Sums, count: int, priors: Priors, who: int, crowd: np.ndarray
) -> float:
    """One round of scale, bias and precision. Returns this annotator's share of the bound."""
    shape, rate = priors.precision_shape[who], precision_rate(priors, who, crowd[TYPICAL_NOISE])
    if count == 0:
        response[:] = 0.0
        response[SCALE], response[PRECISION] = 1.0, shape / rate
        return 0.0
    power = priors.scale_shape[who] + 2 * shape
    scale, bias, precision = response[SCALE], response[BIAS], response[PRECISION]
    scaled_variance, fixed_variance = bias_parts(priors, who, crowd[ITEM_PRECISION])
    one, x, y, xx, xy, _ = sums

    # The bias is integrated out. Where it is large, it asks for a larger scale.
    bias_prior = scaled_variance * scale**2 + fixed_variance
    share = precision * x / (precision * one + 1 / bias_prior)
    linear = precision * (xy - share * y) - priors.scale_rate[who]
    quadratic = precision * (max(xx - share * x, 0.0) + 2 * rate)
    surprise = (bias**2 + response[BIAS_VARIANCE]) / bias_prior - 1
    widen = max(surprise * (1 - fixed_variance / bias_prior), -power / 2)
    curvature = quadratic * scale**2 + power
    step = best_scale(power + widen, linear, quadratic) / scale
    scale *= step ** (curvature / (curvature + abs(widen)))

    bias_prior = scaled_variance * scale**2 + fixed_variance
    bias, bias_variance = bias_given_scale(sums, scale, precision, 1 / bias_prior)
    scale_variance, slope = 1 / (quadratic + power / scale**2), -bias_variance * precision * x
    score = power * np.log(scale) - priors.scale_rate[who] * scale - bias**2 / bias_prior / 2
    score += np.log(scale_variance * bias_variance / bias_prior) / 2
    bias_variance += slope**2 * scale_variance
    score -= (bias_variance / bias_prior + power * scale_variance / scale**2) / 2
    error = squared_error(sums, scale, bias)
    error += scale_variance * (xx + 2 * slope * x) + bias_variance * one

    precision = (shape + count / 2) / (rate * (scale**2 + scale_variance) + error / 2)
    response[SCALE], response[BIAS], response[PRECISION] = scale, bias, precision
    response[SCALE_VARIANCE], response[BIAS_VARIANCE] = scale_variance, bias_variance
    response[COVARIANCE] = slope * scale_variance
    return score + (shape + count / 2) * np.log(precision)


@compiled
def update_crowd(state: State, priors: Priors, offset_doubt: float) -> None:
    """Learn the priors, after holding the average annotator at scale 1 and bias 0.

    Ratings cannot tell a stretch or shift of all percepts from the opposite one of all annotators.
    Annotators with tighter priors count for more in the average. `offset_doubt` is the summed
    posterior variance of the items' offsets.
    """
    rated = [who for who in range(len(state.workload)) if state.workload[who]]
    if not len(rated):
        return
    wanted = found = moment = inertia = noise_shape = noise_rate = scaled_squares = 0.0
    crowd = state.crowd
    for who in rated:
        scaled_variance, fixed_variance = bias_parts(priors, who, crowd[ITEM_PRECISION])
        for side in range(2):
            share = state.adversary[who] if side else 1 - state.adversary[who]
            response = state.response[who, side]
            wanted += share * priors.scale_shape[who]
            found += share * priors.scale_rate[who] * response[SCALE]
            bias_prior = scaled_variance * response[SCALE] ** 2 + fixed_variance
            moment += share * response[SCALE] * response[BIAS] / bias_prior
            inertia += share * response[SCALE] ** 2 / bias_prior
            surprise = (response[BIAS] ** 2 + response[BIAS_VARIANCE]) / bias_prior - 1
            scaled_squares += share * (1 + surprise * (1 - fixed_variance / bias_prior))
            if np.isnan(priors.precision_rate[who]):
                share *= priors.precision_shape[who]
                noise_shape += share
                square = response[SCALE] ** 2 + response[SCALE_VARIANCE]
                noise_rate += share * response[PRECISION] * square
    shift, stretch = moment / inertia, found / wanted
    for who in rated:
        for side in range(2):
            response = state.response[who, side]
            response[BIAS] -= shift * response[SCALE]
            covariance = response[COVARIANCE] - shift * response[SCALE_VARIANCE]
            response[BIAS_VARIANCE] -= shift * (response[COVARIANCE] + covariance)
            response[SCALE] /= stretch
            response[COVARIANCE] = covariance / stretch
            response[SCALE_VARIANCE] /= stretch**2

    count = total = squares = 0.0
    for item in range(len(state.mean)):
        state.mean[item] = (state.mean[item] + shift) * stretch
        state.variance[item] *= stretch**2
        state.offset[item] *= stretch
        if state.from_ratings[item, 0] > 0:
            count += 1
            total += state.mean[item] - state.offset[item]
            squares += (state.mean[item] - state.offset[item]) ** 2 + state.variance[item]
    doubt = 1 / (count * crowd[ITEM_PRECISION] + ITEM_MEAN_SD**-2)
    middle = crowd[ITEM_MEAN] = doubt * crowd[ITEM_PRECISION] * total
    squares += count * (middle**2 + doubt) - 2 * middle * total + offset_doubt
    squares += scaled_squares * stretch**2 / crowd[ITEM_PRECISION]
    crowd[ITEM_PRECISION] = (ITEM_SHAPE + priors.noise_shape + (count + len(rated)) / 2) / (
        ITEM_RATE + priors.noise_rate * crowd[TYPICAL_NOISE] * stretch**2 + squares / 2
    )
    crowd[TYPICAL_NOISE] = (priors.noise_shape + noise_shape) / (
        priors.noise_rate * crowd[ITEM_PRECISION] + noise_rate / stretch**2
    )
