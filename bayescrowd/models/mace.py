"""Multi-annotator competence estimation, written with the public hook alone."""

from dataclasses import dataclass

import numpy as np

from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.modelling.categorical import CategoricalModel


@dataclass(frozen=True)
class MACE(CategoricalModel):
    """An annotator either knows the answer, or guesses by a habit of their own (Hovy et al. 2013).

    ::

        competence[annotator] ~ Beta(2, 1)
        guess[annotator]      ~ Dirichlet(3)
        label = truth[item] with probability competence, and otherwise ~ Categorical(guess)

    Nobody can be worse than a guesser, so an adversary is ignored and not turned round.
    """

    def log_response(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        size = crowd.n_classes
        knows = pm.Beta("competence", 2, 1, dims="annotator")[:, None, None]
        guess = pm.Dirichlet("guess", np.full(size, 3.0), dims=("annotator", "given_class"))
        return pm.math.log(knows * np.eye(size) + (1 - knows) * guess[:, None])[crowd.annotator]
