"""Joint moves of all items against all annotators, which leave the ratings' likelihood as it is.

Ratings cannot tell a linear map of the items' vectors from its inverse on the annotators', and
single updates only creep along such maps. Each move is a one-parameter group exp(t A) on
(1, percept, factor scores, expected percept), and only the priors and the known items judge it.
"""

from typing import NamedTuple

import numpy as np

from bayescrowd.kernels import in_place, internal, nested
from bayescrowd.kinds.ratings import line_kernel
from bayescrowd.models.rating_factors.conditionals import solve
from bayescrowd.models.rating_factors.model import PERCEPT_RATE, PERCEPT_SHAPE
from bayescrowd.models.rating_factors.state import SIZE, Data, State

WIDTH = SIZE + 1
# The matrices to work in: the map so far, a move's A and its square, a trial map, the transposed
# inverse of that, and one to spare.
FORWARD, GENERATOR, SQUARE, TRIAL, BACK, SPARE = range(6)
IDENTITY = np.eye(WIDTH)


class Totals(NamedTuple):
    """All that the priors need to know of a state."""

    item: np.ndarray  # second moments of (item vector, expected percept), weighted by precision
    response: np.ndarray  # second moments, and in the last row the sum of `role_response`
    exposure: np.ndarray  # second moments of (1, exposure), weighted by members
    percept_precision: float
    rated: int
    line: np.ndarray
    centre: float
    prior_precision: np.ndarray
    batches: int


def move_jointly(state: State, data: Data, draw: bool, rng: np.random.Generator) -> None:
    """Shift, stretch, shear and rotate all rated items against all annotators."""
    item, response, exposure = np.zeros((3, WIDTH, WIDTH))
    rated = _add_up(state, data, item, response, exposure)
    priors = state.line, data.centre, data.prior_precision, len(data.members)
    totals = Totals(item, response, exposure, state.percept_precision[0], rated, *priors)
    known, maps = _known_moments(state, data), np.zeros((SPARE + 1, WIDTH, WIDTH))
    maps[FORWARD] = IDENTITY
    _find_map(maps, totals, known, draw, rng)
    _apply_map(state, data, maps)
    if known is not None:
        state.line[:2] = _line_after(maps[FORWARD], totals)


def _known_moments(state: State, data: Data) -> np.ndarray | None:
    """Second moments of (item vector, known truth), for the unrated and the rated known items."""
    if not len(at := data.known_items):
        return None
    truth, moments = data.known[at], np.zeros((len(at), WIDTH, WIDTH))
    moments[:, :SIZE, :SIZE], moments[:, SIZE, SIZE] = state.item[at], truth**2
    moments[:, SIZE, :SIZE] = 2 * truth[:, None] * state.item[at, 0]  # for both triangles
    is_rated = data.starts[at + 1] > data.starts[at]
    return np.array([moments[~is_rated].sum(axis=0), moments[is_rated].sum(axis=0)])


@in_place
def _add_up(
    state: State, data: Data, item: np.ndarray, response: np.ndarray, exposure: np.ndarray
) -> int:
    """Fill those fields of `Totals`, and return the number of rated items."""
    rated, items = 0, state.item
    for i in range(len(items)):
        if data.starts[i + 1] > data.starts[i]:
            rated += 1
            weight, expected = state.item_precision[i], state.expected[i, 0]
            item[SIZE, SIZE] += weight * (expected**2 + state.expected[i, 1])
            for a in range(SIZE):
                item[a, SIZE] = item[SIZE, a] = item[a, SIZE] + weight * expected * items[i, 0, a]
                for b in range(SIZE):
                    item[a, b] += weight * items[i, a, b]
    for j in range(len(state.exposure)):
        members, mean = data.members[j], state.exposure[j, 0]
        exposure[0, 0] += members
        exposure[0, 1] += members * mean
        exposure[1, 1] += members * (mean**2 + state.exposure[j, 1])
    for j in range(len(state.response)):
        for a in range(SIZE):
            response[SIZE, a] += state.role_response[j, a]
            for b in range(SIZE):
                response[a, b] += state.response_square[j, a, b]
    return rated


