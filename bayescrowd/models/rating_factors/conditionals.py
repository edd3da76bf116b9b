"""The conditionals, each Normal or Gamma, for both the variational fit and the Gibbs sampler.

With `draw` a step samples from its conditional. Without, it keeps the moments, which is coordinate
ascent on the evidence lower bound, and `rng` is untouched.
"""

import numpy as np

from bayescrowd.kernels import in_place, inlined, internal
from bayescrowd.kinds.ratings.units import GRAIN
from bayescrowd.models.rating_factors.model import (
    ITEM_SHAPE,
    PERCEPT_RATE,
    PERCEPT_SHAPE,
    SLOPES,
)
from bayescrowd.models.rating_factors.state import SIZE, Data, State

OVERRELAXATION = 0.9


@inlined
def gamma(shape: float, rate: float, draw: bool, rng: np.random.Generator) -> float:
    return (rng.standard_gamma(shape) if draw else shape) / rate


@internal
def solve(matrix: np.ndarray, vector: np.ndarray, first: int) -> float:
    """Turn a Normal's precision and precision x mean into its covariance and mean, in place.

    Coordinates before `first` are left alone. Returns the determinant of the precision.
    """
    determinant = 1.0
    for k in range(first, SIZE):
        determinant *= matrix[k, k]
        inverse = 1 / matrix[k, k]
        matrix[k, k] = 1.0
        vector[k] *= inverse
        for b in range(first, SIZE):
            matrix[k, b] *= inverse
        for a in range(first, SIZE):
            if a != k:
                factor, matrix[a, k] = matrix[a, k], 0.0
                vector[a] -= factor * vector[k]
                for b in range(first, SIZE):
                    matrix[a, b] -= factor * matrix[k, b]
    return determinant


@inlined
def _draw_normal(
    covariance: np.ndarray, mean: np.ndarray, first: int, rng: np.random.Generator
) -> None:
    """Replace a Normal by one draw from it, a coordinate at a time."""
    for k in range(first, SIZE):
        step = rng.standard_normal() * np.sqrt(covariance[k, k])
        mean[k] += step
        for a in range(k + 1, SIZE):
            slope = covariance[k, a] / covariance[k, k]
            mean[a] += slope * step
            for b in range(a, SIZE):
                covariance[a, b] -= slope * covariance[k, b]
    for a in range(SIZE):
        for b in range(SIZE):
            covariance[a, b] = 0.0


@internal
def _observe(
    covariance: np.ndarray, mean: np.ndarray, slope: float, error: float, sd: float
) -> None:
    """Condition an item's Normal on `slope` times its percept, seen with noise: a Kalman step."""
    # Rounding must not leave a negative variance.
    variance = (1 + 1e-12) * slope**2 * covariance[1, 1] + sd**2
    # Backwards, since every row reads the percept's.
    for a in range(SIZE - 1, 0, -1):
        gain = slope * covariance[1, a] / variance
        mean[a] += gain * error
        for b in range(1, SIZE):
            covariance[a, b] -= gain * slope * covariance[1, b]


@inlined
def passes(data: Data) -> int:
    """Passes over the batches are cheap beside the rest of a sweep, unless the data is large."""
    return 8 if len(data.cell_item) < 5_000 else 1 + 40_000 // (1 + len(data.cell_item))


