"""The annotators' step, for EM and for Gibbs: with no generator, a draw becomes its expectation.

An annotator's parameters are one row of probability vectors, and so are their counts:

    skill, 1 - skill | copying, 1 - copying | habit by class | exposure by class

Without batches, the row ends before the exposure.

Labels are tallied by cell, which is a distinct (annotator, label, echo), by hardness, and by match:
1 if the label is its item's truth, plus 2 if it is the decoy.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bayescrowd.kernels import compiled, inlined
from bayescrowd.models.decoys.model import HARD_STEPS

SKILL, COPYING, HABIT = 0, 2, 4
# A label's echo: how it compares with its source's label.
NO_SOURCE, DIFFERS, SAME = range(3)
# Routes and parameters hold each other back, so a busy annotator alternates between them.
LABELS_PER_REPEAT, MOST_REPEATS = 40, 4


class Chances(NamedTuple):
    """The model's fixed probabilities."""

    floor: float
    decoy_pull: float
    hard_share: float


@inlined
def _routes(
    row: np.ndarray, label: int, echo: int, hard: int, chances: Chances
) -> tuple[float, float, float, float]:
    """The probability of giving a label by knowing, by the decoy, by habit and by copying."""
    # A series for 1 - skill ** steps stays exact where skill is nearly 1.
    unsure = (1 - chances.floor) * row[SKILL + 1] * (1 + hard * _powers(row[SKILL], HARD_STEPS - 1))
    own = 1.0 if echo == NO_SOURCE else row[COPYING + 1]
    return (
        own * (1 - unsure),
        own * unsure * chances.decoy_pull,
        own * unsure * (1 - chances.decoy_pull) * row[HABIT + label],
        row[COPYING] if echo == SAME else 0.0,
    )


@inlined
def _powers(value: float, most: int) -> float:
    """The sum of a value's powers from 1 to `most`."""
    total = 0.0
    for _ in range(most):
        total = value * (1 + total)
    return total


@compiled
def log_response(parameters: np.ndarray, cells: np.ndarray, chances: Chances) -> np.ndarray:
    """By cell and hardness: log P(label) at match 0, and what each other match adds to that."""
    table = np.empty((len(cells), 2, 4))
    for cell in range(len(cells)):
        row, label, echo = parameters[cells[cell, 0]], cells[cell, 1], cells[cell, 2]
        for hard in range(2):
            know, decoy, habit, copy = _routes(row, label, echo, hard, chances)
            rest = habit + copy + 1e-300
            base = table[cell, hard, 0] = np.log(rest)
            table[cell, hard, 1] = np.log(rest + know) - base
            table[cell, hard, 2] = np.log(rest + decoy) - base
            table[cell, hard, 3] = np.log(rest + know + decoy) - base
    return table


@compiled
def _split(count: float, part: float, whole: float, rng: Generator | None) -> float:
    """How many of `count` fall in `part` of `whole`."""
    if count == 0 or part <= 0:
        return 0.0
    if part >= whole:
        return count
    if rng is None:
        return count * part / whole
    if count > 16:
        return float(rng.binomial(int(count), part / whole))
    hits = 0.0
    for _ in range(int(count)):
        hits += rng.random() * whole < part
    return hits


@inlined
def _count_routes(
    tally: np.ndarray,
    cells: np.ndarray,
    row: np.ndarray,
    chances: Chances,
    rng: Generator | None,
    counts: np.ndarray,
) -> None:
    """Divide one annotator's labels among the routes, to count for skill, copying and habit."""
    for hard in range(2):
        knew = guessed = 0.0
        for cell in range(len(cells)):
            label, echo = cells[cell, 1], cells[cell, 2]
            know, decoy, habit, copy = _routes(row, label, echo, hard, chances)
            for match in range(4):
                left = tally[cell, hard, match]
                if left == 0:
                    continue
                by_knowing, by_guessing = know * (match & 1), habit + decoy * (match >> 1)
                if echo != NO_SOURCE:
                    copied = _split(left, copy, copy + by_knowing + by_guessing, rng)
                    left -= copied
                    counts[COPYING] += copied
                    counts[COPYING + 1] += left
                known = _split(left, by_knowing, by_knowing + by_guessing, rng)
                knew += known
                guessed += left - known
                counts[HABIT + label] += _split(left - known, habit, by_guessing, rng)

        # To know by skill is to pass every step. A guess passed some steps, and then failed one.
        steps = HARD_STEPS if hard else 1
        by_skill = (1 - chances.floor) * row[SKILL] ** steps
        counts[SKILL] += steps * _split(knew, by_skill, by_skill + chances.floor, rng)
        counts[SKILL + 1] += guessed
        for remaining in range(steps - 1, 0, -1):
            later = _powers(row[SKILL], remaining)
            guessed = _split(guessed, later, 1 + later, rng)
            counts[SKILL] += guessed


@compiled
def _settle(
    counts: np.ndarray, rng: Generator | None, row: np.ndarray, first: int, stop: int
) -> None:
    """Set a part of a row to a Dirichlet draw, or to its mode in the unconstrained space."""
    total = 0.0
    for at in range(first, stop):
        row[at] = counts[at] if rng is None else max(rng.standard_gamma(counts[at]), 1e-200)
        total += row[at]
    for at in range(first, stop):
        row[at] /= total


@compiled
def update_annotators(
    cells: np.ndarray,
    tally: np.ndarray,
    seen: np.ndarray,
    prior: np.ndarray,
    chances: Chances,
    rng: Generator | None,
    parameters: np.ndarray,
) -> None:
    """Update each annotator, given the tally and the classes `seen` through their exposure."""
    width, counts, stop = prior.shape[1], np.empty(prior.shape[1]), 0
    exposure = HABIT + seen.shape[1]
    for who in range(len(prior)):
        first = stop
        while stop < len(cells) and cells[stop, 0] == who:
            stop += 1
        own, row = tally[first:stop], parameters[who]
        for _ in range(min(1 + int(own.sum() + 0.5) // LABELS_PER_REPEAT, MOST_REPEATS)):
            for at in range(exposure):
                counts[at] = prior[who, at]
            _count_routes(own, cells[first:stop], row, chances, rng, counts)
            _settle(counts, rng, row, SKILL, COPYING)
            _settle(counts, rng, row, COPYING, HABIT)
            _settle(counts, rng, row, HABIT, exposure)
        for at in range(exposure, width):
            counts[at] = prior[who, at] + seen[who, at - exposure]
        _settle(counts, rng, row, exposure, width)
