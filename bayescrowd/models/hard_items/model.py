"""The hard-item model's priors and graph."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.graphs.crowd import Crowd
from bayescrowd.kinds.categories.belief import MATRIX_DIMS
from bayescrowd.kinds.categories.looks import Looks
from bayescrowd.modelling import priors, skill_prior
from bayescrowd.modelling.class_prior import ClassPriorModel
from bayescrowd.modelling.priors import Pairs
from bayescrowd.modelling.skill_prior import BetaCounts

# Below this, the matrices of annotators with few labels would each collapse to a corner.
LEAST_STRENGTH = 3.0
# A hard item's looks: the truth in front of its rival, the reverse, and the rival alone.
UPRIGHT, REVERSED, HIDDEN = 0.85, 0.10, 0.05
# Near 1, a few experts could pass for the ones who are lured, and the crowd's errors for truth.
LURE_LIMIT = 0.7
RIVAL_DIMS = ("true_class", "other_class")


@dataclass(frozen=True, kw_only=True)
class HardItems(ClassPriorModel):
    """Some items resemble a rival class, and several annotators fall for the same resemblance.

    ::

        truth[item]             ~ Categorical(prevalence)
        hard[item]              ~ Bernoulli(hard_share)
        rival[item]             ~ Categorical(rivals[truth])
        (front, lure)[item]     = (truth, truth) if the item is easy; if it is hard,
                                  (truth, rival) 85%, (rival, truth) 10%, (rival, rival) 5%
        perceived               = lure with probability 0.7 * sway[annotator], or else front
        label                   ~ Categorical(confusion[annotator, perceived])
        confusion[annotator, k] ~ Dirichlet(strength * (skill on k, the rest as rivals[k]))

    So `confusion` in the trace is an annotator's matrix on easy items, while `accuracy` counts
    hard ones too. The consensus gains `difficulty`, the probability that the item is hard.

    The joint mode is degenerate, so `fit` is zero-order collapsed variational Bayes (Asuncion et
    al. 2009): the fixed point at which each item is judged by matrices learned from the others.

    Parameters
    ----------
    prevalence, item_prior
        As in IBCC.
    most_hard
        `hard_share` is uniform from 0 to this.
    skill, sway
        The two counts of each one's Beta prior.
    rivals
        The Dirichlet count on each of a class's possible rivals.
    strength
        The prior mean of the strength, which is exponential above 3. The larger the strength, the
        nearer everyone is to one coin and the crowd's common errors.
    annotators
        Other priors on `skill` for some annotators, by name.
    """

    prevalence: priors.PrevalenceLike = 5.0
    most_hard: float = 0.6
    skill: BetaCounts = (3.0, 1.0)
    sway: BetaCounts = (2.0, 2.0)
    rivals: float = 0.5
    strength: float = 8.0
    annotators: Mapping[Any, BetaCounts] | Pairs = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("skill", "sway"):
            object.__setattr__(self, name, skill_prior.frozen_counts(name, getattr(self, name)))
        object.__setattr__(self, "annotators", skill_prior.frozen_by_name(self.annotators))
        for name in ("most_hard", "rivals", "strength"):
            priors.require_positive(name, getattr(self, name))
        if self.most_hard >= 1:
            raise ValueError(f"most_hard is a share of the items, below 1, not {self.most_hard!r}.")
        if self.strength <= LEAST_STRENGTH:
            raise ValueError(f"strength must be above {LEAST_STRENGTH:g}, not {self.strength!r}.")

    def skill_counts(self, annotators: pd.Index) -> np.ndarray:
        """The two counts of each annotator's prior on `skill`."""
        return skill_prior.by_annotator(self.skill, self.annotators, annotators)

    def log_response(self, crowd: Crowd) -> Looks:
        import pymc as pm

        size, same = crowd.n_classes, np.eye(crowd.n_classes)
        hard_share = pm.Uniform("hard_share", 0, self.most_hard)
        skill = pm.Beta("skill", *self.skill_counts(crowd.annotators).T, dims="annotator")[
            :, None, None
        ]
        sway = pm.Beta("sway", *self.sway, dims="annotator")[:, None, None, None]
        above_least = pm.Exponential.dist(scale=self.strength - LEAST_STRENGTH)
        strength = pm.Truncated("strength", above_least, lower=LEAST_STRENGTH)
        rivals = 1 - same
        if size > 2:
            pm.modelcontext(None).add_coord(RIVAL_DIMS[1], range(size - 1))
            counts = np.full((size, size - 1), float(self.rivals))
            others = pm.Dirichlet("rivals", counts, dims=RIVAL_DIMS)
            place = np.maximum(rivals.cumsum(axis=1).astype(int) - 1, 0)
            rivals = rivals * others[np.arange(size)[:, None], place]
        expected = skill * same + (1 - skill) * rivals
        confusion = pm.Dirichlet("confusion", strength * expected, dims=MATRIX_DIMS)
        crowd.reported["rival_share"] = (MATRIX_DIMS[1:], pm.math.as_tensor(rivals))

        # The axes are the true class or the annotator, the front, the lure, and the given class.
        easy = (1 - hard_share) * same[:, :, None] * same
        upright = same[:, :, None] * rivals[:, None, :]
        hidden = rivals[:, :, None] * same
        hard = UPRIGHT * upright + REVERSED * upright.transpose(0, 2, 1) + HIDDEN * hidden
        lured = LURE_LIMIT * sway
        response = (1 - lured) * confusion[:, :, None] + lured * confusion[:, None]
        return Looks(
            easy=easy.reshape((size, -1)),
            hard=(hard_share * hard).reshape((size, -1)),
            log_response=pm.math.log(response).reshape((-1, size**2, size))[crowd.annotator],
        )
