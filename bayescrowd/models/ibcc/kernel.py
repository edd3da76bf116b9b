"""IBCC without its graph: EM for the mode, and collapsed Gibbs."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bayescrowd.core.belief import Belief, Variable
from bayescrowd.core.problem import Problem
from bayescrowd.inference.gibbs import Chain
from bayescrowd.inference.solver import Solver
from bayescrowd.kinds.categories.belief import draw_dirichlet, shares
from bayescrowd.modelling.class_draws import ClassDraws, sweeps_per_draw
from bayescrowd.modelling.confusion import ConfusionModel
from bayescrowd.modelling.confusion_solver import (
    ConfusionSolver,
    class_belief,
    confusion_parameters,
)
from bayescrowd.modelling.graph_model import KERNELS, Kernel
from bayescrowd.models.ibcc.messages import MessageSolver
from bayescrowd.models.ibcc.model import IBCC


class IBCCSolver(ConfusionSolver):
    def maximise(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        confusion = shares(counts + self.prior.confusion)
        return confusion, confusion


class IBCCChain(Chain):
    """Collapsed Gibbs on the true classes. A kept draw then draws the matrices given them."""

    def __init__(self, model: ConfusionModel, problem: Problem, rng: np.random.Generator) -> None:
        self.rng = rng
        self.class_prior, self.prior = model.resolved_class_prior(problem), model.counts(problem)
        self.matrix_prior = self.prior.confusion
        self.classes = ClassDraws(problem, self.class_prior, rng)
        self.sweeps = sweeps_per_draw(problem)

    def advance(self) -> None:
        self.classes.resample(self.matrix_prior, self.sweeps)

    def parameters(self) -> dict[str, Variable]:
        drawn = self._given_classes(partial(draw_dirichlet, self.rng))
        return confusion_parameters(self.class_prior, *drawn)

    def belief(self) -> Belief:
        learned, confusion = self._given_classes(shares)
        prevalence = self.class_prior.prevalence(learned)
        return class_belief(self.classes.probabilities, prevalence, confusion)

    def _given_classes(self, settle: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, ...]:
        learned = settle(self.class_prior.counts + self.classes.class_counts)
        return learned, settle(self.matrix_prior + self.classes.counts)


def _running(model: IBCC, problem: Problem) -> Solver:
    """Under a weak prior and with few labels an item, the mode gives every item one class."""
    is_weak = model.counts(problem).shared.diagonal().min() < model.usual_confusion.correct
    return (MessageSolver if is_weak and not model.adapts else IBCCSolver)(model, problem)


KERNELS[IBCC] = Kernel(IBCCSolver, lambda *arguments: partial(IBCCChain, *arguments), _running)
