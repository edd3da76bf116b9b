"""Predictive checks: would the model produce labels like the ones that it was given?"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from bayescrowd.core.belief import INTERVAL
from bayescrowd.core.statistics import Statistic
from bayescrowd.errors import counted, require_whole
from bayescrowd.progress import progress_bar
from bayescrowd.result import Fit, require_fit
from bayescrowd.result.each_question import each_question
from bayescrowd.workflow import joins
from bayescrowd.workflow.display import Verdict
from bayescrowd.workflow.draws import complete_draws, predictive_of

LEVEL = 0.01
_PRIOR_ADVICE = "The prior all but rules out labels like these. Widen it, or move it toward them."


@dataclass(frozen=True, eq=False, repr=False)
class Check(Verdict):
    """Statistics of the observed labels beside those of labels that the model simulated.

    ``check[name]`` is ``check.statistics[name]``.

    Attributes
    ----------
    model
        The model's name.
    group
        ``"posterior"`` or ``"prior"``: where the simulations' parameters came from.
    statistics
        An `xarray.Dataset` by name. Its variables are `observed`; `replicated`, which has the
        leading dim ``replicate``; and the replicates' `expected` (mean), `lower` and `upper` (90%).
        Its attrs are `title`, `p_value`, `verdict` (``"pass"`` or ``"fail"``) and `advice`.

        ====================== ================= ==========
        name                   dims              labels
        ====================== ================= ==========
        votes_per_item         class, votes      categories
        label_use              annotator, class  categories
        pairwise_agreement     pair              both
        annotator_agreement    annotator         both
        ratings                rating            ratings
        spread_per_item        sd                ratings
        annotator_mean         annotator         ratings
        annotator_sd           annotator         ratings
        ====================== ================= ==========

        The last `votes` means that many or more. `rating` and `sd` are the centres of bins. A
        `pair` reads "a1 & a2": they are the 45 pairs, among the 100 busiest annotators, who share
        most items, and at least 10. A statistic with no cell, for want of overlap, is absent.
    """

    model: str
    group: Literal["posterior", "prior"]
    statistics: dict[str, xr.Dataset]

    def __getitem__(self, name: str) -> xr.Dataset:
        return self.statistics[name]

    @property
    def summary(self) -> pd.DataFrame:
        """By statistic: its `cells`, how many lie `outside` their interval, `p_value`, `passed`."""
        rows = {
            name: {
                "cells": each["observed"].size,
                "outside": int(((each.observed < each.lower) | (each.observed > each.upper)).sum()),
                "p_value": each.attrs["p_value"],
                "passed": each.attrs["verdict"] == "pass",
            }
            for name, each in self.statistics.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("statistic")

    @property
    def failed(self) -> list[str]:
        """The statistics that the model does not reproduce."""
        return [name for name, each in self.statistics.items() if each.attrs["verdict"] == "fail"]

    @property
    def passed(self) -> bool:
        """Whether the model reproduces them all."""
        return not self.failed

    def _parts(self) -> tuple[str, pd.DataFrame, list[str]]:
        outcome = f"fails {len(self.failed)} of" if self.failed else "passes"
        checks = counted(len(self.statistics), f"{self.group} predictive check")
        notes = [f"{name}: {self[name].attrs['advice']}" for name in self.failed]
        return f"{self.model} {outcome} {checks}", self.summary, notes


@each_question(joins.checks)
def check(
    fit: Fit,
    group: Literal["posterior", "prior"] = "posterior",
    *,
    replicates: int = 400,
    seed: int = 0,
    progress: bool = True,
) -> Check:
    """Simulate labels for the same pairs of item and annotator, and compare with the real ones.

    A statistic's cells are standardised, squared and summed. Its `p_value` is the share of data
    sets whose sum is as large as the observed one's, and it fails below 0.01.

    Parameters
    ----------
    fit
        A sampled fit. For the prior, any fit of a model with a graph.
    group
        Where the parameters are drawn from.
    replicates
        How many data sets to simulate, from evenly spaced draws. Only their statistics are kept.
    """
    require_fit(fit, "check")
    fit = fit.crowd
    if group not in ("posterior", "prior"):
        raise ValueError(f"group= takes 'posterior' or 'prior', not {group!r}.")
    require_whole("replicates", replicates, round(1 / LEVEL))
    require_whole("seed", seed, 0)
    if not len(fit.data):
        raise ValueError("The data has no labels to check the model against. Collect some first.")
    labels = islice(_simulations(fit, group, replicates, seed), replicates)
    statistics = {
        name: each
        for name, each in fit.problem.kind.statistics(fit.problem).items()
        if all(len(names) for names in each.coords.values())
    }
    values = {name: [each.compute(fit.problem.label)] for name, each in statistics.items()}
    with progress_bar("Simulating", replicates, progress) as bar:
        for label in labels:
            for name, each in statistics.items():
                values[name].append(each.compute(label))
            bar.update()
    if group == "prior":
        statistics = {name: s._replace(advice=_PRIOR_ADVICE) for name, s in statistics.items()}
    judged = {name: _judged(each, np.array(values[name])) for name, each in statistics.items()}
    return Check(fit.model.name, group, judged)


def _simulations(fit: Fit, group: str, count: int, seed: int) -> Iterator[np.ndarray]:
    if group == "prior":
        return (draw["label"] for draw in fit.model.graph(fit.problem).prior_draws(seed))
    predictive = predictive_of(fit.model, fit.problem)
    if not fit.sampled:
        raise ValueError(
            "A posterior predictive check needs draws: labels simulated from a MAP fit would vary "
            "too little. Check model.sample(data), or this fit's prior with group='prior'."
        )
    return map(predictive.simulator(seed), cycle(complete_draws(fit, predictive, count)))


def _judged(statistic: Statistic, values: np.ndarray) -> xr.Dataset:
    """`values` holds the observed statistic, and then each replicate's."""
    cells = values.reshape(len(values), -1)
    variance = cells.var(axis=0)
    # The floor keeps a cell that is nearly always empty from drowning the rest.
    scale = variance + np.median(variance) / 10 + variance.mean() / 1000 + 1e-300
    distance = ((cells - cells.mean(axis=0)) ** 2 / scale).sum(axis=1)
    p_value = float(np.mean(distance >= distance[0]))
    dims = tuple(statistic.coords)
    lower, upper = np.quantile(values[1:], INTERVAL, axis=0)
    return xr.Dataset(
        {
            "observed": (dims, values[0]),
            "expected": (dims, values[1:].mean(axis=0)),
            "lower": (dims, lower),
            "upper": (dims, upper),
            "replicated": (("replicate", *dims), values[1:]),
        },
        {dim: np.asarray(names) for dim, names in statistic.coords.items()},
        {
            "title": statistic.title,
            "p_value": p_value,
            "verdict": "fail" if p_value < LEVEL else "pass",
            "advice": statistic.advice,
        },
    )
