"""The base of every probabilistic model for categories, built in or the user's own."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from bayescrowd.core.memory import require_memory
from bayescrowd.errors import Message
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.kinds.categories.guessing import MOST_WHOLE_CLASSES
from bayescrowd.kinds.categories.looks import Looks
from bayescrowd.modelling.graph_model import GraphModel


class ClassModel(GraphModel):
    """Any model of categories that has a graph."""

    kind = "categories"
    only_guesses: ClassVar[bool] = False
    """Whether its kernel's matrices are `GuessMatrices`, which many classes leave small."""

    def _example_labels(self) -> dict[str, Any]:
        return {"classes": [0, 1, 2]}

    def _require_memory(self, items: int, annotators: int, classes: int) -> None:
        in_parts = self.only_guesses and classes > MOST_WHOLE_CLASSES and not self.needs_graph
        require_memory(
            32 * items * classes + 100 * annotators * classes * (1 if in_parts else classes),
            f"A fit of {items:,} items and {annotators:,} annotators x {classes:,} classes"
            + " squared" * (not in_parts),
            Message("Merge rare classes, or use {bc.VoteDistribution()}."),
        )


class CategoricalModel(ClassModel):
    """A model of how annotators respond to an item's true class.

    A subclass writes `log_response`. The library sums the true classes out, and derives the rest:
    a point fit, NUTS, `known=`, predictive draws, the log-likelihood and confusion matrices.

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

    hooks = ("graph", "log_response", "class_prior")

    @abstractmethod
    def log_response(self, crowd: Crowd) -> Tensor | Looks:
        """Declare the priors, and return log P(given class | true class) for each annotation.

        It runs inside the PyMC model. The result has the shape (annotation, true, given).
        """

    def class_prior(self, crowd: Crowd) -> Tensor:
        """Declare and return the classes' probabilities, of the shape (class,) or (item, class).

        By default they are `prevalence`, under a uniform prior.
        """
        import pymc as pm

        return pm.Dirichlet("prevalence", np.ones(crowd.n_classes), dims="class")
