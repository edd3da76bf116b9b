"""Joint moves of all items against all annotators, which leave the ratings' likelihood as it is.

Ratings cannot tell a linear map of the items' vectors from its inverse on the annotators', and
single updates only creep along such maps. Each move is a one-parameter group exp(t A) on
(1, percept, factor scores, expected percept), and only the priors and the known items judge it.
"""

from typing import NamedTuple

import numpy as np

from bayescrowd.kernels import compiled, internal, nested
from bayescrowd.kinds.ratings import line_kernel
from bayescrowd.models.rating_factors.conditionals import solve
from bayescrowd.models.rating_factors.model import (
    FACTORS,
    PERCEPT_RATE,
    PERCEPT_SHAPE,
)
from bayescrowd.models.rating_factors.state import SIZE, Data, State


class Totals(NamedTuple):
    """All that the priors need to know of a state."""

    item: np.ndarray  # second moments of (item vector, expected percept), weighted by precision
    response: np.ndarray  # second moments
    role_response: np.ndarray
    exposure: np.ndarray  # second moments of (1, exposure), weighted by members
    percept_precision: float
    rated: int
    known: np.ndarray  # second moments of (item vector, known truth), for unrated and rated items
    line: np.ndarray
    centre: float
    prior_precision: np.ndarray
    batches: int


@nested
def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    result = np.zeros((len(left), right.shape[1]))
    for a in range(len(left)):
        for k in range(len(right)):
            for b in range(right.shape[1]):
                result[a, b] += left[a, k] * right[k, b]
    return result


@nested
def _follow(generator: np.ndarray, t: float, start: np.ndarray) -> np.ndarray:
    """exp(t A) start, for a shear, a stretch or a rotation A."""
    square = _product(generator, generator)
    turn = 0.0
    for a in range(SIZE + 1):
        turn += square[a, a]
    first, second = (np.sin(t), 1 - np.cos(t)) if turn < 0 else (np.sinh(t), np.cosh(t) - 1)
    for a in range(SIZE + 1):
        for b in range(SIZE + 1):
            square[a, b] = (
                (a == b) + (first if turn else t) * generator[a, b] + second * square[a, b]
            )
    return _product(square, start)


@internal
def _line_after(forward: np.ndarray, totals: Totals) -> tuple[float, float]:
    """The line undoes the percepts' shift and stretch, or the known items would pin them."""
    line, centre = totals.line, totals.centre
    stretch = line[1] / forward[SIZE, SIZE]
    return line[0] - line[1] * centre + stretch * (centre - forward[SIZE, 0]), stretch


@internal
def _log_known(forward: np.ndarray, totals: Totals, error: np.ndarray) -> float:
    """The log density of the known items and their line after this map, with its Jacobian.

    `error` is room to work in.
    """
    if totals.known[0, 0, 0] + totals.known[1, 0, 0] == 0:
        return 0.0
    (shift, stretch), leftover = _line_after(forward, totals), totals.line[2]
    squares = 0.0
    for rated in range(2):
        for a in range(SIZE):
            error[a] = -stretch * (forward[1, a] if rated else a == 1)
        error[0], error[SIZE] = error[0] - shift + stretch * totals.centre, 1.0
        for a in range(SIZE + 1):
            for b in range(SIZE + 1):
                squares += error[a] * error[b] * totals.known[rated, a, b]
    prior = line_kernel.log_prior(shift, stretch, leftover) - np.log(forward[SIZE, SIZE])
    return prior - squares / leftover**2 / 2


@nested
def _log_prior(forward: np.ndarray, totals: Totals) -> float:
    """The log prior density after this map, with its Jacobian."""
    shift, stretch = forward[SIZE, 0], forward[SIZE, SIZE]
    percept_precision, people = totals.percept_precision / stretch**2, totals.exposure[0, 0]
    back, room = forward.copy(), np.zeros(SIZE + 1)
    volume = solve(back, room, 0)
    if not volume > 0:
        return -np.inf
    shift -= totals.centre
    squares = people * shift**2 + stretch * (
        2 * shift * totals.exposure[0, 1] + stretch * totals.exposure[1, 1]
    )
    for a in range(SIZE + 1):
        for b in range(SIZE + 1):
            gap = (forward[1, a] - forward[SIZE, a]) * (forward[1, b] - forward[SIZE, b])
            squares += percept_precision * gap * totals.item[a, b]
            for k in range(2, SIZE):
                squares += forward[k, a] * forward[k, b] * totals.item[a, b]
    prior = totals.prior_precision
    for a in range(SIZE):
        squares -= 2 * prior[1] * back[a, 1] * totals.role_response[a]
        for b in range(SIZE):
            for k in range(SIZE):
                squares += prior[k] * back[a, k] * back[b, k] * totals.response[a, b]
    return (
        (totals.rated - people) * np.log(volume)
        + (totals.batches - totals.rated - 2 * PERCEPT_SHAPE) * np.log(stretch)
        - PERCEPT_RATE * percept_precision
        - squares / 2
        + _log_known(forward, totals, room)
    )


@nested
def _move(
    generator: np.ndarray,
    forward: np.ndarray,
    totals: Totals,
    draw: bool,
    rng: np.random.Generator,
) -> np.ndarray:
    """Carry the map on along one group: by a slice sample, or by a Newton step if that gains."""
    here = _log_prior(forward, totals)
    if draw:
        level, low = here - rng.standard_exponential(), -0.5 * rng.random()
        high = low + 0.5
        for _ in range(60):
            t = low + (high - low) * rng.random()
            moved = _follow(generator, t, forward)
            if _log_prior(moved, totals) >= level:
                return moved
            low, high = (t, high) if t < 0 else (low, t)
        return forward
    up = _log_prior(_follow(generator, 1e-3, forward), totals)
    down = _log_prior(_follow(generator, -1e-3, forward), totals)
    t = 1e-3 * (up - down) / (2 * abs(2 * here - up - down) + 1e-12)
    moved = _follow(generator, min(max(t, -0.25), 0.25), forward)
    return moved if _log_prior(moved, totals) > here else forward


