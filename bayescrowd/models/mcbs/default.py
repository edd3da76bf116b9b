"""The default M-CBS's solver and chain, under the names and units of its graph."""

from typing import Any

import numpy as np

from bayescrowd.core.belief import Variable
from bayescrowd.core.problem import Problem
from bayescrowd.core.side_data import standard_units
from bayescrowd.kinds.ratings import line_kernel
from bayescrowd.kinds.ratings.conversion import Annotators
from bayescrowd.kinds.ratings.line import Line
from bayescrowd.modelling.rating import ITEM_RATE, ITEM_SHAPE
from bayescrowd.models.mcbs import gibbs, variational
from bayescrowd.models.mcbs.ascent import State
from bayescrowd.models.mcbs.chain import MCBSChain
from bayescrowd.models.mcbs.conditionals import ITEM_MEAN, ITEM_PRECISION, TYPICAL_NOISE, Ratings
from bayescrowd.models.mcbs.estimate import Estimate
from bayescrowd.models.mcbs.model import EFFECT_SD, FIXED_BIAS


class VariationalEstimate(Estimate):
    """Independent factors over the percepts, the features' effects, and the annotators."""

    def _begin(self, state: State, problem: Problem) -> State:
        self.terms: list[str] = []
        self.design = np.empty((problem.n_items, 0))
        if self.model.features:
            dim, self.terms, design = problem.side.design(self.model.features)
            if dim != "item":
                raise ValueError("features takes columns of item_data, which describe the items.")
            centre, spread = standard_units(design)
            self.design = (design - centre) / spread
        self._effects, self._offset_doubt = np.zeros(len(self.terms)), 0.0
        state.crowd[ITEM_PRECISION] = ITEM_SHAPE / ITEM_RATE
        state.crowd[TYPICAL_NOISE] = self.priors.noise_shape / (
            self.priors.noise_rate * state.crowd[ITEM_PRECISION]
        )
        variational.update_annotators(state, self.priors, self.ratings)
        return state

    def _improve(self) -> None:
        state = self.state
        variational.update_annotators(state, self.priors, self.ratings)
        self._keep_to_likelier_image()
        variational.update_crowd(state, self.priors, self._offset_doubt)
        if self.terms:
            rated = np.flatnonzero(state.from_ratings[:, 0] > 0)
            self._effects, covariance = self.regression(state.mean, state.crowd, rated)
            state.offset[:] = self.design @ self._effects
            self._offset_doubt = float(np.vdot(self.design[rated] @ covariance, self.design[rated]))
        self._update_items(self.ratings, 0, len(self.known))
        if len(self.anchored):
            self._fit_line()

    def _update_items(self, ratings: Ratings, first: int, stop: int) -> None:
        variational.update_items(self.state, self.priors, ratings, first, stop)

    def regression(
        self, percept: np.ndarray, crowd: np.ndarray, items: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of the features' effects, given some items' percepts."""
        design, precision = self.design[items], crowd[ITEM_PRECISION]
        prior = np.eye(len(self.terms)) / EFFECT_SD**2
        covariance = np.linalg.inv(precision * design.T @ design + prior)
        return covariance @ (precision * (percept[items] - crowd[ITEM_MEAN]) @ design), covariance

    def _fit_line(self) -> None:
        """Fit the line to where ratings alone put the known items, then let it move them."""
        state, anchored = self.state, self.anchored
        precision = state.from_ratings[anchored, 0] + state.crowd[ITEM_PRECISION]
        prior_mean = state.crowd[ITEM_MEAN] + state.offset[anchored]
        pull = state.from_ratings[anchored, 1] + state.crowd[ITEM_PRECISION] * prior_mean
        truth = self.units.to_standard(self.known[anchored])
        self.line = line_kernel.fit_line(
            line_kernel.Anchors(truth, pull / precision, 1 / precision)
        )
        shift, stretch, leftover, _ = self.line
        state.from_known[anchored, 0] = (stretch / leftover) ** 2
        state.from_known[anchored, 1] = stretch * (truth - shift) / leftover**2
        state.variance[anchored] = 1 / (precision + state.from_known[anchored, 0])
        state.mean[anchored] = (pull + state.from_known[anchored, 1]) * state.variance[anchored]

    def coords(self) -> dict[str, Any]:
        return {"feature": self.terms}

    def parameters(self) -> dict[str, Variable]:
        mean, crowd = self.state.mean, self.state.crowd
        return self.variables(mean, self.annotators(), crowd, self._effects, self.line, 0 * mean)

    def variables(
        self,
        percept: np.ndarray,
        annotators: Annotators,
        crowd: np.ndarray,
        effects: np.ndarray,
        line: Line,
        unexplained: np.ndarray,
    ) -> dict[str, Variable]:
        """Every variable of the graph."""
        width = np.sqrt(annotators.slope**2 / crowd[ITEM_PRECISION] + FIXED_BIAS**2)
        truth = line.shift + line.stretch * percept + line.leftover * unexplained
        named = self.named(percept, truth, annotators, width)
        single = dict(zip(("item_mean", "item_precision", "typical_noise"), crowd, strict=True))
        if len(self.anchored):
            single |= zip(Line._fields, line[:3], strict=False)
            named["unexplained"] = Variable(("item",), unexplained)
        if self.terms:
            named["item_effect"] = Variable(("feature",), effects.copy())
        return named | {name: Variable((), np.array(value)) for name, value in single.items()}


class DefaultChain(MCBSChain[VariationalEstimate]):
    def advance(self) -> None:
        fit, draw = self.fit, self.draw
        if fit.terms:
            moments = fit.regression(draw.percept, draw.crowd, self.layout.informed)
            effects = self.rng.multivariate_normal(*moments, method="cholesky")
            self.draw = draw = draw._replace(effects=effects, offset=fit.design @ effects)
        gibbs.advance(draw, fit.priors, fit.ratings, self.layout, self.sweeps, self.rng)

    def coords(self) -> dict[str, Any]:
        return self.fit.coords()

    def parameters(self) -> dict[str, Variable]:
        draw = self.draw
        unexplained = self.rng.normal(size=len(draw.percept) if len(self.fit.anchored) else 1)
        return self.fit.variables(
            draw.percept, self.annotators(), draw.crowd, draw.effects, Line(*draw.line), unexplained
        )
