"""Is an annotator of categories honest, a spammer or an adversary?"""

import numpy as np
from scipy.special import softmax

from bayescrowd.core.kind import SCREENING_PRIOR
from bayescrowd.core.peers import Peers
from bayescrowd.core.problem import Problem
from bayescrowd.kernels import compiled
from bayescrowd.kinds.categories.belief import ClassBelief


def screen(problem: Problem, belief: ClassBelief, rows: np.ndarray) -> np.ndarray:
    """Weigh three priors on each annotator's confusion matrix.

    An honest row expects three right answers to one wrong, and an adversary's three wrong ones to
    1 / (classes - 1) right. A spammer has one flat row for every class.
    """
    size, people = problem.n_classes, problem.n_annotators
    right, rare = np.eye(size, dtype=bool), 1 / (size - 1)
    classes = _classes_by_peers(problem, belief, Peers(problem))[rows]
    cases = [
        (np.where(right, 3, rare), classes),
        (np.ones((1, size)), np.ones((len(classes), 1))),
        (np.where(right, rare, 3 * rare), classes),
    ]
    who = problem.annotator[rows]
    starts = np.append(0, np.bincount(who, minlength=people).cumsum())
    labels = starts, np.argsort(who, kind="stable"), problem.label[rows]
    evidence = np.column_stack([_log_evidence(*labels, *case) for case in cases])
    return softmax(np.log(SCREENING_PRIOR) + evidence, axis=1)


@compiled
def _log_evidence(
    starts: np.ndarray, order: np.ndarray, label: np.ndarray, prior: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """Predict each label from the annotator's earlier ones, whose classes are shared out.

    `order` lists the rows by annotator, so that one matrix of counts serves them all in turn.
    """
    counts, totals = np.zeros((prior.shape[1], len(prior))), np.zeros(len(prior))
    evidence, weights, strength = np.zeros(len(starts) - 1), np.empty(len(prior)), prior[0].sum()
    for who in range(len(evidence)):
        own = order[starts[who] : starts[who + 1]]
        for row in own:
            given, total = label[row], 0.0
            for k in range(len(prior)):
                chance = (prior[k, given] + counts[given, k]) / (strength + totals[k])
                weights[k] = classes[row, k] * chance
                total += weights[k]
            evidence[who] += np.log(total)
            for k in range(len(prior)):
                counts[given, k] += weights[k] / total
                totals[k] += weights[k] / total
        for row in own:
            for k in range(len(prior)):
                counts[label[row], k] = totals[k] = 0.0
    return evidence


def _classes_by_peers(problem: Problem, belief: ClassBelief, peers: Peers) -> np.ndarray:
    """For each label, the probabilities of its item's class without its annotator's word."""
    size = problem.n_classes
    if belief.confusion is None:
        chances = (0.5 * np.eye(size) + 0.5 / size)[problem.label]
    else:
        chances = belief.confusion[problem.annotator, :, problem.label]
    # In place and a class at a time, since this is as large as the labels times the classes.
    odds = np.empty((size, len(chances)))
    for k, usual in enumerate(np.log(belief.prevalence + 1e-6)):
        odds[k] = peers.total(np.log(chances[:, k] + 1e-3)) + usual
    odds -= odds.max(axis=0)
    np.exp(odds, out=odds)
    probabilities = np.divide(odds, odds.sum(axis=0), out=odds).T
    known = problem.known[problem.item]
    probabilities[known >= 0] = np.eye(size)[known[known >= 0]]
    return probabilities
