"""The priors and graphs of M-CBS: the default, and the published one."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from bayescrowd.core.ids import positions
from bayescrowd.core.problem import Problem
from bayescrowd.errors import Message, Phrase, plain, some
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.kinds.ratings.response import Response
from bayescrowd.kinds.ratings.units import UNSEEN_NOISE, Units, within_variance
from bayescrowd.modelling.priors import Pairs, frozen_names, require_positive
from bayescrowd.modelling.rating import RatingModel

# The typical noise variance is Gamma(shape, rate * item precision): relative to the items' own.
NOISE_SHAPE, NOISE_RATE = 2.0, 4.0
# The share of the bias sd that does not shrink with the annotator's scale. Without it, someone who
# always gives one answer drags every percept after them.
FIXED_BIAS = 1 / 3
# Of each standardised feature's effect on the percept.
EFFECT_SD = 0.5
PERSONAL = ("scale_strength", "bias_sd", "precision_shape", "precision_rate", "adversary")
# Below this many ratings an item the priors tighten, smoothly, to this factor at one rating.
FEW_RATINGS, MOST_FIRMNESS = 1.5, 100.0


class Sparsity(NamedTuple):
    """What is added to the priors where few items have a second rating. By default, nothing.

    Such ratings cannot tell annotators' noise and habits from differences between their items.
    """

    firmness: float = 1.0
    extra_noise_shape: float = 0.0
    extra_noise_rate: float = 0.0


class Priors(NamedTuple):
    """The settings of some annotators, as arrays. A precision rate of NaN is learned."""

    scale_shape: np.ndarray
    scale_rate: np.ndarray
    bias_sd: np.ndarray
    precision_shape: np.ndarray
    precision_rate: np.ndarray
    adversary: np.ndarray
    tails: float
    fixed_bias: float
    noise_shape: float
    noise_rate: float

    def tightened(self, sparsity: Sparsity) -> Self:
        firmness, shape, rate = sparsity
        return self._replace(
            scale_shape=firmness * self.scale_shape,
            scale_rate=firmness * self.scale_rate,
            bias_sd=firmness**-0.5 * self.bias_sd,
            precision_shape=firmness**0.5 * self.precision_shape,
            precision_rate=firmness**0.5 * self.precision_rate,
            adversary=firmness**-1 * self.adversary,
            noise_shape=shape + self.noise_shape,
            noise_rate=rate + self.noise_rate,
        )


@dataclass(frozen=True, kw_only=True)
class MCBS(RatingModel):
    """Each annotator has a scale, a bias and a precision, and may be an adversary (Kara et al.).

    In standard units, where the ratings have mean 0 and sd 1::

        percept[item]        ~ Normal(item mean, item sd), both learned
        scale[annotator]     ~ Gamma(scale_strength, scale_strength)
        bias[annotator]      ~ Normal(0, bias_sd * sqrt((scale * item sd)**2 + 1 / 9))
        precision[annotator] ~ Gamma(precision_shape, precision_rate)
        rating               ~ StudentT(tails, scale * percept + bias, scale / sqrt(precision))

    An adversary reflects each rating about the middle of the scale. The truth is the percept,
    until `known` items teach a shift, a stretch and a leftover error. `fit` is variational, with
    the average annotator held at scale 1 and bias 0. Below 1.5 ratings an item the priors tighten,
    so that with one the consensus is close to the rating.

    Parameters
    ----------
    scale_strength
        Larger values hold the scales nearer 1.
    bias_sd
        How far annotators lean.
    precision_shape, precision_rate
        A larger shape makes annotators more alike. A rate of None is learned.
    adversary
        The prior probability of being an adversary.
    tails
        The degrees of freedom of the noise. Fewer discount wild answers more; None is Normal.
    features
        Columns of `item_data` on which the percepts' prior mean is regressed.
    published
        Use the structure of the paper; see `paper`.
    annotators
        Other values of the first five settings for some annotators, by name, such as
        ``{"a1": {"bias_sd": 0.01, "adversary": 0}}``.
    """

    scale_strength: float = 12.0
    bias_sd: float = 0.25
    precision_shape: float = 3.0
    precision_rate: float | None = None
    adversary: float = 0.1
    tails: float | None = 16.0
    features: Sequence[Hashable] | None = None
    published: bool = False
    annotators: Mapping[Any, Mapping[str, float]] | Pairs = ()

    @classmethod
    def paper(cls, scale_strength: float = 40_000.0) -> Self:
        """The authors' setting. They used ``scale_strength=40`` on their age data.

        The scale is mapped to -3 to 3, where the truth is flat. The noise is Normal, the bias is
        ``scale * Normal(0, 0.05)``, `fit` is the joint mode, and known items are simply held.
        """
        return cls(
            scale_strength=scale_strength,
            bias_sd=0.05,
            precision_shape=1.2,
            precision_rate=0.9,
            adversary=0.5,
            tails=None,
            published=True,
        )

    def __post_init__(self) -> None:
        for name in (*PERSONAL[:-1], "tails"):
            value = getattr(self, name)
            if value is not None or name not in ("precision_rate", "tails"):
                require_positive(name, value)
                if not isinstance(value, Real):
                    raise ValueError(f"{name} takes one number. Give others with annotators=.")
        if not (isinstance(self.adversary, Real) and 0 <= self.adversary < 1):
            raise ValueError(f"adversary must be at least 0 and below 1, not {self.adversary!r}.")
        if self.published and (
            self.precision_rate is None or self.precision_shape <= 1 or self.features
        ):
            raise ValueError(
                Message(
                    "The published model needs a precision_rate, a precision_shape above 1 and no "
                    "features. {}.",
                    Phrase(
                        "Start from MCBS.paper(), and change it with dataclasses.replace",
                        "Start from --model mcbs:paper, and add settings after a comma",
                    ),
                )
            )
        object.__setattr__(self, "features", frozen_names(self.features))
        own = []
        for name, settings in dict(self.annotators).items():
            if not isinstance(settings, Mapping | tuple) or set(dict(settings)) - set(PERSONAL):
                raise ValueError(
                    f"annotators= takes a dict of {some(PERSONAL)} for each annotator, "
                    f"not {settings!r} for {name!r}."
                )
            replace(self, annotators=(), **dict(settings))  # checks the values
            own.append((plain(name), tuple(dict(settings).items())))
        object.__setattr__(self, "annotators", tuple(own))

    def resolve(self, annotators: pd.Index) -> Priors:
        """The priors of these annotators."""
        columns = {name: np.full(len(annotators), getattr(self, name), float) for name in PERSONAL}
        own = dict(self.annotators)
        named = positions(annotators, own, "The model's annotators=")
        for at, settings in zip(named, own.values(), strict=True):
            for name, value in dict(settings).items():
                columns[name][at] = value
        strength = columns.pop("scale_strength")
        return Priors(
            scale_shape=strength + self.published,
            scale_rate=strength,
            adversary=np.maximum(columns.pop("adversary"), 1e-300),
            tails=float(self.tails or np.inf),
            fixed_bias=0.0 if self.published else FIXED_BIAS,
            noise_shape=NOISE_SHAPE,
            noise_rate=NOISE_RATE,
            **columns,
        )

    def sparsity(self, problem: Problem) -> Sparsity:
        """The noise is held near that of the few repeats, or with none is taken to be small."""
        problem = problem.scaled_to
        rated = int(np.count_nonzero(np.diff(problem.starts)))
        lack = (FEW_RATINGS - len(problem.label) / max(rated, 1)) / (FEW_RATINGS - 1)
        if self.published or lack <= 0 or not rated:
            return Sparsity()
        ratings = self.units(problem).to_standard(Units.without_slips(problem.label))
        noise = float(np.clip(within_variance(problem.item, ratings, UNSEEN_NOISE), 1e-6, 0.8))
        pseudo_count = float(lack**2 * rated)
        return Sparsity(MOST_FIRMNESS ** float(lack), pseudo_count, pseudo_count * (1 / noise - 1))

    def percept_prior(self, crowd: Crowd) -> tuple[Tensor, Tensor] | None:
        import pymc as pm

        if self.published or (prior := super().percept_prior(crowd)) is None:
            return None
        if not self.features:
            return prior
        design = crowd.design(self.features, along="item")
        return prior[0] + design @ pm.Normal("item_effect", 0, EFFECT_SD, dims="feature"), prior[1]

    def response(self, crowd: Crowd) -> Response:
        import pymc as pm

        priors = self.resolve(crowd.annotators)
        is_learned = np.isnan(priors.precision_rate)
        priors = priors.tightened(crowd.constant(self.sparsity))
        scale = pm.Gamma("scale", priors.scale_shape, priors.scale_rate, dims="annotator")
        bias_width, rate = (
            (scale, priors.precision_rate)
            if self.published
            else _pooled_terms(priors, scale, is_learned)
        )
        bias = pm.Normal("standard_bias", 0, priors.bias_sd, dims="annotator")
        precision = pm.Gamma("standard_precision", priors.precision_shape, rate, dims="annotator")
        noise = scale / pm.math.sqrt(precision)
        return Response(noise, scale, bias_width * bias, self.tails, priors.adversary)

    def units(self, problem: Problem) -> Units:
        return Units.of_range(problem) if self.published else super().units(problem)

    def _meet_another_scale(self, known: int) -> None:
        if self.published:
            raise ValueError(
                Message(
                    "{known=} lies far outside the ratings' scale, and the published model takes "
                    "both to be on one scale. Use {bc.MCBS()}, which learns the map between them."
                )
            )
        super()._meet_another_scale(known)


def _pooled_terms(priors: Priors, scale: Tensor, is_learned: np.ndarray) -> tuple[Tensor, Tensor]:
    """The bias's width and the precision's rate, relative to the items' spread and the noise."""
    import pymc as pm

    item_precision = pm.modelcontext(None).named_vars.get("item_precision", 1.0)
    noise = pm.Gamma("typical_noise", priors.noise_shape, priors.noise_rate * item_precision)
    rate = pm.math.where(is_learned, priors.precision_shape * noise, priors.precision_rate)
    return pm.math.sqrt(scale**2 / item_precision + FIXED_BIAS**2), rate
