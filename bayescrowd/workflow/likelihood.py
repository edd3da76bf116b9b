"""The pointwise log-likelihood, computed on request, and PSIS leave-one-out from it."""

from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import xarray as xr
from scipy.special import logsumexp

from bayescrowd.annotations import Problem
from bayescrowd.errors import counted
from bayescrowd.inference.memory import require_memory
from bayescrowd.progress import progress_bar
from bayescrowd.result import Fit, Trace
from bayescrowd.workflow.draws import each_draw, graph_draws, graph_of, require_fit

if TYPE_CHECKING:
    from arviz_stats.utils import ELPDDataLOO

    from bayescrowd.inference.graph import Graph

type Unit = Literal["annotation", "item"]

# A draw of a rating model costs far more, since each item's truth is integrated out on a grid.
LOO_DRAWS = {"categories": 1000, "ratings": 400}
FEWEST_DRAWS = 25
BLOCK_BYTES = 2**26


class Points:
    """What can be left out: every annotation, or every item that has one.

    Attributes
    ----------
    at
        Their places in the graph's log-likelihood.
    """

    def __init__(self, problem: Problem, by: Unit) -> None:
        if by not in ("annotation", "item"):
            raise ValueError(f"by= takes 'annotation' or 'item', not {by!r}.")
        if not len(problem.label):
            raise ValueError("The data has no labels to predict. Collect some first.")
        self._problem, self.by = problem, by
        self.at = np.unique(problem.item) if by == "item" else np.arange(len(problem.item))

    def __len__(self) -> int:
        return len(self.at)

    def named(self, values: np.ndarray, *leading: str) -> xr.DataArray:
        """Values along the points, under the user's names."""
        problem = self._problem
        coords: dict[str, Any] = {
            dim: np.arange(size) for dim, size in zip(leading, values.shape, strict=False)
        }
        if self.by == "item":
            coords["item"] = np.asarray(problem.items[self.at])
        else:
            coords |= {
                "annotation": self.at,
                "labelled_item": ("annotation", np.asarray(problem.items[problem.item])),
                "labelled_by": ("annotation", np.asarray(problem.annotators[problem.annotator])),
            }
        return xr.DataArray(values, coords, (*leading, self.by), name="label")


