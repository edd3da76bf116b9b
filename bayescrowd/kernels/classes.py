"""Items' true classes under confusion matrices: expected for EM, drawn for Gibbs.

Probabilities are multiplied, which is several times as fast as adding logs. The product moves
into logs before it can underflow. Inside, matrices are flat and indexed by (annotator, given class,
true class), so that a label reads one run of memory.
"""

from collections.abc import Sized

import numpy as np
from numpy import ndarray

from bayescrowd.core.problem import Problem
from bayescrowd.kernels import compiled, inlined, internal
from bayescrowd.kernels.prefetch import AHEAD, prefetch
from bayescrowd.kernels.runs import add_run, copy_run, multiply_run

BLOCK = 16
FLOOR = 1e-18
NEAR_ENTRIES = 16_000
UNROLLED = range(2, 6)


def rows(problem: Problem) -> tuple[Sized, ndarray, ndarray, ndarray, ndarray]:
    """The first five arguments of `resample`.

    The first has the length of the classes. As a tuple, that length is known when compiling, and
    a few classes' loops are unrolled and run twice as fast.
    """
    size = problem.n_classes
    classes = (0,) * size if size in UNROLLED else np.empty(size)
    return classes, problem.starts, problem.annotator, problem.label, problem.known


def cell_rows(problem: Problem) -> tuple[Sized, ndarray, ndarray, ndarray, ndarray]:
    """Those of `expect`: a label's cell replaces its annotator. Spare cells are for `prefetch`."""
    classes, starts, annotator, label, known = rows(problem)
    cells = np.zeros(len(label) + 2 * AHEAD, np.uint32)
    own = np.multiply(annotator, len(classes), out=cells.view(np.int32)[: len(label)])
    own += label
    own *= len(classes)
    return classes, starts, cells, label, known


@compiled
def _swap_classes(source: ndarray, target: ndarray, least: float) -> None:
    """Copy matrices, transposing each, with a floor."""
    for who in range(len(source)):
        for first in range(source.shape[1]):
            for second in range(source.shape[1]):
                target[who, second, first] = max(source[who, first, second], least)


@inlined
def _cell(annotator: ndarray, label: ndarray, row: int, size: int) -> np.uint64:
    # Unsigned positions spare Numba its test for negative ones.
    return np.uint64((np.int64(annotator[np.uint64(row)]) * size + label[np.uint64(row)]) * size)


@compiled
def _run(stratum: ndarray | None, item: int, size: int) -> np.uint64:
    """Where an item's stratum starts, in flat counts by stratum and class."""
    return np.uint64(0 if stratum is None else stratum[item] * size)


