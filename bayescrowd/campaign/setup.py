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
from bayescrowd.core.ids import as_index
from bayescrowd.core.problem import Problem
from bayescrowd.errors import some


@dataclass(frozen=True, eq=False)
class Setup:
    """The file counts members by number, in the order of joining; a `Problem` by position."""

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
        """The truth that the model is given."""
        return self.blank.with_known(self.settings.known or None)[1]

    @cached_property
    def problem(self) -> Problem:
        """`blank`, as the model sees it."""
        return self.blank.problem(self.known)

    @cached_property
    def item_positions(self) -> np.ndarray:
        """By number."""
        return self.items.positions(self.blank.items)

    @cached_property
    def annotator_positions(self) -> np.ndarray:
        """By number."""
        return self.annotators.positions(self.blank.annotators)

    @cached_property
    def wanted(self) -> np.ndarray:
        """By position, the items that labels are collected for."""
        return self.items.active[self.item_positions.argsort()] & ~self.problem.is_known

    @cached_property
    def present(self) -> np.ndarray:
        """By position, the annotators who have not left."""
        return self.annotators.active[self.annotator_positions.argsort()]

    @cached_property
    def costs(self) -> np.ndarray:
        """By position, the price of a label from each annotator."""
        return prices(self.settings.cost, self.blank.annotators)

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
        """By position, mark those of some annotators who have not left."""
        chosen = np.zeros(len(self.present), bool)
        chosen[self.annotator_positions[[self.annotators.number(a) for a in annotators]]] = True
        if must_be_present and (chosen & ~self.present).any():
            raise ValueError(
                f"Annotator {some(annotators)} has left. Bring them back with add_annotators()."
            )
        return chosen & self.present

    def named(self, rows: np.ndarray) -> pd.DataFrame:
        """The item and the annotator of some of the file's rows."""
        return pd.DataFrame(
            {
                "item": self.blank.items.take(self.item_positions[rows["item"]]),
                "annotator": self.blank.annotators.take(
                    self.annotator_positions[rows["annotator"]]
                ),
            }
        )

    def fits_like(self, other: "Setup") -> bool:
        """Whether a fit made under the other setup serves this one."""
        return self is other or (
            self.items.names == other.items.names
            and self.annotators.names == other.annotators.names
            and all(
                getattr(self.settings, name) == getattr(other.settings, name)
                for name in ("classes", "scale", "model", "known")
            )
        )
