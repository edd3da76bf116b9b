"""`Table`: one file's cells as trimmed text, under their column names and row numbers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from bayescrowd.annotations.joined_ids import joined_ids
from bayescrowd.errors import Keyword, Message, some
from bayescrowd.io.names import bare

UNNAMED = "Unnamed: "


@dataclass(frozen=True)
class Table:
    """Text cells, with "" for an empty one.

    Attributes
    ----------
    source
        The file's name, for messages.
    frame
        Indexed by row number, or by file and row number once tables are stacked.
    repeated
        Names that several columns share, which are refused only if they are used.
    decimal_commas
        Whether the file is of a kind in which spreadsheets write decimal commas.
    has_own_index
        Whether the rows go by the index of the user's DataFrame, and not by their numbers.
    """

    source: str
    frame: pd.DataFrame
    repeated: frozenset[str] = frozenset()
    decimal_commas: bool = False
    has_own_index: bool = False

    @classmethod
    def of(
        cls, source: str, names: Sequence[str], columns: Sequence[pd.Series], rows: Iterable[int]
    ) -> Self:
        """Name the columns, and drop empty rows and the empty columns that have no name."""
        cells = {
            name or f"{UNNAMED}{at}": column.array
            for at, (name, column) in enumerate(zip(names, columns, strict=True))
            if name or (column != "").any()
        }
        frame = pd.DataFrame(cells, index=pd.Index(rows), copy=False)
        empty = np.ones(len(frame), bool)
        for column in cells.values():
            empty &= np.asarray(column == "")
        if empty.all():
            raise ValueError("It holds no rows of data. Export it again.")
        repeated = frozenset(name for name, count in Counter(names).items() if count > 1)
        return cls(source, frame[~empty] if empty.any() else frame, repeated)

    @classmethod
    def stack(cls, tables: Sequence[Self]) -> Self:
        """Put several files' rows in one table, which has all of their columns."""
        if len(tables) == 1:
            return tables[0]
        # A column is one column, in whatever letter case each file has its name.
        names = {name.casefold(): name for table in tables[::-1] for name in table.columns}.values()
        frames = {
            table.source: table.frame.rename(columns={table.find(name): name for name in names})
            for table in tables
        }
        return cls(
            ", ".join(table.source for table in tables),
            pd.concat(frames).fillna(""),
            frozenset().union(*(table.repeated for table in tables)),
        )

    @property
    def columns(self) -> list[str]:
        return self.frame.columns.tolist()

    def find(self, name: str) -> str | None:
        """The column of that name, or the only one that differs from it just in letter case."""
        if name in self.frame:
            return name
        alike = [column for column in self.columns if column.casefold() == name.casefold()]
        return alike[0] if len(alike) == 1 else None

    def has(self, *names: str) -> bool:
        return all(self.find(name) is not None for name in names)

    def starting(self, prefix: str) -> list[str]:
        """The columns whose names start so, in any letter case."""
        return [name for name in self.columns if name.casefold().startswith(prefix.casefold())]

    def __getitem__(self, name: str) -> pd.Series:
        """A column's cells, which are all empty if there is no such column."""
        found = self.find(name)
        if found in self.repeated:
            raise self.error(
                Message(
                    "Two columns are named {!r}. Rename one of them, or give {header=False} if the "
                    "first row is data.",
                    found,
                )
            )
        return pd.Series("", self.frame.index, "str") if found is None else self.frame[found]

    def named(self, role: str, names: Sequence[str]) -> list[str]:
        """The columns that the user named for a role, as this table spells them."""
        found = [self.like(name) for name in names]
        if None in found:
            absent = [name for name, column in zip(names, found, strict=True) if column is None]
            raise self.error(
                Message("There is no column {}. Choose one with {}.", some(absent), Keyword(role))
            )
        return [column for column in found if column is not None]

    def like(self, name: str) -> str | None:
        """As `find`, but punctuation may differ too."""
        alike = [column for column in self.columns if bare(column) == bare(name) != ""]
        return self.find(name) or (alike[0] if len(alike) == 1 else None)

    def only(self, role: str, candidates: Sequence[str]) -> str:
        """The one column that can hold a role."""
        if not candidates:
            raise self.error(
                Message("No column is clearly the {}. Choose one with {}.", role, Keyword(role))
            )
        if len(candidates) > 1:
            raise self.error(
                Message(
                    "The {} could be any of {}. Choose one with {}{}.",
                    role,
                    some(candidates, 12),
                    Keyword(role),
                    ", or list several there as questions" * (role == "label"),
                )
            )
        return candidates[0]

    def ids(self, names: Sequence[str]) -> pd.Series:
        """The ids in one column, or those that several columns make together."""
        if len(names) == 1:
            return self[names[0]]
        parts = pd.concat([self[name] for name in names], axis=1)
        with self.naming_errors():
            return joined_ids(parts)

    def with_columns(self, columns: Mapping[str, pd.Series], instead_of: Sequence[str]) -> Self:
        """Put new columns, whose cells are in the order of the rows, in the place of some."""
        kept = {name: column for name, column in self.frame.items() if name not in instead_of}
        cells = {name: column.array for name, column in {**kept, **columns}.items()}
        return replace(self, frame=pd.DataFrame(cells, self.frame.index, copy=False))

    def varies_within(self, name: str, groups: pd.Series) -> bool:
        """Whether any group of rows has two different cells in a column, as answers do."""
        return bool((self[name].groupby(groups.array).nunique() > 1).any())

    def without(self, unwanted: dict[str, pd.Series]) -> tuple[Self, dict[str, int]]:
        """Drop rows, and count each under the first reason that marks it."""
        dropped = np.zeros(len(self.frame), bool)
        counts = {}
        for reason, marked in unwanted.items():
            counts[reason] = int((marked.to_numpy() & ~dropped).sum())
            dropped |= marked.to_numpy()
        return replace(self, frame=self.frame[~dropped]) if dropped.any() else self, counts

    def error(self, message: str) -> ValueError:
        """An error that names the file and lists its columns."""
        return ValueError(
            Message("{}: {} The columns are {}.", self.source, message, some(self.columns, 40))
        )

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Make an `error` of one that is raised by code that knows nothing of files."""
        try:
            yield
        except ValueError as fault:
            raise self.error(Message("{}", fault)) from None
