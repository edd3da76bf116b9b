"""Gibbs steps in which the percepts move with what they depend on, for the sampler alone.

Where each item's annotators say nearly where it lies, as in a sorted file, percepts and exposures
pin each other, and both pin the biases. These steps hold each percept's distance from its expected
value instead: the non-centred form, interwoven with the centred one of the conditionals.
"""

import numpy as np

from bayescrowd.kernels import compiled, in_place, internal
from bayescrowd.kinds.ratings import line_kernel
from bayescrowd.models.rating_factors.conditionals import OVERRELAXATION, passes
from bayescrowd.models.rating_factors.model import (
    PERCEPT_RATE,
    PERCEPT_SHAPE,
)
from bayescrowd.models.rating_factors.state import SIZE, Data, State


def move_percepts(
    state: State, data: Data, line_step: np.ndarray | None, rng: np.random.Generator
) -> None:
    """Draw the line, each batch's exposure and bias, and the percepts' spread.

    With no known item `line_step` is None.
    """
    information, score, cells = evidence(state, data)
    if line_step is not None:
        _draw_line(state, data, information, score, line_step, rng)
        information, score, cells = evidence(state, data)
        (shift, stretch, leftover), at = state.line, data.known_items
        error = data.known[at] - shift - stretch * (state.item[at, 0, 1] - data.centre)
        information[at] += (stretch / leftover) ** 2
        score[at] += stretch * error / leftover**2
    moved, (biases, leaned) = np.zeros(len(score)), np.zeros((2, len(data.members)))
    _draw_levels(state, data, information, score, cells, moved, biases, leaned, rng)
    _draw_spread(state, data, information, score, rng)


@internal
def shift_entry(square: np.ndarray, vector: np.ndarray, at: int, step: float) -> None:
    """Move one entry of a drawn vector, and its outer product with it."""
    vector[at] += step
    for a in range(SIZE):
        square[at, a] = square[a, at] = vector[at] * vector[a]


def evidence(state: State, data: Data) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By item, the ratings' information about the percept and their score for it.

    Also by cell, the sums of the ratings' precisions, and of those times slope and times residual.
    """
    (information, score), cells = np.zeros((2, len(state.item))), np.zeros((len(data.cell_item), 3))
    _add_evidence(state, data, information, score, cells)
    return information, score, cells


@in_place
def _add_evidence(
    state: State, data: Data, information: np.ndarray, score: np.ndarray, cells: np.ndarray
) -> None:
    response, items = state.response, state.item
    for i in range(len(items)):
        for row in range(np.uint64(data.starts[i]), np.uint64(data.starts[i + 1])):
            j, residual, cell = data.annotator[row], data.rating[row], data.cell[row]
            for a in range(SIZE):
                residual -= response[j, a] * items[i, 0, a]
            weight = state.weight[row] * state.precision[j] * state.item_precision[i]
            information[i] += weight * response[j, 1] ** 2
            score[i] += weight * response[j, 1] * residual
            cells[cell, 0] += weight
            cells[cell, 1] += weight * response[j, 1]
            cells[cell, 2] += weight * residual


@compiled
def _draw_line(
    state: State,
    data: Data,
    information: np.ndarray,
    score: np.ndarray,
    step: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """The line with the known items' percepts integrated out, and then those percepts."""
    known = data.known_items
    anchors = line_kernel.Anchors(data.known[known], np.empty(len(known)), np.empty(len(known)))
    for at, i in enumerate(known):
        is_rated, percept = data.starts[i + 1] > data.starts[i], state.item[i, 0, 1]
        prior = state.item_precision[i] * (state.percept_precision[0] if is_rated else 1.0)
        anchors.variance[at] = 1 / (prior + information[i])
        pull = score[i] + prior * (state.expected[i, 0] - percept)
        anchors.mean[at] = percept - data.centre + anchors.variance[at] * pull
    line_kernel.draw_line(state.line, anchors, step, rng)
    shift, stretch, leftover = state.line
    for at, i in enumerate(known):
        precision = 1 / anchors.variance[at] + (stretch / leftover) ** 2
        error = anchors.truth[at] - shift - stretch * anchors.mean[at]
        percept = anchors.mean[at] + stretch * error / leftover**2 / precision
        percept += data.centre + rng.standard_normal() / np.sqrt(precision)
        shift_entry(state.item[i], state.item[i, 0], 1, percept - state.item[i, 0, 1])


