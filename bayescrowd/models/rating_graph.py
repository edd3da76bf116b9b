"""Build the whole PyMC graph of a rating model from its annotators' responses."""

from functools import cached_property, partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

from bayescrowd.annotations import Problem
from bayescrowd.inference.graph import INTERPRETED, Graph, Point, Tensor, empty_model, interpret
from bayescrowd.kernels.ratings import calibration
from bayescrowd.kernels.ratings.calibration import Line
from bayescrowd.kernels.ratings.units import BOUND, Units
from bayescrowd.models.categorical_graph import log_sum
from bayescrowd.models.rating import RatingCrowd, RatingModel, Response
from bayescrowd.models.rating_belief import Annotators, rating_belief
from bayescrowd.models.rating_density import Rows, grid, log_probability, pointwise, simulate, total
from bayescrowd.models.rating_items import Items
from bayescrowd.result import Belief, RatingBelief, Variable


class RatingGraph(Graph):
    """percept ~ prior for each item; label ~ response(percept); truth = line(percept)."""

    def __init__(self, spec: RatingModel, problem: Problem) -> None:
        self._spec, self._known = spec, problem.known
        self.model = empty_model(problem)
        with self.model:
            data = self.data(problem)
            item, annotator, label = (
                pm.Data(name, data[name], dims="annotation")
                for name in ("item_code", "annotator_code", "label_value")
            )
            frames = [pm.Data(name, data[name]) for name in ("standard_units", "scale_units")]
            units = Units(*(frames[0][at] for at in range(3)))
            crowd = RatingCrowd(problem.items, problem.annotators)
            prior = spec.percept_prior(crowd)
            response = _checked(spec, crowd)
            self._extras = {
                name: (tuple(dims), self.model[name])
                for name, dims in self.model.named_vars_to_dims.items()
                if tuple(dims) in (("item",), ("annotator",)) and not name.startswith("standard_")
            } | crowd.reported
            rows = _rows(response, annotator, units.to_standard(label), units.pivot)
            information = total(rows.information(), item, problem.n_items)
            # Adversaries' ratings cannot place a percept until their sides are known.
            whitened = prior is not None and response.adversary is None
            evidence = information, total(rows.pull(), item, problem.n_items)
            items = Items(prior, evidence if whitened else None, problem, units)
            own = rows.log_density(items.percept[item])
            sides = _log_sides(response.adversary, problem.n_annotators) + total(
                own, annotator, problem.n_annotators
            )
            chances = pt.exp(sides - log_sum(sides, axis=0))
            adversary = chances[1:].sum(axis=0)
            _observe(response, items.percept[item], annotator, label, frames[0], adversary)
            _name_kara_terms(response, units)

        # One Newton step from the drawn percept: with Normal noise, its exact conditional.
        precision = items.precision + information
        precision = pt.maximum(precision, 3 / BOUND**2) if prior is None else precision
        score = (chances[:, annotator] * rows.score(items.percept[item])).sum(axis=0)
        score = total(score, item, problem.n_items) + items.precision * (items.mean - items.percept)
        mean, variance = items.percept + score / precision, 1 / precision
        self._log_volume = pt.zeros(()) if whitened else -pt.log(precision).sum() / 2
        if prior is None:
            mean, variance = _truncated(mean, variance)

        # An annotator's side is judged by their other ratings, at the drawn percepts.
        others = sides[:, annotator] - own
        nodes, log_prior = items.quadrature(mean, precision**-0.5)
        at_nodes = others - log_sum(others, axis=0) + rows.log_density(nodes[:, item])
        self.log_likelihood = pointwise(
            log_prior, log_sum(at_nodes, axis=1) - pt.log(units.spread), item
        )
        standard = (response.slope, response.intercept, response.noise, adversary)
        self.summary = {name: tensor for name, (_, tensor) in self._extras.items()} | {
            "percept": pt.stack([mean, variance]),
            "annotators": pt.stack(standard),
            "line": items.line,
            "units": pt.stack(frames),
        }

    def data(self, problem: Problem) -> dict[str, np.ndarray]:
        return {
            "item_code": problem.item,
            "annotator_code": problem.annotator,
            "label_value": problem.label,
            "standard_units": np.array(self._spec.units(problem)),
            "scale_units": np.array(Units.of_range(problem.label, problem.scale)),
        }

    def read_belief(self, summary: Point) -> Belief:
        units, span = (Units(*row) for row in summary["units"])
        belief = rating_belief(
            tuple(summary["percept"]),
            Annotators(*summary["annotators"]),
            Line(*summary["line"]),
            self._known,
            units,
            span,
        )
        standard = belief.variables()
        belief.extras = {
            name: Variable(dims, summary[name])
            for name, (dims, _) in self._extras.items()
            if name not in standard
        }
        return belief

    def start(self, problem: Problem) -> np.ndarray:
        """Climb from the items' mean ratings, which point the scale the right way."""
        units, count = self._spec.units(problem), np.diff(problem.starts)
        ratings = units.to_standard(problem.label).clip(-0.9 * BOUND, 0.9 * BOUND)
        means = np.bincount(problem.item, ratings, problem.n_items) / np.maximum(count, 1)
        draw = {"percept": means}
        if "unexplained" in self.model.named_vars:
            at = problem.is_known
            truth = units.to_standard(problem.known[at])
            line = calibration.fit_line(
                calibration.Anchors(truth, means[at], 0.5 / (1 + count[at]))
            )
            draw |= dict(zip(Line._fields[:3], map(np.array, line), strict=False))
        self.load(problem)
        return self.climb(self.position(draw), steps=100)[0]

    def update_item(
        self, belief: Belief, item: int, annotators: np.ndarray, labels: np.ndarray
    ) -> None:
        assert isinstance(belief, RatingBelief)
        slope, intercept, noise = (
            getattr(belief, name)[annotators[-1]] for name in ("slope", "intercept", "noise")
        )
        own = max(belief.variance[item] - belief.shared_variance, 0.0)
        gain = slope * own / (slope**2 * own + noise**2)
        belief.mean[item] += gain * (labels[-1] - intercept - slope * belief.mean[item])
        belief.variance[item] -= gain * slope * own

    @cached_property
    def density_function(self) -> Any:
        """What MAP climbs: the percepts are integrated out, exactly so for Normal noise.

        At the joint mode they would shrink to nothing while the slopes grew. The volume of their
        posterior prevents that; whitened percepts have it as their Jacobian.
        """
        (volume,) = self.model.replace_rvs_by_values([self._log_volume])
        density = pm.pytensorf.rewrite_pregrad(self.model.logp() + volume)
        gradients = pytensor.grad(density, self.model.value_vars, disconnected_inputs="ignore")
        return interpret(self.model.value_vars, [density, *gradients])


