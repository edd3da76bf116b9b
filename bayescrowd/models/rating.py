"""The base of every probabilistic model for ratings, built in or the user's own."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations, Problem
from bayescrowd.annotations.truth import Truth
from bayescrowd.errors import DataWarning, counted, warn
from bayescrowd.kernels.ratings import hyperpriors
from bayescrowd.kernels.ratings.units import Units
from bayescrowd.models.base import GraphModel
from bayescrowd.models.categorical import Tensor

if TYPE_CHECKING:
    from bayescrowd.inference.graph import Graph

# Fewer known items than this cannot teach a shift, a stretch and a leftover error from nothing.
ENOUGH_FOR_ANOTHER_SCALE = 5


class Response(NamedTuple):
    """How annotators rate: ``intercept + slope * percept``, plus noise, in standard units.

    Each field is one value for everyone, or has one entry an annotator.

    Attributes
    ----------
    noise
        The sd of Normal noise, or the scale of Student t noise.
    slope, intercept
        The linear map.
    tails
        The degrees of freedom of Student t noise. None means Normal noise.
    adversary
        The prior probability that an annotator reflects all their ratings about the middle of the
        scale, which the library sums out. None means that nobody does.
    """

    noise: Tensor
    slope: Tensor = 1.0
    intercept: Tensor = 0.0
    tails: Tensor | None = None
    adversary: Tensor | None = None


@dataclass(frozen=True, eq=False)
class RatingCrowd:
    """What a rating model is told while it builds its graph. It sees no rating.

    Attributes
    ----------
    items, annotators
        The names along the dims ``"item"`` and ``"annotator"``.
    reported
        A model may add ``name: (dims, tensor)`` here, for a quantity whose mean belongs in the
        fit's tables but whose draws do not belong in the trace.
    """

    items: pd.Index
    annotators: pd.Index
    reported: dict[str, tuple[tuple[str, ...], Tensor]] = field(default_factory=dict)


class RatingModel(GraphModel):
    """A model of how annotators respond to what the crowd perceives in an item, its percept.

    A subclass writes `response`, in standard units, where the ratings have mean 0 and sd 1. The
    library derives the rest, in the user's units: MAP with the percepts integrated out, NUTS,
    `known=`, predictive draws and the log-likelihood.

    Examples
    --------
    >>> import pymc as pm, bayescrowd as bc
    >>> class Leaning(bc.RatingModel):
    ...     def response(self, crowd):
    ...         lean = pm.Normal("lean", 0, 0.5, dims="annotator")
    ...         blur = pm.LogNormal("blur", -0.7, 0.7, dims="annotator")
    ...         return bc.Response(intercept=lean, noise=blur)
    >>> Leaning().fit(bc.datasets.simulate_ratings().data).annotators.columns[-2:].tolist()
    ['lean', 'blur']
    """

    kind = "ratings"
    hooks = ("graph", "response", "percept_prior")

    @abstractmethod
    def response(self, crowd: RatingCrowd) -> Response:
        """Declare the priors, and return each annotator's map and noise.

        It runs inside the PyMC model.
        """

    def percept_prior(self, crowd: RatingCrowd) -> tuple[Tensor, Tensor] | None:
        """Declare and return the mean and sd of the percepts' Normal prior. Both are learned.

        Either may have one entry an item. None means a flat prior on -3 to 3, under which known
        items are simply held at their truth.
        """
        import pymc as pm

        mean = pm.Normal("item_mean", 0, hyperpriors.ITEM_MEAN_SD)
        return mean, pm.Gamma(
            "item_precision", hyperpriors.ITEM_SHAPE, hyperpriors.ITEM_RATE
        ) ** -0.5

    def units(self, problem: Problem) -> Units:
        """The map between these ratings and standard units."""
        return Units.of_ratings(problem.label, problem.scale)

    def graph(self, problem: Problem) -> "Graph":
        from bayescrowd.models.rating_graph import RatingGraph

        return RatingGraph(self, problem)

    def prepare(
        self, data: Annotations, known: Truth | None = None
    ) -> tuple[Annotations, pd.Series | None]:
        data, truth = super().prepare(data, known)
        if truth is not None and len(ratings := data.problem(truth).label):
            span = Units.of_range(ratings, data.scale)
            if (np.abs(span.to_standard(truth.to_numpy())) > 6).any():
                self._meet_another_scale(len(truth))
        return data, truth

    def _meet_another_scale(self, known: int) -> None:
        """Called when some known truth lies more than half the ratings' range outside it."""
        if known < ENOUGH_FOR_ANOTHER_SCALE:
            warn(
                f"known= is on another scale than the ratings, which {counted(known, 'item')} "
                f"cannot teach. Give at least {ENOUGH_FOR_ANOTHER_SCALE}, both low and high ones.",
                DataWarning,
            )
