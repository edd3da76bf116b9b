"""Score a consensus against gold."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations
from bayescrowd.annotations.truth import Truth, one_per_item
from bayescrowd.result import Belief, ClassBelief, Fit, RatingBelief
from bayescrowd.result.belief import leaders, row_maxima
from bayescrowd.result.tables import interval

LOG_LOSS_FLOOR = 1e-6
CALIBRATION_BINS = 10


def evaluate(fit: Fit, gold: Truth | None = None) -> pd.Series:
    """Score a fit on the items that have gold and that it was not given as `known`.

    Parameters
    ----------
    fit
        Any fit.
    gold
        True values by item; by default those of the fit's data.

    Returns
    -------
    pandas.Series
        For categories: `accuracy` (a tie earns a share), `average_recall` (over the classes in
        gold), `log_loss` (probabilities floored at 1e-6) and `ece` (ten bins of confidence).
        For ratings: `mae`, `rmse`, `correlation`, and the `coverage` of the 90% intervals.
    """
    at, truth = scored_items(fit.data, fit.known, gold)
    if isinstance(fit.belief, ClassBelief):
        scores = class_scores(fit.belief.probabilities[at], truth)
    else:
        table = fit.consensus[["mean", "lower", "upper"]].to_numpy()[at]
        scores = rating_scores(table[:, 0], table[:, 1], table[:, 2], truth)
    return pd.Series(scores, name=fit.model.name)


def scorer(
    data: Annotations, known: pd.Series | None = None
) -> Callable[[Belief], dict[str, float]]:
    """`evaluate` for beliefs about one data set, with gold looked up once."""
    at, truth = scored_items(data, known)

    def score(belief: Belief) -> dict[str, float]:
        if isinstance(belief, RatingBelief):
            lower, upper = interval(belief)[:, at]
            return rating_scores(belief.mean[at], lower, upper, truth)
        return class_scores(belief.probabilities[at], truth)

    return score


def scored_items(
    data: Annotations, known: pd.Series | None, gold: Truth | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the items to score, and their gold as ratings or class codes.

    Gold in a class that the data lacks gets a code past the last class.
    """
    truth = data.gold if gold is None else one_per_item(gold, "gold", data.classes)
    if truth is None:
        raise ValueError("The data has no gold to score against. Give it with gold=.")
    truth = truth[truth.index.isin(data.items)]
    if known is not None:
        truth = truth[~truth.index.isin(known.index)]
    if not len(truth):
        raise ValueError(
            "No item is left to score: gold names none of the items, or only known ones. "
            "Give gold for some other items."
        )
    at = data.items.get_indexer(truth.index)
    if data.classes is None:
        return at, truth.to_numpy(dtype=float)
    codes = data.classes.get_indexer(truth)
    codes[codes < 0] = len(data.classes) + truth[codes < 0].factorize()[0]
    return at, codes


def credit(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """1 for each item whose consensus is right, 0 if wrong, and a share in a tie."""
    top = leaders(probabilities)
    return _at_truth(top, truth) / (top @ np.ones(top.shape[1]))


def calibration_bins(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Three rows with an entry for each bin of confidence: items, summed confidence and credit."""
    confidence = row_maxima(probabilities)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    sums = (None, confidence, credit(probabilities, truth))
    return np.array([np.bincount(bins, each, CALIBRATION_BINS) for each in sums])


def class_scores(probabilities: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    right = credit(probabilities, truth)
    sizes = np.bincount(truth)
    _, confidence, earned = calibration_bins(probabilities, truth)
    return {
        "accuracy": right.mean(),
        "average_recall": (np.bincount(truth, right)[sizes > 0] / sizes[sizes > 0]).mean(),
        "log_loss": abs(np.log(np.maximum(_at_truth(probabilities, truth), LOG_LOSS_FLOOR)).mean()),
        "ece": np.abs(confidence - earned).sum() / len(truth),
    }


def rating_scores(
    mean: np.ndarray, lower: np.ndarray, upper: np.ndarray, truth: np.ndarray
) -> dict[str, float]:
    both_vary = np.ptp(mean) > 0 and np.ptp(truth) > 0
    return {
        "mae": np.abs(mean - truth).mean(),
        "rmse": np.sqrt(np.mean((mean - truth) ** 2)),
        "correlation": np.corrcoef(mean, truth)[0, 1] if both_vary else np.nan,
        "coverage": np.mean((lower <= truth) & (truth <= upper)),
    }


def _at_truth(table: np.ndarray, truth: np.ndarray) -> np.ndarray:
    has_column = truth < table.shape[1]
    return table[np.arange(len(truth)), truth * has_column] * has_column
