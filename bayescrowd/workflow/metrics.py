"""Score a consensus against gold."""

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations
from bayescrowd.annotations.truth import Truth, one_per_item
from bayescrowd.errors import Message
from bayescrowd.result import Fit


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
    return pd.Series(
        fit.belief.scores(*scored_items(fit.data, fit.known, gold)), name=fit.model.name
    )


def evaluate_if_possible(fit: Fit) -> pd.Series | None:
    """The metrics of `evaluate`, if there is gold that the model was not given."""
    gold = fit.data.gold
    if gold is None or gold.index.isin(fit.data.items[fit.problem.is_known]).all():
        return None
    return evaluate(fit)


def scored_items(
    data: Annotations, known: pd.Series | None, gold: Truth | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the items to score, and their gold as ratings or class codes.

    Gold in a class that the data lacks gets a code past the last class.
    """
    kind = data.problem().kind
    truth = data.gold if gold is None else one_per_item(gold, "gold", kind)
    if truth is None:
        raise ValueError(Message("The data has no gold to score against. Give it with {gold=}."))
    truth = truth[truth.index.isin(data.items)]
    if known is not None:
        truth = truth[~truth.index.isin(known.index)]
    if not len(truth):
        raise ValueError(
            "No item is left to score: gold names none of the items, or only known ones. "
            "Give gold for some other items."
        )
    return data.items.get_indexer(truth.index), kind.encode(truth)