def _checked(spec: RatingModel, crowd: RatingCrowd) -> Response:
    """The model's response, with one entry an annotator in each field."""
    response, size = spec.response(crowd), len(crowd.annotators)
    advice = f"{spec.name}.response must return bc.Response(noise=..., slope=..., intercept=...)"
    if not isinstance(response, Response):
        raise ValueError(f"{advice}, not {response!r}.")
    fields = {
        name: pt.as_tensor(each) for name, each in response._asdict().items() if each is not None
    }
    for name, tensor in fields.items():
        if tuple(tensor.shape.eval(mode=INTERPRETED)) not in ((), (1,), (size,)):
            raise ValueError(f"{advice}, and its {name} must be one value, or one an annotator.")
    return Response(**{name: tensor * np.ones(size) for name, tensor in fields.items()})


def _rows(response: Response, annotator: Tensor, rating: Tensor, pivot: Tensor) -> Rows:
    sides = [rating] if response.adversary is None else [rating, 2 * pivot - rating]
    noise, slope, intercept = (tensor[annotator] for tensor in response[:3])
    tails = None if response.tails is None else response.tails[annotator]
    return Rows(pt.stack(sides), slope, intercept, noise, tails)


def _log_sides(adversary: Tensor | None, size: int) -> Tensor:
    return (
        pt.zeros((1, size)) if adversary is None else pt.log(pt.stack([1 - adversary, adversary]))
    )


def _name_kara_terms(response: Response, units: Units) -> None:
    terms = {
        "scale": pt.abs(response.slope),
        "bias": units.spread
        * pt.where(response.slope < 0, 2 * units.pivot - response.intercept, response.intercept),
        "precision": (response.slope / response.noise / units.spread) ** 2,
    }
    for name, tensor in terms.items():
        if name not in pm.modelcontext(None).named_vars:
            pm.Deterministic(name, tensor, dims="annotator")


def _observe(
    response: Response,
    percept: Tensor,
    annotator: Tensor,
    label: Tensor,
    frame: Tensor,
    adversary: Tensor,
) -> None:
    """Declare `label`. `adversary` is each annotator's chance of being one, given the labels."""
    if response.adversary is not None:
        # A simulation must take adversaries from their prior before the data, and from their
        # posterior after. No other variable says which it is, so this one does: PyMC's prior
        # draws of it are 0, and no posterior draw is. It plays no part in the density of the rest.
        conditioned = pm.CustomDist(
            "conditioned", logp=_log_marker, random=_unmarked, support_point=_marked
        )
        adversary = pt.where(pt.eq(conditioned, 0), response.adversary, adversary)
    heavy = response.tails is not None
    pm.CustomDist(
        "label",
        response.intercept[annotator] + response.slope[annotator] * percept,
        response.noise[annotator],
        pt.ones_like(percept) if response.tails is None else response.tails[annotator],
        annotator,
        _log_sides(response.adversary, response.noise.shape[0]),
        adversary,
        frame,
        logp=partial(log_probability, heavy=heavy, sides=1 + (response.adversary is not None)),
        random=partial(simulate, heavy=heavy),
        signature="(n),(n),(n),(n),(s,j),(j),(u)->(n)",
        observed=label,
        dims="annotation",
    )


def _log_marker(value: Tensor) -> Tensor:
    return pm.logp(pm.Normal.dist(1), value)


def _marked(variable: Tensor, size: Tensor) -> Tensor:
    return pt.ones_like(variable)


def _unmarked(rng: np.random.Generator, size: tuple[int, ...] | None = None) -> np.ndarray:
    return np.zeros(size or ())


def _truncated(mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
    """The moments of a Normal that is cut off at the bounds."""
    nodes, weights = grid(pt.clip(mean, -BOUND, BOUND), pt.sqrt(variance), -BOUND, BOUND)
    weights -= (nodes - mean) ** 2 / variance / 2
    weights = pt.exp(weights - log_sum(weights, axis=0))
    mean = (weights * nodes).sum(axis=0)
    return mean, (weights * (nodes - mean) ** 2).sum(axis=0)
