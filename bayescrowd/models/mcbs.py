"""The consensus bias sensitive model of Kara et al."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from bayescrowd.annotations import Problem
from bayescrowd.annotations.ids import positions
from bayescrowd.errors import plain, some
from bayescrowd.inference.solver import Solver
from bayescrowd.kernels.ratings import hyperpriors
from bayescrowd.kernels.ratings.conditionals import HABIT, Priors
from bayescrowd.kernels.ratings.units import Units
from bayescrowd.models.base import ChainMaker
from bayescrowd.models.categorical import Tensor
from bayescrowd.models.mcbs_inference import MCBSChain, MCBSSolver
from bayescrowd.models.priors import Pairs, require_positive
from bayescrowd.models.rating import RatingCrowd, RatingModel, Response

PERSONAL = ("scale_strength", "bias_sd", "precision_shape", "precision_rate", "adversary")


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
    the average annotator held at scale 1 and bias 0.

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
        if self.published and (self.precision_rate is None or self.precision_shape <= 1):
            raise ValueError(
                "The published model needs a precision_rate, and a precision_shape above 1. "
                "Start from MCBS.paper(), and change it with dataclasses.replace."
            )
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
            published=bool(self.published),
            **columns,
        )

    def response(self, crowd: RatingCrowd) -> Response:
        import pymc as pm

        priors, named = self.resolve(crowd.annotators), pm.modelcontext(None)
        scale = pm.Gamma("scale", priors.scale_shape, priors.scale_rate, dims="annotator")
        rate, width = priors.precision_rate, scale
        if not self.published:
            noise = pm.Gamma(
                "typical_noise",
                hyperpriors.NOISE_SHAPE,
                hyperpriors.NOISE_RATE * named["item_precision"],
            )
            rate = np.nan_to_num(rate) + np.isnan(rate) * priors.precision_shape * noise
            width = pm.math.sqrt(scale**2 / named["item_precision"] + HABIT**2)
        bias = pm.Normal("standard_bias", 0, priors.bias_sd, dims="annotator")
        precision = pm.Gamma("standard_precision", priors.precision_shape, rate, dims="annotator")
        return Response(
            slope=scale,
            intercept=width * bias,
            noise=scale / pm.math.sqrt(precision),
            tails=self.tails,
            adversary=priors.adversary,
        )

    def percept_prior(self, crowd: RatingCrowd) -> tuple[Tensor, Tensor] | None:
        return None if self.published else super().percept_prior(crowd)

    def units(self, problem: Problem) -> Units:
        if self.published:
            return Units.of_range(problem.label, problem.scale)
        return super().units(problem)

    def kernel_solver(self, problem: Problem) -> Solver:
        return MCBSSolver(problem, self.resolve(problem.annotators), self.units)

    def kernel_chains(self, problem: Problem) -> ChainMaker:
        start = MCBSSolver(problem, self.resolve(problem.annotators), self.units)
        start.solve(problem)
        return partial(MCBSChain, start)

    def priors(self) -> dict[str, str]:
        strength, rate = self.scale_strength, self.precision_rate
        width = "scale" if self.published else "sqrt(scale^2 / item_precision + 1/9)"
        learned = {
            "item_mean": f"Normal(0, {hyperpriors.ITEM_MEAN_SD:g})",
            "item_precision": f"Gamma({hyperpriors.ITEM_SHAPE:g}, {hyperpriors.ITEM_RATE:g})",
            "typical_noise": (
                f"Gamma({hyperpriors.NOISE_SHAPE:g}, {hyperpriors.NOISE_RATE:g} item_precision)"
            ),
            "percept": "Normal(item_mean, 1 / sqrt(item_precision))",
        }
        shape = f"{self.precision_shape:g}"
        return ({"percept": "Uniform(-3, 3)"} if self.published else learned) | {
            "scale": f"Gamma({strength + self.published:g}, {strength:g})",
            "bias": f"Normal(0, {self.bias_sd:g} {width})",
            "precision": f"Gamma({shape}, {rate or f'{shape} typical_noise'})",
            "adversary": f"Bernoulli({self.adversary:g})",
            "noise": "Normal" if self.tails is None else f"StudentT({self.tails:g})",
            **{
                f"annotator {name!r}": str(dict(own)) for name, own in dict(self.annotators).items()
            },
        }

    def _meet_another_scale(self, known: int) -> None:
        if self.published:
            raise ValueError(
                "known= lies far outside the ratings' scale, and the published model takes both "
                "to be on one scale. Use bc.MCBS(), which learns the map between them."
            )
        super()._meet_another_scale(known)
