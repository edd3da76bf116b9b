"""CBCC's priors and graph."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from bayescrowd.errors import require_whole
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.kinds.categories.belief import MATRIX_DIMS
from bayescrowd.modelling.confusion import ConfusionModel
from bayescrowd.modelling.priors import (
    PAPER_CONFUSION,
    ConfusionPrior,
    require_positive,
)

if TYPE_CHECKING:
    import xarray as xr

COMMUNITY_DIMS = ("community", "true_class", "given_class")


@dataclass(frozen=True, kw_only=True)
class CBCC(ConfusionModel):
    """Each annotator's confusion matrix lies near that of their community (Venanzi et al. 2014).

    ::

        community_weight          ~ Dirichlet(1)
        community_confusion[m, k] ~ Dirichlet(row k of the confusion prior)
        community[annotator]      ~ Categorical(community_weight)
        confusion[annotator, k]   ~ Dirichlet(strength * community_confusion[community, k])

    Labels follow as in IBCC. Communities are numbered from the most accurate. The joint mode is
    degenerate, so `fit` maximises a variational bound with the annotators' rows integrated out.

    Parameters
    ----------
    communities
        How many there are.
    strength
        How many labels of a class it takes for an annotator's record to weigh as much as their
        community's.
    confusion, prevalence, item_prior
        As in IBCC, but `confusion` is the prior on a community's matrix, which all its members
        inform. By default it is ten times as firm, or a rare class could take on another meaning.
    annotators
        Confusion priors for some annotators, by name. They stand outside the communities.
    """

    communities: int = 2
    strength: float = 10.0

    usual_confusion = ConfusionPrior(60.0, 20.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("communities", self.communities, 2)
        require_positive("strength", self.strength)

    @classmethod
    def paper(cls) -> Self:
        """The setting of Venanzi et al. (2015): two communities, and IBCC's published prior."""
        return cls(confusion=PAPER_CONFUSION)

    def log_response(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        from bayescrowd.models.cbcc.matrix_mixture import matrix_mixture

        prior = self.counts(crowd)
        pm.modelcontext(None).add_coord("community", range(self.communities))
        weight = pm.Dirichlet("community_weight", np.ones(self.communities), dims="community")
        community = pm.Dirichlet("community_confusion", prior.shared, dims=COMMUNITY_DIMS)
        own = prior.has_own[:, None, None, None]
        counts = pm.math.where(own, prior.confusion[:, None], self.strength * community)
        confusion, membership = matrix_mixture("confusion", weight, counts, MATRIX_DIMS)
        crowd.reported["membership"] = (("annotator", "community"), membership)
        return pm.math.log(confusion)[crowd.annotator]

    def align(self, posterior: "xr.Dataset") -> "xr.Dataset":
        order = best_first(posterior["community_confusion"].to_numpy())
        ordered = {}
        for name in ("community_weight", "community_confusion"):
            draws = posterior[name]
            along = order.reshape(*order.shape, *[1] * (draws.ndim - order.ndim))
            ordered[name] = draws.copy(data=np.take_along_axis(draws.to_numpy(), along, axis=2))
        return posterior.assign(ordered)


def best_first(matrices: np.ndarray) -> np.ndarray:
    """The order of some confusion matrices, from the most accurate."""
    return np.argsort(-np.einsum("...kk->...", matrices), axis=-1, kind="stable")
