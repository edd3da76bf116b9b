"""The pointwise log-likelihood, and leave-one-out on more of it than memory holds."""

from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from bayescrowd.core.draws import Unit, thinned
from bayescrowd.errors import Message, Phrase
from bayescrowd.progress import progress_bar
from bayescrowd.result import Fit, require_fit
from bayescrowd.result.each_question import each_question
from bayescrowd.result.points import Points
from bayescrowd.workflow import joins
from bayescrowd.workflow.draws import complete_draws, predictive_of
from bayescrowd.workflow.psis import leave_out

if TYPE_CHECKING:
    from arviz_stats.utils import ELPDDataLOO

FEWEST_DRAWS = 25
BLOCK_BYTES = 2**26


@each_question(joins.pointwise)
def log_likelihood(
    fit: Fit, by: Unit = "annotation", *, draws: int | None = None, progress: bool = True
) -> xr.DataArray:
    """The log probability of the labels in each draw. A rating's density is in the user's units.

    ``fit.extend("log_likelihood")`` puts it in the trace, for ArviZ.

    Parameters
    ----------
    by
        ``"annotation"``: of each row of ``fit.data.frame``, given its item's other labels.
        ``"item"``: of all the labels of each item that has any. The truth is summed out of both.
    draws
        Use about so many, evenly spaced; by default all.
    """
    from bayescrowd.result.extension import Extension

    require_fit(fit, "log_likelihood")
    fit = fit.crowd
    points, graph = Points(fit.problem, by), fit.model.graph(fit.problem)
    posterior = fit.posterior if draws is None else thinned(fit.posterior, draws)
    found = Extension(graph, posterior, points, 0, progress).log_likelihood()
    return found["log_likelihood"]["label"]


@each_question(joins.elpds)
def loo(
    fit: Fit, by: Unit = "annotation", *, draws: int | None = None, progress: bool = True
) -> "ELPDDataLOO":
    """PSIS leave-one-out as ArviZ's result, with pointwise values, for a sampled fit of any size.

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
    fit = fit.crowd
    points, predictive = Points(fit.problem, by), predictive_of(fit.model, fit.problem)
    require_sampled(fit, fit.model.name)
    chosen = complete_draws(fit, predictive, fit.problem.kind.loo_draws if draws is None else draws)
    if (count := len(chosen)) < FEWEST_DRAWS:
        raise ValueError(
            Message("Leave-one-out needs {} draws, not {}. Raise {draws=}.", FEWEST_DRAWS, count)
        )
    score, parts = predictive.scorer(by), []
    with progress_bar("Leaving out", 2 * count, progress) as bar:

        def rows() -> Iterator[np.ndarray]:
            for draw in chosen:
                yield score(draw)[points.at]
                bar.update()

        for block in _transposed(rows(), count, len(points)):
            parts.append(leave_out(block))
            bar.update(count * len(block) // len(points))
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
            Message(
                "{!r} is a MAP fit, and leave-one-out needs posterior draws to reweight. {}, which "
                "refits.",
                name,
                Phrase(
                    "Use model.sample(data), or bc.compare(fits, method='kfold')",
                    "Leave out --map, or use --method kfold",
                ),
            )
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


def _transposed(rows: Iterator[np.ndarray], count: int, size: int) -> Iterator[np.ndarray]:
    """Turn one row a draw into blocks of points by draws, through a file."""
    width = max(BLOCK_BYTES // (8 * count), 1)
    with TemporaryFile() as store:
        for row in rows:
            store.write(np.ascontiguousarray(row, float).data)
        store.flush()
        for start in range(0, size, width):
            yield np.array(
                np.memmap(store, float, "r", shape=(count, size))[:, start : start + width].T
            )
