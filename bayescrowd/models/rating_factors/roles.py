"""A Metropolis step for the role of an annotator who shares no item, for the sampler alone.

Their percepts are only what they say, so given those percepts their role could never change.
"""

import numpy as np

from bayescrowd.kernels import compiled, internal
from bayescrowd.models.rating_factors.model import SLOPES
from bayescrowd.models.rating_factors.noncentred import shift_entry
from bayescrowd.models.rating_factors.state import Data, State


@compiled
def redraw_roles(state: State, data: Data, cells: np.ndarray, rng: np.random.Generator) -> None:
    """Propose a role and a slope, with the bias, the exposure and the percepts integrated out.

    `cells` are those of `evidence`.
    """
    bias_variance = 1 / data.prior_precision[0]
    for j in data.isolated:
        response, batch = state.response[j], data.batch[j]
        places = slice(data.cell_starts[batch], data.cell_starts[batch + 1])
        items, weight = data.cell_item[places], cells[places, 0]
        # By item: the mean rating without the factors' part, and the percept's prior precision.
        rating, prior = np.empty(len(items)), np.empty(len(items))
        for at, i in enumerate(items):
            rating[at] = cells[places][at, 2] / weight[at] + response[0]
            rating[at] += response[1] * state.item[i, 0, 1]
            prior[at] = state.percept_precision[0] * state.item_precision[i]
        role = int(3 * rng.random())
        slope = SLOPES[role] + rng.standard_normal() / np.sqrt(data.prior_precision[1])
        before = _marginal(response[1], rating, weight, prior, data)[0]
        after, mean, variance = _marginal(slope, rating, weight, prior, data)
        loss = before + (state.role[j] * data.log_roles[j]).sum() - after - data.log_roles[j, role]
        if loss > rng.standard_exponential():
            continue
        level, spread = mean + np.sqrt(variance) * rng.standard_normal(), bias_variance + slope**2
        exposure = data.centre + slope * (level - slope * data.centre) / spread
        exposure += np.sqrt(bias_variance / spread) * rng.standard_normal()
        bias, state.exposure[batch, 0] = level - slope * exposure, exposure
        shift_entry(state.response_square[j], response, 0, bias - response[0])
        shift_entry(state.response_square[j], response, 1, slope - response[1])
        for at, i in enumerate(items):
            precision, state.expected[i, 0] = prior[at] + slope**2 * weight[at], exposure
            percept = exposure + slope * weight[at] * (rating[at] - level) / precision
            percept += rng.standard_normal() / np.sqrt(precision)
            shift_entry(state.item[i], state.item[i, 0], 1, percept - state.item[i, 0, 1])


@internal
def _marginal(
    slope: float, rating: np.ndarray, weight: np.ndarray, prior: np.ndarray, data: Data
) -> tuple[float, float, float]:
    """The ratings' log density; and the mean and variance of their level, bias + slope exposure."""
    centre, spread = slope * data.centre, 1 / data.prior_precision[0] + slope**2
    precision, pull, squares = 1 / spread, 0.0, np.log(spread)
    for at in range(len(rating)):
        variance = 1 / weight[at] + slope**2 / prior[at]
        precision += 1 / variance
        pull += (rating[at] - centre) / variance
        squares += np.log(variance) + (rating[at] - centre) ** 2 / variance
    density = (pull**2 / precision - squares - np.log(precision)) / 2
    return density, centre + pull / precision, 1 / precision
