"""Maximum likelihood, as IBCC's EM with next to no pseudo-counts."""

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.modelling.graph_model import KERNELS, Kernel
from bayescrowd.modelling.priors import ConfusionPrior
from bayescrowd.models.dawid_skene.model import FLAT, DawidSkene
from bayescrowd.models.ibcc import IBCC
from bayescrowd.models.ibcc.kernel import IBCCSolver

# Too small to move an estimate. They make a row with no data uniform, where it would be 0/0.
_FAINT = IBCC(confusion=ConfusionPrior(1e-9, 1e-9, per_class=True), prevalence=1e-9)


class _LikelihoodSolver(IBCCSolver):
    def class_weights(self, prevalence: np.ndarray, problem: Problem) -> np.ndarray:
        # With no prior, one known item would let a class that nobody chose take over another.
        if problem.is_known.any() and len(problem.label):
            prevalence = prevalence * (np.bincount(problem.label, minlength=problem.n_classes) > 0)
        return prevalence[None]


KERNELS[DawidSkene] = Kernel(
    lambda _, problem: _LikelihoodSolver(_FAINT, problem),
    lambda _, problem: KERNELS[IBCC].chains(FLAT, problem),
)
