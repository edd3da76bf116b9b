"""Each label's error, which is 1 if it is wrong and 0 if it is right."""

import numpy as np
from scipy import sparse, special

from bayescrowd.core.joint import indicators
from bayescrowd.core.kind import Residuals
from bayescrowd.core.problem import Problem
from bayescrowd.kinds.categories.belief import ClassBelief, shares

EM_STEPS = 20


def residuals(problem: Problem, belief: ClassBelief | None) -> Residuals:
    classes, who = np.arange(problem.n_classes), problem.annotator
    chances = belief.probabilities if belief else 1.0 * (problem.known[:, None] == classes)
    found = np.empty((len(who), len(classes)))
    for k in classes:
        chance, wrong = chances[problem.item, k], problem.label != k
        usual = np.bincount(who, chance * wrong) / (np.bincount(who, chance) + 1e-300)
        found[:, k] = np.sqrt(chance) * (wrong - usual[who])
    return found


def if_independent(problem: Problem, start: ClassBelief) -> ClassBelief:
    """Dawid and Skene's EM. Each row of a matrix has a pseudo-label a class from the crowd's."""
    size, chances = problem.n_classes, start.probabilities
    # Only the answers that each annotator gave, since many classes make whole matrices large.
    answers, codes = np.unique(
        problem.annotator.astype(np.int64) * size + problem.label, return_inverse=True
    )
    who, label = np.divmod(answers, size)
    shape = problem.n_items, len(answers)
    given = sparse.csr_array((np.ones(len(codes)), (problem.item, codes)), shape)
    by_annotator, by_label = indicators(who, problem.n_annotators).T, indicators(label, size).T
    for _ in range(EM_STEPS):
        counts = given.T @ chances
        usual = by_label @ counts + 1 / size
        pseudo = (size * usual / usual.sum(axis=0))[label]
        logs = np.log((counts + pseudo) / (by_annotator @ counts + size)[who])
        prevalence = shares(chances.sum(axis=0) + 1)
        chances = special.softmax(given @ logs + np.log(prevalence), axis=1)
    return ClassBelief(probabilities=chances, prevalence=prevalence)
