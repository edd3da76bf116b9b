"""The base of every probabilistic model for ratings, built in or the user's own."""

from abc import abstractmethod
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations
from bayescrowd.annotations.truth import Truth
from bayescrowd.core.problem import Problem
from bayescrowd.errors import DataWarning, Message, counted, warn
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.kinds.ratings.line import ENOUGH_FOR_ANOTHER_SCALE
from bayescrowd.kinds.ratings.response import Response
from bayescrowd.kinds.ratings.units import Units
from bayescrowd.modelling.graph_model import GraphModel

# The percepts' mean is Normal(0, sd), and their precision Gamma(shape, rate).
ITEM_MEAN_SD = 1.0
ITEM_SHAPE, ITEM_RATE = 2.0, 1.0


class RatingModel(GraphModel):
    """A model of how annotators respond to what the crowd perceives in an item, its percept.

    A subclass writes `response`, in standard units, where the ratings have mean 0 and sd 1. The
    library derives the rest, in the user's units: a point fit with the percepts integrated out,
    NUTS, `known=`, predictive draws and the log-likelihood.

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
    def response(self, crowd: Crowd) -> Response:
        """Declare the priors, and return the map and the noise of each annotator or annotation.

        It runs inside the PyMC model.
        """

    def percept_prior(self, crowd: Crowd) -> tuple[Tensor, Tensor] | None:
        """Declare and return the mean and sd of the percepts' Normal prior. Both are learned.

        Either may have one entry an item. None means a flat prior on -3 to 3, under which known
        items are simply held at their truth.
        """
        import pymc as pm

        mean = pm.Normal("item_mean", 0, ITEM_MEAN_SD)
        return mean, pm.Gamma("item_precision", ITEM_SHAPE, ITEM_RATE) ** -0.5

    def units(self, problem: Problem) -> Units:
        """The map between these ratings and standard units."""
        return Units.of_ratings(problem)

    def in_fixed_units(self) -> Self:
        """A copy whose priors do not follow the ratings, as simulation-based calibration needs."""
        fixed = copy(self)
        object.__setattr__(fixed, "units", lambda problem: Units(0.0, 1.0, 0.0))
        return fixed

    def _example_labels(self) -> dict[str, Any]:
        return {"scale": (-3, 3)}

    def prepare(
        self, data: Annotations, known: Truth | None = None
    ) -> tuple[Annotations, pd.Series | None]:
        data, truth = super().prepare(data, known)
        if truth is not None and len(data):
            span = Units.of_range(data.problem())
            if (np.abs(span.to_standard(truth.to_numpy())) > 6).any():
                self._meet_another_scale(len(truth))
        return data, truth

    def _meet_another_scale(self, known: int) -> None:
        """Called when some known truth lies more than half the ratings' range outside it."""
        if known < ENOUGH_FOR_ANOTHER_SCALE:
            warn(
                Message(
                    "{known=} is on another scale than the ratings, which {} cannot teach. Give at "
                    "least {}, both low and high ones.",
                    counted(known, "item"),
                    ENOUGH_FOR_ANOTHER_SCALE,
                ),
                DataWarning,
            )
