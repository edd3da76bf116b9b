"""Independent Bayesian classifier combination."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from bayescrowd.annotations import Problem
from bayescrowd.inference.gibbs import Chain
from bayescrowd.inference.solver import Solver
from bayescrowd.models.base import ChainMaker
from bayescrowd.models.categorical import Crowd, Tensor
from bayescrowd.models.class_draws import ClassDraws, sweeps_per_draw
from bayescrowd.models.confusion import (
    ConfusionModel,
    ConfusionSolver,
    PriorCounts,
    class_belief,
    draw_dirichlet,
    shares,
    standard_parameters,
)
from bayescrowd.models.priors import MATRIX_DIMS, PAPER_CONFUSION
from bayescrowd.result import Belief, Variable


@dataclass(frozen=True, kw_only=True)
class IBCC(ConfusionModel):
    """Each annotator has a confusion matrix of their own (Kim and Ghahramani).

    ::

        prevalence              ~ Dirichlet(prevalence)
        confusion[annotator, k] ~ Dirichlet(row k of the confusion prior)
        truth[item]             ~ Categorical(prevalence)
        label                   ~ Categorical(confusion[annotator, truth[item]])

    Parameters
    ----------
    confusion
        A `ConfusionPrior` or a matrix of counts. By default 6 right and 2 wrong answers a class.
    prevalence
        Counts for the classes' shares: one for all, one each, or a dict by class.
    annotators
        Other confusion priors for some annotators, by name.
    """

    @classmethod
    def paper(cls) -> Self:
        """The setting of Venanzi et al. (2015): 1.5 on the diagonal and 1 in every other cell."""
        return cls(confusion=PAPER_CONFUSION)

    def log_response(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        confusion = pm.Dirichlet("confusion", self.counts(crowd).confusion, dims=MATRIX_DIMS)
        return pm.math.log(confusion)[crowd.annotator]

    def kernel_solver(self, problem: Problem) -> Solver:
        return IBCCSolver(problem, self.counts(problem))

    def kernel_chains(self, problem: Problem) -> ChainMaker:
        return partial(IBCCChain, problem, self.counts(problem))


class IBCCSolver(ConfusionSolver):
    def maximise(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        confusion = shares(counts + self.prior.confusion)
        return confusion, confusion


class IBCCChain(Chain):
    """Collapsed Gibbs on the true classes. A kept draw then draws the matrices given them."""

    def __init__(self, problem: Problem, prior: PriorCounts, rng: np.random.Generator) -> None:
        self.rng = rng
        self.class_prior, self.matrix_prior = prior.prevalence, prior.confusion
        self.classes = ClassDraws(problem, rng)
        self.sweeps = sweeps_per_draw(problem)

    def advance(self) -> None:
        self.classes.resample(self.class_prior, self.matrix_prior, self.sweeps)

    def parameters(self) -> dict[str, Variable]:
        return standard_parameters(*(draw_dirichlet(self.rng, each) for each in self._posterior()))

    def belief(self) -> Belief:
        return class_belief(self.classes.probabilities, *map(shares, self._posterior()))

    def _posterior(self) -> tuple[np.ndarray, np.ndarray]:
        return self.class_prior + self.classes.class_counts, self.matrix_prior + self.classes.counts