def log_likelihood(
    fit: Fit, by: Unit = "annotation", *, draws: int | None = None, progress: bool = True
) -> xr.DataArray:
    """The log probability of the labels in each draw. A rating's density is in the user's units.

    For ArviZ: ``fit.idata["log_likelihood"] = bc.log_likelihood(fit).to_dataset()``.

    Parameters
    ----------
    by
        ``"annotation"``: of each row of ``fit.data.frame``, given its item's other labels.
        ``"item"``: of all the labels of each item that has any. The truth is summed out of both.
    draws
        Use about so many, evenly spaced; by default all.
    """
    require_fit(fit, "log_likelihood")
    points, graph = Points(fit.problem, by), graph_of(fit)
    trace = graph_draws(fit, graph, int(np.prod(fit.trace.shape)) if draws is None else draws)
    chains, length = trace.shape
    require_memory(
        8 * chains * length * len(points),
        f"The log-likelihood of {chains * length:,} draws x {counted(len(points), by)}",
        "Lower draws=, or use bc.loo or bc.compare, which never hold it all.",
    )
    row = np.dtype((float, (len(points),)))
    values = np.fromiter(_rows(graph, trace, points, progress), row, chains * length)
    named = points.named(values.reshape(chains, length, -1), "chain", "draw")
    return named.assign_coords(draw=named["draw"] * (fit.trace.shape[1] // length))


def loo(
    fit: Fit, by: Unit = "annotation", *, draws: int | None = None, progress: bool = True
) -> "ELPDDataLOO":
    """ArviZ's PSIS leave-one-out, with pointwise values, for a sampled fit of any size.

    Parameters
    ----------
    by
        ``"annotation"`` asks how well an item's next label is predicted; ``"item"``, a new item's.
    draws
        Use about so many, evenly spaced: by default 1,000, or 400 for ratings. They are taken to
        be independent.
    """
    from arviz_stats.utils import ELPDDataLOO

    require_fit(fit, "loo")
    points, graph = Points(fit.problem, by), graph_of(fit)
    require_sampled(fit, fit.model.name)
    trace = graph_draws(fit, graph, LOO_DRAWS[fit.data.kind] if draws is None else draws)
    count = int(np.prod(trace.shape))
    if count < FEWEST_DRAWS:
        raise ValueError(f"Leave-one-out needs {FEWEST_DRAWS} draws, not {count}. Raise draws=.")
    parts = []
    with progress_bar("Leaving out", len(points), progress) as bar:
        for block in _transposed(_rows(graph, trace, points, progress), count, len(points)):
            parts.append(_smoothed(block))
            bar.update(len(block))
    elpd, pareto_k, penalty = np.hstack(parts)
    good_k = min(1 - 1 / np.log10(count), 0.7)
    return ELPDDataLOO(
        **totals(elpd, points),
        p=penalty.sum(),
        n_samples=count,
        warning=bool((pareto_k > good_k).any()),
        good_k=good_k,
        pareto_k=points.named(pareto_k),
    )


def require_sampled(fit: Fit, name: object) -> None:
    """Refuse a MAP fit, which leave-one-out cannot reweight."""
    if not fit.sampled:
        raise ValueError(
            f"{name!r} is a MAP fit, and leave-one-out needs posterior draws to reweight. Use "
            "model.sample(data), or bc.compare(fits, method='kfold'), which refits."
        )


def totals(elpd: np.ndarray, points: Points) -> dict[str, Any]:
    """The fields of ArviZ's result that follow from the pointwise values."""
    return {
        "elpd": elpd.sum(),
        "se": np.sqrt(len(elpd) * elpd.var(ddof=1)) if len(elpd) > 1 else np.nan,
        "n_data_points": len(elpd),
        "scale": "log",
        "elpd_i": points.named(elpd),
    }


def _rows(graph: "Graph", trace: Trace, points: Points, progress: bool) -> Iterator[np.ndarray]:
    evaluate, draws = graph.evaluator({"log": graph.log_likelihood[points.by]}), each_draw(trace)
    with progress_bar("Log-likelihood", len(draws), progress) as bar:
        for draw in draws:
            yield evaluate(draw)["log"][points.at]
            bar.update()


def _transposed(rows: Iterator[np.ndarray], count: int, size: int) -> Iterator[np.ndarray]:
    """Turn one row a draw into blocks of points by draws, through a file if they are many."""
    width = max(BLOCK_BYTES // (8 * count), 1)
    with SpooledTemporaryFile(4 * BLOCK_BYTES) as store:
        for row in rows:
            store.write(row.astype(float).tobytes())
        for start in range(0, size, width):
            block = np.empty((min(width, size - start), count))
            for draw in range(count):
                store.seek(8 * (draw * size + start))
                block[:, draw] = np.frombuffer(store.read(8 * len(block)))
            yield block


def _smoothed(block: np.ndarray) -> np.ndarray:
    """Three rows with an entry for each point: its elpd, Pareto k and effective parameters."""
    from arviz_stats.base import array_stats

    # Items with the same labels from the same people are common, and need smoothing only once.
    places: dict[bytes, int] = {}
    twins = [places.setdefault(row.tobytes(), at) for at, row in enumerate(block)]
    distinct, inverse = np.unique(twins, return_inverse=True)
    block = block[distinct]
    weights, pareto_k = -block, np.full(len(block), np.nan)
    # Where the largest weights are all equal there is no tail to fit, and ArviZ would raise.
    tailed = (block == block.min(axis=1, keepdims=True)).sum(axis=1) < block.shape[1] / 200 + 4
    if tailed.any():
        with np.errstate(all="ignore"):
            weights[tailed], pareto_k[tailed] = array_stats.psislw(block[tailed])
    elpd = logsumexp(weights + block, axis=1) - logsumexp(weights, axis=1)
    fitted = logsumexp(block, axis=1) - np.log(block.shape[1])
    return np.stack([elpd, pareto_k, fitted - elpd])[:, inverse]
