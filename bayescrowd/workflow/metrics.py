"""Score a consensus against gold."""

from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations
from bayescrowd.annotations.truth import Truth, one_per_item
from bayescrowd.errors import Message
from bayescrowd.result import Fit
from bayescrowd.result.each_question import has_questions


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
        For several questions, they are averaged over the questions by their scored items.
    """
    if has_questions(fit):
        return _over_questions(fit, gold)
    return pd.Series(
        fit.belief.scores(*scored_items(fit.data, fit.known, gold)), name=fit.model.name
    )


def _over_questions(fit: Any, gold: Truth | None) -> pd.Series:
    """Each question counts by its scored items."""
    given = fit.data.split(fit.data.gold if gold is None else gold, "gold")
    scores, weights = [], []
    for name, part in fit.parts.items():
        truth = one_per_item(given.get(name, {}), "gold", part.data.problem().kind)
        scored = part.data.items.difference([] if part.known is None else part.known.index)
        if count := truth.index.isin(scored).sum():
            scores.append(evaluate(part, truth))
            weights.append(count)
    if not scores:
        raise ValueError(Message("No answer has gold and is not known. Give some with {gold=}."))
    table = pd.DataFrame(scores)
    power = np.where(table.columns == "rmse", 2, 1)
    means = (weights @ table.fillna(0) ** power) / (weights @ table.notna())
    return (means ** (1 / power)).rename(fit.model.name)


def evaluate_if_possible(fit: Fit) -> pd.Series | None:
    """The metrics of `evaluate`, if there is gold that the model was not given."""
    gold = fit.data.gold
    if gold is None or (fit.known is not None and gold.index.isin(fit.known.index).all()):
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
