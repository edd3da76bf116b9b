"""The annotators' step, for EM and for Gibbs: without `draw`, a draw becomes its expectation.

An annotator's parameters are one row of probability vectors, and so are their counts:

    skill, 1 - skill | copying, 1 - copying | habit by class | exposure by class

Without batches, the row ends before the exposure.

Labels are tallied by cell, which is a distinct (annotator, label, echo), and then by state: the sum
of `TRUTH` if the label is its item's truth, `DECOY` if it is the decoy, and `HARD` if the item is.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from bayescrowd.kernels import in_place, internal
from bayescrowd.kernels.binomial import binomial
from bayescrowd.models.decoys.model import HARD_STEPS
from bayescrowd.models.decoys.sources import NO_SOURCE, SAME

SKILL, COPYING, HABIT = 0, 2, 4
TRUTH, DECOY, BOTH, HARD = 1, 2, 3, 4
# Routes and parameters hold each other back, so a busy annotator alternates between them.
LABELS_PER_REPEAT, MOST_REPEATS = 40, 4
# Gibbs frees the skill from the routes, and only the habit is left to need repeats.
LABELS_PER_DRAWN_REPEAT, FEWEST_TO_SLICE, MOST_TRIES = 120, 5, 30
SLICE_WIDTH = 6.0
"""Over the root of someone's label count, this is a few posterior sds of their skill."""


class Chances(NamedTuple):
    """The model's fixed probabilities."""

    floor: float
    decoy_pull: float
    hard_share: float


@internal
def _powers(value: float, most: int) -> float:
    """The sum of a value's powers from 1 to `most`."""
    total = 0.0
    for _ in range(most):
        total = value * (1 + total)
    return total


@internal
def _routes(
    rows: ndarray, cells: ndarray, cell: int, hard: int, chances: Chances
) -> tuple[float, float, float, float]:
    """The probability of giving a label by knowing, by the decoy, by habit and by copying."""
    who, label, echo = cells[cell, 0], cells[cell, 1], cells[cell, 2]
    # A series for 1 - skill ** steps stays exact where skill is nearly 1.
    series = 1 + hard * _powers(rows[who, SKILL], HARD_STEPS - 1)
    unsure = (1 - chances.floor) * rows[who, SKILL + 1] * series
    own = 1.0 if echo == NO_SOURCE else rows[who, COPYING + 1]
    return (
        own * (1 - unsure),
        own * unsure * chances.decoy_pull,
        own * unsure * (1 - chances.decoy_pull) * rows[who, HABIT + label],
        rows[who, COPYING] if echo == SAME else 0.0,
    )


@in_place
def responses(rows: ndarray, cells: ndarray, chances: Chances, table: ndarray) -> None:
    """By cell and state: P(label) if it has no role, and the factor that each role puts on that."""
    for cell in range(len(cells)):
        for hard in range(2):
            know, decoy, habit, copy = _routes(rows, cells, cell, hard, chances)
            rest = table[cell, HARD * hard] = habit + copy + 1e-300
            table[cell, HARD * hard + TRUTH] = 1 + know * (1 / rest)
            table[cell, HARD * hard + DECOY] = 1 + decoy * (1 / rest)
            table[cell, HARD * hard + BOTH] = 1 + (know + decoy) * (1 / rest)


@internal
def _split(count: float, part: float, others: float, draw: bool, rng: Generator) -> float:
    """How many of `count` fall in `part`, and not in `others`."""
    if count == 0:
        return 0.0
    chance = part / (part + others + 1e-300)
    return float(binomial(rng, int(count), chance)) if draw else count * chance


@internal
def _count_routes(
    tally: ndarray,
    cells: ndarray,
    first: int,
    stop: int,
    rows: ndarray,
    chances: Chances,
    draw: bool,
    rng: Generator,
    counts: ndarray,
) -> None:
    """Divide one annotator's cells among the routes, to count for skill, copying and habit."""
    skill = rows[cells[first, 0], SKILL]
    for hard in range(2):
        knew = guessed = either = know = decoy = 0.0
        for cell in range(first, stop):
            label, echo = cells[cell, 1], cells[cell, 2]
            know, decoy, habit, copy = _routes(rows, cells, cell, hard, chances)
            for match in range(HARD):
                left = tally[cell, HARD * hard + match]
                by_role = know * (match & 1) + decoy * (match >> 1)
                if echo != NO_SOURCE:
                    copied = _split(left, copy, by_role + habit, draw, rng) if copy else 0.0
                    left -= copied
                    counts[COPYING] += copied
                    counts[COPYING + 1] += left
                by_habit = _split(left, habit, by_role, draw, rng) if match else left
                counts[HABIT + label] += by_habit
                guessed += left if match < BOTH and match != TRUTH else by_habit
                knew += (left - by_habit) * (match == TRUTH)
                either += (left - by_habit) * (match == BOTH)
        # The odds of knowing against falling for the decoy are the same in every cell.
        fell = _split(either, decoy, know, draw, rng)
        knew, guessed = knew + either - fell, guessed + fell

        # To know by skill is to pass every step. A guess passed some steps, and then failed one.
        steps = HARD_STEPS if hard else 1
        by_skill = (1 - chances.floor) * (skill**HARD_STEPS if hard else skill)
        counts[SKILL] += steps * _split(knew, by_skill, chances.floor, draw, rng)
        counts[SKILL + 1] += guessed
        for passed in range(1, steps):
            guessed = _split(guessed, _powers(skill, steps - passed), 1.0, draw, rng)
            counts[SKILL] += guessed


