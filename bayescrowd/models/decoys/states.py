"""The items' step: weigh each state (hardness, truth, decoy), and count by it or by a draw.

The classes that nobody gave an item all have the same likelihood. So they share one slot, after a
slot for each class that was given, and the work does not grow with the square of the classes.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from bayescrowd.kernels import compiled, inlined
from bayescrowd.models.decoys.routes import HABIT, Chances, log_response


class Design(NamedTuple):
    """The labels as the kernels read them."""

    starts: ndarray
    cell: ndarray  # annotation
    cells: ndarray  # (cell, 3): annotator, label and echo, sorted
    known: ndarray
    vote_shares: ndarray


class Found(NamedTuple):
    """What the items' step writes."""

    probabilities: ndarray  # (item, class)
    difficulty: ndarray  # item
    tally: ndarray  # (cell, hardness, match)
    seen: ndarray  # the true classes that came from each exposure, or in row 0 from the prevalence


@compiled
def update_items(
    design: Design,
    parameters: ndarray,
    prevalence: ndarray,
    chances: Chances,
    rng: Generator | None,
    found: Found,
) -> float:
    """Returns the log-likelihood, unless it is drawing.

    `prevalence` is the prior of an item, unless it has annotators who have an exposure.
    """
    starts, cell_of, cells, known, vote_shares = design
    probabilities, difficulty, tally, seen = found
    tally[:], seen[:] = 0.0, 0.0
    size, table = len(vote_shares), log_response(parameters, cells, chances)
    exposure, most = parameters[:, HABIT + size :], min(size, np.diff(starts).max() + 1)
    slot_of, prior, ratio = np.empty(size, np.int64), np.empty(size), np.empty(size)
    gain, matches = np.empty((most, 2, 4)), np.empty((most, 2, 4))
    weight, mass, base = np.empty((2, most, most)), np.empty((3, most)), np.empty(2)
    log_likelihood, exposed = 0.0, exposure.shape[1]

    for item in range(len(starts) - 1):
        first, stop, given = starts[item], starts[item + 1], 0
        hosts = stop - first if exposed else 0
        for k in range(size):
            slot_of[k], prior[k] = -1, 0.0 if hosts else prevalence[k]
        base[0] = base[1] = 0.0
        for slot in range(min(most, stop - first + 1)):
            mass[0, slot] = mass[1, slot] = 0.0
            for hard in range(2):
                for match in range(4):
                    gain[slot, hard, match] = matches[slot, hard, match] = 0.0
        for row in range(first, stop):
            cell = cell_of[row]
            who, label = cells[cell, 0], cells[cell, 1]
            if slot_of[label] < 0:
                slot_of[label] = given
                given += 1
            for hard in range(2):
                base[hard] += table[cell, hard, 0]
                for match in range(1, 4):
                    gain[slot_of[label], hard, match] += table[cell, hard, match]
            for k in range(exposed):
                prior[k] += exposure[who, k]
        for k in range(size):
            slot_of[k] = given if slot_of[k] < 0 else slot_of[k]
            prior[k] *= known[item] < 0 or known[item] == k
            mass[0, slot_of[k]] += prior[k]
            mass[1, slot_of[k]] += vote_shares[k]

        slots = min(given + 1, size)
        top, total, hard_total = _weigh(slots, base, gain, mass, chances.hard_share, weight)
        difficulty[item] = hard_total / total
        for k in range(size):
            ratio[k] = mass[2, slot_of[k]] / total
            probabilities[item, k] = prior[k] * ratio[k]

        if first == stop and known[item] >= 0 and not exposed:
            seen[0, known[item]] += 1
        if rng is None:
            log_likelihood += top + np.log(total / max(hosts, 1))
            _expect_matches(slots, weight, total, matches)
            for k in range(size):
                ratio[k] *= prior[k] > 0
                if not exposed and first < stop:
                    seen[0, k] += probabilities[item, k]
            for row in range(first, stop):
                cell = cell_of[row]
                who, slot = cells[cell, 0], slot_of[cells[cell, 1]]
                for hard in range(2):
                    for match in range(4):
                        tally[cell, hard, match] += matches[slot, hard, match]
                for k in range(exposed):
                    seen[who, k] += ratio[k] * exposure[who, k]
        elif first < stop:
            truth, left = 0, rng.random() - probabilities[item, 0]
            while left >= 0 and truth < size - 1:
                truth += 1
                left -= probabilities[item, truth]
            decoy, hard = _draw_given_truth(slots, weight, slot_of[truth], rng.random())
            host, left = 0, rng.random() * prior[truth]
            for row in range(first, stop):
                cell = cell_of[row]
                slot = slot_of[cells[cell, 1]]
                tally[cell, hard, (slot == slot_of[truth]) + 2 * (slot == decoy)] += 1
                if exposed and left >= 0:
                    host = cells[cell, 0]
                    left -= exposure[host, truth]
            seen[host, truth] += 1
    return log_likelihood


@inlined
def _weigh(
    slots: int, base: ndarray, gain: ndarray, mass: ndarray, hard_share: float, weight: ndarray
) -> tuple[float, float, float]:
    """Set each state's weight. Returns their log scale, their total, and that of the hard ones.

    By slot, `mass` has the priors of the truth and the decoy, and gets the truth's likelihood.
    """
    top = -np.inf
    for hard in range(2):
        for truth in range(slots):
            for decoy in range(slots):
                apart = gain[truth, hard, 1] + gain[decoy, hard, 2]
                log = base[hard] + (gain[truth, hard, 3] if truth == decoy else apart)
                weight[hard, truth, decoy] = log if mass[0, truth] > 0 else -np.inf
                top = max(top, weight[hard, truth, decoy])
    total = hard_total = 0.0
    for truth in range(slots):
        mass[2, truth] = 0.0
        for hard in range(2):
            chance = hard_share if hard else 1 - hard_share
            for decoy in range(slots):
                likelihood = np.exp(weight[hard, truth, decoy] - top) * chance * mass[1, decoy]
                mass[2, truth] += likelihood
                weight[hard, truth, decoy] = likelihood * mass[0, truth]
                hard_total += hard * weight[hard, truth, decoy]
        total += mass[2, truth] * mass[0, truth]
    return top, total, hard_total


@inlined
def _expect_matches(slots: int, weight: ndarray, total: float, matches: ndarray) -> None:
    """For a label in each slot, the probability of each hardness and match."""
    for hard in range(2):
        whole = 0.0
        for truth in range(slots):
            for decoy in range(slots):
                share = weight[hard, truth, decoy] / total
                whole += share
                if truth == decoy:
                    matches[truth, hard, 3] += share
                else:
                    matches[truth, hard, 1] += share
                    matches[decoy, hard, 2] += share
        for slot in range(slots):
            some = matches[slot, hard, 1] + matches[slot, hard, 2] + matches[slot, hard, 3]
            matches[slot, hard, 0] = max(whole - some, 0.0)


@inlined
def _draw_given_truth(slots: int, weight: ndarray, truth: int, uniform: float) -> tuple[int, int]:
    """The decoy's slot, and the hardness."""
    left = 0.0
    for decoy in range(slots):
        left += weight[0, truth, decoy] + weight[1, truth, decoy]
    state, left = 0, uniform * left - weight[0, truth, 0]
    while left >= 0 and state < 2 * slots - 1:
        state += 1
        left -= weight[state & 1, truth, state >> 1]
    return state >> 1, state & 1
