"""One id from several columns, as when a document and a page name an item together."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from bayescrowd.annotations.cells import text_column
from bayescrowd.errors import Message, some

JOINER = " | "


def joined_ids(parts: pd.DataFrame) -> pd.Series:
    """Each row's cells as one text, which is empty if they all are."""
    cells = pd.concat([text_column(column) for _, column in parts.items()], axis=1)
    first, *others = (column for _, column in cells.items())
    joined = first.str.cat(others, sep=JOINER) if others else first
    if joined.nunique() < len(cells.drop_duplicates()):
        raise ValueError(
            Message(
                "Joining {} with {!r} gives different rows one id. Add an id column, and choose "
                "it with {item=}.",
                some(parts),
                JOINER,
            )
        )
    return joined.where((cells != "").any(axis=1), "").set_axis(parts.index).rename(None)


def ids_in(frame: pd.DataFrame, names: Sequence[Hashable]) -> pd.Series:
    """The ids that some columns hold. With no column, they are the index."""
    if not names:
        return flat_index(frame.index).to_series()
    return frame[names[0]] if len(names) == 1 else joined_ids(frame[list(names)])


def flat_index(index: pd.Index) -> pd.Index:
    """An index of several levels as joined ids. Any other stays as it is."""
    return pd.Index(joined_ids(index.to_frame(index=False))) if index.nlevels > 1 else index


def by_joined_id(table: Any, names: Sequence[Hashable]) -> Any:
    """Gold or side data that has the parts of an id as columns, levels or keys, by that id."""
    if isinstance(table, dict):
        table = pd.Series(table, dtype=object)
    if not isinstance(table, pd.Series | pd.DataFrame):
        return table
    if isinstance(table, pd.DataFrame) and set(names) <= set(table.columns):
        table = table.set_index(list(names))
    elif table.index.nlevels > 1 and set(names) == set(table.index.names):
        table = table.reorder_levels(list(names))
    return table.set_axis(flat_index(table.index))
