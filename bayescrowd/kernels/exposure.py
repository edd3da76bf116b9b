"""What each annotator was given to label, judged by other people's labels of the same items."""

import numpy as np
from numpy import ndarray

from bayescrowd.core.problem import Problem
from bayescrowd.kernels import in_place
from bayescrowd.kernels.runs import add_run


def exposures(problem: Problem) -> tuple[ndarray, ndarray, ndarray]:
    """Three sums for each annotator.

    They are the labels by class; the shares of the classes among the item's other labels; and
    the share of those others that agree. A lone label is taken at its word, as its own other.
    """
    people, size = problem.n_annotators, problem.n_classes
    sums = np.zeros((people, size)), np.zeros((people, size)), np.zeros(people)
    _add_exposures(problem.starts, problem.annotator, problem.label, np.zeros(size), *sums)
    return sums


@in_place
def _add_exposures(
    starts: ndarray,
    annotator: ndarray,
    label: ndarray,
    votes: ndarray,
    own: ndarray,
    others: ndarray,
    agreed: ndarray,
) -> None:
    for item in range(len(starts) - 1):
        start, end = np.uint32(starts[item]), np.uint32(starts[item + 1])
        weight = 1 / (end - start - 1.0) if end - start > 1 else 1.0
        itself = weight if end - start > 1 else 0.0
        for row in range(start, end):
            votes[np.uint32(label[row])] += weight
        for row in range(start, end):
            who, given = np.uint32(annotator[row]), np.uint32(label[row])
            own[who, given] += 1.0
            others[who, given] -= itself
            agreed[who] += votes[given] - itself
            add_run(votes, others, who * len(votes), votes, 0)
        for row in range(start, end):
            votes[np.uint32(label[row])] = 0.0


def correlation(own: ndarray, others: ndarray, agreed: ndarray) -> tuple[float, float]:
    """The intraclass correlation of items' classes within annotators, and its standard error.

    It pairs an annotator's label of one item with other people's labels of another of their
    items. One person's bias moves only one of the two. The error is for random assignment, and
    as if no two annotators shared an item.
    """
    count = own @ np.ones(own.shape[1])
    total, is_paired = max(count.sum(), 1.0), count > 1
    mean = np.ones(len(own)) @ own / total
    chance, pairs, count = mean @ mean, is_paired * (count - 1), np.maximum(count, 1)
    signal = pairs.sum() * (agreed.sum() / total - chance)
    if signal <= 1e-9:
        return 0.0, 1.0
    across, along = (np.einsum("jk,jk->j", own, others) - agreed) / count, (own + others) @ mean
    covariance = is_paired @ across - pairs @ (along / count - chance)
    return covariance / signal, (1 - chance) * np.sqrt(2 * is_paired.sum()) / signal
