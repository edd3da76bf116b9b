"""The maximum-likelihood model of Dawid and Skene (1979)."""

from dataclasses import dataclass, replace

import numpy as np

from bayescrowd.annotations import Problem
from bayescrowd.inference.solver import Solver
from bayescrowd.models.base import ChainMaker
from bayescrowd.models.categorical import CategoricalModel, Crowd, Tensor
from bayescrowd.models.ibcc import IBCC, IBCCSolver
from bayescrowd.models.priors import ConfusionPrior

_FLAT = IBCC(confusion=ConfusionPrior(1.0, 1.0, per_class=True))
# Too small to move an estimate. It makes a row with no data uniform, where it would be 0/0.
_TRACE = 1e-9


@dataclass(frozen=True)
class DawidSkene(CategoricalModel):
    """A confusion matrix for each annotator, with no prior: `fit` is maximum likelihood, by EM.

    Its graph, and so `sample`, is IBCC's with flat priors.
    """

    def log_response(self, crowd: Crowd) -> Tensor:
        return _FLAT.log_response(crowd)

    def kernel_solver(self, problem: Problem) -> Solver:
        flat = _FLAT.counts(problem)
        faint = {"prevalence": flat.prevalence * _TRACE, "confusion": flat.confusion * _TRACE}
        return _LikelihoodSolver(problem, replace(flat, **faint))

    def kernel_chains(self, problem: Problem) -> ChainMaker:
        return _FLAT.kernel_chains(problem)

    def priors(self) -> dict[str, str]:
        return {"prevalence": "flat", "confusion": "flat"}


class _LikelihoodSolver(IBCCSolver):
    def class_weights(self, prevalence: np.ndarray, problem: Problem) -> np.ndarray:
        # With no prior, one known item would let a class that nobody chose take over another.
        if not problem.is_known.any() or not len(problem.label):
            return prevalence
        return prevalence * (np.bincount(problem.label, minlength=problem.n_classes) > 0)
