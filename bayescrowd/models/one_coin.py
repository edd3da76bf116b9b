"""The one-coin model: one accuracy for each annotator."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bayescrowd.annotations import Problem
from bayescrowd.inference.gibbs import Chain
from bayescrowd.inference.solver import Solver
from bayescrowd.kernels import classes as kernel
from bayescrowd.models.base import ChainMaker
from bayescrowd.models.categorical import Crowd, Tensor
from bayescrowd.models.class_draws import ClassDraws
from bayescrowd.models.confusion import (
    ConfusionModel,
    ConfusionSolver,
    PriorCounts,
    class_belief,
    draw_dirichlet,
    shares,
    standard_parameters,
)
from bayescrowd.result import Belief, Variable


@dataclass(frozen=True, kw_only=True)
class OneCoin(ConfusionModel):
    """An annotator is right with one probability, and otherwise picks another class at random.

    ::

        accuracy[annotator] ~ Beta(correct, wrong)
        label = truth[item] with probability accuracy[annotator]

    It takes IBCC's parameters. `correct` and `wrong` are the counts in a mean row of `confusion`.
    """

    def log_response(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        accuracy = pm.Beta("accuracy", *_beta_prior(self.counts(crowd)).T, dims="annotator")
        return pm.math.log(_matrices(accuracy, crowd.n_classes))[crowd.annotator]

    def kernel_solver(self, problem: Problem) -> Solver:
        return _OneCoinSolver(problem, self.counts(problem))

    def kernel_chains(self, problem: Problem) -> ChainMaker:
        return partial(_OneCoinChain, problem, self.counts(problem))

    def annotator_priors(self) -> dict[str, str]:
        return {"accuracy": f"the true class's share of a {self.confusion}"}


def _matrices(accuracy: Tensor, size: int) -> Tensor:
    if size == 1:
        return np.ones((len(accuracy), 1, 1))
    right = accuracy[:, None, None]
    return right * np.eye(size) + (1 - right) * ((1 - np.eye(size)) / (size - 1))


def _right_and_wrong(counts: np.ndarray) -> np.ndarray:
    right = np.einsum("jkk->j", counts)
    return np.column_stack([right, np.einsum("jkg->j", counts) - right])


def _beta_prior(prior: PriorCounts) -> np.ndarray:
    return _right_and_wrong(prior.confusion) / len(prior.prevalence)


class _OneCoinSolver(ConfusionSolver):
    def maximise(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        accuracy = shares(_beta_prior(self.prior) + _right_and_wrong(counts))[:, 0]
        confusion = _matrices(accuracy, counts.shape[-1])
        return confusion, confusion


class _OneCoinChain(Chain):
    """Draws the parameters given the classes, and the classes given the parameters."""

    def __init__(self, problem: Problem, prior: PriorCounts, rng: np.random.Generator) -> None:
        self._problem, self._rng = problem, rng
        self._class_prior, self._beta_prior = prior.prevalence, _beta_prior(prior)
        self._classes = ClassDraws(problem, rng)

    def advance(self) -> None:
        classes, rng = self._classes, self._rng
        for _ in range(3):
            self._prevalence = draw_dirichlet(rng, self._class_prior + classes.class_counts)
            coins = draw_dirichlet(rng, self._beta_prior + _right_and_wrong(classes.counts))
            self._confusion = _matrices(coins[:, 0], self._problem.n_classes)
            kernel.expect(
                *kernel.rows(self._problem),
                self._prevalence,
                self._confusion,
                classes.probabilities,
                classes.counts,
                classes.class_counts,
            )
            classes.draw()

    def parameters(self) -> dict[str, Variable]:
        return standard_parameters(self._prevalence, self._confusion)

    def belief(self) -> Belief:
        return class_belief(self._classes.probabilities, self._prevalence, self._confusion)
