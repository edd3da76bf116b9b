"""The priors and the graph of `RatingFactors`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import isfinite
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from bayescrowd.core.ids import positions
from bayescrowd.core.problem import Problem
from bayescrowd.errors import plain
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.kinds.ratings.response import Response
from bayescrowd.kinds.ratings.units import GRAIN, UNSEEN_NOISE, Units, within_variance
from bayescrowd.modelling.priors import Pairs, require_positive
from bayescrowd.modelling.rating import RatingModel
from bayescrowd.models.rating_factors.pooling import with_shared_habits

FACTORS = 2
SLOPES = np.array([1.0, 0.0, -1.0])
"""The typical slope of an honest annotator, a spammer and an adversary."""
PERCEPT_SHAPE, PERCEPT_RATE = 1.0, 0.05
ITEM_SHAPE = 3.0
NOISE = 0.7
"""The typical noise variance, as a share of the variance within items."""
LEAST_SHAPE, SHAPE_PER_RATING = 3.0, 0.12
NEARLY_ALL = 0.9


@dataclass(frozen=True, kw_only=True)
class RatingFactors(RatingModel):
    """The default model for ratings, with bias, correlated errors and item-specific noise.

    In standard units, where the ratings have mean 0 and sd 1, and d is their sd within items::

        exposure[annotator]     ~ Normal(0, 1)
        item_precision[item]    ~ Gamma(3, 3), which multiplies every precision of that item
        percept[item]           ~ Normal(its annotators' mean exposure, a learned sd)
        factor_score[item, 1:2] ~ Normal(0, 1)
        bias[annotator]         ~ Normal(0, bias_sd * d)
        slope[annotator]        ~ Normal(1, or 0 for a spammer or -1 for an adversary, slope_sd * d)
        loading[annotator, 1:2] ~ Normal(0, loading_sd * d * the sd between items)
        precision[annotator]    ~ Gamma with mean 1 / (0.7 d**2)
        rating ~ StudentT(tails, bias + slope * percept + loading . factor_score, precision**-0.5)

    Percepts and ratings are measured from the middle of the scale in the last line. `fit` raises
    the evidence lower bound for independent factors over the items, the annotators and the rest.

    Parameters
    ----------
    bias_sd, slope_sd, loading_sd
        How far annotators lean, stretch the scale and share errors, as multiples of d.
    spammer, adversary
        The prior probabilities of ignoring the item, and of using the scale upside down.
    tails
        The degrees of freedom of the noise. Fewer discount wild answers more.
    disagreement
        A fixed d. By default it is computed from the ratings, as the standard units are.
    annotators
        Other priors for some annotators, by name. Each is a dict with any of `bias`, its mean as a
        multiple of d; `noise`, a multiple of the usual sd; and `spammer` and `adversary`.
    """

    bias_sd: float = 0.6
    slope_sd: float = 0.1
    loading_sd: float = 0.2
    spammer: float = 0.04
    adversary: float = 0.02
    tails: float = 8.0
    disagreement: float | None = None
    annotators: Mapping[Any, Mapping[str, float]] | Pairs = ()

    about_assignment = ("exposure",)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name != "annotators" and (value is not None or name != "disagreement"):
                require_positive(name, value)
                if not isinstance(value, Real):
                    raise ValueError(f"{name} takes one number, not {value!r}.")
        if self.spammer + self.adversary >= 0.5:
            raise ValueError("spammer and adversary must add up to less than 0.5. Lower them.")
        own = {plain(name): self._checked(at) for name, at in dict(self.annotators).items()}
        object.__setattr__(self, "annotators", tuple(own.items()))

    @property
    def usual_prior(self) -> dict[str, float]:
        """That of an annotator whom `annotators` does not name."""
        return {"bias": 0.0, "noise": 1.0, "spammer": self.spammer, "adversary": self.adversary}

    def _checked(self, given: Any) -> Pairs:
        own = dict(given) if isinstance(given, Mapping | tuple) else {"": 0}
        bias, noise, spammer, adversary, *unknown = (self.usual_prior | own).values()
        is_valid = not unknown and all(isinstance(at, Real) for at in own.values())
        is_valid = is_valid and isfinite(bias + noise) and min(noise, spammer, adversary) > 0
        if not (is_valid and spammer + adversary < 1):
            raise ValueError(
                "An annotator's prior is a dict with any of bias, noise above 0, and the "
                f"probabilities spammer and adversary, whose sum is below 1; not {given!r}."
            )
        return tuple((name, float(value)) for name, value in own.items())

    def own_priors(self, annotators: pd.Index) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By annotator: the mean bias over d, the multiple of the noise, and `roles`."""
        table = np.tile([*self.usual_prior.values()], (len(annotators), 1))
        if own := dict(self.annotators):
            rows = [[*(self.usual_prior | dict(each)).values()] for each in own.values()]
            table[positions(annotators, own, "The model's annotators=")] = rows
        bias, noise, spammer, adversary = table.T
        return bias, noise, np.column_stack([1 - spammer - adversary, spammer, adversary])

    def precision_prior(self, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        """The shape and the rate of each annotator's Gamma."""
        shape, noise = precision_shape(problem), self.own_priors(problem.annotators)[1]
        return shape, shape * NOISE * (noise * self.within_sd(problem)) ** 2

    def for_questions(self, problems: list[Problem]) -> list[Self]:
        if self.needs_graph:
            return super().for_questions(problems)
        return with_shared_habits(self, problems)

    @property
    def roles(self) -> np.ndarray:
        """The prior probability of each of `SLOPES`."""
        return np.array([1 - self.spammer - self.adversary, self.spammer, self.adversary])

    def units(self, problem: Problem) -> Units:
        return super().units(problem).near_pivot()

    def in_fixed_units(self) -> Self:
        return RatingModel.in_fixed_units(replace(self, disagreement=self.disagreement or 0.5))

    def within_sd(self, problem: Problem) -> float:
        """d. A slip such as 5000 for 50 is cut down first."""
        ratings = self.units(problem).to_standard(Units.without_slips(problem.label))
        pooled = within_variance(problem.item, ratings, UNSEEN_NOISE) ** 0.5
        return float(self.disagreement or max(pooled, GRAIN))

    def between_sd(self, problem: Problem) -> float:
        """Where items differ little beside the noise, wide loadings would take over the percept."""
        return max(1 - self.within_sd(problem) ** 2, 0.1) ** 0.5

    def response_sds(self, within: Tensor, between: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The prior sds of a bias, a slope and a loading."""
        return self.bias_sd * within, self.slope_sd * within, self.loading_sd * within * between

    def percept_prior(self, crowd: Crowd) -> tuple[Tensor, Tensor]:
        import pymc as pm

        from bayescrowd.kinds.ratings.density import total

        exposure = pm.Normal("exposure", 0, 1, dims="annotator")
        precision = pm.Gamma("percept_precision", PERCEPT_SHAPE, PERCEPT_RATE)
        item_precision = pm.Gamma("item_precision", ITEM_SHAPE, ITEM_SHAPE, dims="item")
        batch = crowd.follow("batch", batches, "annotator")
        count = crowd.follow("item_count", lambda each: np.diff(each.starts), "item")
        people = len(crowd.annotators)
        members = total(pm.math.ones_like(exposure), batch, people)[batch]
        of_batch = total(exposure, batch, people)[batch] / members
        mean = total(of_batch[crowd.annotator], crowd.item, len(crowd.items))
        # An item with no rating has no exposure to go by, so it could be like any other.
        precision = pm.math.where(count > 0, precision, 1) * item_precision
        return mean / pm.math.maximum(count, 1), precision**-0.5

    def response(self, crowd: Crowd) -> Response:
        import pymc as pm

        graph, item, who = pm.modelcontext(None), crowd.item, crowd.annotator
        graph.add_coord("factor", range(FACTORS))
        within = crowd.follow("within_sd", self.within_sd, is_units=True)
        between = crowd.follow("between_sd", self.between_sd, is_units=True)
        pivot = crowd.follow("pivot", lambda each: self.units(each).pivot, is_units=True)
        shape = crowd.follow("precision_shape", precision_shape, "annotator")
        bias_sd, slope_sd, loading_sd = self.response_sds(within, between)
        # A subclass may have a `percept_prior` without it.
        width = graph.named_vars.get("item_precision", pm.math.ones(len(crowd.items))) ** -0.5

        lean: Tensor = 0
        usual, roles = NOISE, self.roles
        if self.annotators:
            lean, noise, roles = self.own_priors(crowd.annotators)
            lean, usual = lean * within, NOISE * noise**2

        score = pm.Normal("factor_score", 0, width[:, None], dims=("item", "factor"))
        bias = pm.Normal("standard_bias", lean, bias_sd, dims="annotator")
        slope = pm.NormalMixture("slope", roles, SLOPES, slope_sd, dims="annotator")
        loading = pm.Normal("loading", 0, loading_sd, dims=("annotator", "factor"))
        rate = usual * within**2 * shape
        precision = pm.Gamma("standard_precision", shape, rate, dims="annotator")

        role = np.log(roles) - ((slope[:, None] - SLOPES) / slope_sd) ** 2 / 2
        crowd.reported["adversary"] = ("annotator",), pm.math.softmax(role, axis=1)[:, 2]
        intercept = (bias + (1 - slope) * pivot)[who] + (loading[who] * score[item]).sum(axis=1)
        return Response(width[item] * precision[who] ** -0.5, slope[who], intercept, self.tails)


def precision_shape(problem: Problem) -> np.ndarray:
    """It grows with the workload, which caps a precision near five times the typical one.

    Otherwise annotators who copy each other would seem to have no noise at all.
    """
    return np.maximum(LEAST_SHAPE, SHAPE_PER_RATING * problem.workloads)


def batches(problem: Problem) -> np.ndarray:
    """A code for each annotator, shared by those who were given the same items, or nearly all."""
    tags = np.random.default_rng(0).integers(1, 2**32, problem.n_items)
    signature = np.bincount(problem.annotator, tags[problem.item], problem.n_annotators)
    signature[problem.workloads >= NEARLY_ALL * np.count_nonzero(np.diff(problem.starts))] = -1
    return np.unique(signature, return_inverse=True)[1]