@in_place
def update_items(
    state: State, data: Data, sums: np.ndarray, draw: bool, rng: np.random.Generator
) -> None:
    """Update each item's Student t weights, then its precision and vector together.

    `sums` gains each annotator's weighted second moments of (item vector, rating), below the
    diagonal and on it.
    """
    items, response, square = state.item, state.response, state.response_square
    starts, annotator, ratings, precisions = (
        data.starts,
        data.annotator,
        data.rating,
        state.precision,
    )
    matrix, moments, vector, pull = state.room[0], state.room[1], state.room[2, 0], state.room[2, 1]
    weights = state.weight
    tails, (shift, stretch, leftover) = data.tails, state.line
    for i in range(len(items)):
        rows = range(np.uint64(starts[i]), np.uint64(starts[i + 1]))
        expected, item_precision = state.expected[i, 0], state.item_precision[i]
        count, known = starts[i + 1] - starts[i], data.known[i]
        percept_precision = state.percept_precision[0] if count else 1.0
        squares = percept_precision * (expected**2 + state.expected[i, 1])
        for a in range(SIZE):
            vector[a] = 0.0
            for b in range(SIZE):
                matrix[a, b], moments[a, b] = 0.0, items[i, a, b]
        for row in rows:
            j, y, mean, mean_square = annotator[row], ratings[row], 0.0, 0.0
            for a in range(SIZE):
                mean += response[j, a] * moments[0, a]
            if draw:
                mean_square = mean**2
            else:
                for a in range(SIZE):
                    for b in range(SIZE):
                        mean_square += square[j, a, b] * moments[a, b]
            error = item_precision * precisions[j] * (y * (y - 2 * mean) + mean_square + GRAIN**2)
            weights[row] = gamma((tails + 1) / 2, (tails + error) / 2, draw, rng)
            weight = weights[row] * precisions[j]
            squares += weight * (y * (y - 2 * response[j, 0]) + square[j, 0, 0] + GRAIN**2)
            for a in range(1, SIZE):
                vector[a] += weight * (y * response[j, a] - square[j, a, 0])
                for b in range(1, SIZE):
                    matrix[a, b] += weight * square[j, a, b]

        vector[1] += percept_precision * expected
        for k in range(1, SIZE):
            matrix[k, k] += percept_precision if k == 1 else 1.0
            pull[k] = vector[k]
        # A known truth does not scale with the item's precision, so there the vector is held.
        if not np.isnan(known):
            count += SIZE - 1
            for a in range(1, SIZE):
                squares -= 2 * pull[a] * moments[0, a]
                for b in range(1, SIZE):
                    squares += matrix[a, b] * moments[a, b]
        solve(matrix, vector, np.intp(1))
        if np.isnan(known):
            for k in range(1, SIZE):
                squares -= pull[k] * vector[k]
        item_precision = gamma(ITEM_SHAPE + count / 2, ITEM_SHAPE + squares / 2, draw, rng)
        state.item_precision[i] = item_precision
        for a in range(1, SIZE):
            for b in range(1, SIZE):
                matrix[a, b] /= item_precision
        vector[0], state.percept[i, 0], state.percept[i, 1] = 1.0, vector[1], matrix[1, 1]
        if not np.isnan(known):
            error = known - shift - stretch * (vector[1] - data.centre)
            _observe(matrix, vector, stretch, error, leftover)
        if draw:
            _draw_normal(matrix, vector, 1, rng)
        for a in range(SIZE):
            for b in range(SIZE):
                items[i, a, b] = moments[a, b] = matrix[a, b] + vector[a] * vector[b]

        for row in rows:
            j, y, weight = annotator[row], ratings[row], weights[row] * item_precision
            sums[j, SIZE, SIZE] += weight * (y * y + GRAIN**2)
            for a in range(SIZE):
                sums[j, SIZE, a] += weight * y * vector[a]
                for b in range(a + 1):
                    sums[j, a, b] += weight * moments[a, b]


