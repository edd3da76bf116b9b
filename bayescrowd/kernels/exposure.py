"""What each annotator was given to label, judged by other people's labels of the same items."""

from collections.abc import Sized

import numpy as np
from numpy import ndarray

from bayescrowd.kernels import compiled


@compiled
def exposures(
    classes: Sized, starts: ndarray, annotator: ndarray, label: ndarray, n_annotators: int
) -> tuple[ndarray, ndarray, ndarray]:
    """Three sums for each annotator, over those of their labels that share an item.

    They are the labels by class; the shares of the classes among the item's other labels; and
    the share of those others that agree.
    """
    size = len(classes)
    own, others = np.zeros((n_annotators, size)), np.zeros((n_annotators, size))
    agreed, votes = np.zeros(n_annotators), np.empty(size)
    for item in range(len(starts) - 1):
        start, end = np.uint64(starts[item]), np.uint64(starts[item + 1])
        if end - start < 2:
            continue
        weight = 1 / (end - start - 1)
        for k in range(size):
            count = 0
            for row in range(start, end):
                count += label[row] == k
            votes[k] = count * weight
        for row in range(start, end):
            who, given = np.uint64(annotator[row]), np.uint64(label[row])
            own[who, given] += 1.0
            agreed[who] += votes[given] - weight
            for k in range(size):
                others[who, k] += votes[k] - weight * (k == given)
    return own, others, agreed


@compiled
def correlation(own: ndarray, others: ndarray, agreed: ndarray) -> tuple[float, float]:
    """The intraclass correlation of items' classes within annotators, and its standard error.

    It pairs an annotator's label of one item with other people's labels of another of their
    items. One person's bias moves only one of the two. The error is for random assignment, and
    as if no two annotators shared an item.
    """
    size, total = own.shape[1], max(own.sum(), 1.0)
    mean = own.sum(axis=0) / total
    chance = (mean * mean).sum()
    covariance = pairs = people = 0.0
    for who in range(len(own)):
        count = across = along = 0.0
        for k in range(size):
            count += own[who, k]
            across += own[who, k] * others[who, k]
            along += (own[who, k] + others[who, k]) * mean[k]
        if count > 1:
            covariance += (across - agreed[who]) / count - (count - 1) * (along / count - chance)
            pairs, people = pairs + count - 1, people + 1
    signal = pairs * (agreed.sum() / total - chance)
    if signal <= 1e-9:
        return 0.0, 1.0
    return covariance / signal, (1 - chance) * np.sqrt(2 * people) / signal
