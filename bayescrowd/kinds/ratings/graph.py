"""Build the whole PyMC graph of a rating model from its annotators' responses."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import ancestors

from bayescrowd.core.belief import Belief, Variable
from bayescrowd.core.draws import Unit
from bayescrowd.core.predictive import Point
from bayescrowd.core.problem import Problem
from bayescrowd.graphs.crowd import Tensor
from bayescrowd.graphs.graph import Graph, log_sum
from bayescrowd.graphs.space import INTERPRETED, Space
from bayescrowd.kinds.ratings import density, line_kernel
from bayescrowd.kinds.ratings.conversion import Annotators, rating_belief
from bayescrowd.kinds.ratings.density import Rows, total
from bayescrowd.kinds.ratings.items import Items
from bayescrowd.kinds.ratings.line import Line
from bayescrowd.kinds.ratings.response import Response
from bayescrowd.kinds.ratings.sides import PriorIfDrawn
from bayescrowd.kinds.ratings.units import BOUND, Units


class RatingGraph(Graph):
    """percept ~ prior for each item; label ~ response(percept); truth = line(percept)."""

    def __init__(self, spec: Any, problem: Problem) -> None:
        super().__init__(problem)
        self._spec, self._known, crowd = spec, problem.known, self.crowd
        item, annotator = crowd.item, crowd.annotator
        with self.model:
            label = crowd.follow("label_value", lambda each: each.label, "annotation")
            self._frame = crowd.follow("standard_units", spec.units, is_units=True)
            span = crowd.follow("scale_units", Units.of_range, is_units=True)
            units = Units(*(self._frame[at] for at in range(3)))
            prior = self._percept_prior()
            response, by_annotator = self._response(len(problem.item))
            self.declared = [each for each in (*(prior or ()), *response) if each is not None]
            self._extras = self.own_columns()
            rating = units.to_standard(label)
            readings = (
                [rating] if response.adversary is None else [rating, 2 * units.pivot - rating]
            )
            rows = Rows(pt.stack(readings), *response[1:3], response.noise, response.tails)
            information = total(rows.information(), item, problem.n_items)
            # Adversaries' ratings cannot place a percept until their sides are known.
            whitened = prior is not None and response.adversary is None
            evidence = information, total(rows.pull(), item, problem.n_items)
            items = Items(prior, evidence if whitened else None, problem, units)
            own = rows.log_density(items.percept[item])
            side_prior = _log_sides(response.adversary, problem.n_annotators)
            sides = side_prior + total(own, annotator, problem.n_annotators)
            chances = pt.exp(sides - log_sum(sides, axis=0))
            adversary = chances[1:].sum(axis=0)
            self._observe(response, items.percept[item], label, side_prior, adversary)
            self._name_kara_terms(by_annotator, units)

        # One Newton step from the drawn percept: with Normal noise, its exact conditional.
        precision = items.precision + information
        precision = pt.maximum(precision, 3 / BOUND**2) if prior is None else precision
        score = (chances[:, annotator] * rows.score(items.percept[item])).sum(axis=0)
        score = total(score, item, problem.n_items) + items.precision * (items.mean - items.percept)
        mean, variance = items.percept + score / precision, 1 / precision
        self._log_volume = None if whitened else -pt.log(precision).sum() / 2
        if prior is None:
            mean, variance = density.truncated(mean, variance)
        self.locations = {"percept": mean}

        # An annotator's side is judged by their other ratings, at the drawn percepts.
        side = sides[:, annotator] - own
        side -= log_sum(side, axis=0)
        nodes, log_prior = items.quadrature(mean, precision**-0.5)
        at_nodes = log_sum(side + rows.log_density(nodes[:, item]), axis=1) - pt.log(units.spread)
        joint = log_prior + total(at_nodes, item, problem.n_items)
        by_item, without_own = log_sum(joint, axis=0), joint[:, item] - at_nodes
        self.log_likelihood = {
            "item": by_item - log_sum(log_prior, axis=0),
            "annotation": by_item[item] - log_sum(without_own, axis=0),
        }
        self._rows = rows
        self._replicas = {
            "item": (nodes, log_prior, item, annotator, adversary),
            "annotation": (
                nodes[:, item],
                without_own,
                *[pt.arange(item.shape[0])] * 2,
                pt.exp(side[1:]).sum(axis=0),
            ),
        }
        self.summary = {name: tensor for name, (_, tensor) in self._extras.items()} | {
            "percept": pt.stack([mean, variance]),
            "annotators": pt.stack([*by_annotator[1:3], by_annotator.noise, adversary]),
            "line": items.line,
            "units": pt.stack([self._frame, span]),
        }

    def _percept_prior(self) -> tuple[Tensor, Tensor] | None:
        if (prior := self._spec.percept_prior(self.crowd)) is None:
            return None
        allowed = (), (1,), (len(self.crowd.items),)
        if (
            not isinstance(prior, tuple)
            or [_shape(each) in allowed for each in prior] != [True] * 2
        ):
            raise ValueError(
                f"{self._spec.name}.percept_prior must return (mean, sd), each one value or one "
                "an item."
            )
        return pt.as_tensor(prior[0]), pt.as_tensor(prior[1])

    def _response(self, n_annotations: int) -> tuple[Response, Response]:
        """The hook's fields by annotation, and by annotator. `adversary` is always the latter."""
        crowd, response = self.crowd, self._spec.response(self.crowd)
        advice = f"{self._spec.name}.response must return bc.Response(noise=..., slope=..., ...)"
        if not isinstance(response, Response):
            raise ValueError(f"{advice}, not {response!r}.")
        by_row, by_person, size = {}, {}, len(crowd.annotators)
        for name, given in response._asdict().items():
            if given is None:
                continue
            tensor, shape = pt.as_tensor(given), _shape(given)
            if name != "adversary" and crowd.sources(tensor) and shape == (n_annotations,):
                by_row[name], by_person[name] = tensor, crowd.by_annotator(tensor)
            elif shape in ((), (1,), (size,)) and not (shape and self._is_by_item(tensor)):
                by_person[name] = tensor * np.ones(size)
                by_row[name] = by_person[name][
                    slice(None) if name == "adversary" else crowd.annotator
                ]
                self.summed_out |= _shown(name, tensor)
            else:
                others = "" if name == "adversary" else ", or one an annotation, by crowd.item"
                raise ValueError(
                    f"{advice}, and its {name} must be one value, or one an annotator{others}."
                )
        return Response(**by_row), Response(**by_person)

    def _is_by_item(self, tensor: Tensor) -> bool:
        """With as many items as annotators, the shape alone cannot tell."""
        named = set(self.model.free_RVs).intersection(ancestors([tensor]))
        return {self.dims(each.name) for each in named if each.ndim} == {("item",)}

    def _observe(
        self,
        response: Response,
        percept: Tensor,
        label: Tensor,
        log_sides: Tensor,
        adversary: Tensor,
    ) -> None:
        """Declare `label`. `adversary` is each annotator's chance of being one, given them."""
        if response.adversary is not None:
            adversary = PriorIfDrawn()(self.model["percept"], response.adversary, adversary)
        heavy, sides = response.tails is not None, 1 + (response.adversary is not None)
        pm.CustomDist(
            "label",
            response.intercept + response.slope * percept,
            response.noise,
            response.tails if heavy else pt.ones_like(percept),
            self.crowd.annotator,
            log_sides,
            adversary,
            self._frame,
            logp=partial(density.log_probability, heavy=heavy, sides=sides),
            random=partial(density.simulate, heavy=heavy),
            signature="(n),(n),(n),(n),(s,j),(j),(u)->(n)",
            observed=label,
            dims="annotation",
        )

    def _name_kara_terms(self, response: Response, units: Units) -> None:
        noise, slope, intercept = response[:3]
        terms = {
            "scale": pt.abs(slope),
            "bias": units.spread * pt.where(slope < 0, 2 * units.pivot - intercept, intercept),
            "precision": (slope / noise / units.spread) ** 2,
        }
        for name, tensor in terms.items():
            if name not in self.model.named_vars:
                pm.Deterministic(name, tensor, dims="annotator")

    def read_belief(self, summary: Point) -> Belief:
        belief = rating_belief(
            tuple(summary["percept"]),
            Annotators(*summary["annotators"]),
            Line(*summary["line"]),
            self._known,
            *(Units(*row) for row in summary["units"]),
        )
        if "adversary" in self.crowd.reported:
            belief.adversary = summary["adversary"]
        standard = belief.variables().keys() | {"lower", "upper"}
        belief.extras = {
            name: Variable(dims, summary[name])
            for name, (dims, _) in self._extras.items()
            if name not in standard
        }
        return belief

    def warm_up(self, problem: Problem) -> tuple[Problem, dict[str, np.ndarray]]:
        """Start from the items' mean ratings, which point the scale the right way."""
        units, count = Units(*self._frame.get_value()), np.diff(problem.starts)
        ratings = units.to_standard(problem.label).clip(-0.9 * BOUND, 0.9 * BOUND)
        means = np.bincount(problem.item, ratings, problem.n_items) / np.maximum(count, 1)
        draw = {"percept": means}
        if "unexplained" in self.model.named_vars:
            at = problem.is_known
            truth = units.to_standard(problem.known[at])
            line = line_kernel.fit_line(
                line_kernel.Anchors(truth, means[at], 0.5 / (1 + count[at]))
            )
            draw |= dict(zip(Line._fields[:3], map(np.array, line), strict=False))
        return problem, draw

    def replicator(self, by: Unit, seed: int) -> Callable[[Point], np.ndarray]:
        rows, rng = self._rows, np.random.default_rng(seed)
        heavy = rows.tails is not None
        tensors = (
            *self._replicas[by],
            *rows[1:4],
            rows.tails if heavy else rows.noise,
            self._frame,
        )
        evaluate = self.evaluator({str(at): tensor for at, tensor in enumerate(tensors)})

        def replicate(draw: Point) -> np.ndarray:
            nodes, logs, item, who, adversary, slope, intercept, *rest = evaluate(draw).values()
            expected = intercept + slope * density.draw_from_grid(nodes, logs, rng)[item]
            noise, tails, frame = rest
            return density.simulate(
                expected, noise, tails, who, logs, adversary, frame, heavy=heavy, rng=rng
            )

        return replicate

    @cached_property
    def space(self) -> Space:
        """At the joint mode the percepts would shrink to nothing while the slopes grew.

        The volume of their posterior integrates them out, exactly so for Normal noise. Whitened
        percepts have it as their Jacobian, and a variational fit has it as its entropy.
        """
        return Space(self.model, None if self.is_hierarchical else self._log_volume)


def _shape(value: Any) -> tuple[int, ...]:
    return tuple(pt.as_tensor(value).shape.eval(mode=INTERPRETED))


def _shown(field: str, tensor: Tensor) -> dict[str, tuple[tuple[str, ...], Tensor]]:
    if field == "adversary":
        return {"adversary": (("annotator",), pm.Bernoulli.dist(tensor))}
    return {"error": (("annotation",), pm.StudentT.dist(tensor))} if field == "tails" else {}


def _log_sides(adversary: Tensor | None, size: int) -> Tensor:
    if adversary is None:
        return pt.zeros((1, size))
    return pt.log(pt.stack([1 - adversary, adversary]))
