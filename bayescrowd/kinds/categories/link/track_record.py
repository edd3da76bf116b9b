"""Judge annotators by their labels, where the crowd model has no matrix for each of them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import betaincinv

from bayescrowd.core.belief import INTERVAL, Variable, modelled
from bayescrowd.core.problem import Problem
from bayescrowd.kernels.truths import count_right
from bayescrowd.kinds.categories.belief import ClassBelief, expected_accuracy, shares
from bayescrowd.kinds.categories.guessing import MOST_WHOLE_CLASSES

PSEUDO_LABELS = 4.0


def confusion_counts(problem: Problem, chances: np.ndarray) -> np.ndarray:
    """The labels by annotator, true class and given class, under the items' probabilities."""
    people, size = problem.n_annotators, problem.n_classes
    cells = problem.annotator.astype(np.int64) * size + problem.label
    shape = people * size, problem.n_items
    given = sparse.csc_array((np.ones(len(cells)), cells, problem.starts), shape)
    return (given @ chances).reshape(people, size, size).swapaxes(1, 2)


def with_track_record(problem: Problem, crowd: ClassBelief, intervals: bool) -> ClassBelief:
    """Count each annotator's labels against the items' classes, on top of what the model implies.

    A model of knowing and guessing cannot say that someone is worse than chance, or that they
    confuse two particular classes. Their labels can. With very many classes, only the accuracies
    are counted.
    """
    size, truth, who = problem.n_classes, crowd.probabilities, problem.annotator
    if (at := problem.is_known).any():
        truth = np.where(at[:, None], problem.known[:, None] == np.arange(size), truth)
    pseudo, confusion = PSEUDO_LABELS * (crowd.prevalence + 1e-12), modelled(crowd.confusion)
    hits = truth.take(problem.item.astype(np.int64) * size + problem.label)
    right = np.bincount(who, hits, problem.n_annotators) + expected_accuracy(pseudo, confusion)
    total = problem.workloads + pseudo.sum()
    if size <= MOST_WHOLE_CLASSES:
        confusion = shares(pseudo[:, None] * confusion + confusion_counts(problem, truth))
    crowd = replace(crowd, confusion=confusion, accuracy=right / total)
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
