"""The items' step: weigh each state (hardness, truth, decoy), and count by it or by a draw.

Only the classes that an item was given change its likelihood, and the sum over the pairs of them
is two running sums. So the work does not grow with the square of the classes or of the labels.

Probabilities are multiplied, which is several times as fast as adding logs. The rare item whose
product would underflow is put off, and then goes through the same code in logs.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from bayescrowd.kernels import in_place, internal
from bayescrowd.kernels.prefetch import AHEAD, prefetch
from bayescrowd.kernels.runs import add_run, copy_run, multiply_run
from bayescrowd.kernels.scales import Logs, lift, plus, share, times
from bayescrowd.models.decoys.routes import BOTH, DECOY, HABIT, HARD, TRUTH, Chances, responses

LEAST_PRODUCT, ROUNDING = 1e-200, 1e-14
STATES = (0,) * 2 * HARD
NO_DRAWS = np.empty((0, 3))


class Design(NamedTuple):
    """The labels as the kernels read them. Unsigned codes spare Numba a test for negative ones."""

    starts: ndarray
    cell: ndarray  # annotation
    cells: ndarray  # (cell, 3): annotator, label and echo, sorted
    known: ndarray
    vote_shares: ndarray


class Found(NamedTuple):
    """What the items' step writes."""

    probabilities: ndarray  # (item, class)
    difficulty: ndarray  # item
    tally: ndarray  # (cell, state)
    seen: ndarray  # the true classes that came from each exposure, or in row 0 from the prevalence


class Workspace(NamedTuple):
    """About the item in hand, by class."""

    given: ndarray  # begins with the classes that it was given
    met_at: ndarray  # the last item that was given each
    prior: ndarray
    gain: ndarray  # by state: the factor on the likelihood if the class has that role
    weight: (
        ndarray  # by state: the likelihood if it has that role; under no role, if it is the truth
    )

    @staticmethod
    def for_classes(size: int) -> "Workspace":
        codes, by_state = np.empty((2, size + 1), np.uint32), np.empty((2, size, 2 * HARD))
        return Workspace(codes[0], codes[1], np.empty(size), by_state[0], by_state[1])


def update_items(
    design: Design,
    rows: ndarray,
    prevalence: ndarray,
    chances: Chances,
    uniforms: ndarray,
    found: Found,
    space: Workspace,
) -> float:
    """Draw with three `uniforms` an item; or, with `NO_DRAWS`, return the log-likelihood.

    `prevalence` is the prior of an item, unless it has annotators who have an exposure.
    """
    table = np.empty(found.tally.shape)
    responses(rows, design.cells, chances, table)
    found.tally.fill(0)
    found.seen.fill(0)
    items = np.arange(len(design.known), dtype=np.uint32)
    given = design, rows, prevalence, chances.hard_share, uniforms, found, space
    log_likelihood, put_off = _visit(items, table, None, *given)
    if put_off:
        log_likelihood += _visit(items[:put_off], np.log(table), True, *given)[0]
    return log_likelihood


