"""A threshold model for ordered classes, written with the public hook alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations
from bayescrowd.annotations.truth import Truth
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.modelling.categorical import CategoricalModel


@dataclass(frozen=True)
class Ordinal(CategoricalModel):
    """A model for ordered classes, in which each annotator has thresholds of their own.

    ::

        lean[annotator]         ~ Normal(0, 0.5)
        blur[annotator]         ~ LogNormal(-1, 0.7)
        width[annotator, class] ~ LogNormal(0, 0.3)
        seen  ~ Logistic(place of truth[item] + lean, blur)
        label = the class whose stretch of the line holds what was seen

    The classes' places are 1 apart. An annotator's stretches lie end to end about the middle one,
    and the outer two are open. The order is that of `classes=`, or else of the numbers.
    """

    def log_response(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        size = crowd.n_classes
        lean = pm.Normal("lean", 0, 0.5, dims="annotator")[:, None, None]
        blur = pm.LogNormal("blur", -1, 0.7, dims="annotator")[:, None, None]
        width = pm.LogNormal("width", 0, 0.3, dims=("annotator", "given_class"))[:, None]
        place = (np.arange(size) - (size - 1) / 2)[:, None] + lean
        top = (width.cumsum(axis=-1) - width.sum(axis=-1, keepdims=True) / 2 - place) / blur
        has_top, has_bottom = np.arange(size) < size - 1, np.arange(size) > 0
        # A difference of two logistic curves as a product, which keeps far tails from log(0).
        log_chance = (
            has_top * has_bottom * pm.math.log1mexp(-width / blur)
            - has_top * pm.math.log1pexp(-top)
            - has_bottom * pm.math.log1pexp(top - width / blur)
        )
        return log_chance[crowd.annotator]

    def prepare(
        self, data: Annotations, known: Truth | None = None
    ) -> tuple[Annotations, pd.Series | None]:
        data, truth = super().prepare(data, known)
        data.require_order()
        return data, truth
