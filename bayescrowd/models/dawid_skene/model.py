"""Dawid and Skene's graph."""

from dataclasses import dataclass

from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.modelling.categorical import CategoricalModel
from bayescrowd.modelling.priors import ConfusionPrior
from bayescrowd.models.ibcc import IBCC

FLAT = IBCC(confusion=ConfusionPrior(1.0, 1.0, per_class=True))


@dataclass(frozen=True)
class DawidSkene(CategoricalModel):
    """A confusion matrix for each annotator, with no prior: `fit` is maximum likelihood, by EM.

    Its graph, and so `sample`, is IBCC's with flat priors.
    """

    def log_response(self, crowd: Crowd) -> Tensor:
        return FLAT.log_response(crowd)