@in_place
def _visit(
    items: ndarray,
    table: ndarray,
    logs: Logs,
    design: Design,
    rows: ndarray,
    prevalence: ndarray,
    hard_share: float,
    uniforms: ndarray,
    found: Found,
    space: Workspace,
) -> tuple[float, int]:
    """Returns the log-likelihood, and how many items it put off, at the front of `items`."""
    starts, cell_of, cells, known, vote_shares = design
    probabilities, difficulty, tally, seen = found
    given, met_at, prior, gain, weight = space
    size, one = len(prior), lift(1.0, logs)
    exposure = HABIT + size
    exposed = rows.shape[1] - exposure
    for k in range(size):
        met_at[k], given[k] = len(known), k
    log_likelihood, put_off, has_own_prior, mass, count = 0.0, 0, True, 1.0, np.intp(size)

    for item in items:
        for slot in range(count):
            copy_run(STATES, gain, 2 * HARD * given[slot], one, 0)
        first, stop, count = starts[item], starts[item + 1], np.intp(0)
        easy, hard = lift(1 - hard_share, logs), lift(hard_share, logs)
        for row in range(first, stop):
            if row + AHEAD < len(cell_of):
                prefetch(table, 2 * HARD * cell_of[row + AHEAD], 2 * HARD)
                prefetch(tally, 2 * HARD * cell_of[row + AHEAD], 2 * HARD)
            cell = cell_of[row]
            label = given[count] = cells[cell, 1]
            count += met_at[label] != item
            met_at[label] = item
            easy, hard = times(easy, table[cell, 0], logs), times(hard, table[cell, HARD], logs)
            if logs is None:
                multiply_run(STATES, gain, 2 * HARD * label, table, 2 * HARD * cell)
            else:
                add_run(STATES, gain, 2 * HARD * label, table, 2 * HARD * cell)
        if logs is None and (easy < LEAST_PRODUCT or hard < LEAST_PRODUCT):
            items[put_off] = item
            put_off += 1
            continue

        hosts = stop - first if exposed else 0
        if has_own_prior or hosts or known[item] >= 0:
            has_own_prior, mass = hosts > 0 or known[item] >= 0, 0.0
            for k in range(size):
                chance = 0.0 if hosts else prevalence[k]
                for row in range(first, first + hosts):
                    chance += rows[cells[cell_of[row], 0], exposure + k] / hosts
                prior[k] = chance * ((known[item] < 0) | (known[item] == k))
                mass += prior[k]

        easy_total, hard_total, easy_ungiven, hard_ungiven = _weigh(
            space, count, easy, hard, mass, vote_shares, logs
        )
        total, ungiven = plus(easy_total, hard_total, logs), plus(easy_ungiven, hard_ungiven, logs)
        difficulty[item] = hardness = share(hard_total, total, logs)
        for k in range(size):
            probabilities[item, k] = prior[k] * share(ungiven, total, logs)
        for slot in range(count):
            label = given[slot]
            likelihood = plus(weight[label, 0], weight[label, HARD], logs)
            probabilities[item, label] = prior[label] * share(likelihood, total, logs)

        if first == stop:
            log_likelihood += np.log(mass)
            if known[item] >= 0 and not exposed:
                seen[0, known[item]] += 1
        elif len(uniforms):
            truth, left = np.intp(0), uniforms[item, 0]
            for k in range(size - 1):
                left -= probabilities[item, k]
                truth += left >= 0
            if met_at[truth] != item:
                weight[truth, 0], weight[truth, HARD] = easy_ungiven, hard_ungiven
            is_hard, decoy = _draw_given_truth(
                space, count, truth, easy, hard, vote_shares, uniforms[item, 1], logs
            )
            host, left = 0, uniforms[item, 2] * prior[truth] * hosts
            for row in range(first, stop):
                cell = cell_of[row]
                role = TRUTH * (cells[cell, 1] == truth) + DECOY * (cells[cell, 1] == decoy)
                tally[cell, HARD * is_hard + role] += 1
                if exposed and left >= 0:
                    host = cells[cell, 0]
                    left -= rows[host, exposure + truth]
            seen[host, truth] += 1
        else:
            log_likelihood += np.log(total) if logs is None else total
            _expect_states(space, count, easy, hard, mass, vote_shares, total, hardness, logs)
            for k in range(size):
                if not exposed:
                    seen[0, k] += probabilities[item, k]
                elif prior[k]:
                    prior[k] = probabilities[item, k] / (prior[k] * hosts)
            for row in range(first, stop):
                cell = cell_of[row]
                who, label = cells[cell, 0], cells[cell, 1]
                add_run(STATES, tally, 2 * HARD * cell, weight, 2 * HARD * label)
                for k in range(exposed):
                    seen[who, k] += prior[k] * rows[who, exposure + k]
    return log_likelihood, put_off


@internal
def _ungiven(prior: ndarray, mass: float, given: ndarray, count: int, logs: Logs) -> float:
    """The part of a prior's mass on the classes that the item was not given."""
    left = mass
    for slot in range(count):
        left -= prior[given[slot]]
    return lift(left if left > ROUNDING * mass else 0.0, logs)


