"""The kernel's state under the names and units of the graph."""

import numpy as np

from bayescrowd.core.belief import Variable
from bayescrowd.core.problem import Problem
from bayescrowd.graphs.crowd import typical_items
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.kinds.ratings.conversion import Annotators, rating_belief
from bayescrowd.kinds.ratings.line import Line
from bayescrowd.kinds.ratings.units import Units
from bayescrowd.models.rating_factors.model import RatingFactors
from bayescrowd.models.rating_factors.state import Data, State


class Results:
    """Reads any state of one problem."""

    def __init__(self, model: RatingFactors, problem: Problem) -> None:
        self.units, self._span = model.units(problem), Units.of_range(problem)
        self._known, self._is_known = problem.known, problem.is_known
        self._typical = typical_items(problem.n_items)

    def belief(self, state: State, data: Data, line: Line) -> RatingBelief:
        pivot, (mean, variance) = self.units.pivot, state.percept.T
        belief = rating_belief(
            (mean + pivot, variance),
            self._annotators(state, data),
            line,
            self._known,
            self.units,
            self._span,
            exposure=Variable(("annotator",), state.exposure[data.batch, 0] + pivot),
            item_precision=Variable(("item",), state.item_precision.copy()),
        )
        belief.adversary = state.role[:, 2].copy()
        return belief

    def variables(
        self, state: State, data: Data, rng: np.random.Generator | None
    ) -> dict[str, Variable]:
        """What the ratings do not bear on is drawn from its prior, or without `rng` is at 0."""

        def noise(size: int) -> np.ndarray:
            return np.zeros(size) if rng is None else rng.standard_normal(size)

        units, (slope, intercept, sd, _) = self.units, self._annotators(state, data)
        truth = percept = state.item[:, 0, 1] + units.pivot
        own = noise(len(data.batch))
        own -= (np.bincount(data.batch, own) / data.members)[data.batch]
        single = {"percept_precision": state.percept_precision[0]}
        by_item = {"percept": percept, "item_precision": state.item_precision}
        if self._is_known.any():
            single |= zip(Line._fields, state.line, strict=False)
            by_item["unexplained"] = noise(len(percept))
            truth = state.line[0] + state.line[1] * percept + state.line[2] * by_item["unexplained"]
        by_item["truth"] = np.where(self._is_known, self._known, units.from_standard(truth))
        by_dims = {
            (): single,
            ("item",): by_item,
            ("item", "factor"): {"factor_score": state.item[:, 0, 2:]},
            ("annotator", "factor"): {"loading": state.response[:, 2:]},
            ("annotator",): {
                "exposure": state.exposure[data.batch, 0] + units.pivot + own,
                "standard_bias": data.lean + state.response[:, 0],
                "slope": slope,
                "standard_precision": state.precision,
                "scale": np.abs(slope),
                "bias": units.spread * np.where(slope < 0, 2 * units.pivot - intercept, intercept),
                "precision": (slope / sd / units.spread) ** 2,
            },
        }
        return {
            name: Variable(dims, np.array(values))
            for dims, each in by_dims.items()
            for name, values in each.items()
        }

    def _annotators(self, state: State, data: Data) -> Annotators:
        """Averaged over the same items as in the graph."""
        bias, slope = state.response.T[:2]
        shared = state.response[:, 2:] @ state.item[self._typical, 0, 2:].mean(axis=0)
        noise = state.precision**-0.5 * (state.item_precision[self._typical] ** -0.5).mean()
        intercept = data.lean + bias + (1 - slope) * self.units.pivot + shared
        return Annotators(slope, intercept, noise, np.zeros_like(slope))
