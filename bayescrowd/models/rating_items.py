"""The items' part of a rating graph: percepts, the truth, and what known items say of both."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayescrowd.annotations import Problem
from bayescrowd.inference.graph import Tensor
from bayescrowd.kernels.ratings.calibration import LEFTOVER_SCALE, LINE_SCALE, TAILS, Line
from bayescrowd.kernels.ratings.units import BOUND, Units
from bayescrowd.models.rating_density import grid


class Items:
    """Declare `percept` and `truth`. `mean` and `precision` are a percept's before any rating."""

    def __init__(self, prior: tuple[Tensor, Tensor] | None, problem: Problem, units: Units) -> None:
        is_known, known = problem.is_known, np.nan_to_num(problem.known)
        self._is_known, self._flat = is_known, prior is None
        self.line = pt.as_tensor(np.array(Line()[:3]))
        everywhere = np.ones(problem.n_items)
        if prior is None:
            self.mean = self.precision = pt.zeros(problem.n_items)
            free = pm.Uniform("percept", -BOUND, BOUND, dims="item")
            truth = self.percept = pt.where(is_known, units.to_standard(known), free)
        else:
            self.mean, self.precision = prior[0] * everywhere, everywhere / prior[1] ** 2
            truth = self.percept = pm.Normal("percept", *prior, dims="item")
            if is_known.any():
                truth = self._calibrate(problem, known, units)
        pm.Deterministic(
            "truth", pt.where(is_known, known, units.from_standard(truth)), dims="item"
        )

    def _calibrate(self, problem: Problem, known: np.ndarray, units: Units) -> Tensor:
        at = np.flatnonzero(problem.is_known)
        pm.modelcontext(None).add_coord("known_item", problem.items[at].tolist())
        # Shift and stretch are one bivariate Student t, written as a marginal and a conditional.
        shift = pm.StudentT("shift", nu=TAILS, sigma=LINE_SCALE)
        width = pt.sqrt((TAILS * LINE_SCALE**2 + shift**2) / (TAILS + 1))
        stretch = pm.StudentT("stretch", nu=TAILS + 1, mu=1, sigma=width)
        width = LEFTOVER_SCALE * pt.sqrt(1 + stretch**2)
        leftover = pm.HalfStudentT("leftover", nu=TAILS, sigma=width)
        expected = shift + stretch * self.percept
        pm.Normal(
            "known_truth",
            units.from_standard(expected[at]),
            leftover * units.spread,
            observed=known[at],
            dims="known_item",
        )
        pull = problem.is_known * stretch * (units.to_standard(known) - shift) / leftover**2
        pull += self.precision * self.mean
        self.precision += problem.is_known * (stretch / leftover) ** 2
        self.mean, self.line = pull / self.precision, pt.stack([shift, stretch, leftover])
        return expected + leftover * pm.Normal("unexplained", dims="item")

    def quadrature(self, centre: Tensor, width: Tensor) -> tuple[Tensor, Tensor]:
        """Nodes around the percepts' posteriors, and the log of their prior weights."""
        if self._flat:
            nodes, weights = grid(centre, width, -BOUND, BOUND)
            return pt.where(self._is_known, self.percept, nodes), weights
        reach = 6 * self.precision**-0.5
        low = pt.minimum(self.mean - reach, centre - 6 * width)
        high = pt.maximum(self.mean + reach, centre + 6 * width)
        nodes, weights = grid(centre, width, low, high)
        return nodes, weights - self.precision * (nodes - self.mean) ** 2 / 2
