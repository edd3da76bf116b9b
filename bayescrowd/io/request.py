"""What the user said about a file, and what a layout makes of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

COVARIATE = "covariate: "


@dataclass(frozen=True)
class Request:
    """The keywords of `read` that say where things are. None leaves the choice to the reader."""

    item: list[str] | None = None
    annotator: list[str] | None = None
    label: list[str] | None = None
    gold: list[str] | None = None
    covariates: Sequence[str] = ()
    layout: Literal["long", "wide"] | None = None
    header: bool | int | Sequence[str] = True
    sheet: str | int | None = None
    encoding: str | None = None

    def names(self, role: str) -> list[str] | None:
        """The columns named for one role. An empty list says that there is none."""
        return getattr(self, role)


@dataclass(frozen=True)
class Answers:
    """One row an answer, all as text, and indexed by the row of the file.

    Attributes
    ----------
    frame
        The columns item, annotator, label and maybe gold, and each covariate after `COVARIATE`.
    left_out
        How many rows were dropped, by reason.
    unlabelled
        The columns item and gold, for items that a wide table lists with no answer yet.
    is_grid
        Whether the table was wide, where "NA" is likely to stand for a gap.
    """

    frame: pd.DataFrame
    left_out: dict[str, int] = field(default_factory=dict)
    unlabelled: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["item", "gold"], dtype="str")
    )
    is_grid: bool = False
