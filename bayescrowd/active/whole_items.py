"""Choose whole items where each has several questions: whoever gets one answers them all."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayescrowd.active.pools import Pool
from bayescrowd.active.state import State
from bayescrowd.active.strategies import BaseStrategy, InformationGain, Request
from bayescrowd.core.belief import Belief
from bayescrowd.core.ids import code_ids
from bayescrowd.core.problem import Problem
from bayescrowd.core.side_data import SideData


class WholeItems:
    """The questions' beliefs, laid out over all the items.

    Attributes
    ----------
    problem
        One row for each item and annotator who has answered any of its questions. An item is known
        if all of its questions are.
    is_open
        By question and item, whether it is asked and not known.
    """

    def __init__(self, parts: list[tuple[Problem, Belief]]) -> None:
        first = parts[0][0]
        items = code_ids(pd.concat([pd.Series(at.items) for at, _ in parts]), None, "item")[1]
        self.is_open = np.zeros((len(parts), len(items)), bool)
        self._counts, self._beliefs, pairs = np.zeros(self.is_open.shape, int), [], []
        for q, (problem, belief) in enumerate(parts):
            at = items.get_indexer(problem.items)
            self.is_open[q, at], self._counts[q, at] = ~problem.is_known, np.diff(problem.starts)
            self._beliefs.append(belief.part("item", problem.items.get_indexer(items)))
            pairs.append(at[problem.item] * first.n_annotators + problem.annotator)
        item, annotator = np.divmod(np.unique(np.concatenate(pairs)), max(first.n_annotators, 1))
        known = first.kind.unknown(len(items))
        known[~self.is_open.any(axis=0)] = 0
        side = SideData()
        if "item" in first.side.tables:
            rows = pd.concat([problem.side.tables["item"] for problem, _ in parts])
            side = SideData.of({"item": rows[~rows.index.duplicated()].reindex(items)})
        self.problem = Problem(
            first.kind, items, first.annotators, item, annotator, 0 * item, known, side
        )
        # Variances on different scales are put on their mean one before they are added.
        units = np.array([getattr(belief, "unit", 1.0) for belief in self._beliefs]) + 1e-100
        self.weights = (units.mean() / units) ** 2

    def uncertainty(self, items: np.ndarray) -> np.ndarray:
        """Summed over some items' open questions."""
        each = np.array([belief.uncertainty(items) for belief in self._beliefs])
        return self.weights @ (each * self.is_open[:, items])

    def states(self, whole: State) -> list[State]:
        """One for each question. They share the workloads, which count whole items."""
        own = zip(self._beliefs, self._counts, strict=True)
        return [replace(whole, belief=belief, counts=counts) for belief, counts in own]


class OverQuestions(BaseStrategy):
    """A strategy's scores of an item added up over its open questions, and a person's averaged."""

    def __init__(self, strategy: BaseStrategy, whole: WholeItems, state: State) -> None:
        if type(strategy).assign is not BaseStrategy.assign:
            raise ValueError(
                f"{strategy.name} hands out single labels, and these items have several questions. "
                "Use the default strategy, or suggest for one with fit.question(name)."
            )
        self._strategy, self._states, self._is_open = strategy, whole.states(state), whole.is_open
        self._weights = whole.weights ** (not isinstance(strategy, InformationGain))

    @property
    def own_item_rule(self) -> bool:
        return self._strategy.own_item_rule

    def item_scores(self, state: State, pool: Pool, items: np.ndarray) -> np.ndarray:
        each = np.array([self._strategy.item_scores(own, pool, items) for own in self._states])
        return self._weights @ np.where(self._is_open[:, items], each, 0)

    def annotator_scores(self, state: State, item: int, annotators: np.ndarray) -> np.ndarray:
        asked = np.flatnonzero(self._is_open[:, item] | ~self._is_open[:, item].any())
        each = [self._strategy.annotator_scores(self._states[q], item, annotators) for q in asked]
        return np.mean(each, axis=0)

    def shown_score(self, request: Request, item_score: float) -> float:
        summed = request.annotator_score * self._is_open[:, request.item].sum()
        return self._strategy.shown_score(request._replace(annotator_score=summed), item_score)
