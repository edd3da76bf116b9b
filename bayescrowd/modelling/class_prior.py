"""The settings for the classes' prior, which the built-in models with a kernel share."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.modelling import priors
from bayescrowd.modelling.categorical import CategoricalModel


class ClassPrior(NamedTuple):
    """For a kernel: Dirichlet counts for `prevalence`, or else each item's own probabilities.

    If each item has a `stratum`, the counts have a row for each, and `weights` are their sizes.
    """

    counts: np.ndarray
    by_item: np.ndarray | None = None
    overall: np.ndarray | None = None
    stratum: np.ndarray | None = None
    weights: np.ndarray | None = None

    def prevalence(self, learned: np.ndarray) -> np.ndarray:
        """What the trace reports."""
        if self.weights is not None:
            return self.weights @ learned
        return learned if self.overall is None else self.overall

    def table(self, learned: np.ndarray) -> np.ndarray:
        """One row an item, one a stratum, or one for all."""
        return learned.reshape(-1, learned.shape[-1]) if self.by_item is None else self.by_item


@dataclass(frozen=True, kw_only=True)
class ClassPriorModel(CategoricalModel):
    """truth[item] ~ Categorical(prevalence), or Categorical(the item's own prior).

    Parameters
    ----------
    prevalence
        Dirichlet counts for the classes' shares: one for all, one each, or a dict by class.
    item_prior
        Columns of `item_data` that hold each item's prior probabilities, in place of `prevalence`:
        a list in the order of the classes, or a dict by class.
    """

    prevalence: priors.PrevalenceLike = 1.0
    item_prior: priors.ColumnsLike | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "prevalence", priors.frozen_prevalence(self.prevalence))
        object.__setattr__(self, "item_prior", priors.frozen_columns(self.item_prior))

    def class_prior(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        if self.item_prior:
            read = partial(priors.item_prior_table, self.item_prior)
            return crowd.follow("item_prior", read, ("item", "class"))
        counts = priors.prevalence_counts(self.prevalence, crowd.classes)
        return pm.Dirichlet("prevalence", counts, dims="class")

    def resolved_class_prior(self, problem: Problem) -> ClassPrior:
        """The same prior, for a kernel."""
        counts = priors.prevalence_counts(self.prevalence, problem.classes)
        if not self.item_prior:
            return ClassPrior(counts)
        table = priors.item_prior_table(self.item_prior, problem)
        return ClassPrior(counts, table, table.mean(axis=0))

    def _example_labels(self) -> dict[str, Any]:
        own = [prior for _, prior in getattr(self, "annotators", ())]
        stated = [getattr(self, "confusion", None), *own]
        matrices = [each for each in stated if isinstance(each, priors.ConfusionPrior)]
        named = priors.named_classes(self.prevalence, self.item_prior or None, *matrices)
        return {"classes": named} if named else super()._example_labels()
