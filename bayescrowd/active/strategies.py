"""Strategies: a way to rank items, and a way to give the chosen item to an annotator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd

from bayescrowd.active import scores
from bayescrowd.active.pools import Pool
from bayescrowd.active.state import Costs, State
from bayescrowd.core.belief import Belief
from bayescrowd.errors import plain, some

type ItemRule = str | Callable[[State], Any]
type AnnotatorRule = str | Callable[[State, int], Any]
type Start = int | Literal["subset"]

# Information gain is exact up to this many pairs; past it, the most uncertain items come first.
MAX_PAIRS = 1_000_000


class Request(NamedTuple):
    """One label to ask for, by position, and the score that chose its annotator."""

    item: int
    annotator: int
    annotator_score: float


def pick(values: np.ndarray, rng: np.random.Generator) -> int:
    """The position of the largest value. Ties are broken at random."""
    (ties,) = (values == values[values.argmax()]).nonzero()
    return int(ties[0] if len(ties) == 1 else ties[int(rng.random() * len(ties))])


class BaseStrategy(ABC):
    """What the selector asks of any strategy."""

    start: ClassVar[Start] = 1
    """What a replay starts from: so many labels an item, or Kara's starting subset."""

    @property
    def name(self) -> str:
        """What tables and legends call this strategy."""
        return repr(self)

    @property
    def costs(self) -> Costs | None:
        """Prices that the strategy brings with it."""
        return None

    @property
    def own_item_rule(self) -> bool:
        """Whether items are ranked by a user's function, which may read the whole state."""
        return False

    @abstractmethod
    def item_scores(self, state: State, pool: Pool, items: np.ndarray) -> np.ndarray:
        """Score some items."""

    @abstractmethod
    def annotator_scores(self, state: State, item: int, annotators: np.ndarray) -> np.ndarray:
        """Score some annotators for an item."""

    def shown_score(self, request: Request, item_score: float) -> float:
        """The number that explains a request."""
        return item_score

    def assign(
        self, state: State, pool: Pool, item: int, free: np.ndarray, rng: np.random.Generator
    ) -> list[Request]:
        """Give an item to one of the annotators who are free to take it."""
        values = self.annotator_scores(state, item, free)
        chosen = pick(values, rng)
        return [Request(item, int(free[chosen]), values[chosen])]


@dataclass(frozen=True)
class Strategy(BaseStrategy):
    """Pick an item by one rule, and then an annotator by another.

    Parameters
    ----------
    item
        ``"entropy"``, ``"discounted-entropy"``, ``"variance"``, ``"discounted-variance"``,
        ``"fewest"`` (labels) or ``"random"``; or a function ``score(state)`` that returns one
        number an item.
    annotator
        ``"informative"``, ``"best"``, ``"max-diagonal"``, ``"competence"``,
        ``"suppressed"``, ``"least-loaded"`` or ``"random"``; or a function ``score(state, item)``
        that returns one number an annotator.

    The highest score goes first. `state` is a `State`, and `item` a position in `state.items`.
    """

    item: ItemRule = "entropy"
    annotator: AnnotatorRule = "best"

    def __post_init__(self) -> None:
        _check_rules(self.item, self.annotator)

    @property
    def name(self) -> str:
        return " + ".join(getattr(r, "__name__", str(r)) for r in (self.item, self.annotator))

    @property
    def own_item_rule(self) -> bool:
        return callable(self.item)

    def item_scores(self, state: State, pool: Pool, items: np.ndarray) -> np.ndarray:
        if isinstance(self.item, str):
            return scores.ITEM_RULES[self.item](state, items)
        return _own_scores(self.item(state), state.items, items)

    def annotator_scores(self, state: State, item: int, annotators: np.ndarray) -> np.ndarray:
        if not isinstance(rule := self.annotator, str):
            return _own_scores(rule(state, item), state.annotators, annotators)
        if rule in scores.PAIR_RULES:
            return scores.PAIR_RULES[rule](state, item, annotators)
        return scores.ANNOTATOR_RULES[rule](state, annotators)


@dataclass(frozen=True)
class OCBS(BaseStrategy):
    """O-CBS (Kara et al. 2018, algorithm 2): improve a consensus with the annotators at hand.

    The least precise item goes to the most competent annotator, with heavy workloads suppressed.

    Parameters
    ----------
    phi
        How strongly workloads are suppressed. 0 leaves plain competence.
    """

    phi: float = 5.0
    start: ClassVar[Start] = "subset"

    def __post_init__(self) -> None:
        if not isinstance(self.phi, Real) or not 0 <= float(self.phi) < np.inf:
            raise ValueError(f"phi must be a number of at least 0, not {self.phi!r}.")

    def item_scores(self, state: State, pool: Pool, items: np.ndarray) -> np.ndarray:
        return scores.variance(state, items)

    def annotator_scores(self, state: State, item: int, annotators: np.ndarray) -> np.ndarray:
        return scores.suppressed(state, annotators, self.phi)


