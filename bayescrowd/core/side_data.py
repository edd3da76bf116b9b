"""Side data: the columns that describe annotations, items and annotators, besides the labels."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from bayescrowd.core.ids import distinct, sort_key
from bayescrowd.errors import Keyword, Message, Phrase, counted, some

KEYWORDS = {"annotation": "covariates", "item": "item_data", "annotator": "annotator_data"}


@dataclass(frozen=True, eq=False)
class SideData:
    """Tables in step with the coded labels.

    Attributes
    ----------
    tables
        By dimension, for those that have any column. Items' and annotators' are indexed by id.
    levels
        The values of each column that does not hold numbers or times. A subset of the rows keeps
        them all, so that a code always means the same.
    """

    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    levels: Mapping[Hashable, pd.Index] = field(default_factory=dict)

    @classmethod
    def of(cls, tables: Mapping[str, pd.DataFrame | None]) -> Self:
        """From aligned tables, of which some may be absent."""
        kept = {dim: each for dim, each in tables.items() if each is not None and each.shape[1]}
        names = pd.Index([name for table in kept.values() for name in table], dtype=object)
        if names.has_duplicates:
            raise ValueError(
                f"Two columns of side data are named {some(names[names.duplicated()])}. A model "
                "finds a column by its name alone, so rename one of them."
            )
        columns = [column for table in kept.values() for _, column in table.items()]
        return cls(kept, {each.name: levels_of(each) for each in columns if not _is_measure(each)})

    def names(self, dim: str) -> list[Hashable]:
        """The columns along one dimension."""
        return list(self.tables.get(dim, ()))

    def rows(self, covariates: pd.DataFrame) -> Self:
        """The same items and annotators, with other annotations."""
        return replace(self, tables={**self.tables, "annotation": covariates})

    def joined(
        self, other: "SideData", parts: Mapping[str, tuple[np.ndarray, np.ndarray, pd.Index | None]]
    ) -> "SideData":
        """These columns, for some of these rows and then some of another's, which may lack them.

        `parts` gives each dimension's two sets of rows, and the ids of the result.
        """
        tables = {}
        for dim, table in self.tables.items():
            mine, theirs, ids = parts[dim]
            rest = other.tables.get(dim, table[:0]).reset_index(drop=True)
            halves = table.take(mine), rest.reindex(index=theirs, columns=table.columns)
            both = pd.concat([each for each in halves if len(each)] or halves, ignore_index=True)
            tables[dim] = both if ids is None else both.set_axis(ids)
        found = SideData.of(tables)
        levels = {
            name: known.append(found.levels.get(name, known)).unique()
            for name, known in self.levels.items()
        }
        return SideData(tables, {**found.levels, **levels})

    def find(self, name: Hashable) -> tuple[str, pd.Series]:
        """The dimension along which a column lies, and the column, which must have no gap."""
        for dim, table in self.tables.items():
            if name in table:
                _refuse_gaps(dim, table[name])
                return dim, table[name]
        present = [each for table in self.tables.values() for each in table]
        raise ValueError(
            Message(
                "The model needs the column {!r}, and the side data has {}. Give it with "
                "{covariates=}, {item_data=} or {annotator_data=} when you read the labels.",
                name,
                f"only {some(present, 20)}" if present else "none",
            )
        )

    def numbers(self, name: Hashable) -> np.ndarray:
        """A column of numbers. Times become seconds since 1970, and durations seconds."""
        _, column = self.find(name)
        if name in self.levels:
            raise ValueError(
                Message(
                    "The model needs numbers in the column {!r}, which holds {}. {}.",
                    name,
                    some(self.levels[name], 3),
                    Phrase(
                        "Convert it with pd.to_numeric or pd.to_datetime",
                        "Mend the cells that are not numbers or times",
                    ),
                )
            )
        if column.dtype.kind == "M":
            column = column - pd.Timestamp(0, tz=column.dt.tz)
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        return column.to_numpy(np.int64 if column.dtype.kind in "iub" else float)

    def codes(self, name: Hashable, levels: pd.Index) -> np.ndarray:
        """The position of each of a column's values among some levels."""
        _, column = self.find(name)
        codes = levels.get_indexer(column.astype(object))
        if (codes < 0).any():
            raise ValueError(
                f"The column {name!r} has the new value {some(column[codes < 0].unique())}. "
                "Make it text or a pandas categorical, whose values are all listed at the start."
            )
        return codes

    def design(
        self, names: Sequence[Hashable], levels: Mapping[Hashable, pd.Index] | None = None
    ) -> tuple[str, list[str], np.ndarray]:
        """A design matrix, its dimension and its terms. A column with levels gives indicators."""
        levels = self.levels if levels is None else levels
        dims = {self.find(name)[0] for name in names}
        if len(dims) != 1:
            raise ValueError(
                f"A design matrix takes columns of one table of side data, not {some(names)}."
            )
        terms, columns = [], []
        for name in names:
            if name in levels:
                terms += [f"{name}[{level}]" for level in levels[name]]
                columns.append(self.codes(name, levels[name])[:, None] == range(len(levels[name])))
            else:
                terms.append(str(name))
                columns.append(self.numbers(name))
        return dims.pop(), terms, np.column_stack(columns).astype(float)


@dataclass(frozen=True, eq=False)
class AnySideData(SideData):
    """Has every column that is asked for, so that a model can be printed without its data."""

    size: int = 0

    def names(self, dim: str) -> list[Hashable]:
        return {"annotation": ["time", "seconds"], "item": ["feature"], "annotator": ["group"]}[dim]  # type: ignore[return-value]

    def find(self, name: Hashable) -> tuple[str, pd.Series]:
        return "item", pd.Series(np.ones(self.size, int), name=name)


def standard_units(values: np.ndarray) -> np.ndarray:
    """The mean and the sd along the first axis. What does not vary has an sd of 1."""
    if not len(values):
        return np.stack([np.zeros(values.shape[1:]), np.ones(values.shape[1:])])
    return np.stack([values.mean(axis=0), np.where(np.ptp(values, axis=0), values.std(axis=0), 1)])


def levels_of(column: pd.Series) -> pd.Index:
    """A column's distinct values, in their declared order or else sorted."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.categories.astype(object)
    try:
        values = distinct(column)[1]
    except TypeError:
        raise ValueError(
            f"Each cell of the column {column.name!r} must be one value, not a list. "
            "Spread it over several columns."
        ) from None
    return pd.Index(sorted(values, key=sort_key), dtype=object, tupleize_cols=False)


def _is_measure(column: pd.Series) -> bool:
    return column.dtype.kind in "iufbMm"


def _refuse_gaps(dim: str, column: pd.Series) -> None:
    if column.dtype.kind == "f":
        gaps = ~np.isfinite(column.to_numpy(float, na_value=np.nan))
    else:
        gaps = column.isna().to_numpy() if _is_measure(column) else distinct(column)[0] < 0
    if gaps.any():
        where = "rows" if dim == "annotation" else "such as"
        raise ValueError(
            Message(
                "The model needs the column {!r}, which is empty or infinite for {} ({} {}). Fill "
                "it in, in {}.",
                column.name,
                counted(int(gaps.sum()), dim),
                where,
                some(column.index[gaps], 3),
                Keyword(KEYWORDS[dim]),
            )
        )
