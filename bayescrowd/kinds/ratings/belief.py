"""Belief about ratings, and its metrics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import NormalDist
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import pandas as pd

from bayescrowd.core.belief import INTERVAL, Belief, along, modelled
from bayescrowd.core.problem import Problem


@dataclass(eq=False, kw_only=True)
class RatingBelief(Belief):
    """Belief about ratings, in the user's units.

    Attributes
    ----------
    mean, variance
        Of each item's truth.
    lower, upper
        The ends of its central 90% interval, where that is not a Normal's.
    shared_variance
        The part of `variance` that the whole crowd shares, so that no further rating can lower it.
    unit
        A sixth of the scale, in the truth's units. Kara et al. state precisions on -3 to 3, where
        an item's precision is ``unit**2 / (variance - shared_variance)``.
    slope, intercept, noise
        Each annotator rates ``intercept + slope * truth``, give or take an sd of `noise`.
    scale, bias, precision, adversary, competence
        The same annotators in the terms of Kara et al.; `adversary` is a probability.
    """

    mean: np.ndarray = along("item")
    variance: np.ndarray = along("item")
    lower: np.ndarray | None = along("item", default=None)
    upper: np.ndarray | None = along("item", default=None)
    shared_variance: float = along(default=0.0)
    unit: float = along()
    slope: np.ndarray | None = along("annotator", default=None)
    intercept: np.ndarray | None = along("annotator", default=None)
    noise: np.ndarray | None = along("annotator", default=None)
    scale: np.ndarray | None = along("annotator", default=None)
    bias: np.ndarray | None = along("annotator", default=None)
    precision: np.ndarray | None = along("annotator", default=None)
    adversary: np.ndarray | None = along("annotator", default=None)
    competence: np.ndarray | None = along("annotator", default=None)

    skill_name = "competence"
    item_rule = "variance"
    typical = staticmethod(np.median)
    variances = MappingProxyType({"mean": "variance"})

    @property
    def estimates(self) -> np.ndarray:
        return self.mean

    @property
    def interval(self) -> np.ndarray:
        """The lower and the upper ends of the items' 90% intervals."""
        if self.lower is not None:
            return np.array([self.lower, self.upper])
        steps = [NormalDist().inv_cdf(end) for end in INTERVAL]
        return self.mean + np.outer(steps, np.sqrt(self.variance))

    def with_draws(self, posterior: Any) -> Self:
        if "truth" not in posterior:
            return self
        lower, upper = np.quantile(np.asarray(posterior["truth"]), INTERVAL, axis=(0, 1))
        return replace(self, lower=lower, upper=upper)

    def item_columns(self, problem: Problem) -> dict[str, Any]:
        lower, upper = self.interval
        return {"mean": self.mean, "sd": np.sqrt(self.variance), "lower": lower, "upper": upper}

    def annotator_columns(self, problem: Problem) -> dict[str, Any]:
        names = ("scale", "bias", "precision", "adversary", "competence")
        return {name: getattr(self, name) for name in names if self.models_annotators}

    def scores(self, items: np.ndarray, truth: np.ndarray) -> dict[str, float]:
        mean, (lower, upper) = self.mean[items], self.interval[:, items]
        both_vary = np.ptp(mean) > 0 and np.ptp(truth) > 0
        return {
            "mae": np.abs(mean - truth).mean(),
            "rmse": np.sqrt(np.mean((mean - truth) ** 2)),
            "correlation": np.corrcoef(mean, truth)[0, 1] if both_vary else np.nan,
            "coverage": np.mean((lower <= truth) & (truth <= upper)),
        }

    def distance(self, other: Self) -> float:
        return np.abs(self.mean - other.mean).mean() / (self.mean.std() or self.unit)

    def uncertainty(self, items: np.ndarray) -> np.ndarray:
        return self.variance[items]

    def information(self, items: np.ndarray, annotators: np.ndarray) -> np.ndarray:
        precision = (modelled(self.slope)[annotators] / modelled(self.noise)[annotators]) ** 2
        before = np.maximum(self.variance[items], 1e-300)
        learnable = np.maximum(before - self.shared_variance, 0)
        return 0.5 * np.log(before / (before - learnable + learnable / (1 + learnable * precision)))

    def take_in(self, item: int, annotator: int, label: Any) -> None:
        slope, intercept, noise = (
            modelled(each)[annotator] for each in (self.slope, self.intercept, self.noise)
        )
        own = max(self.variance[item] - self.shared_variance, 0.0)
        gain = slope * own / (slope**2 * own + noise**2)
        self.mean[item] += gain * (label - intercept - slope * self.mean[item])
        self.variance[item] -= gain * slope * own

    def item_moments(self) -> np.ndarray:
        return np.column_stack([self.mean, self.variance])

    def about_other_items(self, mean: np.ndarray, variance: np.ndarray) -> Self:
        return type(self)(
            mean=mean[:, 0],
            variance=mean[:, 1] + variance[:, 0],
            shared_variance=self.shared_variance,
            unit=self.unit,
        )

    def cut(
        self,
        items: pd.Index,
        draws: np.ndarray | None,
        edges: float | Sequence[float],
        labels: Sequence[Any] | None,
    ) -> pd.DataFrame:
        """The probability that each item's truth lies between each pair of edges."""
        from scipy.special import ndtr

        cuts = np.atleast_1d(np.asarray(edges, dtype=float))
        if not len(cuts) or not np.isfinite(cuts).all() or (np.diff(cuts) <= 0).any():
            raise ValueError(f"The edges must be finite and increasing, not {edges!r}.")
        if labels is None:
            between = [f"{low:g} to {high:g}" for low, high in pairwise(cuts)]
            labels = [f"below {cuts[0]:g}", *between, f"{cuts[-1]:g} or more"]
        if len(labels) != len(cuts) + 1:
            raise ValueError(f"These edges make {len(cuts) + 1} classes: give as many labels=.")
        if draws is not None:
            below = np.column_stack([(draws < edge).mean(axis=0) for edge in cuts])
        else:
            gap, sd = cuts - self.mean[:, None], np.sqrt(self.variance)[:, None]
            below = np.where(sd > 0, ndtr(gap / np.where(sd > 0, sd, 1)), gap > 0)
        chances = np.diff(below, axis=1, prepend=0, append=1)
        return pd.DataFrame(chances, items, pd.Index(labels, name="class"))
