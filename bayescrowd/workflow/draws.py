"""A fit's graph and its draws, with one set of refusals for fits that lack them."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bayescrowd.annotations import Problem
from bayescrowd.errors import require_whole, some
from bayescrowd.models.base import GraphModel
from bayescrowd.result import Fit, Trace, Variable

if TYPE_CHECKING:
    from bayescrowd.inference.graph import Graph


def require_fit(fit: object, call: str) -> None:
    """Refuse anything but a `Fit`."""
    if not isinstance(fit, Fit):
        raise TypeError(
            f"{call} takes a Fit, not {type(fit).__name__}. Make one with model.sample(data), "
            "or from a trace of your own with model.wrap(idata, data)."
        )


def has_graph(fit: Fit) -> bool:
    """Whether the fit's model says how labels arise."""
    return isinstance(fit.model, GraphModel)


def require_graph(fit: Fit) -> None:
    """Refuse a fit whose model has no graph."""
    if not has_graph(fit):
        raise ValueError(
            f"{fit.model.name} has no graph that says how labels arise, so it cannot predict them. "
            "Fit a model that has one, such as bc.IBCC() or bc.MCBS(). bc.evaluate(fit) scores any "
            "fit against gold."
        )


def graph_of(fit: Fit, problem: Problem | None = None) -> "Graph":
    """The graph of the fit's model, by default for the labels that it saw."""
    require_graph(fit)
    return fit.model.graph(fit.problem if problem is None else problem)


def lacking(fit: Fit, graph: "Graph") -> list[str]:
    """The graph's free variables whose draws the fit did not keep."""
    return [each.name for each in graph.model.free_RVs if each.name not in fit.trace.posterior]


def graph_with_draws(fit: Fit) -> "Graph | None":
    """The graph, for work that can do without it: if the fit has all its draws and its code."""
    if not fit.sampled or not has_graph(fit) or hasattr(fit.model, "saved_record"):
        return None
    graph = graph_of(fit)
    return None if lacking(fit, graph) else graph


def require_kept(fit: Fit, missing: list[str]) -> None:
    """Refuse a fit that lacks draws which are needed."""
    if missing:
        raise ValueError(
            f"This {fit.model.name} fit did not keep its draws of {some(missing)}. Sample again "
            "without keep=, and with fewer draws= if memory is short: "
            "fit.model.sample(fit.data, fit.known, draws=250)."
        )


def thinned(trace: Trace, most: int) -> Trace:
    """Evenly spaced draws of every chain, `most` in all or as near as can be. Nothing is copied."""
    require_whole("draws", most, 1)
    chains, length = trace.shape
    each = min(length, -(-most // chains))
    step = length // each
    posterior = {
        name: Variable(dims, values[:, : each * step : step])
        for name, (dims, values) in trace.posterior.items()
    }
    return replace(trace, posterior=posterior, sample_stats={})


def graph_draws(fit: Fit, graph: "Graph", most: int) -> Trace:
    """Thinned draws that hold all that the graph needs."""
    require_kept(fit, lacking(fit, graph))
    return thinned(fit.trace, most)


def each_draw(trace: Trace) -> list[dict[str, np.ndarray]]:
    """The draws, chain by chain."""
    return [trace.draw(chain, draw) for chain, draw in np.ndindex(trace.shape)]
