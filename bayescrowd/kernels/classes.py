"""Items' true classes under confusion matrices: expected for EM, drawn for Gibbs.

Probabilities are multiplied, which is several times as fast as adding logs. Every `BLOCK` labels
the product moves into logs, before it can underflow.
"""

import numpy as np
from numpy import ndarray

from bayescrowd.annotations import Problem
from bayescrowd.kernels import compiled, inlined

BLOCK = 16
FLOOR = 1e-18


def rows(problem: Problem) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    """The first four arguments of each kernel that visits every item."""
    return problem.starts, problem.annotator, problem.label, problem.known


@inlined
def bank(weights: ndarray, logs: ndarray, seen: int) -> None:
    """After every `BLOCK` labels, move the running product into `logs`."""
    if seen and seen % BLOCK == 0:
        for k in range(len(weights)):
            logs[k] = np.log(weights[k]) + (logs[k] if seen > BLOCK else 0.0)
            weights[k] = 1.0


@inlined
def normalise(weights: ndarray, logs: ndarray, seen: int) -> None:
    """Turn the running product, and what was banked, into probabilities."""
    if seen > BLOCK:
        top = -np.inf
        for k in range(len(weights)):
            logs[k] += np.log(weights[k])
            top = max(top, logs[k])
        for k in range(len(weights)):
            weights[k] = np.exp(logs[k] - top)
    total = 0.0
    for k in range(len(weights)):
        total += weights[k]
    for k in range(len(weights)):
        weights[k] /= total


@inlined
def choose(probabilities: ndarray, uniform: float) -> int:
    """The class on which a uniform draw falls."""
    for k in range(len(probabilities) - 1):
        uniform -= probabilities[k]
        if uniform < 0:
            return k
    return len(probabilities) - 1


@inlined
def _posterior(
    annotator: ndarray,
    label: ndarray,
    start: int,
    end: int,
    known: int,
    prior: ndarray,
    confusion: ndarray,
    weights: ndarray,
    logs: ndarray,
) -> None:
    for k in range(len(weights)):
        weights[k] = prior[k] if known < 0 else k == known
    for row in range(start, end):
        bank(weights, logs, row - start)
        who, given = np.uint32(annotator[row]), np.uint32(label[row])
        for k in range(len(weights)):
            weights[k] *= max(confusion[who, k, given], FLOOR)
    normalise(weights, logs, end - start)


@inlined
def _tally(
    annotator: ndarray,
    label: ndarray,
    start: int,
    end: int,
    weights: ndarray,
    counts: ndarray,
    totals: ndarray,
) -> None:
    for row in range(start, end):
        who, given = np.uint32(annotator[row]), np.uint32(label[row])
        for k in range(len(weights)):
            counts[who, k, given] += weights[k]
    for k in range(len(weights)):
        totals[k] += weights[k]


@compiled
def count_votes(
    starts: ndarray,
    annotator: ndarray,
    label: ndarray,
    known: ndarray,
    probabilities: ndarray,
    counts: ndarray,
    totals: ndarray,
) -> None:
    """Start `expect`'s three outputs from the vote shares."""
    counts[:] = 0.0
    totals[:] = 0.0
    weights = np.empty(len(totals))
    for item in range(len(known)):
        start, end = starts[item], starts[item + 1]
        weights[:] = 0.0
        if known[item] >= 0:
            weights[known[item]] = 1.0
        else:
            for row in range(start, end):
                weights[label[row]] += 1.0 / (end - start)
        _tally(annotator, label, start, end, weights, counts, totals)
        for k in range(len(weights)):
            probabilities[item, k] = weights[k]