@internal
def _sum_others(
    space: Workspace, count: int, role: int, prior: ndarray, ungiven: float, logs: Logs
) -> tuple[float, float]:
    """For each given class, sum prior x gain over the other classes, in `role`, at each hardness.

    That goes in the weight of the opposite role, and the whole sums are returned. To take a class
    from the whole would lose the rest to rounding, so the sums go up the classes and then down.
    """
    given, _, _, gain, weight = space
    target, easy, hard = BOTH - role, ungiven, ungiven
    for slot in range(count):
        k = given[slot]
        weight[k, target], weight[k, HARD + target] = easy, hard
        easy = plus(easy, times(lift(prior[k], logs), gain[k, role], logs), logs)
        hard = plus(hard, times(lift(prior[k], logs), gain[k, HARD + role], logs), logs)
    whole, easy, hard = (easy, hard), lift(0.0, logs), lift(0.0, logs)
    for slot in range(count - 1, 0, -1):
        k, before = given[slot], given[slot - 1]
        easy = plus(easy, times(lift(prior[k], logs), gain[k, role], logs), logs)
        hard = plus(hard, times(lift(prior[k], logs), gain[k, HARD + role], logs), logs)
        weight[before, target] = plus(weight[before, target], easy, logs)
        weight[before, HARD + target] = plus(weight[before, HARD + target], hard, logs)
    return whole


@internal
def _weigh(
    space: Workspace,
    count: int,
    easy: float,
    hard: float,
    mass: float,
    vote_shares: ndarray,
    logs: Logs,
) -> tuple[float, float, float, float]:
    """Weigh each given class as the truth. By hardness: the evidence; any other's likelihood."""
    given, _, prior, gain, weight = space
    others = _ungiven(vote_shares, 1.0, given, count, logs)
    if_easy, if_hard = _sum_others(space, count, np.intp(DECOY), vote_shares, others, logs)
    if_easy, if_hard = times(easy, if_easy, logs), times(hard, if_hard, logs)
    others = _ungiven(prior, mass, given, count, logs)
    easy_total, hard_total = times(if_easy, others, logs), times(if_hard, others, logs)
    for slot in range(count):
        k = given[slot]
        for at in range(0, 2 * HARD, HARD):
            base = hard if at else easy
            apart = times(times(base, gain[k, at + TRUTH], logs), weight[k, at + TRUTH], logs)
            both = times(times(base, gain[k, at + BOTH], logs), lift(vote_shares[k], logs), logs)
            weight[k, at + TRUTH], weight[k, at + BOTH] = apart, both
            weight[k, at] = plus(apart, both, logs)
        easy_total = plus(easy_total, times(lift(prior[k], logs), weight[k, 0], logs), logs)
        hard_total = plus(hard_total, times(lift(prior[k], logs), weight[k, HARD], logs), logs)
    return easy_total, hard_total, if_easy, if_hard


@internal
def _expect_states(
    space: Workspace,
    count: int,
    easy: float,
    hard: float,
    mass: float,
    vote_shares: ndarray,
    total: float,
    hardness: float,
    logs: Logs,
) -> None:
    """Turn each given class's weights into the probabilities of the states of its labels."""
    given, _, prior, gain, weight = space
    others = _ungiven(prior, mass, given, count, logs)
    _sum_others(space, count, np.intp(TRUTH), prior, others, logs)
    for slot in range(count):
        k = given[slot]
        for at in range(0, 2 * HARD, HARD):
            lured = times(hard if at else easy, gain[k, at + DECOY], logs)
            decoy = vote_shares[k] * share(times(lured, weight[k, at + DECOY], logs), total, logs)
            truth = prior[k] * share(weight[k, at + TRUTH], total, logs)
            both = prior[k] * share(weight[k, at + BOTH], total, logs)
            none = (hardness if at else 1 - hardness) - truth - decoy - both
            weight[k, at], weight[k, at + TRUTH] = none if none > 0 else 0.0, truth
            weight[k, at + DECOY], weight[k, at + BOTH] = decoy, both


@internal
def _draw_given_truth(
    space: Workspace,
    count: int,
    truth: int,
    easy: float,
    hard: float,
    vote_shares: ndarray,
    uniform: float,
    logs: Logs,
) -> tuple[bool, int]:
    """Whether the item is hard, and its decoy, which is -1 for any class that was not given."""
    given, _, _, gain, weight = space
    likelihood = plus(weight[truth, 0], weight[truth, HARD], logs)
    if_easy = share(weight[truth, 0], likelihood, logs)
    is_hard = uniform >= if_easy
    left, at, base = uniform - is_hard * if_easy, HARD * is_hard, hard if is_hard else easy
    apart, both = times(base, gain[truth, at + TRUTH], logs), gain[truth, at + BOTH]
    passed = 0
    for slot in range(count):
        k = given[slot]
        state = times(base, both, logs) if k == truth else times(apart, gain[k, at + DECOY], logs)
        left -= vote_shares[k] * share(state, likelihood, logs)
        passed += left >= 0
    return is_hard, given[passed] if passed < count else -1
