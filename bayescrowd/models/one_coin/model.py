"""The one-coin model's priors and graph."""

from dataclasses import dataclass

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.modelling import rare_classes
from bayescrowd.modelling.confusion import ConfusionModel, PriorCounts

# One accuracy serves all classes, so a very rare one would make every label look certain.
LEAST_SHARE = 0.1


@dataclass(frozen=True, kw_only=True)
class OneCoin(ConfusionModel):
    """An annotator is right with one probability, and otherwise picks another class at random.

    ::

        accuracy[annotator] ~ Beta(correct, wrong)
        label = truth[item] with probability accuracy[annotator]

    It takes IBCC's parameters. `correct` and `wrong` are the counts in a mean row of `confusion`.
    """

    def error_scales(self, problem: Problem) -> np.ndarray:
        return np.full(problem.n_classes, rare_classes.error_scales(problem, LEAST_SHARE).min())

    def log_response(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        accuracy = pm.Beta("accuracy", *beta_counts(self.counts(crowd)).T, dims="annotator")
        return pm.math.log(coin_matrices(accuracy, crowd.n_classes))[crowd.annotator]


def coin_matrices(accuracy: Tensor, size: int) -> Tensor:
    """Each annotator's confusion matrix."""
    if size == 1:
        return np.ones((len(accuracy), 1, 1))
    right = accuracy[:, None, None]
    return right * np.eye(size) + (1 - right) * ((1 - np.eye(size)) / (size - 1))


def right_and_wrong(counts: np.ndarray) -> np.ndarray:
    """For each matrix, the sums on and off its diagonal."""
    right = np.einsum("jkk->j", counts)
    return np.column_stack([right, np.einsum("jkg->j", counts) - right])


def beta_counts(prior: PriorCounts) -> np.ndarray:
    """The two counts of each annotator's Beta prior."""
    return right_and_wrong(prior.confusion) / len(prior.shared)
