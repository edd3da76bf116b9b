"""What both kernels share: the state, and an item's posterior over its looks.

A look is a pair of classes: the one in front, and the one that lures.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from bayescrowd.kernels import compiled, inlined
from bayescrowd.models.hard_items.model import HIDDEN, REVERSED, UPRIGHT

# With these floors, a product that is rescaled so often cannot underflow.
LEAST_CHANCE, LEAST_LIKELIHOOD, RESCALE_EVERY = 1e-12, 1e-200, 8


class Parameters(NamedTuple):
    """The model's continuous variables, but for the confusion matrices. Scalars have one entry."""

    prevalence: ndarray
    hard_share: ndarray
    rivals: ndarray
    strength: ndarray
    skill: ndarray
    sway: ndarray


class Priors(NamedTuple):
    """Dirichlet counts, Beta counts by annotator, and the limits and rate of the two scalars."""

    classes: ndarray
    rivals: ndarray
    skill: ndarray
    sway: ndarray
    most_hard: float
    least_strength: float
    strength_rate: float


class Counts(NamedTuple):
    """Labels by annotator, given and perceived class; those plus their prior; and its sums."""

    reports: ndarray
    cells: ndarray
    totals: ndarray


class Tallies(NamedTuple):
    """What a pass over the items counts toward the parameters. Pairs are (yes, no)."""

    classes: ndarray
    hard: ndarray
    rivals: ndarray
    skill: ndarray
    sway: ndarray


@compiled
def clear(tallies: Tallies) -> None:
    """Set every tally to 0."""
    tallies.classes.fill(0.0)
    tallies.hard.fill(0.0)
    tallies.rivals.fill(0.0)
    tallies.skill.fill(0.0)
    tallies.sway.fill(0.0)


@compiled
def add_prior(now: Parameters, counts: Counts) -> None:
    """Set `cells` to the reports plus their prior, and `totals` to its sums over given classes."""
    reports, cells, totals = counts
    strength, rivals, skill = now.strength[0], now.rivals, now.skill
    for who in range(len(reports)):
        right, wrong = strength * skill[who], strength * (1 - skill[who])
        for seen in range(len(rivals)):
            total = 0.0
            for given in range(len(rivals)):
                prior = right if given == seen else wrong * rivals[seen, given]
                cells[who, given, seen] = reports[who, given, seen] + prior
                total += cells[who, given, seen]
            totals[who, seen] = total


@inlined
def fold(likelihood: ndarray, chances: ndarray, row: int, lured: float, size: int) -> None:
    """Multiply one label into the likelihood of each look."""
    for front in range(size):
        steady = (1 - lured) * chances[np.uint64(row * size + front)]
        for lure in range(size):
            followed = lured * chances[np.uint64(row * size + lure)]
            likelihood[np.uint64(front * size + lure)] *= steady + followed
    if row % RESCALE_EVERY == RESCALE_EVERY - 1:
        top = 0.0
        for look in range(size * size):
            top = max(top, likelihood[look])
        for look in range(size * size):
            likelihood[look] = max(likelihood[look] / top, LEAST_LIKELIHOOD)


@inlined
def hard_looks(
    likelihood: ndarray, truth: int, rival: int, size: int
) -> tuple[float, float, float]:
    """The weights of a hard item's three looks."""
    return (
        UPRIGHT * likelihood[np.uint64(truth * size + rival)],
        REVERSED * likelihood[np.uint64(rival * size + truth)],
        HIDDEN * likelihood[np.uint64(rival * size + rival)],
    )


@inlined
def judge(
    likelihood: ndarray,
    known: int,
    prevalence: ndarray,
    hard_share: float,
    rivals: ndarray,
    weights: ndarray,
    size: int,
) -> tuple[float, float]:
    """Fill in each class's weight. Returns their sum, and the chance that the item is hard."""
    total = total_hard = 0.0
    for truth in range(size):
        hard = 0.0
        for rival in range(size):
            upright, reverse, hidden = hard_looks(likelihood, truth, rival, size)
            hard += rivals[truth, rival] * (upright + reverse + hidden)
        prior = prevalence[truth] if known < 0 or known == truth else 0.0
        hard *= prior * hard_share
        weights[truth] = hard + prior * (1 - hard_share) * likelihood[truth * size + truth]
        total += weights[truth]
        total_hard += hard
    return total, total_hard / total
