"""What the user said about a file, and what a layout makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import pandas as pd

COVARIATE = "covariate: "
FILE = "file"


@dataclass(frozen=True)
class Request:
    """The keywords of `read` that say where things are. None leaves the choice to the reader."""

    item: list[str] | None = None
    annotator: list[str] | None = None
    label: list[str] | None = None
    gold: list[str] | None = None
    question: str | None = None
    separator: str | None = None
    covariates: Sequence[str] = ()
    repeats: Literal["distinct", "keep"] = "distinct"
    layout: Literal["long", "wide"] | None = None
    header: bool | int | Sequence[str] = True
    sheet: str | int | None = None
    encoding: str | None = None

    def names(self, role: str) -> list[str] | None:
        """The columns named for one role. An empty list says that there is none."""
        return getattr(self, role)

    def naming(self, columns: Mapping[str, Any]) -> Self:
        """This request, with other columns for some roles."""
        return replace(self, **columns)

    def require_one_label(self) -> None:
        """Hand the columns that the user listed as labels back to the reader of questions."""
        if self.label and len(self.label) > 1:
            raise SeveralQuestionsError({name: name for name in self.label})

    @property
    def named(self) -> list[str]:
        """Every column that some keyword names."""
        roles = self.item, self.annotator, self.label, self.gold, self.covariates
        return [name for names in roles for name in names or ()]


class SeveralQuestionsError(ValueError):
    """Several columns hold labels. `columns` has each by the name of its question."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        super().__init__(f"{list(columns)} are several questions.")
        self.columns = columns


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
    gaps
        What the program that wrote the table is known to write for no answer.
    row_items
        The item of each row of a wide table, for gold that goes by row.
    is_by_index
        Whether the index of the user's DataFrame names the items.
    """

    frame: pd.DataFrame
    left_out: dict[str, int] = field(default_factory=dict)
    unlabelled: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["item", "gold"], dtype="str")
    )
    is_grid: bool = False
    gaps: Sequence[str] = ()
    row_items: pd.Series | None = None
    is_by_index: bool = False
