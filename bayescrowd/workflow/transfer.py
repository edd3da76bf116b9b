"""Carry a fit's parameters over to labels that it has not seen, with no refit."""

from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

from bayescrowd.annotations import Problem
from bayescrowd.result import Fit
from bayescrowd.workflow.draws import each_draw, graph_of, require_kept, thinned

FIRST_STEPS, LATER_STEPS = 20, 2


class Transfer:
    """The graph of other labels, and draws for it.

    What belongs to an item or an annotator that is new to the fit is drawn from its prior, given
    the rest of the draw.

    Parameters
    ----------
    items, annotators
        For each of the problem's, its code in the fit, or -1 if it is new.
    """

    def __init__(
        self, fit: Fit, problem: Problem, items: np.ndarray, annotators: np.ndarray, seed: int
    ) -> None:
        self._fit, self._problem = fit, problem
        self._codes = {"item": items, "annotator": annotators}
        self.graph = graph = graph_of(fit, problem)
        # Such data as the ratings' units is part of what the parameters mean.
        for name, values in graph.data(fit.problem).items():
            if name not in graph.model.named_vars_to_dims:
                graph.model[name].set_value(values)
        self._new = {each.name: self._new_entries(each.name) for each in graph.model.free_RVs}
        needed = [name for name, new in self._new.items() if not new.all()]
        require_kept(fit, [name for name in needed if name not in fit.trace.posterior])
        # A rating graph integrates the percepts out itself, but must be told where they lie.
        self._settle = None
        if problem.classes is None and (items < 0).any():
            self._settle = graph.evaluator({"percept": graph.summary["percept"][0]})
        self._from_prior = {
            each.name: graph.evaluator({"value": each.owner.clone().outputs[each.index]}, seed + at)
            for at, each in enumerate(graph.model.free_RVs)
            if self._new[each.name].any() and not (self._settle and each.name == "percept")
        }

    def count(self, most: int) -> int:
        """How many draws are worth making: a fit's own are reused only to vary what is new."""
        return most if self._from_prior else int(np.prod(thinned(self._fit.trace, most).shape))

    def draws(self, most: int) -> Iterator[dict[str, np.ndarray]]:
        """Values for all the graph's free variables."""
        fitted = islice(cycle(each_draw(thinned(self._fit.trace, most))), self.count(most))
        percept, steps = self._mean_ratings() if self._settle else np.empty(0), FIRST_STEPS
        for old in fitted:
            draw = {name: self._moved(name, old) for name in self._new}
            for name, from_prior in self._from_prior.items():
                draw[name] = np.where(self._new[name], from_prior(draw)["value"], draw[name])
            if self._settle:
                for _ in range(steps):
                    draw["percept"] = np.where(self._new["percept"], percept, draw["percept"])
                    percept = self._settle(draw)["percept"]
                steps = LATER_STEPS
            yield draw

    def _new_entries(self, name: str) -> np.ndarray:
        dims = self.graph.dims(name)
        new = np.zeros((1,) * len(dims), bool)
        for axis, dim in enumerate(dims):
            if dim in self._codes:
                new = new | (self._codes[dim] < 0).reshape(-1, *[1] * (len(dims) - axis - 1))
        return new

    def _moved(self, name: str, old: dict[str, np.ndarray]) -> np.ndarray:
        """A variable of the fit in the problem's order. New entries hold placeholders."""
        dims = self.graph.dims(name)
        if name not in old:
            return np.zeros([len(self.graph.model.coords[dim]) for dim in dims])
        values = old[name]
        for axis, dim in enumerate(dims):
            if dim in self._codes:
                values = values.take(self._codes[dim], axis)
        return values

    def _mean_ratings(self) -> np.ndarray:
        problem = self._problem
        ratings = self._fit.model.units(self._fit.problem).to_standard(problem.label).clip(-3, 3)
        sums = np.bincount(problem.item, ratings, problem.n_items)
        return sums / np.maximum(np.diff(problem.starts), 1)