@in_place
def _line_after(forward: np.ndarray, totals: Totals) -> tuple[float, float]:
    """The line undoes the percepts' shift and stretch, or the known items would pin them."""
    line, centre = totals.line, totals.centre
    stretch = line[1] / forward[SIZE, SIZE]
    return line[0] - line[1] * centre + stretch * (centre - forward[SIZE, 0]), stretch


@internal
def _log_known(forward: np.ndarray, totals: Totals, known: np.ndarray, error: np.ndarray) -> float:
    """The log density of the known items and their line after this map, with its Jacobian.

    `error` is room to work in.
    """
    (shift, stretch), leftover = _line_after(forward, totals), totals.line[2]
    squares = 0.0
    for rated in range(2):
        for a in range(SIZE):
            error[a] = -stretch * (forward[1, a] if rated else a == 1)
        error[0], error[SIZE] = error[0] - shift + stretch * totals.centre, 1.0
        for a in range(WIDTH):
            for b in range(WIDTH):
                squares += error[a] * error[b] * known[rated, a, b]
    prior = line_kernel.log_prior(shift, stretch, leftover) - np.log(forward[SIZE, SIZE])
    return prior - squares / leftover**2 / 2


@nested
def _try(
    t: float, turn: float, maps: np.ndarray, totals: Totals, known: np.ndarray | None
) -> float:
    """Make exp(t A) times the map the trial, and return the log prior after it, with its Jacobian.

    `turn` is the trace of A squared: 0 for a shear, more for a stretch and less for a rotation.
    """
    trial, back, room = maps[TRIAL], maps[BACK], maps[SPARE, 0]
    first, second = (np.sin(t), 1 - np.cos(t)) if turn < 0 else (np.sinh(t), np.cosh(t) - 1)
    for a in range(WIDTH):
        for b in range(WIDTH):
            entry = maps[FORWARD, a, b]
            for k in range(WIDTH):
                step = (first if turn else t) * maps[GENERATOR, a, k] + second * maps[SQUARE, a, k]
                entry += step * maps[FORWARD, k, b]
            trial[a, b] = back[b, a] = entry
        room[a] = 0.0
    volume = solve(back, room, np.intp(0))
    if not volume > 0:
        return -np.inf

    shift, stretch = trial[SIZE, 0] - totals.centre, trial[SIZE, SIZE]
    item, response, exposure, percept_precision, rated, _, _, prior, batches = totals
    percept_precision, people = percept_precision / stretch**2, exposure[0, 0]
    squares = people * shift**2 + stretch * (2 * shift * exposure[0, 1] + stretch * exposure[1, 1])
    for a in range(WIDTH):
        for b in range(WIDTH):
            gap = (trial[1, a] - trial[SIZE, a]) * (trial[1, b] - trial[SIZE, b])
            squares += percept_precision * gap * item[a, b]
            for k in range(2, SIZE):
                squares += trial[k, a] * trial[k, b] * item[a, b]
    for a in range(SIZE):
        squares -= 2 * prior[1] * back[1, a] * response[SIZE, a]
        for b in range(SIZE):
            for k in range(SIZE):
                squares += prior[k] * back[k, a] * back[k, b] * response[a, b]
    density = (
        (rated - people) * np.log(volume)
        + (batches - rated - 2 * PERCEPT_SHAPE) * np.log(stretch)
        - PERCEPT_RATE * percept_precision
        - squares / 2
    )
    if known is not None:
        density += _log_known(trial, totals, known, room)
    return density