@in_place
def _draw_levels(
    state: State,
    data: Data,
    information: np.ndarray,
    score: np.ndarray,
    cells: np.ndarray,
    moved: np.ndarray,
    biases: np.ndarray,
    leaned: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """For each batch, one overrelaxed draw of two steps: of its exposure, and of all its biases.

    The percepts follow, and `score` is kept up to date. The last three arrays are zeros to work in.
    """
    starts, items, shares = data.cell_starts, data.cell_item, data.cell_share
    for j in range(len(data.batch)):
        biases[data.batch[j]] += state.response[j, 0]
    reach, noise = 1 + OVERRELAXATION, np.sqrt(1 - OVERRELAXATION**2)
    for _ in range(passes(data)):
        for batch in range(len(biases)):
            members = data.members[batch]
            places = range(np.uint64(starts[batch]), np.uint64(starts[batch + 1]))
            of_exposure, of_both, of_bias = members, 0.0, members * data.prior_precision[0]
            to_exposure = members * (data.centre - state.exposure[batch, 0])
            to_bias = -data.prior_precision[0] * (biases[batch] + members * leaned[batch])
            for at in places:
                of_exposure += shares[at] ** 2 * information[items[at]]
                of_both += shares[at] * cells[at, 1]
                of_bias += cells[at, 0]
                to_exposure += shares[at] * score[items[at]]
                to_bias += cells[at, 2] - leaned[batch] * cells[at, 0]
                to_bias -= moved[items[at]] * cells[at, 1]
            marginal = of_exposure - of_both**2 / of_bias
            step = reach * (to_exposure - of_both * to_bias / of_bias) / marginal
            step += noise * rng.standard_normal() / np.sqrt(marginal)
            lean = (reach * to_bias - of_both * step) / of_bias
            lean += noise * rng.standard_normal() / np.sqrt(of_bias)
            state.exposure[batch, 0] += step
            leaned[batch] += lean
            for at in places:
                moved[items[at]] += step * shares[at]
                score[items[at]] -= step * shares[at] * information[items[at]] + lean * cells[at, 1]
    for j in range(len(data.batch)):
        shift_entry(state.response_square[j], state.response[j], np.intp(0), leaned[data.batch[j]])
    for i in range(len(moved)):
        shift_entry(state.item[i], state.item[i, 0], np.intp(1), moved[i])
        state.expected[i, 0] += moved[i]


@in_place
def _draw_spread(
    state: State, data: Data, information: np.ndarray, score: np.ndarray, rng: np.random.Generator
) -> None:
    """Scale the percepts' distances and prior sd: the likelihood proposes, the prior judges."""
    precision = pull = 0.0
    for i in range(len(score)):
        if data.starts[i + 1] > data.starts[i]:
            distance = state.item[i, 0, 1] - state.expected[i, 0]
            precision += information[i] * distance**2
            pull += score[i] * distance
    factor = 1 + pull / precision + rng.standard_normal() / np.sqrt(precision)
    loss = (2 * PERCEPT_SHAPE + 1) * np.log(factor)
    loss += PERCEPT_RATE * state.percept_precision[0] * (factor**-2 - 1)
    if factor > 0 and loss < rng.standard_exponential():
        state.percept_precision[0] /= factor**2
        for i in range(len(score)):
            if data.starts[i + 1] > data.starts[i]:
                distance = state.item[i, 0, 1] - state.expected[i, 0]
                shift_entry(state.item[i], state.item[i, 0], np.intp(1), (factor - 1) * distance)
