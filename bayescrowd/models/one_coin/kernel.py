"""The one-coin model without its graph: EM for the mode, and Gibbs."""

from functools import partial

import numpy as np

from bayescrowd.core.belief import Belief, Variable
from bayescrowd.core.problem import Problem
from bayescrowd.inference.gibbs import Chain
from bayescrowd.kernels import classes as kernel
from bayescrowd.kinds.categories.belief import draw_dirichlet, shares
from bayescrowd.modelling.class_draws import ClassDraws
from bayescrowd.modelling.confusion_solver import (
    ConfusionSolver,
    class_belief,
    confusion_parameters,
)
from bayescrowd.modelling.graph_model import KERNELS, Kernel
from bayescrowd.models.one_coin.model import OneCoin, beta_counts, coin_matrices, right_and_wrong


class _OneCoinSolver(ConfusionSolver):
    def maximise(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        accuracy = shares(beta_counts(self.prior) + right_and_wrong(counts))[:, 0]
        confusion = coin_matrices(accuracy, counts.shape[-1])
        return confusion, confusion


class _OneCoinChain(Chain):
    """Draws the parameters given the classes, and the classes given the parameters."""

    def __init__(self, model: OneCoin, problem: Problem, rng: np.random.Generator) -> None:
        self._problem, self._rng = problem, rng
        self._class_prior = model.resolved_class_prior(problem)
        self._beta_prior = beta_counts(model.counts(problem))
        self._classes = ClassDraws(problem, self._class_prior, rng)

    def advance(self) -> None:
        classes, rng = self._classes, self._rng
        for _ in range(3):
            self._learned = draw_dirichlet(rng, self._class_prior.counts + classes.class_counts)
            coins = draw_dirichlet(rng, self._beta_prior + right_and_wrong(classes.counts))
            self._confusion = coin_matrices(coins[:, 0], self._problem.n_classes)
            kernel.expect(
                *kernel.rows(self._problem),
                self._class_prior.stratum,
                self._class_prior.table(self._learned),
                self._confusion,
                classes.probabilities,
                classes.counts,
                classes.class_counts.ravel(),
            )
            classes.draw()

    def parameters(self) -> dict[str, Variable]:
        return confusion_parameters(self._class_prior, self._learned, self._confusion)

    def belief(self) -> Belief:
        prevalence = self._class_prior.prevalence(self._learned)
        return class_belief(self._classes.probabilities, prevalence, self._confusion)


KERNELS[OneCoin] = Kernel(_OneCoinSolver, lambda *arguments: partial(_OneCoinChain, *arguments))
