"""The incremental fit that follows a campaign's file, whoever writes to it."""

import numpy as np

from bayescrowd.active.state import State
from bayescrowd.campaign.ledger import standing
from bayescrowd.campaign.setup import Setup
from bayescrowd.core.problem import Problem
from bayescrowd.inference.online import OnlineFit


class LiveFit:
    """Takes in new answers one by one, and starts afresh after a correction or a flood.

    Attributes
    ----------
    seen
        The number of the last answer taken in.
    is_fresh
        Whether the belief is that of `model.fit`, with no incremental step since.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, self.seen, self.is_fresh = setup, 0, False
        self._solver = setup.settings.code("model").solver_maker()
        self._online: OnlineFit | None = None

    @property
    def problem(self) -> Problem:
        """The labels that stand."""
        return self.setup.problem if self._online is None else self._online.problem

    def state(self) -> State:
        """A new `State`, which a selector may count its requests in."""
        assert self._online is not None
        return State.of(self._online.solver.belief, self.problem, self.setup.settings.cost)

    def take_in(self, answers: np.ndarray, last: int) -> None:
        """Follow the file up to the answer numbered `last`."""
        new = (
            self.setup.item_positions[answers["item"]],
            self.setup.annotator_positions[answers["annotator"]],
            answers["label"],
        )
        flood = len(answers) > max(100, self.setup.problem.n_items // 10)
        if self._online is None or flood or answers["corrects"].any():
            self.refit(new)
        else:
            for item, annotator, label in zip(*(each.tolist() for each in new), strict=True):
                self._online.add(item, annotator, label)
                self.is_fresh = False
        self.seen = last

    def refit(self, new: tuple[np.ndarray, ...] | None = None) -> None:
        """Fit from the start, with any new items, annotators and labels."""
        old = self.problem
        columns = [old.item, old.annotator, old.label]
        if new is not None:
            columns = [np.concatenate(parts) for parts in zip(columns, new, strict=True)]
        rows = standing(columns[0], columns[1])
        problem = old.with_labels(*(column[rows] for column in columns))
        self._online, self.is_fresh = OnlineFit(self._solver, problem), True
