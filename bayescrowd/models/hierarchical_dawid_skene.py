"""Dawid and Skene's model with partial pooling, written with the public hooks alone."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.kinds.categories.belief import MATRIX_DIMS
from bayescrowd.modelling.categorical import CategoricalModel


@dataclass(frozen=True, kw_only=True)
class HierarchicalDawidSkene(CategoricalModel):
    """Confusion matrices vary about the crowd's, by as much as the labels show (Paun et al. 2018).

    ::

        crowd_logit[k, g]       ~ Normal(log odds of a 75% accurate annotator, 0.5)
        skill[annotator]        ~ Normal(group_skill[group], skill_sd)     skill_sd ~ HalfNormal(1)
        habit[annotator, k, g]  ~ Normal(group_lean[group, g], habit_sd)   habit_sd ~ HalfNormal(1)
        group_skill ~ Normal(0, 1)      group_lean ~ Normal(0, 0.5)
        confusion[annotator, k] = softmax(crowd_logit[k] + habit[annotator, k] + skill on class k)

    Parameters
    ----------
    groups
        A column of `annotator_data`, such as a profession or a platform. Its values become a dim.
        With None, there are no effects of groups.
    """

    groups: Hashable | None = None

    def log_response(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        right = np.eye(crowd.n_classes)
        typical = right * np.log(3 * (crowd.n_classes - 1))
        shared = pm.Normal("crowd_logit", typical, 0.5, dims=MATRIX_DIMS[1:])
        skill = pm.HalfNormal("skill_sd", 1) * pm.Normal("standard_skill", dims="annotator")
        habit = pm.HalfNormal("habit_sd", 1) * pm.Normal("standard_habit", dims=MATRIX_DIMS)
        if self.groups is not None:
            group, dim = crowd.group(self.groups, along="annotator"), str(self.groups)
            skill += pm.Normal("group_skill", 0, 1, dims=dim)[group]
            habit += pm.Normal("group_lean", 0, 0.5, dims=(dim, "given_class"))[group, None]
        skill = pm.Deterministic("skill", skill, dims="annotator")[:, None, None]
        return pm.math.log_softmax(shared + habit + skill * right, axis=-1)[crowd.annotator]