@nested
def _totals(state: State, data: Data) -> Totals:
    item, response = np.zeros((SIZE + 1, SIZE + 1)), np.zeros((SIZE, SIZE))
    role_response, exposure, rated = np.zeros(SIZE), np.zeros((2, 2)), 0
    known = np.zeros((2, SIZE + 1, SIZE + 1))
    for i in range(len(state.item)):
        is_rated = data.starts[i + 1] > data.starts[i]
        if not np.isnan(data.known[i]):
            moments = known[int(is_rated)]
            moments[SIZE, SIZE] += data.known[i] ** 2
            for a in range(SIZE):
                moments[SIZE, a] += 2 * data.known[i] * state.item[i, 0, a]  # for both triangles
                for b in range(SIZE):
                    moments[a, b] += state.item[i, a, b]
        if is_rated:
            rated += 1
            weight, expected = state.item_precision[i], state.expected[i, 0]
            item[SIZE, SIZE] += weight * (expected**2 + state.expected[i, 1])
            for a in range(SIZE):
                item[a, SIZE] = item[SIZE, a] = (
                    item[a, SIZE] + weight * expected * state.item[i, 0, a]
                )
                for b in range(SIZE):
                    item[a, b] += weight * state.item[i, a, b]
    for j in range(len(state.exposure)):
        exposure[0, 0] += data.members[j]
        exposure[0, 1] += data.members[j] * state.exposure[j, 0]
        exposure[1, 1] += data.members[j] * (state.exposure[j, 0] ** 2 + state.exposure[j, 1])
    for j in range(len(state.response)):
        for a in range(SIZE):
            role_response[a] += state.role_response[j, a]
            for b in range(SIZE):
                response[a, b] += state.response_square[j, a, b]
    return Totals(
        item,
        response,
        role_response,
        exposure,
        state.percept_precision[0],
        rated,
        known,
        state.line,
        data.centre,
        data.prior_precision,
        len(data.members),
    )


@nested
def _map_moments(moments: np.ndarray, matrix: np.ndarray, chosen: np.ndarray) -> None:
    """Replace each chosen second moment M by matrix M matrix'."""
    half = np.empty((SIZE, SIZE))
    for at in range(len(moments)):
        if not chosen[at]:
            continue
        for a in range(SIZE):
            for b in range(SIZE):
                half[a, b] = 0.0
                for k in range(SIZE):
                    half[a, b] += matrix[a, k] * moments[at, k, b]
        for a in range(SIZE):
            for b in range(SIZE):
                moments[at, a, b] = 0.0
                for k in range(SIZE):
                    moments[at, a, b] += half[a, k] * matrix[b, k]


@compiled
def move_jointly(state: State, data: Data, draw: bool, rng: np.random.Generator) -> None:
    """Shift, stretch, shear and rotate all rated items against all annotators."""
    totals, forward = _totals(state, data), np.eye(SIZE + 1)
    for k in range(1, SIZE):
        for other in range(SIZE):
            generator = np.zeros((SIZE + 1, SIZE + 1))
            generator[k, other] = 1.0
            if k == 1 and other < 2:  # The exposures shift and stretch with the percepts.
                generator[SIZE, other * SIZE] = 1.0
            elif k == 1:  # A rotation into a factor, about the middle of the expected percepts.
                stretch = forward[SIZE, SIZE]
                sd = stretch / np.sqrt(totals.percept_precision)
                middle = forward[SIZE, 0] + stretch * totals.item[0, SIZE] / totals.item[0, 0]
                generator[1, other], generator[other, 1] = sd, -1 / sd
                generator[other, 0] = middle / sd
            forward = _move(generator, forward, totals, draw, rng)
    back = forward.copy()
    solve(back, np.zeros(SIZE), 0)
    back = back[:SIZE, :SIZE].copy()
    if draw and rng.random() < 0.5:  # The factors have no preferred axes: reflect them at random.
        axis, mirror = rng.standard_normal(FACTORS), np.eye(SIZE + 1)
        for a in range(FACTORS):
            for b in range(FACTORS):
                mirror[2 + a, 2 + b] -= 2 * axis[a] * axis[b] / (axis * axis).sum()
        forward, back = _product(mirror, forward), _product(back, mirror[:SIZE, :SIZE].copy())

    is_rated = data.starts[1:] > data.starts[:-1]
    _map_moments(state.item, forward, is_rated)
    _map_moments(state.response_square, back.T.copy(), data.workload >= 0)
    moved = _product(state.response, back)
    shift, stretch = forward[SIZE, 0], forward[SIZE, SIZE]
    for j in range(len(moved)):
        for a in range(SIZE):
            state.response[j, a] = moved[j, a]
    for moments in (state.exposure, state.expected):
        for at in range(len(moments)):
            moments[at, 0] = shift + stretch * moments[at, 0]
            moments[at, 1] *= stretch**2
    for i in range(len(state.item)):
        if not is_rated[i]:
            state.expected[i, 0] = data.centre
    state.percept_precision[0] /= stretch**2
    state.line[0], state.line[1] = _line_after(forward, totals)
