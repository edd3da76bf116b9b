"""Judge annotators against the truth, where the crowd model judges them against the crowd."""

from dataclasses import replace

import numpy as np
from scipy.special import betaincinv

from bayescrowd.core.belief import INTERVAL, Variable, modelled
from bayescrowd.core.problem import Problem
from bayescrowd.kernels import in_place
from bayescrowd.kernels.runs import add_run
from bayescrowd.kinds.categories.belief import ClassBelief, expected_accuracy, shares
from bayescrowd.kinds.categories.guessing import MOST_WHOLE_CLASSES
from bayescrowd.kinds.categories.link.model import HALF_TAUGHT

PSEUDO_LABELS, CROWD_WEIGHT = 4.0, 0.65
SHARED_LABELS, TEACHER_WORTH = 15.0, 0.2
"""Shared errors do not average out, so the doubt about someone's labels counts as if there were
only so many, and so many more for each known item. Both are from public sets."""


def confusion_counts(problem: Problem, chances: np.ndarray) -> np.ndarray:
    """The labels by annotator, true class and given class, under the items' probabilities."""
    counts = np.zeros((problem.n_annotators, problem.n_classes, problem.n_classes))
    labels = problem.starts, problem.annotator, problem.label
    _add_labels(*labels, np.ascontiguousarray(chances, float), counts)
    return counts.swapaxes(1, 2)


@in_place
def _add_labels(
    starts: np.ndarray,
    annotator: np.ndarray,
    label: np.ndarray,
    chances: np.ndarray,
    counts: np.ndarray,
) -> None:
    size = chances.shape[1]
    for item in range(len(starts) - 1):
        own = chances[item]
        for row in range(starts[item], starts[item + 1]):
            add_run(own, counts, (annotator[row] * size + label[row]) * size, own, 0)


def with_track_record(
    problem: Problem, crowd: ClassBelief, chances: np.ndarray, teachers: int, intervals: bool
) -> ClassBelief:
    """Count each annotator's labels against the truth, on top of what the model implies.

    The crowd model's probabilities flatter the annotators if they share errors, and the link's
    `chances` wrong them if they do not. So the count is against a mixture of the two, until known
    items have taught the link. With very many classes, only the accuracies are counted.
    """
    size, who, people = problem.n_classes, problem.annotator, problem.n_annotators
    untaught = (HALF_TAUGHT / (HALF_TAUGHT + teachers)) ** 2
    truth = chances + (crowd.probabilities - chances) * (CROWD_WEIGHT * untaught)
    if (at := problem.is_known).any():
        truth[at] = problem.known[at, None] == np.arange(size)
    pseudo, confusion = PSEUDO_LABELS * (crowd.prevalence + 1e-12), modelled(crowd.confusion)
    cells = problem.item.astype(np.int64) * size + problem.label
    total = problem.workloads + pseudo.sum()
    right = np.bincount(who, truth.take(cells), people) + expected_accuracy(pseudo, confusion)
    if size <= MOST_WHOLE_CLASSES:
        confusion = shares(pseudo[:, None] * confusion + confusion_counts(problem, truth))
    crowd = replace(crowd, confusion=confusion, accuracy=right / total)
    if not intervals:
        return crowd
    hits, checked = chances.take(cells), at[problem.item]
    doubt = np.bincount(who, hits * (1 - hits) * ~checked, people) / total
    own = np.bincount(who, checked, people) * bool(teachers)
    ends = _beta_ends(right, total, doubt / (SHARED_LABELS + TEACHER_WORTH * teachers + own))
    interval = {
        "lower": Variable(("annotator",), ends[0]),
        "upper": Variable(("annotator",), ends[1]),
    }
    return replace(crowd, extras=interval | crowd.extras)


def _beta_ends(right: np.ndarray, total: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The interval of a count's Beta, flattened until it has about so much more variance."""
    wrong = np.maximum(total - right, 1e-9)
    kept = 1 / (1 + variance * total**3 / (right * wrong))
    return betaincinv(kept * right, kept * wrong, np.array(INTERVAL)[:, None])
