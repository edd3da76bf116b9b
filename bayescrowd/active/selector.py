"""Apply a strategy to a state and a pool: one request at a time, or a well-spread batch."""

from math import ceil

import numpy as np
import pandas as pd

from bayescrowd.active.pools import Pool
from bayescrowd.active.state import State
from bayescrowd.active.stopping import StoppingRule
from bayescrowd.active.strategies import BaseStrategy, Request, pick

# A batch goes to at least this many people, where that many can take its items.
SPREAD = 4
# Under a stopping rule, further open requests would be paid for after the item had settled.
MOST_OPEN = 3
_LARGEST = np.finfo(float).max


class Selector:
    """Keeps the items' scores, and hands out requests.

    Parameters
    ----------
    closed
        Items never to ask about, such as known ones.
    """

    def __init__(
        self,
        strategy: BaseStrategy,
        state: State,
        pool: Pool,
        closed: np.ndarray,
        rng: np.random.Generator,
        stop: StoppingRule | None = None,
    ) -> None:
        if stop is not None and not isinstance(stop, StoppingRule):
            raise TypeError(
                f"stop= takes bc.MinConfidence(...) or bc.MinPrecision(...), not {stop!r}. "
                "For a number of labels, use budget=."
            )
        self._strategy, self._state, self._pool = strategy, state, pool
        self._closed, self._rng, self._stop = closed, rng, stop
        self._scores = np.full(len(closed), np.nan)
        self._priority = np.full(len(closed), -np.inf)
        self._open_by_item = np.zeros(len(closed), int)
        self._open_by_annotator = np.zeros(len(state.annotators), int)
        # Raises now if the strategy does not suit the model, even with nothing left to ask.
        strategy.annotator_scores(state, 0, np.arange(len(state.annotators)))
        self.rescore()

    def rescore(self, item: int | None = None) -> None:
        """Score the items again: all of them, or the one whose belief alone has changed."""
        state, own_rule = self._state, self._strategy.own_item_rule
        if item is None or own_rule:
            self._priority[:] = -np.inf
            (items,) = (~self._closed & (self._pool.sizes() > 0)).nonzero()
        else:
            self._priority[item] = -np.inf
            if self._closed[item] or not self._pool.sizes()[item]:
                return
            items = np.array([item])
        if self._stop is not None:
            items = items[self._stop.wants(state, items)]
        self._scores[items] = values = self._strategy.item_scores(state, self._pool, items)
        if own_rule:
            self._priority[items] = values.clip(-_LARGEST, _LARGEST)
        elif len(items) == 1 and state.counts[items[0]]:
            self._priority[items[0]] = values[0]
        else:
            # An item with no label has no consensus at all, however sure its prior is. So such
            # items go above any score, in their own order: arcsinh keeps each within 1e3 of 0.
            first = _LARGEST / 1e4 * (1e3 + np.arcsinh(values))
            self._priority[items] = np.where(state.counts[items], values, first)

    def choose(self) -> list[Request]:
        """The next request, or two for a new annotator under O-CBS+; none if nothing is left."""
        item = pick(self._priority, self._rng)
        if self._priority[item] == -np.inf:
            return []
        free = self._pool.annotators_for(item)
        return self._strategy.assign(self._state, self._pool, item, free, self._rng)

    def take(self, item: int, annotator: int) -> None:
        """Count a pair as asked for."""
        self._pool.take(item, annotator)
        self._state.workloads[annotator] += 1

    def reserve(self, item: int, annotator: int) -> None:
        """Count a pair as asked for and not yet answered, so that a batch steers around it."""
        self.take(item, annotator)
        self._open_by_item[item] += 1
        self._open_by_annotator[annotator] += 1

    def batch(self, n: int, spread: int = SPREAD) -> pd.DataFrame:
        """Up to `n` requests, by name.

        No item gets a second open request until every item has one, and nobody gets over one
        part in `spread` of them while someone else can take the item.
        """
        share = ceil((n + self._open_by_annotator.sum()) / spread)
        ranked = np.lexsort((self._rng.random(len(self._priority)), -self._priority))
        ranked = ranked[self._priority[ranked] > -np.inf]
        requests: list[Request] = []
        while len(ranked) and len(requests) < n and not self._pool.exhausted:
            level = self._open_by_item[ranked].min()
            if self._stop is not None and level >= MOST_OPEN:
                break
            spent = []
            for item in ranked[self._open_by_item[ranked] == level].tolist():
                if len(requests) == n or self._pool.exhausted:
                    break
                free = self._pool.annotators_for(item)
                if not len(free):
                    spent.append(item)
                elif self._open_by_item[item] == level:
                    light = free[self._open_by_annotator[free] < share]
                    requests += self._hand_out(
                        item, light if len(light) else free, n - len(requests)
                    )
            ranked = ranked[~np.isin(ranked, spent)]
        return self._table(requests)

    def _hand_out(self, item: int, free: np.ndarray, most: int) -> list[Request]:
        handed: list[Request] = []
        for request in self._strategy.assign(self._state, self._pool, item, free, self._rng)[:most]:
            if not handed or request.annotator in self._pool.annotators_for(request.item):
                self.reserve(request.item, request.annotator)
                handed.append(request)
        return handed

    def _table(self, requests: list[Request]) -> pd.DataFrame:
        shown = [self._strategy.shown_score(each, self._scores[each.item]) for each in requests]
        return pd.DataFrame(
            {
                "item": self._state.items.take([each.item for each in requests]),
                "annotator": self._state.annotators.take([each.annotator for each in requests]),
                "score": np.array(shown, dtype=float),
                "annotator_score": np.array(
                    [each.annotator_score for each in requests], dtype=float
                ),
            }
        )
