"""A classifier learned together with the annotators, written with the public hooks alone."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from bayescrowd.errors import DataWarning, Message, warn
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.kinds.categories.belief import MATRIX_DIMS
from bayescrowd.modelling.categorical import CategoricalModel
from bayescrowd.modelling.priors import ConfusionPrior, frozen_names


@dataclass(frozen=True, kw_only=True)
class Raykar(CategoricalModel):
    """An item's class prior is a logistic regression on its features (Raykar et al. 2010).

    ::

        intercept[class]        ~ Normal(0, 1.5)
        weight[feature, class]  ~ Normal(0, weight_sd)
        weight_sd               ~ HalfNormal(2 / sqrt(number of features))
        truth[item]             ~ Categorical(softmax(intercept + standardised features @ weight))
        confusion[annotator, k] ~ Dirichlet(6 on class k, 2 spread over the others)

    It also classifies the items that have features and no label.

    Parameters
    ----------
    features
        Columns of `item_data`; by default all. One of text gives an indicator for each value.
    """

    features: Sequence[Hashable] | None = None

    needs_side_data = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", frozen_names(self.features))

    def class_prior(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        logits = pm.Normal("intercept", 0, 1.5, dims="class")
        if names := self.features or crowd.columns["item"]:
            features = crowd.design(names, along="item")
            count = len(pm.modelcontext(None).coords["feature"])
            spread = pm.HalfNormal("weight_sd", 2 / np.sqrt(count))
            weight = spread * pm.Normal("standard_weight", dims=("feature", "class"))
            logits += features @ pm.Deterministic("weight", weight, dims=("feature", "class"))
        else:
            advice = Message("Raykar has no features to learn from. Give them with {item_data=}.")
            warn(advice, DataWarning)
        return pm.math.softmax(logits, axis=-1)

    def log_response(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        counts = ConfusionPrior().counts(crowd.classes)
        return pm.math.log(pm.Dirichlet("confusion", counts, dims=MATRIX_DIMS))[crowd.annotator]