@compiled
def expect(
    starts: ndarray,
    annotator: ndarray,
    label: ndarray,
    known: ndarray,
    prior: ndarray,
    confusion: ndarray,
    probabilities: ndarray,
    counts: ndarray,
    totals: ndarray,
) -> float:
    """The E step. Returns the largest change in a probability.

    Fills each item's class probabilities, the expected counts by annotator, true class and given
    class, and the expected number of items in each class.
    """
    counts[:] = 0.0
    totals[:] = 0.0
    weights, logs = np.empty(len(prior)), np.empty(len(prior))
    change = 0.0
    for item in range(len(known)):
        start, end = starts[item], starts[item + 1]
        _posterior(annotator, label, start, end, known[item], prior, confusion, weights, logs)
        # An item with no label says nothing of prevalence, and counting it would slow EM down.
        if end > start or known[item] >= 0:
            _tally(annotator, label, start, end, weights, counts, totals)
        for k in range(len(prior)):
            change = max(change, abs(weights[k] - probabilities[item, k]))
            probabilities[item, k] = weights[k]
    return change


@compiled
def update_item(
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
    size = len(label)
    if size > 1 or known >= 0:
        _tally(annotator, label, 0, size - 1, -probabilities, counts, totals)
    logs = np.empty(len(prior))
    _posterior(annotator, label, 0, size, known, prior, confusion, probabilities, logs)
    _tally(annotator, label, 0, size, probabilities, counts, totals)


@compiled
def resample(
    starts: ndarray,
    annotator: ndarray,
    label: ndarray,
    known: ndarray,
    class_prior: ndarray,
    prior: ndarray,
    uniforms: ndarray,
    truth: ndarray,
    counts: ndarray,
    class_counts: ndarray,
    probabilities: ndarray,
) -> None:
    """Collapsed Gibbs sweeps, one for each row of `uniforms`.

    Prevalence and the confusion matrices are integrated out under their Dirichlet priors. `counts`
    and `class_counts` follow `truth`. An item's rows must be sorted by annotator and label, so that
    one person's repeated answers are seen to reinforce each other.
    """
    size = len(class_prior)
    weights, logs = np.empty(size), np.empty(size)
    row_totals = np.zeros(prior.shape[:2])
    for who in range(len(prior)):
        for k in range(size):
            for given in range(size):
                row_totals[who, k] += prior[who, k, given] + counts[who, k, given]
    for sweep in range(len(uniforms)):
        for item in range(len(known)):
            if known[item] >= 0:
                continue
            start, end = starts[item], starts[item + 1]
            _move(annotator, label, start, end, truth[item], -1, counts, row_totals, class_counts)
            for k in range(size):
                weights[k] = class_prior[k] + class_counts[k]
            same_person = same_answer = 0
            for row in range(start, end):
                bank(weights, logs, row - start)
                again = row > start and annotator[row] == annotator[row - 1]
                same_person = same_person + 1 if again else 0
                same_answer = same_answer + 1 if again and label[row] == label[row - 1] else 0
                j, g = np.uint32(annotator[row]), np.uint32(label[row])
                for k in range(size):
                    seen = prior[j, k, g] + (counts[j, k, g] + same_answer)
                    weights[k] *= max(seen / (row_totals[j, k] + same_person), FLOOR)
            normalise(weights, logs, end - start)
            truth[item] = choose(weights, uniforms[sweep, item])
            _move(annotator, label, start, end, truth[item], 1, counts, row_totals, class_counts)
            for k in range(size):
                probabilities[item, k] = weights[k]


@inlined
def _move(
    annotator: ndarray,
    label: ndarray,
    start: int,
    end: int,
    true_class: int,
    step: int,
    counts: ndarray,
    row_totals: ndarray,
    class_counts: ndarray,
) -> None:
    k = np.uint32(true_class)
    class_counts[k] += step
    for row in range(start, end):
        who = np.uint32(annotator[row])
        counts[who, k, np.uint32(label[row])] += step
        row_totals[who, k] += step


@compiled
def choose_each(probabilities: ndarray, uniforms: ndarray) -> ndarray:
    """One draw from each row of probabilities."""
    chosen = np.empty(len(uniforms), np.int32)
    for row in range(len(uniforms)):
        chosen[row] = choose(probabilities[row], uniforms[row])
    return chosen
