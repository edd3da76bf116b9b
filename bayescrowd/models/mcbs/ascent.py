"""What the two point fits of M-CBS share: their state, and their passes over the ratings.

Each annotator is fitted twice, as honest (side 0) and as an adversary (side 1). Nothing is kept by
rating, so one item can be updated alone.
"""

from typing import NamedTuple

import numpy as np

from bayescrowd.kernels import compiled, inlined
from bayescrowd.kinds.ratings.units import GRAIN
from bayescrowd.models.mcbs.conditionals import Ratings, add_to_sums
from bayescrowd.models.mcbs.model import Priors

# The last axis of `State.response`: three means, then the covariance of scale and bias.
SCALE, BIAS, PRECISION, SCALE_VARIANCE, COVARIANCE, BIAS_VARIANCE = range(6)


class State(NamedTuple):
    """The fit, changed in place. Evidence about an item is (precision, precision * mean)."""

    mean: np.ndarray  # item: of the percept
    variance: np.ndarray  # item
    doubt: np.ndarray  # item: the variance that annotators allow for, which at a mode is 0
    offset: np.ndarray  # item: what its features add to its prior mean
    from_ratings: np.ndarray  # item x 2
    from_known: np.ndarray  # item x 2
    response: np.ndarray  # annotator x side x 6
    adversary: np.ndarray  # annotator: the probability of side 1
    side: np.ndarray  # annotator: the weight that items give to side 1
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
def sum_by_item(state: State, priors: Priors, ratings: Ratings, first: int, stop: int) -> None:
    """Set `from_ratings` for the items from `first` up to `stop`, given just their ratings."""
    evidence = state.from_ratings
    for item in range(first, stop):
        evidence[item, 0] = evidence[item, 1] = 0.0
    for row in range(len(ratings.value)):
        item, who = ratings.item[row], ratings.annotator[row]
        for side in range(2):
            share = state.side[who] if side else 1 - state.side[who]
            if share < 1e-9:
                continue
            y = 2 * ratings.pivot - ratings.value[row] if side else ratings.value[row]
            response = state.response[who, side]
            share *= response[PRECISION]
            share *= _weight(response, state.mean[item], state.doubt[item], y, priors.tails)
            evidence[item, 0] += share * (response[SCALE] ** 2 + response[SCALE_VARIANCE])
            evidence[item, 1] += share * (
                response[SCALE] * (y - response[BIAS]) - response[COVARIANCE]
            )


@compiled
def sum_by_annotator(state: State, priors: Priors, ratings: Ratings) -> None:
    """Set `workload` and `sums`, whose last entry gathers that side's share of the objective."""
    tails, sums = priors.tails, state.sums
    sums[:] = 0.0
    state.workload[:] = 0
    for row in range(len(ratings.value)):
        item, who = ratings.item[row], ratings.annotator[row]
        mean, variance = state.mean[item], state.doubt[item]
        state.workload[who] += 1
        for side in range(2):
            y = 2 * ratings.pivot - ratings.value[row] if side else ratings.value[row]
            weight = _weight(state.response[who, side], mean, variance, y, tails)
            add_to_sums(sums[who, side], weight, mean, variance, y)
            if np.isfinite(tails):
                sums[who, side, 6] += ((tails + 1) * np.log(weight) - tails * weight) / 2


@compiled
def weigh_sides(state: State, priors: Priors) -> None:
    """Set each annotator's chance of being an adversary. One with no rating gets the prior."""
    for who in range(len(state.workload)):
        odds = priors.adversary[who] / (1 - priors.adversary[who])
        odds *= np.exp(min(state.sums[who, 1, 6] - state.sums[who, 0, 6], 500.0))
        state.adversary[who] = odds / (1 + odds)
