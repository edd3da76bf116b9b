"""A fit's graph and its draws, with one set of refusals for fits that lack them."""

from typing import Any

import numpy as np

from bayescrowd.core.draws import each_draw, thinned
from bayescrowd.core.predictive import Predictive, require_kept
from bayescrowd.core.problem import Problem
from bayescrowd.modelling.graph_model import GraphModel
from bayescrowd.result import Fit


def require_graph(fit: Fit) -> None:
    """Refuse a fit whose model has no graph at hand, without building one."""
    if not (fit.model.has_graph and fit.model.has_code):
        fit.model.graph(next(iter(fit.crowd.parts.values())).problem)


def predictive_kernel(model: Any, problem: Problem) -> Predictive | None:
    """A model's shortcut around its graph, if it has one."""
    return model.kernel_predictive(problem) if isinstance(model, GraphModel) else None


def predictive_of(model: Any, problem: Problem) -> Predictive:
    """The kernel, or else the graph. It is in the units of the problem's `reference`."""
    if (kernel := predictive_kernel(model, problem)) is not None:
        return kernel
    graph = model.graph(problem)
    if problem.reference is not None:
        graph.load(problem, problem.reference)
    return graph


def complete_draws(fit: Fit, predictive: Predictive, most: int) -> list[dict[str, np.ndarray]]:
    """Evenly spaced draws that hold all the free variables."""
    require_kept(predictive.lacking(fit.posterior))
    return each_draw(thinned(fit.posterior, most))
