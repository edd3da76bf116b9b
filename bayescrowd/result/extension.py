"""The groups of a trace that are computed on request, from its graph."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice

import numpy as np
import pymc as pm
import xarray as xr

from bayescrowd.core.belief import Variable
from bayescrowd.core.draws import SAMPLE_DIMS, each_draw, group
from bayescrowd.core.memory import require_memory
from bayescrowd.core.predictive import Point, require_kept
from bayescrowd.errors import counted
from bayescrowd.graphs.graph import Graph
from bayescrowd.progress import progress_bar
from bayescrowd.result.points import Points

PRIOR_DRAWS = 500


class Extension:
    """Each public method gives the groups that one name in `Fit.extend` stands for."""

    def __init__(
        self, graph: Graph, posterior: xr.Dataset, points: Points, seed: int, progress: bool
    ) -> None:
        self._graph, self._posterior, self._points = graph, posterior, points
        self._seed, self._progress = seed, progress

    def log_likelihood(self) -> dict[str, xr.Dataset]:
        graph, points = self._graph, self._points
        score = graph.scorer(points.by)
        found = self._at_each_draw(
            "log_likelihood",
            lambda draw: {"label": score(draw)[points.at]},
            {"label": ("point",)},
        )
        found = found.drop_vars("point").rename(point=points.by).assign_coords(points.coords)
        return {"log_likelihood": found}

    def posterior_predictive(self) -> dict[str, xr.Dataset]:
        replicate = self._graph.replicator(self._points.by, self._seed)
        name, dims = "posterior_predictive", {"label": ("annotation",)}
        return {name: self._at_each_draw(name, lambda draw: {"label": replicate(draw)}, dims)}

    def prior(self) -> dict[str, xr.Dataset]:
        graph = self._graph
        names = [str(name) for name in self._posterior if name in graph.model.named_vars]
        dims = {name: graph.dims(name) for name in [*names, "label"]}
        draws = islice(graph.prior_draws(self._seed, *names), PRIOR_DRAWS)
        found = self._stacked("prior", draws, dims, (1, PRIOR_DRAWS))
        groups = {"prior": found[names], "prior_predictive": found[["label"]]}
        # A fit that kept only some of its draws can still be set beside its prior.
        return groups if graph.lacking(self._posterior) else groups | self.log_prior()

    def log_prior(self) -> dict[str, xr.Dataset]:
        graph = self._graph
        # What the log-likelihood integrates out is part of it, and not of the prior.
        free = [each for each in graph.model.free_RVs if each.name not in graph.locations]
        values = [each.type() for each in free]
        densities = [pm.logp(*pair, warn_rvs=False) for pair in zip(free, values, strict=True)]
        tensors = pm.pytensorf.replace_vars_in_graphs(
            densities, dict(zip(values, free, strict=True))
        )
        named = {each.name: tensor for each, tensor in zip(free, tensors, strict=True)}
        dims = {name: graph.dims(name)[: tensor.ndim] for name, tensor in named.items()}
        found = self._at_each_draw("log_prior", graph.evaluator(named), dims)
        # On a flat prior ArviZ raises, where it should find no sensitivity. A tiny slope avoids it.
        if all((each == each[0, 0]).all() for each in found.values()):
            first = found[free[0].name].values
            first += np.linspace(0, 1e-10, first.size).reshape(first.shape)
        return {"log_prior": found}

    def _at_each_draw(
        self, name: str, compute: Callable[[Point], Point], dims: Mapping[str, tuple[str, ...]]
    ) -> xr.Dataset:
        posterior = self._posterior
        require_kept(self._graph.lacking(posterior))
        shape = posterior.sizes["chain"], posterior.sizes["draw"]
        found = self._stacked(name, map(compute, each_draw(posterior)), dims, shape)
        return found.assign_coords({dim: posterior[dim] for dim in SAMPLE_DIMS})

    def _stacked(
        self,
        what: str,
        draws: Iterator[Point],
        dims: Mapping[str, tuple[str, ...]],
        shape: tuple[int, int],
    ) -> xr.Dataset:
        stored: dict[str, Variable] = {}
        count = shape[0] * shape[1]
        with progress_bar(what, count, self._progress) as bar:
            for at, draw in zip(np.ndindex(shape), draws, strict=True):
                if not stored:
                    entries = sum(draw[name].size for name in dims)
                    require_memory(
                        8 * count * entries,
                        f"The {what} of {count:,} draws x {counted(entries, 'value')}",
                        "Use fewer draws=, or bc.loo and bc.check, which never hold it all.",
                    )
                    stored = {
                        name: Variable(
                            each, np.empty((*shape, *draw[name].shape), draw[name].dtype)
                        )
                        for name, each in dims.items()
                    }
                for name, each in stored.items():
                    each.values[at] = draw[name]
                bar.update()
        coords = {str(dim): names for dim, names in self._posterior.indexes.items()}
        return group(stored, {dim: coords[dim] for dim in coords.keys() - SAMPLE_DIMS}, SAMPLE_DIMS)
