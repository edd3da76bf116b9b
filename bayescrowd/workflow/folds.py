"""K-fold cross-validation: refit without some labels, and score the ones that were left out."""

import warnings
from typing import TYPE_CHECKING

import numpy as np

from bayescrowd.core.draws import Unit
from bayescrowd.core.problem import Problem
from bayescrowd.errors import ConvergenceWarning, DataWarning, Message, counted, require_whole, warn
from bayescrowd.progress import progress_bar
from bayescrowd.result import Fit, require_fit
from bayescrowd.result.each_question import each_question
from bayescrowd.result.points import Points
from bayescrowd.workflow import joins
from bayescrowd.workflow.draws import require_graph
from bayescrowd.workflow.held_out import HeldOut
from bayescrowd.workflow.likelihood import totals

if TYPE_CHECKING:
    from arviz_stats.utils import ELPDDataLOOKFold

FOLD_DRAWS = 400


@each_question(joins.elpds)
def kfold(
    fit: Fit,
    by: Unit = "annotation",
    folds: int = 5,
    *,
    draws: int = FOLD_DRAWS,
    seed: int = 0,
    progress: bool = True,
) -> "ELPDDataLOOKFold":
    """The expected log predictive density by K-fold, as ArviZ's result type.

    Each fold is refitted by MAP if the fit was, and otherwise sampled.

    Parameters
    ----------
    by
        ``"annotation"`` deals each item's labels across the folds, and scores a label given its
        item's others. ``"item"`` holds out whole items.
    folds, seed
        The same data, number and seed give the same folds for every model.
    draws
        About how many draws score each fold.
    """
    from arviz_stats.utils import ELPDDataLOOKFold

    require_fit(fit, "kfold")
    fit = fit.crowd
    require_graph(fit)
    problem, points = fit.problem, Points(fit.problem, by)
    require_whole("folds", folds, 2)
    require_whole("draws", draws, 1)
    require_whole("seed", seed, 0)
    if folds > len(points):
        raise ValueError(
            Message("{} cannot fill {} folds. Lower {folds=}.", counted(len(points), by), folds)
        )
    fold_of_row = _deal(problem, by, folds, seed)
    fold_of_point = fold_of_row[problem.starts[points.at]] if by == "item" else fold_of_row
    elpd = np.empty(len(points))
    doubts: list[str] = []
    with progress_bar("Refitting", folds, progress) as bar:
        for fold in range(folds):
            refit = _refit(fit, fold_of_row != fold, draws, seed, progress)
            doubts += refit.warnings[:1]
            held_out = fold_of_point == fold
            elpd[held_out] = _log_predictive(refit, problem, by, draws, seed)[points.at[held_out]]
            bar.update()
    if doubts:
        warn(
            Message("In {} of {} folds of {}: {}", len(doubts), folds, fit.model.name, doubts[0]),
            ConvergenceWarning,
        )
    return ELPDDataLOOKFold(
        **totals(elpd, points),
        p=np.nan,
        n_samples=draws if fit.sampled else 1,
        warning=bool(doubts),
        good_k=None,
        n_folds=folds,
    )


def _deal(problem: Problem, by: Unit, folds: int, seed: int) -> np.ndarray:
    """Each annotation's fold."""
    rng = np.random.default_rng(seed)
    items, item = np.unique(problem.item, return_inverse=True)
    place = rng.permutation(len(items))[item]
    if by == "item":
        return place % folds
    return np.lexsort((rng.random(len(item)), place)).argsort() % folds


def _refit(fit: Fit, rows: np.ndarray, draws: int, seed: int, progress: bool) -> Fit:
    data = fit.data.subset(rows)
    with warnings.catch_warnings():
        for category in (ConvergenceWarning, DataWarning):
            warnings.simplefilter("ignore", category)
        if not fit.sampled:
            return fit.model.fit(data, fit.known, progress=progress)
        return fit.model.sample(data, fit.known, draws, 2, seed, progress=progress)


def _log_predictive(refit: Fit, problem: Problem, by: Unit, draws: int, seed: int) -> np.ndarray:
    items = np.where(np.diff(refit.problem.starts) > 0, np.arange(problem.n_items), -1)
    held_out = HeldOut(refit, problem, items, np.arange(problem.n_annotators), seed)
    score = held_out.predictive.scorer(by)
    total = np.array(-np.inf)
    for draw in held_out.draws(draws):
        total = np.logaddexp(total, score(draw))
    return total - np.log(held_out.count(draws))
