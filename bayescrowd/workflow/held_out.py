"""Carry a fit's parameters over to labels that it has not seen, with no refit."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import pandas as pd

from bayescrowd.core.draws import count_draws, each_draw, thinned
from bayescrowd.core.predictive import require_kept
from bayescrowd.core.problem import Problem
from bayescrowd.result import Fit
from bayescrowd.workflow.draws import predictive_of


class HeldOut:
    """The model's `predictive` for other labels, and draws for it.

    What belongs to an item, an annotator or a group that is new to the fit is drawn from its
    prior, given the rest of the draw.

    Parameters
    ----------
    items, annotators
        For each of the problem's, its code in the fit, or -1 if it is new.
    reassigned
        As a model's `about_assignment`, for items that need not be like their annotators' old ones.
    """

    def __init__(
        self,
        fit: Fit,
        problem: Problem,
        items: np.ndarray,
        annotators: np.ndarray,
        seed: int,
        reassigned: Collection[str] = (),
    ) -> None:
        self._posterior = posterior = fit.posterior
        self._fitted, self._rng = fit.problem, np.random.default_rng(seed)
        self._reassigned = [name for name in reassigned if name in posterior and len(fit.data)]
        problem = replace(problem, reference=fit.problem)
        self.predictive = predictive = predictive_of(fit.model, problem)
        self._dims = predictive.free
        self._sizes = {dim: len(names) for dim, names in predictive.coords().items()}
        self._sizes["annotation"] = len(problem.item)
        self._codes = {"item": items, "annotator": annotators}
        for dim, names in predictive.coords().items():
            if dim in posterior.indexes and dim not in problem.coords:
                wanted = pd.Index(names, dtype=object, tupleize_cols=False)
                self._codes[dim] = posterior.indexes[dim].get_indexer(wanted)
        new = {name: self._new_entries(dims) for name, dims in self._dims.items()}
        require_kept([name for name in predictive.lacking(posterior) if not new[name].all()])
        self._varies = any(new[name].any() for name in new if name not in predictive.locations)
        self._fill = predictive.filler(new | dict.fromkeys(self._reassigned, np.array(False)), seed)

    def count(self, most: int) -> int:
        """How many draws are worth making: a fit's own are reused only to vary what is new."""
        return most if self._varies else count_draws(thinned(self._posterior, most))

    def draws(self, most: int) -> Iterator[dict[str, np.ndarray]]:
        """Values for all the free variables."""
        for old in islice(cycle(each_draw(thinned(self._posterior, most))), self.count(most)):
            draw = {name: self._moved(name, old) for name in self._dims}
            for name in self._reassigned:
                draw[name] = np.full_like(draw[name], old[name][self._old_annotators()].mean(0))
            self._fill(draw)
            yield draw

    def _old_annotators(self) -> np.ndarray:
        """Those of one fitted item, at random."""
        fitted = self._fitted
        item = self._rng.choice(fitted.item)
        return fitted.annotator[fitted.starts[item] : fitted.starts[item + 1]]

    def _new_entries(self, dims: tuple[str, ...]) -> np.ndarray:
        new = np.zeros((1,) * len(dims), bool)
        for axis, dim in enumerate(dims):
            if dim in self._codes:
                new = new | (self._codes[dim] < 0).reshape(-1, *[1] * (len(dims) - axis - 1))
            elif dim == "annotation":
                new = np.ones_like(new)
        return new

    def _moved(self, name: str, old: dict[str, np.ndarray]) -> np.ndarray:
        """A variable of the fit in the problem's order. New entries hold placeholders."""
        dims = self._dims[name]
        if name not in old or "annotation" in dims:
            return np.zeros([self._sizes[dim] for dim in dims])
        values = old[name]
        for axis, dim in enumerate(dims):
            if dim in self._codes:
                values = values.take(self._codes[dim], axis)
        return values
