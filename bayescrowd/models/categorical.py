"""The base of every probabilistic model for categories, built in or the user's own."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from bayescrowd.annotations import Problem
from bayescrowd.inference.memory import require_memory
from bayescrowd.models.base import GraphModel

if TYPE_CHECKING:
    from bayescrowd.inference.graph import Graph

type Tensor = Any


@dataclass(frozen=True, eq=False)
class Crowd:
    """What a categorical model is told while it builds its graph. It sees no label.

    Attributes
    ----------
    item, annotator
        Integer tensors with one entry an annotation, for indexing variables that have the
        dims ``"item"`` and ``"annotator"``.
    items, annotators, classes
        The names along those dims, and along ``"class"``, ``"true_class"`` and ``"given_class"``.
    reported
        A model may add ``name: (dims, tensor)`` here, for a quantity whose mean belongs in the
        fit's tables but whose draws do not belong in the trace.
    """

    item: Tensor
    annotator: Tensor
    items: pd.Index
    annotators: pd.Index
    classes: pd.Index
    reported: dict[str, tuple[tuple[str, ...], Tensor]] = field(default_factory=dict)

    @property
    def n_classes(self) -> int:
        return len(self.classes)


class Looks(NamedTuple):
    """What `log_response` returns if an item shows one of several looks to all its annotators.

    The look is summed out with the class, and the fit gains each item's `difficulty`.

    Attributes
    ----------
    easy, hard
        P(look and easy | true class) and P(look and hard | true class), each (true class, look).
    log_response
        log P(given class | look), of the shape (annotation, look, given class).
    """

    easy: Tensor
    hard: Tensor
    log_response: Tensor


class CategoricalModel(GraphModel):
    """A model of how annotators respond to an item's true class.

    A subclass writes `log_response`. The library sums the true classes out, and derives the rest:
    MAP, NUTS, `known=`, predictive draws, the log-likelihood and confusion matrices.

    Examples
    --------
    >>> import numpy as np, pymc as pm, bayescrowd as bc
    >>> class Guessers(bc.CategoricalModel):
    ...     def log_response(self, crowd):
    ...         knows = pm.Beta("knows", 3, 1, dims="annotator")[crowd.annotator, None, None]
    ...         return pm.math.log(knows * np.eye(crowd.n_classes) + (1 - knows) / crowd.n_classes)
    >>> Guessers().fit(bc.datasets.example()).annotators.columns.tolist()
    ['count', 'accuracy', 'knows']
    """

    kind = "categories"
    hooks = ("graph", "log_response", "class_prior")

    @abstractmethod
    def log_response(self, crowd: Crowd) -> Tensor | Looks:
        """Declare the priors, and return log P(given class | true class) for each annotation.

        It runs inside the PyMC model. The result has the shape (annotation, true, given).
        """

    def class_prior(self, crowd: Crowd) -> Tensor:
        """Declare and return `prevalence`, the share of each class. By default it is uniform."""
        import pymc as pm

        return pm.Dirichlet("prevalence", np.ones(crowd.n_classes), dims="class")

    def graph(self, problem: Problem) -> "Graph":
        from bayescrowd.models.categorical_graph import CategoricalGraph

        return CategoricalGraph(self, problem)

    def _require_memory(self, items: int, annotators: int, classes: int) -> None:
        require_memory(
            32 * items * classes + 100 * annotators * classes**2,
            f"A fit of {items:,} items and {annotators:,} annotators x {classes:,} classes squared",
            "Merge rare classes, or use bc.VoteDistribution().",
        )
