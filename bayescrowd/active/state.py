"""`State`: everything that a score or a stopping rule may read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from bayescrowd.core.belief import Belief
from bayescrowd.core.problem import Problem
from bayescrowd.errors import Message, Phrase, some
from bayescrowd.kinds.categories.belief import ClassBelief
from bayescrowd.kinds.ratings.belief import RatingBelief

type Costs = float | Mapping[Any, float] | pd.Series


@dataclass(eq=False)
class State:
    """What a strategy sees: the current belief, counts and costs, but no gold and no label.

    Attributes
    ----------
    belief
        The arrays of the trace's `belief` group.
    items, annotators
        The names behind each position.
    counts
        The number of labels of each item.
    workloads
        The number of labels by each annotator, with those requested and not yet given.
    costs
        The price of a label from each annotator.
    """

    belief: Belief
    items: pd.Index
    annotators: pd.Index
    counts: np.ndarray
    workloads: np.ndarray
    costs: np.ndarray

    @classmethod
    def of(cls, belief: Belief, problem: Problem, cost: Costs | None = None) -> Self:
        """The state after a problem's labels."""
        return cls(
            belief,
            problem.items,
            problem.annotators,
            np.diff(problem.starts),
            problem.workloads,
            prices(cost, problem.annotators),
        )

    @property
    def categories(self) -> ClassBelief:
        """The belief, for a rule that needs it to be about categories."""
        if not isinstance(self.belief, ClassBelief):
            raise ValueError(
                Message(
                    "This rule is for categories, but the model is for ratings. Use {}.",
                    Phrase(
                        "item='variance', annotator='best' or bc.MinPrecision",
                        "--strategy variance+best or --min-precision",
                    ),
                )
            )
        return self.belief

    @property
    def ratings(self) -> RatingBelief:
        """The belief, for a rule that needs it to be about ratings."""
        if not isinstance(self.belief, RatingBelief):
            raise ValueError(
                Message(
                    "This rule is for ratings, but the model is for categories. Use {}.",
                    Phrase(
                        "item='entropy', annotator='best' or bc.MinConfidence",
                        "--strategy entropy+best or --min-confidence",
                    ),
                )
            )
        return self.belief


def prices(cost: Costs | None, annotators: pd.Index) -> np.ndarray:
    """The price of a label from each annotator; 1 if no cost is given."""
    if isinstance(cost, Mapping | pd.Series):
        listed = dict(cost.items())
        if unpriced := [name for name in annotators.tolist() if name not in listed]:
            raise ValueError(f"cost= has no price for {some(unpriced)}. Give one for everyone.")
        values = np.array([listed[name] for name in annotators.tolist()])
    else:
        values = np.full(len(annotators), 1.0 if cost is None else cost)
    if values.dtype.kind not in "iuf" or not (np.isfinite(values) & (values > 0)).all():
        raise ValueError("cost= takes a price above 0, or a dict or Series of them by annotator.")
    return values.astype(float)
