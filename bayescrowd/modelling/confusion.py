"""The settings that the models built on confusion matrices share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.modelling import priors, rare_classes
from bayescrowd.modelling.class_prior import ClassPrior, ClassPriorModel
from bayescrowd.modelling.priors import ConfusionLike, ConfusionPrior, Pairs
from bayescrowd.modelling.strata import needs_strata, strata

USUAL_PREVALENCE = 1.0
STRATUM_DIMS = ("stratum", "class")


class PriorCounts(NamedTuple):
    """Dirichlet counts: the matrix that is shared, each annotator's, and who has their own."""

    shared: np.ndarray
    confusion: np.ndarray
    has_own: np.ndarray


@dataclass(frozen=True, kw_only=True)
class ConfusionModel(ClassPriorModel):
    """A model with Dirichlet priors on confusion matrices.

    With no prior stated, they adapt to the data: see `rare_classes` and `strata`.

    Parameters
    ----------
    confusion
        The prior on a confusion matrix: a `ConfusionPrior`, or a matrix of counts.
    annotators
        Other confusion priors for some annotators, by name.
    """

    prevalence: priors.PrevalenceLike | None = None
    confusion: ConfusionLike | None = None
    annotators: Mapping[Any, ConfusionLike] | Pairs = ()

    usual_confusion: ClassVar[ConfusionPrior] = ConfusionPrior()

    def __post_init__(self) -> None:
        object.__setattr__(self, "annotators", priors.frozen_annotators(self.annotators))
        stated = self.prevalence, self.confusion, self.item_prior, self.annotators or None
        if all(each is None for each in stated):
            return
        if self.prevalence is None:
            object.__setattr__(self, "prevalence", USUAL_PREVALENCE)
        super().__post_init__()
        object.__setattr__(self, "confusion", self._confusion_prior)

    @property
    def adapts(self) -> bool:
        """Whether the priors follow the data, as they do unless one of them is stated."""
        return self.prevalence is None

    def with_fixed_priors(self) -> Self:
        return replace(self, prevalence=USUAL_PREVALENCE) if self.adapts else self

    @property
    def _confusion_prior(self) -> ConfusionPrior:
        return ConfusionPrior.of(self.usual_confusion if self.confusion is None else self.confusion)

    def class_prior(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        if not self.adapts:
            return super().class_prior(crowd)
        counts = np.full(crowd.n_classes, USUAL_PREVALENCE)
        if not crowd.constant(needs_strata):
            return pm.Dirichlet("prevalence", counts, dims="class")
        pm.modelcontext(None).add_coord("stratum", range(crowd.n_classes + 1))
        by_stratum = pm.Dirichlet("stratum_prevalence", counts, dims=STRATUM_DIMS)
        return by_stratum[crowd.follow("stratum_code", strata, "item")]

    def resolved_class_prior(self, problem: Problem) -> ClassPrior:
        if not self.adapts:
            return super().resolved_class_prior(problem)
        size = problem.n_classes
        if not needs_strata(problem):
            return ClassPrior(np.full(size, USUAL_PREVALENCE))
        stratum, counts = strata(problem), np.full((size + 1, size), USUAL_PREVALENCE)
        weights = np.bincount(stratum, minlength=size + 1) / problem.n_items
        return ClassPrior(counts, stratum=stratum, weights=weights)

    def error_scales(self, problem: Problem) -> np.ndarray:
        """By given class, the factor for the errors that the default prior expects."""
        return rare_classes.error_scales(problem)

    def counts(self, names: Problem | Crowd) -> PriorCounts:
        """Resolve the confusion priors for these annotators and classes."""
        shared, own = self.shared_counts(names), tuple(dict(self.annotators).items())
        each = priors.confusion_counts(shared, own, names.annotators, names.classes)
        return PriorCounts(shared, *each)

    def shared_counts(self, names: Problem | Crowd) -> np.ndarray:
        """The matrix of counts for everyone who has no prior of their own."""
        if not self.adapts:
            return self._confusion_prior.counts(names.classes)
        if isinstance(names, Crowd):
            return names.constant(self._adapted_counts)
        return self._adapted_counts(names)

    def _adapted_counts(self, problem: Problem) -> np.ndarray:
        counts, scales = self.usual_confusion.counts(problem.classes), self.error_scales(problem)
        return counts if scales.min() == 1 else rare_classes.with_fewer_errors(counts, scales)