@in_place
def _find_map(
    maps: np.ndarray, totals: Totals, known: np.ndarray | None, draw: bool, rng: np.random.Generator
) -> None:
    """Carry the map along each group: by a slice sample, or by a Newton step if that gains."""
    forward, generator, square = maps[FORWARD], maps[GENERATOR], maps[SQUARE]
    here = _try(0.0, 0.0, maps, totals, known)
    for group in range(SIZE, SIZE * SIZE):
        k, other, turn = group // SIZE, group % SIZE, 0.0
        generator[k, other] = 1.0
        if k == 1 and other < 2:  # The exposures shift and stretch with the percepts.
            generator[SIZE, other * SIZE] = 1.0
        elif k == 1:  # A rotation into a factor, about the middle of the expected percepts.
            stretch = forward[SIZE, SIZE]
            sd = stretch / np.sqrt(totals.percept_precision)
            middle = forward[SIZE, 0] + stretch * totals.item[0, SIZE] / totals.item[0, 0]
            generator[1, other], generator[other, 1], generator[other, 0] = sd, -1 / sd, middle / sd
        for a in range(WIDTH):
            for b in range(WIDTH):
                square[a, b] = 0.0
                for c in range(WIDTH):
                    square[a, b] += generator[a, c] * generator[c, b]
            turn += square[a, a]
        level = there = here
        if draw:
            level, low = here - rng.standard_exponential(), -0.5 * rng.random()
            high = low + 0.5
            for _ in range(60):
                t = low + (high - low) * rng.random()
                there = _try(t, turn, maps, totals, known)
                if there > level:
                    break
                low, high = (t, high) if t < 0 else (low, t)
        else:
            up, down = _try(1e-3, turn, maps, totals, known), _try(-1e-3, turn, maps, totals, known)
            step = 1e-3 * (up - down) / (2 * np.abs(2 * here - up - down) + 1e-12)
            there = _try(np.minimum(np.maximum(step, -0.25), 0.25), turn, maps, totals, known)
        here = there if there > level else here
        for a in range(WIDTH):
            for b in range(WIDTH):
                generator[a, b] = 0.0
                if there > level:
                    forward[a, b] = maps[TRIAL, a, b]
    _try(0.0, 0.0, maps, totals, known)  # for the inverse
    if draw and rng.random() < 0.5:  # The factors, which are two, have no preferred axes.
        x, y = rng.standard_normal(), rng.standard_normal()
        for at in (FORWARD, BACK):
            for b in range(WIDTH):
                along = 2 * (x * maps[at, 2, b] + y * maps[at, 3, b]) / (x * x + y * y)
                maps[at, 2, b] -= along * x
                maps[at, 3, b] -= along * y


@internal
def _times_transposed(left: np.ndarray, right: np.ndarray, product: np.ndarray) -> None:
    for a in range(SIZE):
        for b in range(SIZE):
            entry = 0.0
            for k in range(SIZE):
                entry += left[a, k] * right[b, k]
            product[a, b] = entry


@internal
def _map_moments(moments: np.ndarray, matrix: np.ndarray, half: np.ndarray) -> None:
    """Replace a second moment M by matrix M matrix'. `half` is room to work in."""
    _times_transposed(matrix, moments, half)
    _times_transposed(half, matrix, moments)


@in_place
def _apply_map(state: State, data: Data, maps: np.ndarray) -> None:
    forward, back, room = maps[FORWARD], maps[BACK], maps[SPARE]
    shift, stretch = forward[SIZE, 0], forward[SIZE, SIZE]
    expected, response, exposure = state.expected, state.response, state.exposure
    for i in range(len(expected)):
        expected[i, 1] *= stretch**2
        if data.starts[i + 1] > data.starts[i]:
            _map_moments(state.item[i], forward, room)
            expected[i, 0] = shift + stretch * expected[i, 0]
        else:
            expected[i, 0] = data.centre
    for j in range(len(response)):
        _map_moments(state.response_square[j], back, room)
        for a in range(SIZE):
            room[0, a], response[j, a] = response[j, a], 0.0
        for a in range(SIZE):
            for b in range(SIZE):
                response[j, a] += back[a, b] * room[0, b]
    for j in range(len(exposure)):
        exposure[j, 0] = shift + stretch * exposure[j, 0]
        exposure[j, 1] *= stretch**2
    state.percept_precision[0] /= stretch**2
