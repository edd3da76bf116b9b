"""A fit's graph and its draws, with one set of refusals for fits that lack them."""

from typing import TYPE_CHECKING

import numpy as np

from bayescrowd.core.draws import each_draw, thinned
from bayescrowd.result import Fit

if TYPE_CHECKING:
    from bayescrowd.graphs.graph import Graph


def require_fit(fit: object, call: str) -> None:
    """Refuse anything but a `Fit`."""
    if not isinstance(fit, Fit):
        raise TypeError(
            f"{call} takes a Fit, not {type(fit).__name__}. Make one with model.sample(data), "
            "or from a trace of your own with model.wrap(idata, data)."
        )


def require_graph(fit: Fit) -> None:
    """Refuse a fit whose model has no graph at hand, without building one."""
    if not (fit.model.has_graph and fit.model.has_code):
        fit.model.graph(next(iter(fit.crowd.parts.values())).problem)


def graph_draws(fit: Fit, graph: "Graph", most: int) -> list[dict[str, np.ndarray]]:
    """Evenly spaced draws that hold all that the graph needs."""
    from bayescrowd.graphs.graph import require_kept

    require_kept(graph.lacking(fit.posterior))
    return each_draw(thinned(fit.posterior, most))
