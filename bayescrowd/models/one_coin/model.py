"""The one-coin model's priors and graph."""

from dataclasses import dataclass

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.modelling import rare_classes, skill_prior
from bayescrowd.modelling.confusion import ConfusionModel
from bayescrowd.modelling.priors import ConfusionPrior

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

    only_guesses = True

    def error_scales(self, problem: Problem) -> np.ndarray:
        return np.full(problem.n_classes, rare_classes.error_scales(problem, LEAST_SHARE).min())

    def log_response(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        right = pm.Beta("accuracy", *self.beta_counts(crowd).T, dims="annotator")[:, None, None]
        is_right, others = np.eye(crowd.n_classes), crowd.n_classes - 1
        return pm.math.log(right * is_right + (1 - right) * (1 - is_right) / others)[
            crowd.annotator
        ]

    def beta_counts(self, names: Problem | Crowd) -> np.ndarray:
        """The two counts of each annotator's Beta prior."""
        own = {
            name: _mean_row(ConfusionPrior.of(at).counts(names.classes))
            for name, at in dict(self.annotators).items()
        }
        return skill_prior.by_annotator(_mean_row(self.shared_counts(names)), own, names.annotators)


def _mean_row(counts: np.ndarray) -> skill_prior.BetaCounts:
    """Its counts on and off the diagonal."""
    return counts.trace() / len(counts), (counts.sum() - counts.trace()) / len(counts)
