"""Beliefs as pandas tables, under the user's names."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.annotations import Problem
from bayescrowd.result.belief import Belief, ClassBelief, RatingBelief, entropy, leaders, row_maxima

INTERVAL = (0.05, 0.95)


def consensus(problem: Problem, belief: Belief, truth_draws: np.ndarray | None) -> pd.DataFrame:
    """One row an item."""
    if isinstance(belief, ClassBelief):
        assert problem.classes is not None
        top = leaders(belief.probabilities)
        first = top.argmax(axis=1)
        columns = {
            "label": problem.classes.take(first),
            "confidence": row_maxima(belief.probabilities),
            "entropy": entropy(belief.probabilities),
            "tied": first != top.shape[1] - 1 - top[:, ::-1].argmax(axis=1),
        }
    else:
        lower, upper = interval(belief, truth_draws)
        sd = np.sqrt(belief.variance)
        columns = {"mean": belief.mean, "sd": sd, "lower": lower, "upper": upper}
    columns["count"] = np.diff(problem.starts)
    return pd.DataFrame(_extras(belief, "item", columns), index=problem.items.view())


def interval(belief: RatingBelief, truth_draws: np.ndarray | None = None) -> np.ndarray:
    """The ends of each item's central 90% interval: from its draws, or else a Normal's."""
    if truth_draws is not None:
        return np.quantile(truth_draws, INTERVAL, axis=0)
    steps = [NormalDist().inv_cdf(end) for end in INTERVAL]
    return belief.mean + np.outer(steps, np.sqrt(belief.variance))


def annotators(problem: Problem, belief: Belief) -> pd.DataFrame:
    """One row an annotator."""
    count = np.bincount(problem.annotator, minlength=problem.n_annotators)
    columns: dict[str, Any] = {"count": count}
    if isinstance(belief, RatingBelief):
        names = ("scale", "bias", "precision", "adversary", "competence")
        present = belief.variables()
        columns |= {name: present[name].values for name in names if name in present}
    elif belief.accuracy is not None:
        columns["accuracy"] = belief.accuracy
    else:
        top = leaders(belief.probabilities)
        agrees = (top / top.sum(axis=1, keepdims=True))[problem.item, problem.label]
        agreed = np.bincount(problem.annotator, agrees, problem.n_annotators)
        columns["accuracy"] = agreed / np.where(count > 0, count, np.nan)
    return pd.DataFrame(_extras(belief, "annotator", columns), index=problem.annotators.view())


def _extras(belief: Belief, dim: str, columns: dict[str, Any]) -> dict[str, Any]:
    """Add a model's own quantities. Probabilities over groups give the most likely group."""
    for name, (dims, values) in belief.extras.items():
        if dims == (dim,):
            columns.setdefault(name, values)
        elif len(dims) == 2 and dims[0] == dim:
            columns.setdefault(dims[1], values.argmax(axis=1))
    return columns


def cut(
    problem: Problem,
    belief: RatingBelief,
    truth_draws: np.ndarray | None,
    edges: float | Sequence[float],
    labels: Sequence[Any] | None,
) -> pd.DataFrame:
    """The probability that each item's truth lies between each pair of edges."""
    from scipy.special import ndtr

    cuts = np.atleast_1d(np.asarray(edges, dtype=float))
    if not len(cuts) or not np.isfinite(cuts).all() or (np.diff(cuts) <= 0).any():
        raise ValueError(f"The edges must be finite and increasing, not {edges!r}.")
    if labels is None:
        between = [f"{low:g} to {high:g}" for low, high in pairwise(cuts)]
        labels = [f"below {cuts[0]:g}", *between, f"{cuts[-1]:g} or more"]
    if len(labels) != len(cuts) + 1:
        raise ValueError(f"These edges make {len(cuts) + 1} classes: give as many labels=.")
    if truth_draws is not None:
        below = np.column_stack([(truth_draws < edge).mean(axis=0) for edge in cuts])
    else:
        gap, sd = cuts - belief.mean[:, None], np.sqrt(belief.variance)[:, None]
        below = np.where(sd > 0, ndtr(gap / np.where(sd > 0, sd, 1)), gap > 0)
    chances = np.diff(below, axis=1, prepend=0, append=1)
    return pd.DataFrame(chances, problem.items.view(), pd.Index(labels, name="class"))
