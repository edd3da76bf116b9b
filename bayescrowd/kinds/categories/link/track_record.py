"""Judge annotators by their labels, where the crowd model has no matrix for each of them."""

from dataclasses import replace

import numpy as np
from scipy.special import betaincinv

from bayescrowd.core.belief import INTERVAL, Variable, modelled
from bayescrowd.core.problem import Problem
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
