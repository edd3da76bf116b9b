"""Which pairs of item and annotator may still be asked for. Pools hold no label."""

from abc import ABC, abstractmethod
from collections import defaultdict

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.errors import require_whole


class Pool(ABC):
    """The open pairs, by position."""

    @abstractmethod
    def annotators_for(self, item: int) -> np.ndarray:
        """Who may be asked about an item."""

    @abstractmethod
    def items_for(self, annotator: int) -> np.ndarray:
        """What an annotator may be asked about."""

    @abstractmethod
    def sizes(self) -> np.ndarray:
        """How many annotators may be asked about each item, or an upper bound of that."""

    @abstractmethod
    def take(self, item: int, annotator: int) -> None:
        """Close a pair, since it has been asked for."""

    @abstractmethod
    def pairs(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The open pairs of some items: each one's position in `items`, and its annotator."""

    @property
    def exhausted(self) -> bool:
        """True if it is plain that no pair is left."""
        return False


def room_left(
    workloads: np.ndarray,
    available: np.ndarray,
    max_workload: int | None = None,
    max_per_annotator: int | None = None,
) -> np.ndarray:
    """How many more requests each annotator may get, under the caps of `suggest`."""
    room = np.where(available, np.inf, 0)
    if max_workload is not None:
        require_whole("max_workload", max_workload, 1)
        room = np.minimum(room, max_workload - workloads)
    if max_per_annotator is not None:
        require_whole("max_per_annotator", max_per_annotator, 1)
        room = np.minimum(room, max_per_annotator)
    return room


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty(0, int), *parts])


class OpenPool(Pool):
    """Live collection: anyone with room may label any item that they have not labelled.

    `room` is how many more requests each annotator may get; 0 for one who is not available.
    """

    def __init__(self, problem: Problem, room: np.ndarray) -> None:
        self._problem, self._room = problem, room.astype(float)
        self._requested: dict[int, list[int]] = defaultdict(list)
        can = self._room >= 1
        rows = can[problem.annotator]
        pairs = problem.item[rows].astype(np.int64) * problem.n_annotators + problem.annotator[rows]
        pairs.sort()
        done = pairs[np.diff(pairs, prepend=-1) > 0] // max(problem.n_annotators, 1)
        self._sizes = can.sum() - np.bincount(done, minlength=problem.n_items)

    def annotators_for(self, item: int) -> np.ndarray:
        problem, free = self._problem, self._room >= 1
        free[problem.annotator[problem.starts[item] : problem.starts[item + 1]]] = False
        free[self._requested.get(item, [])] = False
        return np.flatnonzero(free)

    def items_for(self, annotator: int) -> np.ndarray:
        free = np.full(self._problem.n_items, self._room[annotator] >= 1)
        free[self._problem.item[self._problem.annotator == annotator]] = False
        free[[item for item, asked in self._requested.items() if annotator in asked]] = False
        return np.flatnonzero(free)

    def pairs(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (people,) = (self._room >= 1).nonzero()
        # Looking up a person costs about as much as looking up a hundred items.
        if 100 * len(people) < len(items):
            places = [np.isin(items, self.items_for(who)).nonzero()[0] for who in people.tolist()]
            return _joined(places), np.repeat(people, [len(each) for each in places])
        groups = [self.annotators_for(item) for item in items.tolist()]
        return np.repeat(np.arange(len(items)), [len(each) for each in groups]), _joined(groups)

    def sizes(self) -> np.ndarray:
        return self._sizes

    def take(self, item: int, annotator: int) -> None:
        self._requested[item].append(annotator)
        self._room[annotator] -= 1

    @property
    def exhausted(self) -> bool:
        return not (self._room >= 1).any()


class RecordedPool(Pool):
    """A replay: only the pairs that the recording holds, each as often as it holds it."""

    def __init__(
        self, item: np.ndarray, annotator: np.ndarray, starts: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._item, self._annotator, self._starts = item, annotator, starts.tolist()
        self._rng = rng
        self._open = np.ones(len(item), bool)
        self._sizes = np.diff(starts)
        self.taken: list[int] = []
        """The rows asked for so far, in order."""

    def annotators_for(self, item: int) -> np.ndarray:
        rows = slice(self._starts[item], self._starts[item + 1])
        return self._annotator[rows][self._open[rows]]

    def items_for(self, annotator: int) -> np.ndarray:
        return self._item[self._open & (self._annotator == annotator)]

    def pairs(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        position = np.full(len(self._sizes), -1)
        position[items] = np.arange(len(items))
        which = position[self._item]
        wanted = self._open & (which >= 0)
        return which[wanted], self._annotator[wanted]

    def sizes(self) -> np.ndarray:
        return self._sizes

    def take(self, item: int, annotator: int) -> None:
        start, end = self._starts[item], self._starts[item + 1]
        named = (self._annotator[start:end] == annotator).nonzero()[0].tolist()
        rows = [row for row in named if self._open[start + row]]
        # One person's differing answers are sorted by value, so the first would be a biased pick.
        self.take_row(start + int(rows[0] if len(rows) == 1 else self._rng.choice(rows)))

    def take_row(self, row: int) -> None:
        """Close one row of the recording."""
        self._open[row] = False
        self._sizes[self._item[row]] -= 1
        self.taken.append(row)
