"""The incremental fit that follows a campaign's file, whoever writes to it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayescrowd.active.state import State
from bayescrowd.campaign.ledger import standing
from bayescrowd.campaign.setup import Setup
from bayescrowd.core.problem import Problem
from bayescrowd.inference.online import LinkedOnlineFit, OnlineFit

FEWEST_SPARE = 64
OF_THE_FIT = ("classes", "scale", "model", "link", "known")


class LiveFit:
    """Takes in new answers one by one, and starts afresh after a correction or a flood.

    Attributes
    ----------
    seen
        The number of the last answer taken in.
    is_fresh
        Whether the belief is that of `Campaign.fit`, with no incremental step since.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, self.seen, self.is_fresh = setup, 0, False
        model, people = setup.settings.code("model"), setup.annotators.index
        self._solver = model.running_solver_maker()
        self._online: OnlineFit | None = None
        # A newcomer takes a spare place, which is at the prior. A hook might read its name.
        spare = [] if model.needs_graph else range(max(len(people) // 4, FEWEST_SPARE))
        places = people.append(pd.Index([object() for _ in spare])) if spare else people
        self._blank = replace(setup.problem, annotators=places)

    def serves(self, setup: Setup) -> bool:
        """Whether it can go on under another setup, which may have more annotators."""
        old, people = self.setup, setup.annotators.names
        return setup is old or (
            (setup.items is old.items or setup.items.names == old.items.names)
            and len(people) <= self._blank.n_annotators
            and people[: len(old.annotators.names)] == old.annotators.names
            and all(getattr(setup.settings, at) == getattr(old.settings, at) for at in OF_THE_FIT)
        )

    @property
    def problem(self) -> Problem:
        """The labels that stand."""
        return replace(self._labels, annotators=self.setup.annotators.index)

    @property
    def _labels(self) -> Problem:
        return self._blank if self._online is None else self._online.problem

    def state(self) -> State:
        """A new `State`, which a selector may count its requests in."""
        assert self._online is not None
        problem = self.problem
        belief = self._online.belief.part("annotator", slice(problem.n_annotators))
        return State.of(belief, problem, self.setup.settings.cost)

    def take_in(self, answers: np.ndarray, last: int) -> None:
        """Follow the file up to the answer numbered `last`."""
        new = self.setup.items.positions[answers["item"]], answers["annotator"], answers["label"]
        flood = len(answers) > max(100, self._blank.n_items // 10)
        if self._online is None or flood or answers["corrects"].any():
            self.refit(new)
        else:
            for item, annotator, label in zip(*(each.tolist() for each in new), strict=True):
                self._online.add(item, annotator, label)
                self.is_fresh = False
        self.seen = last

    def refit(self, new: tuple[np.ndarray, ...] | None = None) -> None:
        """Fit from the start, with any new labels."""
        old = self._labels
        columns = [old.item, old.annotator, old.label]
        if new is not None:
            columns = [np.concatenate(parts) for parts in zip(columns, new, strict=True)]
        rows = standing(columns[0], columns[1])
        problem = self._blank.with_labels(*(column[rows] for column in columns))
        online = LinkedOnlineFit if self.setup.settings.linked else OnlineFit
        self._online, self.is_fresh = online(self._solver, problem), True