@dataclass(frozen=True)
class OCBSPlus(BaseStrategy):
    """O-CBS+ (Kara et al. 2018, algorithm 3): start from no labels, and try out new annotators.

    A new annotator gets two requests: the chosen item, and one that others have labelled.

    Parameters
    ----------
    explore
        The chance of trying a new annotator where a known one could also take the item.
    phi
        As in `OCBS`.
    """

    explore: float = 0.75
    phi: float = 5.0
    start: ClassVar[Start] = 0

    def __post_init__(self) -> None:
        OCBS(self.phi)
        if not isinstance(self.explore, Real) or not 0 <= float(self.explore) <= 1:
            raise ValueError(f"explore is a probability, from 0 to 1, not {self.explore!r}.")

    def item_scores(self, state: State, pool: Pool, items: np.ndarray) -> np.ndarray:
        return scores.variance(state, items)

    def annotator_scores(self, state: State, item: int, annotators: np.ndarray) -> np.ndarray:
        return scores.suppressed(state, annotators, self.phi)

    def assign(
        self, state: State, pool: Pool, item: int, free: np.ndarray, rng: np.random.Generator
    ) -> list[Request]:
        is_new = state.workloads[free] == 0
        if not is_new.any() or (not is_new.all() and rng.random() >= self.explore):
            return super().assign(state, pool, item, free[~is_new], rng)
        (first,) = super().assign(state, pool, item, rng.choice(free[is_new], 1), rng)
        others = pool.items_for(first.annotator)
        others = others[(state.counts[others] > 0) & (others != item)]
        return [first, first._replace(item=int(rng.choice(others)))] if len(others) else [first]


@dataclass(frozen=True)
class InformationGain(BaseStrategy):
    """Ask for the label that would tell the most about its item's truth, per unit cost.

    Parameters
    ----------
    cost
        The price of a label from each annotator, as a dict or Series. By default all are alike.
    """

    cost: Costs | tuple[tuple[Any, float], ...] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.cost, Mapping | pd.Series):
            pairs = tuple((plain(name), plain(price)) for name, price in self.cost.items())
            object.__setattr__(self, "cost", pairs)

    @property
    def name(self) -> str:
        return "information gain" if self.cost is None else "information gain per cost"

    @property
    def costs(self) -> Costs | None:
        return dict(self.cost) if isinstance(self.cost, tuple) else self.cost

    def item_scores(self, state: State, pool: Pool, items: np.ndarray) -> np.ndarray:
        if len(items) == 1:
            gains = self.annotator_scores(state, items[0], pool.annotators_for(items[0]))
            return gains.max(initial=0, keepdims=True)
        looked_at, values = np.arange(len(items)), np.zeros(len(items))
        if pool.sizes()[items].sum() > MAX_PAIRS:
            doubt = state.belief.uncertainty(items)
            order = np.argsort(-doubt)
            looked_at = order[: np.searchsorted(pool.sizes()[items[order]].cumsum(), MAX_PAIRS) + 1]
            values = doubt - doubt.max() - 1
        which, annotators = pool.pairs(items[looked_at])
        which = looked_at[which]
        np.maximum.at(values, which, scores.information_gain(state, items[which], annotators))
        return values

    def annotator_scores(self, state: State, item: int, annotators: np.ndarray) -> np.ndarray:
        return scores.information_gain(state, np.full(len(annotators), item), annotators)

    def shown_score(self, request: Request, item_score: float) -> float:
        return request.annotator_score


def resolve(strategy: BaseStrategy | None, belief: Belief, for_one: bool = False) -> BaseStrategy:
    """The strategy to use. `for_one` asks for the items that suit one given annotator."""
    if isinstance(strategy, BaseStrategy):
        return strategy
    if strategy is not None:
        raise TypeError(
            "strategy= takes bc.Strategy(item=..., annotator=...), bc.OCBS(), bc.OCBSPlus() or "
            f"bc.InformationGain(), not {strategy!r}."
        )
    if not belief.models_annotators:
        return Strategy(belief.item_rule, "least-loaded")
    return InformationGain() if for_one else Strategy(belief.item_rule, belief.annotator_rule)


def _check_rules(item: ItemRule, annotator: AnnotatorRule) -> None:
    for role, rule, known in (
        ("item", item, scores.ITEM_RULES),
        ("annotator", annotator, scores.ANNOTATOR_RULES | scores.PAIR_RULES),
    ):
        if not callable(rule) and not (isinstance(rule, str) and rule in known):
            raise ValueError(f"{role}= takes a function or {some(known, 10)}, not {rule!r}.")


def _own_scores(values: Any, names: pd.Index, wanted: np.ndarray) -> np.ndarray:
    """Check what a user's function returned. A Series is matched by name."""
    if isinstance(values, pd.Series):
        values = values.reindex(names)
    array = np.asarray(values, dtype=float)
    if array.shape != (len(names),) or np.isnan(array[wanted]).any():
        raise ValueError(
            f"A score function must return one number, and no NaN, for each of the {len(names):,} "
            f"{names.name}s. This one returned the shape {array.shape}, with "
            f"{np.isnan(array).sum():,} NaN."
        )
    return array[wanted]
