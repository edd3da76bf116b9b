"""A point fit that can be resumed, so that one piece of code serves `fit` and replays."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from bayescrowd.core.belief import Belief, Variable
from bayescrowd.core.problem import Problem
from bayescrowd.progress import progress_bar


class Solver(ABC):
    """The state of a point fit. Its items, annotators and classes are fixed; its labels may grow.

    A new solver holds a starting point made from its problem's labels, which may be none.
    """

    belief: Belief
    max_sweeps = 5000
    sweep_every = 0.02
    """As labels arrive, sweep each time they add up to this share of the item count.

    Past two labels an item, it is this share of half the labels.
    """

    sweeps_at_once = 1
    """How many sweeps are made each time, unless the estimates settle sooner."""
    restart_rounds = 10
    """The most accelerated sweeps of a fresh start, as labels arrive."""

    @abstractmethod
    def sweep(self, problem: Problem) -> bool:
        """Improve every estimate once, from where it stands. True once they have settled.

        Labels that are new since the last call follow their item's earlier ones.
        """

    @abstractmethod
    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        """Bring one item's belief up to date, in place, from all its labels, the newest last."""

    @abstractmethod
    def parameters(self) -> dict[str, Variable]:
        """The estimates, under the names that the graph uses."""

    def coords(self) -> dict[str, Any]:
        """The names along any dimension of its own. Unnamed ones count from 0."""
        return {}

    def accelerated_sweep(self, problem: Problem) -> bool:
        """A sweep, or anything that gets further when the labels are not changing."""
        return self.sweep(problem)

    def solve(self, problem: Problem, progress: bool = False, limit: int | None = None) -> bool:
        """Sweep until the estimates settle. False if they had not at the limit."""
        with progress_bar("Fitting", show=progress) as bar:
            for _ in range(limit or self.max_sweeps):
                if self.accelerated_sweep(problem):
                    return True
                bar.update()
        return False
