"""Score and simulate ratings under `RatingFactors` without its graph."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayescrowd.core.draws import Unit
from bayescrowd.core.predictive import OfDraw, Point, Predictive, Weigher
from bayescrowd.core.problem import Problem
from bayescrowd.kernels import compiled
from bayescrowd.kinds.ratings import student
from bayescrowd.kinds.ratings.conversion import competence_in_units, truth_moments
from bayescrowd.kinds.ratings.line import Line
from bayescrowd.kinds.ratings.quadrature import Integrals, can_integrate, integrate
from bayescrowd.kinds.ratings.units import Units
from bayescrowd.models.rating_factors.model import (
    FACTORS,
    ITEM_SHAPE,
    NOISE,
    SLOPES,
    RatingFactors,
    batches,
    precision_shape,
)

if TYPE_CHECKING:
    import xarray as xr

_RESPONSE = ("standard_bias", "slope", "loading", "standard_precision")
_OF_ITEMS = ("factor_score", "item_precision")


def predictive(model: RatingFactors, problem: Problem) -> Predictive | None:
    return FactorPredictive(model, problem) if can_integrate(model.tails) else None


class FactorPredictive(Predictive):
    """Only the percept is integrated out, as in the graph."""

    locations = ("percept",)

    def __init__(self, model: RatingFactors, problem: Problem) -> None:
        self._model, self._problem, fitted = model, problem, problem.scaled_to
        self._units, self._within = model.units(fitted), model.within_sd(fitted)
        self._sds = model.response_sds(self._within, model.between_sd(fitted))
        self._line = Line._fields[:3] if fitted.is_known.any() else ()
        self._rating = self._units.to_standard(problem.label)
        self._batch, self._count = batches(problem), np.diff(problem.starts)
        self._item_mean = problem.item_averager()

    @property
    def free(self) -> dict[str, tuple[str, ...]]:
        return {
            **dict.fromkeys(("percept_precision", *self._line), ()),
            **dict.fromkeys(("exposure", *_RESPONSE), ("annotator",)),
            **dict.fromkeys(("item_precision", "percept"), ("item",)),
            "loading": ("annotator", "factor"),
            "factor_score": ("item", "factor"),
        }

    def coords(self) -> dict[str, Any]:
        return {**self._problem.coords, "factor": range(FACTORS)}

    def scorer(self, by: Unit) -> OfDraw:
        log_spread = np.log(self._units.spread)
        if by == "item":
            return lambda draw: self._integrals(draw).evidence - self._count * log_spread
        return lambda draw: self._integrals(draw).given_others - log_spread

    def weigher(self) -> Weigher:
        units, known = self._units, self._problem.known

        def weigh(draw: Point) -> tuple[np.ndarray, np.ndarray]:
            found = self._integrals(draw)
            moments = truth_moments(found.percept, self._line_of(draw), known, units)
            return np.column_stack(moments), found.evidence - self._count * np.log(units.spread)

        return weigh

    def simulator(self, seed: int) -> OfDraw:
        rng = np.random.default_rng(seed)

        def simulate(draw: Point) -> np.ndarray:
            intercept, slope, precision = self._responses(draw)
            noise = student.draw(self._model.tails, len(slope), rng) / np.sqrt(precision)
            percept = draw["percept"].take(self._problem.item)
            return self._units.from_standard(intercept + slope * percept + noise)

        return simulate

    def prior_sampler(self, name: str, seed: int) -> OfDraw:
        rng, (bias_sd, slope_sd, loading_sd) = np.random.default_rng(seed), self._sds
        items, people = self._problem.n_items, self._problem.n_annotators
        shape, roles = precision_shape(self._problem), self._model.roles
        samplers: dict[str, OfDraw] = {
            "exposure": lambda _: rng.normal(0, 1, people),
            "standard_bias": lambda _: rng.normal(0, bias_sd, people),
            "slope": lambda _: rng.normal(rng.choice(SLOPES, people, p=roles), slope_sd),
            "loading": lambda _: rng.normal(0, loading_sd, (people, FACTORS)),
            "standard_precision": lambda _: rng.gamma(shape, 1 / (NOISE * self._within**2 * shape)),
            "item_precision": lambda _: rng.gamma(ITEM_SHAPE, 1 / ITEM_SHAPE, items),
            "factor_score": lambda draw: (
                rng.standard_normal((items, FACTORS)) / np.sqrt(draw["item_precision"])[:, None]
            ),
        }
        return samplers[name]

    def skill_draws(self, posterior: "xr.Dataset") -> np.ndarray | None:
        if not {"scale", "bias", "precision"} <= set(posterior):
            return None
        scale, bias, precision = (
            np.concatenate(posterior[name].values) for name in ("scale", "bias", "precision")
        )
        return competence_in_units(
            scale, bias, precision, self._units, Units.of_range(self._problem)
        )

    def _line_of(self, draw: Point) -> Line:
        values: dict[str, Any] = {name: draw[name] for name in self._line}
        return Line(**values)

    def _responses(self, draw: Point) -> np.ndarray:
        problem = self._problem
        values = (np.ascontiguousarray(draw[name], float) for name in _RESPONSE + _OF_ITEMS)
        return _responses(problem.item, problem.annotator, self._units.pivot, *values)

    def _percept_prior(self, draw: Point) -> tuple[np.ndarray, np.ndarray]:
        """The mean and precision, given any known truth."""
        problem, batch = self._problem, self._batch
        mean = self._item_mean @ (np.bincount(batch, draw["exposure"]) / np.bincount(batch))[batch]
        precision = np.where(self._count > 0, draw["percept_precision"], 1) * draw["item_precision"]
        if self._line:
            (shift, stretch, leftover, _), at = self._line_of(draw), problem.is_known
            truth = self._units.to_standard(problem.known[at])
            pull = precision[at] * mean[at] + stretch * (truth - shift) / leftover**2
            precision[at] += (stretch / leftover) ** 2
            mean[at] = pull / precision[at]
        return mean, precision

    def _integrals(self, draw: Point) -> Integrals:
        intercept, slope, precision = self._responses(draw)
        rows = self._rating - intercept, slope, precision
        return integrate(self._problem, rows, self._percept_prior(draw), self._model.tails)


@compiled
def _responses(
    item: np.ndarray,
    annotator: np.ndarray,
    pivot: float,
    bias: np.ndarray,
    slope: np.ndarray,
    loading: np.ndarray,
    precision: np.ndarray,
    score: np.ndarray,
    item_precision: np.ndarray,
) -> np.ndarray:
    """Three rows with an entry for each rating: its intercept, slope and precision."""
    found = np.empty((3, len(item)))
    for n in range(len(item)):
        i, j = item[n], annotator[n]
        intercept = bias[j] + (1 - slope[j]) * pivot
        for factor in range(FACTORS):
            intercept += loading[j, factor] * score[i, factor]
        found[0, n], found[1, n] = intercept, slope[j]
        found[2, n] = precision[j] * item_precision[i]
    return found