@internal
def _slice_skill(
    tally: ndarray,
    cells: ndarray,
    first: int,
    stop: int,
    rows: ndarray,
    prior: ndarray,
    chances: Chances,
    width: float,
    rng: Generator,
) -> None:
    """Draw a skill with the routes summed out, by slice sampling within a window `width` wide.

    It is the skill that the routes hold back most. Try 0 sets the level, at the present skill.
    """
    who = cells[first, 0]
    skill, complement = rows[who, SKILL], rows[who, SKILL + 1]
    low = skill - width * rng.random()
    low, high, level = low if low > 0 else 0.0, low + width if low + width < 1 else 1.0, 0.0
    for tries in range(MOST_TRIES):
        height = 0.0
        for at in range(SKILL, COPYING):
            if prior[who, at] != 1:
                height += (prior[who, at] - 1) * np.log(rows[who, at])
        for hard in range(2):
            guessed = decoy = 0.0
            for cell in range(first, stop):
                know, decoy, habit, copy = _routes(rows, cells, cell, hard, chances)
                for match in range(HARD):
                    count = tally[cell, HARD * hard + match]
                    if not (match & TRUTH or copy):
                        guessed += count
                    elif count:
                        by_role = know * (match & 1) + decoy * (match >> 1)
                        height += count * np.log(by_role + habit + copy)
            # Each sure guess has a probability in proportion to that of falling for the decoy.
            if guessed:
                height += guessed * np.log(decoy)
        if not tries:
            level = height + np.log(rng.random())
        elif height > level:
            return
        elif rows[who, SKILL] < skill:
            low = rows[who, SKILL]
        else:
            high = rows[who, SKILL]
        rows[who, SKILL] = low + (high - low) * rng.random()
        rows[who, SKILL + 1] = 1 - rows[who, SKILL]
    rows[who, SKILL], rows[who, SKILL + 1] = skill, complement


@in_place
def update_annotators(
    cells: ndarray,
    tally: ndarray,
    seen: ndarray,
    prior: ndarray,
    chances: Chances,
    draw: bool,
    rng: Generator,
    counts: ndarray,
    rows: ndarray,
) -> None:
    """Update each annotator, given the tally and the classes `seen` through their exposure.

    `counts` is room for one row.
    """
    width, stop = prior.shape[1], np.intp(0)
    exposure = HABIT + seen.shape[1]
    ends = SKILL, COPYING, HABIT, exposure, width
    for who in range(len(prior)):
        first, labels = stop, 0.5
        while stop < len(cells) and cells[stop, 0] == who:
            for state in range(2 * HARD):
                labels += tally[stop, state]
            stop += 1
        if draw and labels > FEWEST_TO_SLICE:
            _slice_skill(
                tally, cells, first, stop, rows, prior, chances, SLICE_WIDTH / np.sqrt(labels), rng
            )
        repeats = int(labels / (LABELS_PER_DRAWN_REPEAT if draw else LABELS_PER_REPEAT))
        for repeat in range(repeats + 1 if repeats < MOST_REPEATS else MOST_REPEATS):
            for at in range(width):
                counts[at] = prior[who, at] + (seen[who, at - exposure] if at >= exposure else 0.0)
            if first < stop:
                _count_routes(tally, cells, first, stop, rows, chances, draw, rng, counts)
            # Each part becomes a Dirichlet draw, or its mode in the unconstrained space.
            for part in range(3 if repeat else 4):
                total = 0.0
                for at in range(ends[part], ends[part + 1]):
                    if draw:
                        counts[at] = rng.standard_gamma(counts[at]) + 1e-200
                    total += counts[at]
                for at in range(ends[part], ends[part + 1]):
                    rows[who, at] = counts[at] / total
