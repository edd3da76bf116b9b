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
from bayescrowd.kinds.ratings import student


@dataclass(eq=False, kw_only=True)
class RatingBelief(Belief):
    """Belief about ratings, in the user's units.

    Attributes
    ----------
    mean, variance
        Of each item's truth.
    lower, upper
        The ends of its central 90% interval, where that is not a Normal's.
    location, width, floor, ceiling
        After a link, the truth is a Student t(4) with this location and scale, censored at the ends
        of any declared scale. `mean` is the location, cut to those ends.
    shared_variance
        The part of `variance` that the whole crowd shares, so that no further rating can lower it.
    reducible
        The part that further ratings can lower, where that is not simply the rest. A link states
        both parts before the censoring.
    other_questions
        What an item's other questions tell the link: a shift, and then terms for it to weigh.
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
    location: np.ndarray | None = along("item", default=None)
    width: np.ndarray | None = along("item", default=None)
    floor: float | None = along(default=None)
    ceiling: float | None = along(default=None)
    reducible: np.ndarray | None = along("item", default=None)
    other_questions: np.ndarray | None = along("item", "other_term", default=None)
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
    item_rule = "discounted-variance"
    # Raters who disagree with the rest are often no further from the truth, and errors cancel.
    annotator_rule = "least-loaded"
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
        return self.quantiles(np.array(INTERVAL))

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """By level and item, of the link's Student t or else of a Normal."""
        if self.width is None:
            steps = [NormalDist().inv_cdf(level) for level in levels]
            return self.mean + np.outer(steps, np.sqrt(self.variance))
        return self._censored(self.location + np.outer(student.quantile(levels), self.width))

    def _censored(self, values: np.ndarray) -> np.ndarray:
        """A known item keeps its value even outside the scale."""
        cut = values if self.floor is None else values.clip(self.floor, self.ceiling)
        return np.where(self.width, cut, values)  # type: ignore[arg-type]

    def as_student(
        self, location: np.ndarray, width: np.ndarray, ends: tuple[float, float]
    ) -> Self:
        """With each item's truth as a censored Student t(4). The ends may be infinite."""
        floor, ceiling = ends if np.isfinite(ends).all() else (None, None)
        new = replace(self, location=location, width=width, floor=floor, ceiling=ceiling)
        steps = ((end - location) / np.where(width, width, 1) for end in ends)
        new.mean, new.variance = (
            new._censored(location),
            student.censored_variance(*steps) * width**2,
        )
        new.lower, new.upper = new.quantiles(np.array(INTERVAL))
        return new

    def chance_below(self, edges: np.ndarray) -> np.ndarray:
        """By item and edge, the probability that the truth is less than the edge."""
        from scipy.special import ndtr

        if self.location is None or self.width is None:
            gap, sd, below = edges - self.mean[:, None], np.sqrt(self.variance)[:, None], ndtr
        else:
            gap, sd, below = edges - self.location[:, None], self.width[:, None], student.below
        chance = below(gap / np.where(sd > 0, sd, 1))
        if self.floor is not None:
            chance = np.where(edges > self.ceiling, 1, chance * (edges > self.floor))
        return np.where(sd > 0, chance, gap > 0)

    def density(self, item: int) -> tuple[np.ndarray, np.ndarray]:
        """Values inside the scale, and the density of one item's truth at them."""
        steps = np.linspace(-4, 4, 200)
        if self.location is None or self.width is None:
            sd = np.sqrt(self.variance[item])
            return self.mean[item] + sd * steps, np.exp(-(steps**2) / 2) / (sd * np.sqrt(2 * np.pi))
        location, width = self.location[item], self.width[item]
        values = (self.mean[item] + 1.5 * width * steps).clip(self.floor, self.ceiling)
        return values, student.density((values - location) / width) / width

    def learnable(self, items: Any) -> np.ndarray:
        """The variance of some items that further ratings can remove."""
        if self.reducible is not None:
            return self.reducible[items]
        return np.maximum(self.variance[items] - self.shared_variance, 0)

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

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """From Normals. A link draws for itself."""
        return rng.normal(self.mean, np.sqrt(self.variance), (count, len(self.mean))).T

    def distance(self, other: Self) -> float:
        return np.abs(self.mean - other.mean).mean() / (self.mean.std() or self.unit)

    def uncertainty(self, items: np.ndarray) -> np.ndarray:
        """Before any censoring, which would hide how little is known of items near the ends."""
        if self.reducible is None:
            return self.variance[items]
        return self.reducible[items] + self.shared_variance * (self.variance[items] > 0)

    def information(self, items: np.ndarray, annotators: np.ndarray) -> np.ndarray:
        precision = (modelled(self.slope)[annotators] / modelled(self.noise)[annotators]) ** 2
        before, learnable = np.maximum(self.uncertainty(items), 1e-300), self.learnable(items)
        return 0.5 * np.log(before / (before - learnable + learnable / (1 + learnable * precision)))

    def take_in(self, item: int, annotator: int, label: Any) -> None:
        slope, intercept, noise = (
            modelled(each)[annotator] for each in (self.slope, self.intercept, self.noise)
        )
        own = self.learnable(item)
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
            below = self.chance_below(cuts)
        chances = np.diff(below, axis=1, prepend=0, append=1)
        return pd.DataFrame(chances, items, pd.Index(labels, name="class"))