@in_place
def update_annotators(
    state: State, data: Data, sums: np.ndarray, draw: bool, rng: np.random.Generator
) -> None:
    """Update each annotator's role with their vector integrated out, the vector, the precision."""
    matrix, vector, pull, role = state.room[0], state.room[2, 0], state.room[2, 1], state.room[2, 2]
    of_slope = data.prior_precision[1]
    for j in range(len(sums)):
        for a in range(SIZE):
            vector[a] = state.precision[j] * sums[j, SIZE, a]
            for b in range(SIZE):
                matrix[a, b] = state.precision[j] * (sums[j, a, b] if a > b else sums[j, b, a])
            matrix[a, a] += data.prior_precision[a]
        entropy = -np.log(solve(matrix, vector, np.intp(0))) / 2
        for a in range(SIZE):
            pull[a] = of_slope * matrix[1, a]  # how the mean follows the role's typical slope
        best, total, typical, typical_square = -np.inf, 0.0, 0.0, 0.0
        for k in range(3):
            fit = SLOPES[k] * vector[1] + SLOPES[k] ** 2 * (pull[1] - 1) / 2
            role[k] = data.log_roles[j, k] + of_slope * fit
            if draw:  # With Gumbel noise, the largest is a draw.
                role[k] -= np.log(rng.standard_exponential())
            best = role[k] if role[k] > best else best
        for k in range(3):
            role[k] = (role[k] == best) if draw else np.exp(role[k] - best)
            total += role[k]
        for k in range(3):
            chance = state.role[j, k] = role[k] / total
            typical += chance * SLOPES[k]
            typical_square += chance * SLOPES[k] ** 2
            entropy -= chance * np.log(chance + 1e-300)
        state.entropy[j], doubt = entropy, typical_square - typical**2
        for a in range(SIZE):
            vector[a] += typical * pull[a]
        if draw:
            _draw_normal(matrix, vector, 0, rng)

        error = sums[j, SIZE, SIZE]
        for a in range(SIZE):
            state.response[j, a] = vector[a]
            state.role_response[j, a] = typical * vector[a] + doubt * pull[a]
            error -= 2 * vector[a] * sums[j, SIZE, a]
            for b in range(SIZE):
                square = matrix[a, b] + vector[a] * vector[b] + doubt * pull[a] * pull[b]
                state.response_square[j, a, b] = square
                error += square * (sums[j, a, b] if a > b else sums[j, b, a])
        shape = data.precision_shape[j] + data.workload[j] / 2
        state.precision[j] = gamma(shape, data.precision_rate[j] + error / 2, draw, rng)


@in_place
def update_exposures(state: State, data: Data, draw: bool, rng: np.random.Generator) -> None:
    """Update the exposures one by one, in several passes, and then the percepts' precision.

    Batches that overlap can trade exposure freely. Overrelaxed draws run along such ridges, where
    plain ones would creep.
    """
    expected, exposure, item_precision = state.expected, state.exposure, state.item_precision
    starts, items, shares = data.cell_starts, data.cell_item, data.cell_share
    percept_precision, beyond = state.percept_precision[0], OVERRELAXATION if draw else 0.0
    residual = expected[:, 0]  # It is turned back at the end.
    for i in range(len(expected)):
        residual[i], expected[i, 1] = state.item[i, 0, 1] - expected[i, 0], 0.0
    for _ in range(passes(data) if draw else 1):
        for j in range(len(exposure)):
            places = range(np.uint64(starts[j]), np.uint64(starts[j + 1]))
            precision, pull = data.members[j], data.members[j] * (data.centre - exposure[j, 0])
            for at in places:
                weight = percept_precision * item_precision[items[at]] * shares[at]
                precision += weight * shares[at]
                pull += weight * residual[items[at]]
            step = (1 + beyond) * pull / precision
            if draw:
                step += rng.standard_normal() * np.sqrt((1 - beyond**2) / precision)
            exposure[j, 0] += step
            exposure[j, 1] = doubt = 0.0 if draw else 1 / precision
            for at in places:
                residual[items[at]] -= step * shares[at]
                if not draw:
                    expected[items[at], 1] += doubt * shares[at] ** 2

    shape, rate = PERCEPT_SHAPE, PERCEPT_RATE
    for i in range(len(expected)):
        mean = state.item[i, 0, 1]
        gap, expected[i, 0] = residual[i], mean - residual[i]
        if data.starts[i + 1] > data.starts[i]:
            variance = state.item[i, 1, 1] - mean**2 + expected[i, 1]
            shape += 0.5
            rate += item_precision[i] * (gap**2 + variance) / 2
    state.percept_precision[0] = gamma(shape, rate, draw, rng)
