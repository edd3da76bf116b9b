"""Coordinate ascent for M-CBS: the published joint mode, or the default's variational fit.

Each annotator is fitted twice, as honest (side 0) and as an adversary (side 1). Nothing is kept by
rating, so one item can be updated alone.
"""

from typing import NamedTuple

import numpy as np

from bayescrowd.kernels import compiled, inlined
from bayescrowd.kernels.ratings import hyperpriors
from bayescrowd.kernels.ratings.conditionals import (
    GRAIN,
    Priors,
    Ratings,
    Sums,
    add_to_sums,
    best_scale,
    bias_given_scale,
    bias_parts,
    precision_rate,
    read_sums,
    scale_terms,
    squared_error,
)
from bayescrowd.kernels.ratings.units import BOUND

# The last axis of `State.response`: three means, then the covariance of scale and bias.
SCALE, BIAS, PRECISION, SCALE_VARIANCE, COVARIANCE, BIAS_VARIANCE = range(6)
# The entries of `State.crowd`.
ITEM_MEAN, ITEM_PRECISION, TYPICAL_NOISE = range(3)


class State(NamedTuple):
    """The fit, changed in place. Evidence about an item is (precision, precision * mean)."""

    mean: np.ndarray  # item: of the percept
    variance: np.ndarray  # item
    from_ratings: np.ndarray  # item x 2
    from_known: np.ndarray  # item x 2
    response: np.ndarray  # annotator x side x 6
    adversary: np.ndarray  # annotator: the probability of side 1
    workload: np.ndarray  # annotator: their number of ratings
    crowd: np.ndarray  # 3
    sums: np.ndarray  # annotator x side x 7: work space


@inlined
def _weight(response: np.ndarray, mean: float, variance: float, y: float, tails: float) -> float:
    """How far a rating counts: Student t noise is Normal noise with a Gamma weight."""
    error = (
        (y - response[SCALE] * mean - response[BIAS]) ** 2
        + (response[SCALE] ** 2 + response[SCALE_VARIANCE]) * variance
        + mean * (mean * response[SCALE_VARIANCE] + 2 * response[COVARIANCE])
        + response[BIAS_VARIANCE]
    )
    return (1 + 1 / tails) / (1 + response[PRECISION] * (error + GRAIN**2) / tails)


@compiled
def update_items(state: State, priors: Priors, ratings: Ratings, first: int, stop: int) -> None:
    """Update the items from `first` up to `stop`, given all their ratings and no others."""
    items = range(first, stop)
    evidence, known = state.from_ratings, state.from_known
    for item in items:
        evidence[item, 0] = evidence[item, 1] = 0.0
    for row in range(len(ratings.value)):
        item, who = ratings.item[row], ratings.annotator[row]
        adversary = np.rint(state.adversary[who]) if priors.published else state.adversary[who]
        variance = 0.0 if priors.published else state.variance[item]
        for side in range(2):
            share = adversary if side else 1 - adversary
            if share < 1e-9:
                continue
            y = 2 * ratings.pivot - ratings.value[row] if side else ratings.value[row]
            response = state.response[who, side]
            share *= response[PRECISION]
            share *= _weight(response, state.mean[item], variance, y, priors.tails)
            evidence[item, 0] += share * (response[SCALE] ** 2 + response[SCALE_VARIANCE])
            evidence[item, 1] += share * (
                response[SCALE] * (y - response[BIAS]) - response[COVARIANCE]
            )
    for item in items:
        precision, pull = evidence[item, 0] + known[item, 0], evidence[item, 1] + known[item, 1]
        if priors.published:
            mean = pull / precision if precision > 0 else 0.0
            mean = mean if known[item, 0] > 0 else min(max(mean, -BOUND), BOUND)
            precision = max(precision, 3 / BOUND**2)  # no vaguer than the flat prior
        else:
            precision += state.crowd[ITEM_PRECISION]
            mean = (pull + state.crowd[ITEM_PRECISION] * state.crowd[ITEM_MEAN]) / precision
        state.mean[item], state.variance[item] = mean, 1 / precision


@compiled
def update_annotators(state: State, priors: Priors, ratings: Ratings) -> None:
    """Update every annotator. One with no rating gets the prior."""
    tails, sums = priors.tails, state.sums
    sums[:] = 0.0
    state.workload[:] = 0
    for row in range(len(ratings.value)):
        item, who = ratings.item[row], ratings.annotator[row]
        mean, variance = state.mean[item], 0.0 if priors.published else state.variance[item]
        state.workload[who] += 1
        for side in range(2):
            y = 2 * ratings.pivot - ratings.value[row] if side else ratings.value[row]
            weight = _weight(state.response[who, side], mean, variance, y, tails)
            add_to_sums(sums[who, side], weight, mean, variance, y)
            if np.isfinite(tails):  # the weights' own share of the objective
                sums[who, side, 6] += ((tails + 1) * np.log(weight) - tails * weight) / 2
    for who in range(len(state.workload)):
        odds = priors.adversary[who] / (1 - priors.adversary[who])
        lead = 0.0
        for side in range(2):
            response, seen = state.response[who, side], read_sums(sums[who, side])
            score = _fit_response(response, seen, state.workload[who], priors, who, state.crowd)
            lead += (score + sums[who, side, 6]) * (2 * side - 1)
        odds *= np.exp(min(lead, 500.0)) if state.workload[who] else 1.0
        state.adversary[who] = odds / (1 + odds)


