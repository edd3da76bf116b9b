"""M-CBS's kernels as a solver and a chain, under the names and units of its graph."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from bayescrowd.annotations import Problem
from bayescrowd.inference.gibbs import Chain
from bayescrowd.inference.solver import Solver
from bayescrowd.kernels.ratings import gibbs
from bayescrowd.kernels.ratings.ascent import BIAS, ITEM_PRECISION, PRECISION, SCALE
from bayescrowd.kernels.ratings.calibration import Line
from bayescrowd.kernels.ratings.conditionals import HABIT, Priors, mirror_is_likelier
from bayescrowd.kernels.ratings.draws import Draw, Layout
from bayescrowd.kernels.ratings.estimate import Estimate
from bayescrowd.kernels.ratings.units import BOUND, Units
from bayescrowd.models.rating_belief import Annotators, rating_belief, truth_moments
from bayescrowd.result import RatingBelief, Variable


class MCBSSolver(Solver):
    """Coordinate ascent. Its units follow the ratings that it has been given so far."""

    tolerance = 1e-6

    def __init__(self, problem: Problem, priors: Priors, units: Callable[[Problem], Units]) -> None:
        self.estimate, self._units = Estimate(priors, problem.known), units
        self._loaded: Problem | None = None
        # The paper refits in full after each rating. Its precisions, on which it stops, lag badly
        # behind single sweeps.
        self.sweeps_at_once = 15 if priors.published else 1
        self.sweep(problem)

    def sweep(self, problem: Problem) -> bool:
        if problem is not self._loaded:
            self._loaded, self.span = problem, Units.of_range(problem.label, problem.scale)
            self.estimate.load(problem.item, problem.annotator, problem.label, self._units(problem))
        vars(self).pop("belief", None)
        return self.estimate.sweep() < self.tolerance

    @cached_property
    def belief(self) -> RatingBelief:  # type: ignore[override]
        fit = self.estimate
        percept = (fit.state.mean, fit.state.variance)
        return rating_belief(percept, self.annotators(), fit.line, fit.known, fit.units, self.span)

    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        fit, belief = self.estimate, self.belief
        fit.update_item(item, annotators, labels)
        percept = (fit.state.mean[item], fit.state.variance[item])
        belief.mean[item], belief.variance[item] = truth_moments(
            percept, fit.line, fit.known[item], fit.units
        )

    def annotators(self) -> Annotators:
        """Each annotator's response, on their likelier side."""
        state = self.estimate.state
        side = np.rint(state.adversary)
        response = state.response[np.arange(len(side)), side.astype(int)]
        adversary = side if self.estimate.priors.published else state.adversary.copy()
        noise = response[:, PRECISION] ** -0.5
        return Annotators(response[:, SCALE], response[:, BIAS], noise, adversary)

    def parameters(self) -> dict[str, Variable]:
        fit = self.estimate
        return _parameters(fit, fit.state.mean, self.annotators(), fit.state.crowd, fit.line, None)


class MCBSChain(Chain):
    """Gibbs sampling from the point fit, which keeps the chains out of the mirror image."""

    def __init__(self, start: MCBSSolver, rng: np.random.Generator) -> None:
        self._fit, self._span, self._rng = start.estimate, start.span, rng
        fit, annotators = start.estimate, start.annotators()
        self._layout = Layout(
            workload=fit.state.workload,
            informed=np.union1d(fit.ratings.item, fit.anchored),
            anchored=fit.anchored,
            truth=fit.units.to_standard(fit.known[fit.anchored]),
            line_step=np.ascontiguousarray(_root(fit.line.covariance)),
        )
        self._draw = Draw(
            percept=fit.state.mean.copy(),
            moments=np.zeros((len(fit.known), 2)),
            scale=annotators.slope.copy(),
            bias=annotators.intercept.copy(),
            outlook=np.zeros_like(annotators.slope),
            precision=annotators.noise**-2,
            adversary=annotators.adversary > 0.5,
            crowd=fit.state.crowd.copy(),
            line=np.array(fit.line[:3]),
            weight=np.ones(len(fit.ratings.value)),
        )
        # Few ratings leave annotators' sides in doubt, which mixes slowly, but sweeps are cheap.
        self._sweeps = int(np.clip(6000 // (1 + len(fit.ratings.value) + len(fit.known)), 1, 5))
        even = bool((fit.priors.adversary == 0.5).all())
        self._symmetric = fit.priors.published and even and not len(fit.anchored)

    def advance(self) -> None:
        fit, draw = self._fit, self._draw
        gibbs.advance(draw, fit.priors, fit.ratings, self._layout, self._sweeps, self._rng)
        # The published posterior is its own mirror image, so only one half is reported.
        if self._symmetric and mirror_is_likelier(
            fit.priors, draw.adversary, fit.state.workload > 0
        ):
            for values in (draw.percept, draw.moments[:, 0], draw.bias):
                values *= -1
            draw.adversary[:] = ~draw.adversary

    def parameters(self) -> dict[str, Variable]:
        draw = self._draw
        line = Line(*draw.line)
        return _parameters(self._fit, draw.percept, self._annotators(), draw.crowd, line, self._rng)

    def belief(self) -> RatingBelief:
        fit, draw = self._fit, self._draw
        return rating_belief(
            tuple(draw.moments.T),
            self._annotators(),
            Line(*draw.line),
            fit.known,
            fit.units,
            self._span,
        )

    def _annotators(self) -> Annotators:
        draw = self._draw
        return Annotators(draw.scale, draw.bias, draw.precision**-0.5, draw.adversary.astype(float))


def _root(covariance: np.ndarray) -> np.ndarray:
    variances, directions = np.linalg.eigh(covariance)
    return directions * np.sqrt(np.abs(variances))


def _parameters(
    fit: Estimate,
    percept: np.ndarray,
    annotators: Annotators,
    crowd: np.ndarray,
    line: Line,
    rng: np.random.Generator | None,
) -> dict[str, Variable]:
    """Every variable of the graph. Those that no data touch are drawn, or else at their mode."""
    scale, bias, noise, _ = annotators
    precision, is_known = (scale / noise) ** 2, ~np.isnan(fit.known)
    by_item, single = {"percept": percept}, {"conditioned": rng.normal(1) if rng else 1.0}
    truth, width = percept, scale
    if fit.priors.published:
        unused = rng.uniform(-BOUND, BOUND, len(percept)) if rng else 0.0
        by_item["percept"] = np.where(is_known, unused, percept)
    else:
        width = np.sqrt(scale**2 / crowd[ITEM_PRECISION] + HABIT**2)
        single |= zip(("item_mean", "item_precision", "typical_noise"), crowd, strict=True)
        if len(fit.anchored):
            single |= zip(Line._fields, line[:3], strict=False)
            by_item["unexplained"] = rng.normal(size=len(percept)) if rng else 0 * percept
            truth = line.shift + line.stretch * percept + line.leftover * by_item["unexplained"]
    by_item["truth"] = np.where(is_known, fit.known, fit.units.from_standard(truth))
    by_annotator = {
        "scale": scale,
        "bias": bias * fit.units.spread,
        "precision": precision / fit.units.spread**2,
        "standard_bias": bias / width,
        "standard_precision": precision,
    }
    groups: dict[tuple[str, ...], dict] = {
        ("item",): by_item,
        ("annotator",): by_annotator,
        (): single,
    }
    return {
        name: Variable(dims, np.array(values))
        for dims, group in groups.items()
        for name, values in group.items()
    }
