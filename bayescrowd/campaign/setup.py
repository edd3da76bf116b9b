"""A campaign's settings and members at one moment, as the arrays that selection needs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.active.state import Costs, prices
from bayescrowd.annotations import Annotations
from bayescrowd.campaign.members import Members
from bayescrowd.campaign.settings import Settings
from bayescrowd.core.ids import as_index, positions
from bayescrowd.core.problem import Problem
from bayescrowd.errors import some


@dataclass(frozen=True, eq=False)
class Setup:
    """The file counts members by number, in the order of joining.

    So does a `Problem` for annotators, so that a newcomer moves nobody. Items go by position.
    """

    revision: str
    settings: Settings
    items: Members
    annotators: Members

    @cached_property
    def blank(self) -> Annotations:
        """Every member, past and present, and no label."""
        return self.settings.declaring(self.items.names, self.annotators.names)

    @cached_property
    def known(self) -> pd.Series | None:
        """The truth that the link or the model is given."""
        return self.blank.with_known(self.settings.known or None)[1]

    @cached_property
    def problem(self) -> Problem:
        """Every member and known item, and no label."""
        kind, items, none = self.settings.kind, self.items.sorted, np.empty(0, np.int32)
        known, truth = kind.unknown(len(items)), self.settings.known
        known[positions(items, truth, "known=")] = kind.encode(pd.Series(list(truth.values())))
        return Problem(kind, items, self.annotators.index, none, none, known[:0], known)

    @cached_property
    def wanted(self) -> np.ndarray:
        """By position, the items that labels are collected for."""
        wanted = ~self.problem.is_known
        wanted[self.items.positions[~self.items.active]] = False
        return wanted

    def price(self, annotator: int) -> float:
        """The price of a label, by the annotator's number."""
        cost = self.settings.cost
        return cost[self.annotators.names[annotator]] if isinstance(cost, dict) else cost

    def priced(self, annotators: list[Any], cost: Costs | None) -> Settings:
        """The settings with a price for some annotators who are joining."""
        held = self.settings.cost
        if cost is None and not isinstance(held, dict):
            return self.settings
        if not isinstance(held, dict):
            held = dict.fromkeys(self.annotators.names, held)
        amounts = prices(held if cost is None else cost, as_index(annotators, "annotators"))
        joining = dict(zip(annotators, amounts.tolist(), strict=True))
        return replace(self.settings, cost=held | joining)

    def among(self, annotators: list[Any], must_be_present: bool) -> np.ndarray:
        """Mark those of some annotators who have not left."""
        present = self.annotators.active
        chosen = np.zeros(len(present), bool)
        chosen[[self.annotators.number(each) for each in annotators]] = True
        if must_be_present and (chosen & ~present).any():
            raise ValueError(
                f"Annotator {some(annotators)} has left. Bring them back with add_annotators()."
            )
        return chosen & present

    def named(self, rows: np.ndarray) -> pd.DataFrame:
        """The item and the annotator of some of the file's rows."""
        members = self.items, self.annotators
        return pd.DataFrame({each.role: each.index.take(rows[each.role]) for each in members})
