"""The model of labels, abilities and difficulties, written with the public hook alone."""

from dataclasses import dataclass

import numpy as np

from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.modelling.categorical import CategoricalModel


@dataclass(frozen=True)
class GLAD(CategoricalModel):
    """An annotator's ability meets an item's difficulty (Whitehill et al. 2009).

    ::

        ability[annotator] ~ Normal(1 + log(classes - 1), 1)
        difficulty[item]   ~ LogNormal(0, 0.5)
        log odds of the true class against each other one = ability / difficulty

    An ability of 0 is a guesser's, and one below 0 an adversary's. The prior expects the same
    accuracy, about 70%, for any number of classes.
    """

    def log_response(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        others = np.log(crowd.n_classes - 1)
        ability = pm.Normal("ability", 1 + others, 1, dims="annotator")
        difficulty = pm.LogNormal("difficulty", 0, 0.5, dims="item")
        edge = (ability[crowd.annotator] / difficulty[crowd.item])[:, None, None]
        return edge * np.eye(crowd.n_classes) - others - pm.math.log1pexp(edge - others)
