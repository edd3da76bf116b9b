"""IBCC by message passing, for replays and campaigns under a weak prior.

The matrices and the prevalence are integrated out. Each item in turn is judged by their posterior
means given all the other items, which are counted by their probabilities (collapsed variational
Bayes of order zero; Asuncion et al. 2009). Unlike at the mode, no label vouches for itself.
"""

import numpy as np
from numpy import ndarray

from bayescrowd.core.belief import Variable
from bayescrowd.core.problem import Problem
from bayescrowd.inference.solver import Solver
from bayescrowd.kernels import compiled
from bayescrowd.kinds.categories.belief import ClassBelief, shares
from bayescrowd.modelling.confusion import ConfusionModel
from bayescrowd.modelling.confusion_solver import class_belief, standard_parameters

DAMPING = 0.3
"""The share of an item's old probabilities that a sweep keeps, so that none swings for ever."""

type Counts = tuple[ndarray, ndarray, ndarray]
"""With their priors: by annotator, true and given class; their sums over the last; by class."""


class MessageSolver(Solver):
    belief: ClassBelief
    max_sweeps, tolerance = 2000, 1e-5

    def __init__(self, model: ConfusionModel, problem: Problem) -> None:
        self._class_prior, size = model.resolved_class_prior(problem), problem.n_classes
        by_item, matrices = self._class_prior.by_item, model.counts(problem).confusion.copy()
        self._by_item = np.empty((0, size)) if by_item is None else by_item
        self._counts = matrices, matrices.sum(axis=2), self._class_prior.counts.astype(float)
        self._known, self._chances = problem.known, shares(problem.votes() + 1e-9)
        self._chances[problem.is_known] = np.eye(size)[problem.known[problem.is_known]]
        _count_all(problem.starts, problem.annotator, problem.label, self._chances, self._counts)
        self.sweep(problem)

    def sweep(self, problem: Problem) -> bool:
        before, labels = self._chances.copy(), (problem.starts, problem.annotator, problem.label)
        # Items are judged side by side, so that neither their names nor their order matter.
        _judge_all(*labels, self._known, self._by_item, before, self._counts, self._chances)
        self._chances += (before - self._chances) * DAMPING
        _count_all(*labels, self._chances - before, self._counts)
        prevalence = self._class_prior.prevalence(shares(self._counts[2]))
        self.belief = class_belief(self._chances, prevalence, shares(self._counts[0]))
        return bool(np.abs(self._chances - before).max(initial=0) < self.tolerance)

    def update_item(self, item: int, annotators: ndarray, labels: ndarray) -> None:
        chances = self._chances[item]
        _add(annotators[:-1], labels[:-1], chances, -1.0, self._counts)
        _judge(item, annotators, labels, self._known, self._by_item, self._counts, chances)
        _add(annotators, labels, chances, 1.0, self._counts)

    def parameters(self) -> dict[str, Variable]:
        assert self.belief.confusion is not None
        return standard_parameters(self.belief.prevalence, self.belief.confusion)


@compiled
def _add(annotator: ndarray, label: ndarray, chances: ndarray, sign: float, counts: Counts) -> None:
    cells, rows, totals = counts
    for k in range(len(chances)):
        totals[k] += sign * chances[k] * (len(label) > 0)
        for row in range(len(label)):
            cells[annotator[row], k, label[row]] += sign * chances[k]
            rows[annotator[row], k] += sign * chances[k]


@compiled
def _count_all(
    starts: ndarray, annotator: ndarray, label: ndarray, chances: ndarray, counts: Counts
) -> None:
    for item in range(len(chances)):
        own = slice(starts[item], starts[item + 1])
        _add(annotator[own], label[own], chances[item], 1.0, counts)


@compiled
def _judge(
    item: int,
    annotator: ndarray,
    label: ndarray,
    known: ndarray,
    by_item: ndarray,
    counts: Counts,
    chances: ndarray,
) -> None:
    """An item's probabilities, from counts that leave it out."""
    cells, rows, totals = counts
    for k in range(len(chances)):
        chances[k] = by_item[item, k] if len(by_item) else totals[k]
        chances[k] *= known[item] < 0 or known[item] == k
    for row in range(-1, len(label)):
        total = 0.0
        for k in range(len(chances)):
            if row >= 0:
                chances[k] *= cells[annotator[row], k, label[row]] / rows[annotator[row], k]
            total += chances[k]
        for k in range(len(chances)):
            chances[k] /= total


@compiled
def _judge_all(
    starts: ndarray,
    annotator: ndarray,
    label: ndarray,
    known: ndarray,
    by_item: ndarray,
    before: ndarray,
    counts: Counts,
    after: ndarray,
) -> None:
    for item in range(len(before)):
        own = slice(starts[item], starts[item + 1])
        who, given = annotator[own], label[own]
        _add(who, given, before[item], -1.0, counts)
        _judge(item, who, given, known, by_item, counts, after[item])
        _add(who, given, before[item], 1.0, counts)
