"""IBCC's priors and graph."""

from dataclasses import dataclass
from typing import Self

from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.kinds.categories.belief import MATRIX_DIMS
from bayescrowd.modelling.confusion import ConfusionModel
from bayescrowd.modelling.priors import PAPER_CONFUSION


@dataclass(frozen=True, kw_only=True)
class IBCC(ConfusionModel):
    """Each annotator has a confusion matrix of their own (Kim and Ghahramani).

    ::

        prevalence              ~ Dirichlet(prevalence)
        confusion[annotator, k] ~ Dirichlet(row k of the confusion prior)
        truth[item]             ~ Categorical(prevalence)
        label                   ~ Categorical(confusion[annotator, truth[item]])

    With no prior stated, the priors adapt to the data. They expect fewer false votes for a rare
    class where items have one label, and if annotators were plainly given different mixes of
    classes, each stratum of items has its own prevalence. ``IBCC(prevalence=1)`` does neither.

    Parameters
    ----------
    confusion
        A `ConfusionPrior` or a matrix of counts. By default 6 right and 2 wrong answers a class.
    prevalence
        Counts for the classes' shares: one for all, one each, or a dict by class.
    item_prior
        Columns of `item_data` with each item's own class probabilities, in place of `prevalence`.
    annotators
        Other confusion priors for some annotators, by name.
    """

    @classmethod
    def paper(cls) -> Self:
        """The setting of Venanzi et al. (2015): 1.5 on the diagonal and 1 in every other cell."""
        return cls(confusion=PAPER_CONFUSION)

    def log_response(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        confusion = pm.Dirichlet("confusion", self.counts(crowd).confusion, dims=MATRIX_DIMS)
        return pm.math.log(confusion)[crowd.annotator]
