"""The one-coin model without its graph: EM for the mode, and Gibbs."""

from functools import partial

import numpy as np

from bayescrowd.core.belief import Belief, Variable
from bayescrowd.core.problem import Problem
from bayescrowd.inference.gibbs import Chain
from bayescrowd.kernels.classes import FLOOR, expect_coins, rows
from bayescrowd.kinds.categories.belief import draw_dirichlet, shares
from bayescrowd.kinds.categories.guessing import GuessMatrices
from bayescrowd.modelling.class_draws import ClassDraws
from bayescrowd.modelling.confusion_solver import (
    ConfusionSolver,
    class_belief,
    confusion_parameters,
)
from bayescrowd.modelling.graph_model import KERNELS, Kernel
from bayescrowd.models.one_coin.model import OneCoin


def _matrices(coins: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """From the chances of being right and wrong: the matrices, and a label's factor on the odds."""
    right, wrong = (coins / [1, size - 1]).T if size > 1 else (np.ones(len(coins)), 0 * coins[:, 1])
    matrices = GuessMatrices(right - wrong, np.repeat(wrong[:, None], size, axis=1))
    return matrices.whole_if_small(), np.maximum(right, FLOOR) / np.maximum(wrong, FLOOR)


class _OneCoinSolver(ConfusionSolver):
    """Its counts are each annotator's right and wrong labels, so no cost is in classes squared."""

    model: OneCoin

    def resolve_prior(self, problem: Problem) -> tuple[int, ...]:
        self._beta_prior = self.model.beta_counts(problem)
        return self._beta_prior.shape

    def maximise(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _matrices(shares(self._beta_prior + counts), self._probabilities.shape[1])

    def _expect(self, problem: Problem, prior: np.ndarray, weights: np.ndarray | None) -> None:
        outputs = self._probabilities, self._counts, self._totals
        expect_coins(*rows(problem)[1:], self.class_prior.stratum, prior, weights, *outputs)

    @staticmethod
    def _add_label(
        annotators: np.ndarray,
        labels: np.ndarray,
        known: int,
        prior: np.ndarray,
        weights: np.ndarray,
        probabilities: np.ndarray,
        counts: np.ndarray,
        totals: np.ndarray,
    ) -> None:
        size, before = len(prior), probabilities * (len(labels) > 1 or known >= 0)
        alone = np.array([0, len(labels)]), annotators, labels, np.array([known]), None, prior[None]
        expect_coins(*alone, weights, probabilities[None], np.empty_like(counts), np.empty(size))
        totals[:size] = np.maximum(totals[:size] + probabilities - before, 0)
        # The last label enters as a wrong one, and each then moves by the change in its chance.
        change = probabilities[labels] - np.append(before[labels[:-1]], 0)
        counts[annotators[-1], 1] += 1
        np.add.at(counts, annotators, change[:, None] * [1, -1])
        counts[annotators] = np.maximum(counts[annotators], 0)


class _OneCoinChain(Chain):
    """Draws the parameters given the classes, and the classes given the parameters."""

    def __init__(self, model: OneCoin, problem: Problem, rng: np.random.Generator) -> None:
        self._problem, self._rng = problem, rng
        self._class_prior = model.resolved_class_prior(problem)
        self._beta_prior, self._workloads = model.beta_counts(problem), problem.workloads
        self._classes = ClassDraws(problem, self._class_prior, rng)

    def advance(self) -> None:
        problem, classes, rng, prior = self._problem, self._classes, self._rng, self._class_prior
        for _ in range(3):
            self._learned = draw_dirichlet(rng, prior.counts + classes.class_counts)
            hits = classes.truth[problem.item] == problem.label
            right = np.bincount(problem.annotator, hits, problem.n_annotators)
            counts = np.column_stack([right, self._workloads - right]).astype(float)
            coins = draw_dirichlet(rng, self._beta_prior + counts)
            self._confusion, odds = _matrices(coins, problem.n_classes)
            outputs = classes.probabilities, counts, classes.class_counts.ravel()
            expect_coins(
                *rows(problem)[1:], prior.stratum, prior.table(self._learned), odds, *outputs
            )
            classes.draw()

    def parameters(self) -> dict[str, Variable]:
        return confusion_parameters(self._class_prior, self._learned, self._confusion)

    def belief(self) -> Belief:
        prevalence = self._class_prior.prevalence(self._learned)
        return class_belief(self._classes.probabilities, prevalence, self._confusion)


KERNELS[OneCoin] = Kernel(_OneCoinSolver, lambda *arguments: partial(_OneCoinChain, *arguments))
