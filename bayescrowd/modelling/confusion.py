"""The settings that the models built on confusion matrices share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.graphs.crowd import Crowd
from bayescrowd.modelling import priors
from bayescrowd.modelling.class_prior import ClassPriorModel
from bayescrowd.modelling.priors import ConfusionLike, ConfusionPrior, Pairs


class PriorCounts(NamedTuple):
    """Dirichlet counts: the matrix that is shared, each annotator's, and who has their own."""

    shared: np.ndarray
    confusion: np.ndarray
    has_own: np.ndarray


@dataclass(frozen=True, kw_only=True)
class ConfusionModel(ClassPriorModel):
    """A model with Dirichlet priors on confusion matrices.

    Parameters
    ----------
    confusion
        The prior on a confusion matrix: a `ConfusionPrior`, or a matrix of counts.
    annotators
        Other confusion priors for some annotators, by name.
    """

    confusion: ConfusionLike = field(default_factory=ConfusionPrior)
    annotators: Mapping[Any, ConfusionLike] | Pairs = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "confusion", ConfusionPrior.of(self.confusion))
        object.__setattr__(self, "annotators", priors.frozen_annotators(self.annotators))

    def counts(self, names: Problem | Crowd) -> PriorCounts:
        """Resolve the confusion priors for these annotators and classes."""
        shared, own = ConfusionPrior.of(self.confusion), tuple(dict(self.annotators).items())
        each = priors.confusion_counts(shared, own, names.annotators, names.classes)
        return PriorCounts(shared.counts(names.classes), *each)
