"""The items' part of a rating graph: percepts, the truth, and what known items say of both."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform

from bayescrowd.core.problem import Problem
from bayescrowd.graphs.crowd import Tensor
from bayescrowd.kinds.ratings.density import grid
from bayescrowd.kinds.ratings.line import LEFTOVER_SCALE, LINE_SCALE, TAILS, Line
from bayescrowd.kinds.ratings.quadrature import REACH
from bayescrowd.kinds.ratings.units import BOUND, Units


class Items:
    """Declare `percept` and `truth`. `mean` and `precision` are a percept's before any rating.

    `evidence`, if given, is about what the ratings add to each percept's precision, and to its
    precision times mean. MAP and NUTS then work on the distance from where that puts the percept.
    """

    def __init__(
        self,
        prior: tuple[Tensor, Tensor] | None,
        evidence: tuple[Tensor, Tensor] | None,
        problem: Problem,
        units: Units,
    ) -> None:
        is_known, known = problem.is_known, np.nan_to_num(problem.known)
        self._is_known, self._flat = is_known, prior is None
        self.line = pt.as_tensor(np.array(Line()[:3]))
        if prior is None:
            self.mean = self.precision = pt.zeros(problem.n_items)
            free = pm.Uniform("percept", -BOUND, BOUND, dims="item")
            truth = self.percept = pt.where(is_known, units.to_standard(known), free)
        else:
            mean, sd = (pt.as_tensor(each) * np.ones(problem.n_items) for each in prior)
            self.mean, self.precision = mean, sd**-2
            if is_known.any():
                self._declare_line(units.to_standard(known))
            truth = self.percept = self._declare_percept(mean, sd, evidence)
            if is_known.any():
                truth = self._observe_known(problem, units)
        truth = pt.where(is_known, known, units.from_standard(truth))
        pm.Deterministic("truth", truth, dims="item")

    def _declare_line(self, known: Tensor) -> None:
        # Shift and stretch are one bivariate Student t, written as a marginal and a conditional.
        shift = pm.StudentT("shift", nu=TAILS, sigma=LINE_SCALE)
        width = pt.sqrt((TAILS * LINE_SCALE**2 + shift**2) / (TAILS + 1))
        stretch = pm.StudentT("stretch", nu=TAILS + 1, mu=1, sigma=width)
        width = LEFTOVER_SCALE * pt.sqrt(1 + stretch**2)
        leftover = pm.HalfStudentT("leftover", nu=TAILS, sigma=width)
        pull = self.precision * self.mean + self._is_known * stretch * (known - shift) / leftover**2
        self.precision += self._is_known * (stretch / leftover) ** 2
        self.mean, self.line = pull / self.precision, pt.stack([shift, stretch, leftover])

    def _declare_percept(
        self, mean: Tensor, sd: Tensor, evidence: tuple[Tensor, Tensor] | None
    ) -> Tensor:
        if evidence is None:
            return pm.Normal("percept", mean, sd, dims="item")
        precision = self.precision + evidence[0]
        percept = pm.CustomDist(
            "percept",
            mean,
            sd,
            (self.precision * self.mean + evidence[1]) / precision,
            precision**-0.5,
            logp=_log_normal,
            random=_draw_normal,
            default_transform=_Whitened(),
            dims="item",
        )
        percept.tag.shown_as = pm.Normal.dist(mean, sd)
        return percept

    def _observe_known(self, problem: Problem, units: Units) -> Tensor:
        at = np.flatnonzero(problem.is_known)
        pm.modelcontext(None).add_coord("known_item", problem.items[at].tolist())
        expected, leftover = self.line[0] + self.line[1] * self.percept, self.line[2]
        pm.Normal(
            "known_truth",
            units.from_standard(expected[at]),
            leftover * units.spread,
            observed=problem.known[at],
            dims="known_item",
        )
        return expected + leftover * pm.Normal("unexplained", dims="item")

    def quadrature(self, centre: Tensor, width: Tensor) -> tuple[Tensor, Tensor]:
        """Nodes around the percepts' posteriors, and the log of their prior weights."""
        if self._flat:
            nodes, weights = grid(centre, width, -BOUND, BOUND)
            return pt.where(self._is_known, self.percept, nodes), weights
        reach = REACH * self.precision**-0.5
        low = pt.minimum(self.mean - reach, centre - REACH * width)
        high = pt.maximum(self.mean + reach, centre + REACH * width)
        nodes, weights = grid(centre, width, low, high)
        return nodes, weights - self.precision * (nodes - self.mean) ** 2 / 2


class _Whitened(Transform):
    """Measures a variable from its last parameter but one, in units of its last.

    It changes no density. With Normal noise it makes the percepts independent of the rest, which
    spares NUTS their ridges and funnels, and its Jacobian integrates them out of the mode.
    """

    name = "whitened"
    ndim_supp = 0

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return (value - inputs[-2]) / inputs[-1]

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return inputs[-2] + inputs[-1] * value

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.log(inputs[-1])


def _log_normal(value: Tensor, mean: Tensor, sd: Tensor, centre: Tensor, width: Tensor) -> Tensor:
    return pm.logp(pm.Normal.dist(mean, sd), value)


def _draw_normal(
    mean: np.ndarray, sd: np.ndarray, *unused: np.ndarray, rng: np.random.Generator, size: Any
) -> np.ndarray:
    return rng.normal(mean, sd, size)
