"""Judge annotators by their labels, where the crowd model has no matrix for each of them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.special import betaincinv

from bayescrowd.core.belief import INTERVAL, Variable, modelled
from bayescrowd.core.problem import Problem
from bayescrowd.kernels.truths import count_right
from bayescrowd.kinds.categories.belief import ClassBelief, shares

PSEUDO_LABELS = 4.0


def with_track_record(problem: Problem, crowd: ClassBelief, intervals: bool) -> ClassBelief:
    """Count each annotator's labels against the items' classes, on top of what the model implies.

    A model of knowing and guessing cannot say that someone is worse than chance, or that they
    confuse two particular classes. Their labels can.
    """
    size, truth = problem.n_classes, crowd.probabilities.copy()
    truth[problem.is_known] = problem.known[problem.is_known, None] == np.arange(size)
    counts = PSEUDO_LABELS * (crowd.prevalence[:, None] + 1e-12) * modelled(crowd.confusion)
    cells = problem.annotator.astype(np.int64) * size + problem.label
    for k, chances in enumerate(truth.T):
        counts[:, k] += np.bincount(cells, chances[problem.item], counts[:, k].size).reshape(
            -1, size
        )
    right, total = np.einsum("jkk->j", counts), counts.sum(axis=(1, 2))
    crowd = replace(crowd, confusion=shares(counts), accuracy=right / total)
    if not intervals:
        return crowd
    ends = betaincinv(right, np.maximum(total - right, 1e-9), np.array(INTERVAL)[:, None])
    interval = {
        "lower": Variable(("annotator",), ends[0]),
        "upper": Variable(("annotator",), ends[1]),
    }
    return replace(crowd, extras=interval | crowd.extras)


def draw_accuracy(
    problem: Problem, truths: Iterable[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """By draw and annotator, from their count of right labels under each draw of the truth."""
    count, who = problem.workloads, problem.annotator
    labels = problem.item, who, problem.label, len(count)
    right = np.hstack([count_right(block, *labels) for block in truths]).T
    usual = (right.sum(axis=1, keepdims=True) + 1) / (len(who) + 2)
    return rng.beta(right + PSEUDO_LABELS * usual, count - right + PSEUDO_LABELS * (1 - usual))