@compiled
def _fit_response(
    response: np.ndarray, sums: Sums, count: int, priors: Priors, who: int, crowd: np.ndarray
) -> float:
    """One round of scale, bias and precision. Returns this annotator's share of the objective."""
    published, rate = priors.published, precision_rate(priors, who, crowd[TYPICAL_NOISE])
    # The published mode is of the density itself. The default's is on the log scale: a mean.
    shape = priors.precision_shape[who] - published
    if count == 0:
        response[:] = 0.0
        response[SCALE], response[PRECISION] = 1.0, shape / rate
        return 0.0
    power = priors.scale_shape[who] - published + 2 * shape
    scale, bias, precision = response[SCALE], response[BIAS], response[PRECISION]
    outlook_prior, habit_prior = bias_parts(priors, who, crowd[ITEM_PRECISION])
    one, x, y, xx, xy, _ = sums

    widen = 0.0
    if published:
        linear, quadratic = scale_terms(sums, bias / scale, 0.0)
    else:  # The bias is integrated out. Where it is large, it asks for a larger scale.
        bias_prior = outlook_prior * scale**2 + habit_prior
        share = precision * x / (precision * one + 1 / bias_prior)
        linear, quadratic = xy - share * y, max(xx - share * x, 0.0)
        surprise = (bias**2 + response[BIAS_VARIANCE]) / bias_prior - 1
        widen = max(surprise * (1 - habit_prior / bias_prior), -power / 2)
    linear, quadratic = (
        precision * linear - priors.scale_rate[who],
        precision * (quadratic + 2 * rate),
    )
    curvature = quadratic * scale**2 + power
    step = best_scale(power + widen, linear, quadratic) / scale
    scale *= step ** (curvature / (curvature + abs(widen)))

    bias_prior = outlook_prior * scale**2 + habit_prior
    bias, bias_variance = bias_given_scale(sums, scale, precision, 1 / bias_prior)
    error = squared_error(sums, scale, bias)
    score = power * np.log(scale) - priors.scale_rate[who] * scale - bias**2 / bias_prior / 2
    if not published:
        scale_variance = 1 / (quadratic + power / scale**2)
        slope = -bias_variance * precision * x
        score += np.log(scale_variance * bias_variance / bias_prior) / 2
        bias_variance += slope**2 * scale_variance
        error += scale_variance * (xx + 2 * slope * x) + bias_variance * one
        score -= (bias_variance / bias_prior + power * scale_variance / scale**2) / 2
        response[SCALE_VARIANCE], response[BIAS_VARIANCE] = scale_variance, bias_variance
        response[COVARIANCE] = slope * scale_variance

    precision = (shape + count / 2) / (rate * (scale**2 + response[SCALE_VARIANCE]) + error / 2)
    response[SCALE], response[BIAS], response[PRECISION] = scale, bias, precision
    return score + (shape + count / 2) * np.log(precision)


@compiled
def update_crowd(state: State, priors: Priors) -> None:
    """Learn the default's priors, after holding the average annotator at scale 1 and bias 0.

    Ratings cannot tell a stretch or shift of all percepts from the opposite one of all annotators.
    Annotators with tighter priors count for more in the average.
    """
    rated = [who for who in range(len(state.workload)) if state.workload[who]]
    if not len(rated):
        return
    wanted = found = moment = inertia = noise_shape = noise_rate = outlooks = 0.0
    crowd = state.crowd
    for who in rated:
        outlook_prior, habit_prior = bias_parts(priors, who, crowd[ITEM_PRECISION])
        for side in range(2):
            share = state.adversary[who] if side else 1 - state.adversary[who]
            response = state.response[who, side]
            wanted += share * priors.scale_shape[who]
            found += share * priors.scale_rate[who] * response[SCALE]
            bias_prior = outlook_prior * response[SCALE] ** 2 + habit_prior
            moment += share * response[SCALE] * response[BIAS] / bias_prior
            inertia += share * response[SCALE] ** 2 / bias_prior
            surprise = (response[BIAS] ** 2 + response[BIAS_VARIANCE]) / bias_prior - 1
            outlooks += share * (1 + surprise * (1 - habit_prior / bias_prior))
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
        if state.from_ratings[item, 0] > 0:
            count += 1
            total += state.mean[item]
            squares += state.mean[item] ** 2 + state.variance[item]
    doubt = 1 / (count * crowd[ITEM_PRECISION] + hyperpriors.ITEM_MEAN_SD**-2)
    middle = crowd[ITEM_MEAN] = doubt * crowd[ITEM_PRECISION] * total
    squares += count * (middle**2 + doubt) - 2 * middle * total
    squares += outlooks * stretch**2 / crowd[ITEM_PRECISION]
    crowd[ITEM_PRECISION] = (
        hyperpriors.ITEM_SHAPE + hyperpriors.NOISE_SHAPE + (count + len(rated)) / 2
    ) / (
        hyperpriors.ITEM_RATE
        + hyperpriors.NOISE_RATE * crowd[TYPICAL_NOISE] * stretch**2
        + squares / 2
    )
    crowd[TYPICAL_NOISE] = (hyperpriors.NOISE_SHAPE + noise_shape) / (
        hyperpriors.NOISE_RATE * crowd[ITEM_PRECISION] + noise_rate / stretch**2
    )