@internal
def _is_small(weights: ndarray) -> bool:
    """Whether half a block more could make the product underflow."""
    is_small = False
    for k in range(len(weights)):
        is_small |= weights[k] < FLOOR ** (BLOCK // 2)
    return is_small


@internal
def _bank(weights: ndarray, logs: ndarray, first: bool) -> None:
    """Move the running product into `logs`."""
    for k in range(len(weights)):
        logs[k] = np.log(weights[k]) + (0.0 if first else logs[k])
        weights[k] = 1.0


@internal
def _withdraw(weights: ndarray, logs: ndarray) -> None:
    """Bring what was banked back into the product, on a scale that cannot underflow."""
    _bank(weights, logs, False)
    top = -np.inf
    for k in range(len(weights)):
        top = max(top, logs[k])
    for k in range(len(weights)):
        weights[k] = np.exp(logs[k] - top)


@internal
def _multiply_many(
    classes: Sized, weights: ndarray, chances: ndarray, cells: ndarray, logs: ndarray
) -> None:
    """By the chances in these cells, which are so many that the product could underflow."""
    has_banked = False
    for row in range(len(cells)):
        if row % (BLOCK // 2) == 0 and _is_small(weights):
            _bank(weights, logs, not has_banked)
            has_banked = True
        multiply_run(classes, weights, 0, chances, cells[row])
    if has_banked:
        _withdraw(weights, logs)


@inlined
def _normalise(weights: ndarray, size: int) -> None:
    total = 0.0
    for k in range(size):
        total += weights[k]
    for k in range(size):
        weights[k] /= total


@inlined
def choose(probabilities: ndarray, size: int, uniform: float) -> int:
    """The class on which a uniform draw falls."""
    chosen = 0
    for k in range(size - 1):
        uniform -= probabilities[k]
        chosen += uniform >= 0
    return chosen


@compiled
def expect(
    classes: Sized,
    starts: ndarray,
    cells: ndarray,
    label: ndarray,
    known: ndarray,
    stratum: ndarray | None,
    prior: ndarray,
    confusion: ndarray | None,
    probabilities: ndarray,
    counts: ndarray,
    totals: ndarray,
) -> None:
    """The E step; with no `confusion`, the vote shares stand in for it.

    `prior` has one row an item, one a `stratum`, or one for all. Fills each item's class
    probabilities, the expected counts by annotator, true class and given class, and the expected
    items in each class. Those `totals` are flat, with a run for each stratum.
    """
    size = len(classes)
    chances, tally = np.empty(counts.size), np.zeros(counts.size)
    if confusion is not None:
        _swap_classes(confusion, chances.reshape(counts.shape), FLOOR)
    weights, logs, sums = np.empty(size), np.empty(size), np.zeros(len(totals))
    is_large = counts.size > NEAR_ENTRIES
    for item in range(len(known)):
        start, end = np.uint64(starts[item]), np.uint64(starts[item + 1])
        if known[item] >= 0:
            for k in range(size):
                weights[k] = k == known[item]
        elif confusion is None:
            for k in range(size):
                weights[k] = start == end
            for row in range(start, end):
                weights[label[row]] += 1.0
        else:
            own = min(item, len(prior) - 1) if stratum is None else stratum[item]
            copy_run(classes, weights, 0, prior, own * size)
            if end - start > BLOCK:
                _multiply_many(classes, weights, chances, cells[start:end], logs)
            else:
                for row in range(start, end):
                    multiply_run(classes, weights, 0, chances, cells[row])
        total = 0.0
        for k in range(size):
            total += weights[k]
        multiply_run(classes, weights, 0, 1 / total, 0)
        for row in range(start, end):
            if is_large:
                soon = cells[row + np.uint64(2 * AHEAD)]
                prefetch(chances, soon, size)
                prefetch(tally, soon, size)
            add_run(classes, tally, cells[row], weights, 0)
        # An item with no label says nothing of prevalence, and counting it would slow EM down.
        if end > start or known[item] >= 0:
            add_run(classes, sums, _run(stratum, item, size), weights, 0)
        copy_run(classes, probabilities, item * size, weights, 0)
    _swap_classes(tally.reshape(counts.shape), counts, 0.0)
    for k in range(len(totals)):
        totals[k] = sums[k]


@compiled
def expect_coins(
    starts: ndarray,
    annotator: ndarray,
    label: ndarray,
    known: ndarray,
    stratum: ndarray | None,
    prior: ndarray,
    odds: ndarray | None,
    probabilities: ndarray,
    counts: ndarray,
    totals: ndarray,
) -> None:
    """`expect`, where a label multiplies only its own class's odds, by its annotator's `odds`.

    `counts` has each annotator's expected right and wrong labels.
    """
    size = probabilities.shape[1]
    weights, logs = np.empty(size), np.empty(size)
    counts.fill(0)
    totals.fill(0)
    for item in range(len(known)):
        start, end, has_banked = starts[item], starts[item + 1], False
        own = min(item, len(prior) - 1) if stratum is None else stratum[item]
        for k in range(size):
            if known[item] >= 0:
                weights[k] = k == known[item]
            else:
                weights[k] = start == end if odds is None else prior[own, k]
        for row in range(start, end if known[item] < 0 else start):
            if odds is None:
                weights[label[row]] += 1.0
            else:
                weights[label[row]] *= odds[annotator[row]]
                if not FLOOR**BLOCK < weights[label[row]] < 1 / FLOOR**BLOCK:
                    _bank(weights, logs, not has_banked)
                    has_banked = True
        if has_banked:
            _withdraw(weights, logs)
        _normalise(weights, size)
        for row in range(start, end):
            counts[annotator[row], 0] += weights[label[row]]
            counts[annotator[row], 1] += 1 - weights[label[row]]
        informative, run = end > start or known[item] >= 0, _run(stratum, item, size)
        for k in range(size):
            totals[run + np.uint64(k)] += weights[k] * informative
            probabilities[item, k] = weights[k]


@compiled
def add_label(
    annotator: ndarray,
    label: ndarray,
    known: int,
    prior: ndarray,
    confusion: ndarray,
    probabilities: ndarray,
    counts: ndarray,
    totals: ndarray,
) -> None:
    """The E step for one item whose last label is new."""
    size, last = len(prior), len(label) - 1
    logs = np.empty(size)
    for k in range(size):
        logs[k] = np.log(prior[k] if known < 0 else 1.0 * (k == known))
        for row in range(last + 1):
            logs[k] += np.log(max(confusion[annotator[row], k, label[row]], FLOOR))
    weights = np.ones(size)
    _withdraw(weights, logs)
    _normalise(weights, size)
    for k in range(size):
        change = weights[k] - (probabilities[k] if last or known >= 0 else 0.0)
        totals[k] = max(totals[k] + change, 0.0)
        for row in range(last + 1):
            count = counts[annotator[row], k, label[row]] + (change if row < last else weights[k])
            counts[annotator[row], k, label[row]] = max(count, 0.0)
        probabilities[k] = weights[k]


@compiled
def resample(
    classes: Sized,
    starts: ndarray,
    annotator: ndarray,
    label: ndarray,
    known: ndarray,
    stratum: ndarray | None,
    class_prior: ndarray,
    item_prior: ndarray | None,
    prior: ndarray,
    uniforms: ndarray,
    truth: ndarray,
    counts: ndarray,
    class_counts: ndarray,
    probabilities: ndarray,
) -> None:
    """Collapsed Gibbs sweeps, one for each row of `uniforms`.

    The confusion matrices are integrated out under their Dirichlet priors, and so is prevalence
    unless each item has its own prior. `counts` and `class_counts` follow `truth`. An item's rows
    must be sorted by annotator and label, so that one person's repeats reinforce each other.
    `class_prior` and `class_counts` are flat, with a run for each stratum.
    """
    size = len(classes)
    cells, row_totals = np.empty(counts.size), np.zeros(len(counts) * size)
    for who in range(len(counts)):
        for k in range(size):
            for given in range(size):
                both = prior[who, k, given] + counts[who, k, given]
                cells[(who * size + given) * size + k] = both
                row_totals[who * size + k] += both
    weights, logs = np.empty(size), np.empty(size)
    for sweep in range(len(uniforms)):
        for item in range(len(known)):
            if known[item] >= 0:
                continue
            start, end, before = starts[item], starts[item + 1], truth[item]
            run = _run(stratum, item, size)
            for k in range(size):
                if item_prior is None:
                    at = run + np.uint64(k)
                    weights[k] = class_prior[at] + (class_counts[at] - (k == before))
                else:
                    weights[k] = item_prior[item, k]
            # The item's own labels stay in the counts. Under its present class, each is divided
            # out in turn; under another, each is added in turn.
            same_person = same_answer = 0
            for row in range(start, end):
                if row > start and (row - start) % BLOCK == 0:
                    _bank(weights, logs, row == start + BLOCK)
                again = row > start and annotator[row] == annotator[row - 1]
                same_person = same_person + 1 if again else 0
                same_answer = same_answer + 1 if again and label[row] == label[row - 1] else 0
                cell = _cell(annotator, label, row, size)
                person = np.uint64(np.int64(annotator[row]) * size)
                for k in range(size):
                    own, step = k == before, np.uint64(k)
                    seen = cells[cell + step] + (-1 - same_answer if own else same_answer)
                    total = row_totals[person + step] + (-1 - same_person if own else same_person)
                    weights[k] *= max(seen / total, FLOOR)
            if end - start > BLOCK:
                _withdraw(weights, logs)
            _normalise(weights, size)
            for k in range(size):
                probabilities[item, k] = weights[k]
            truth[item] = after = choose(weights, size, uniforms[sweep, item])
            if after != before:
                for moved, change in ((np.int64(before), -1.0), (np.int64(after), 1.0)):
                    class_counts[run + np.uint64(moved)] += change
                    for row in range(start, end):
                        counts[annotator[row], moved, label[row]] += change
                        cells[_cell(annotator, label, row, size) + np.uint64(moved)] += change
                        row_totals[np.int64(annotator[row]) * size + moved] += change


@compiled
def choose_each(probabilities: ndarray, uniforms: ndarray) -> ndarray:
    """One draw from each row of probabilities."""
    chosen = np.empty(len(uniforms), np.int32)
    for row in range(len(uniforms)):
        chosen[row] = choose(probabilities[row], probabilities.shape[1], uniforms[row])
    return chosen
