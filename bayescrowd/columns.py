"""A table's columns as text for people: figures are rounded, and names never are."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

_NAMES = ("item", "question", "annotator", "label", "gold")
_PROBABILITIES = ("spammer", "adversary", "gold_probability")


class Column(NamedTuple):
    """One column. A key is part of the index, and so names the rows."""

    name: str
    cells: list[str]
    is_number: bool
    is_key: bool


def columns_of(table: "pd.DataFrame") -> list[Column]:
    """The index, if it has a name, and then the columns."""
    keys = [name for name in table.index.names if name is not None]
    flat = table.reset_index(drop=not keys)
    return [_column(str(name), values, name in keys) for name, values in flat.items()]


def _column(name: str, values: "pd.Series", is_key: bool) -> Column:
    is_number = values.dtype.kind in "iuf" and name not in _NAMES
    # Gold is a name, unless it is a rating with a fraction.
    is_number |= name == "gold" and values.dtype.kind == "f" and bool((values % 1 > 0).any())
    style = "{}"
    if is_number and values.dtype.kind == "f":
        is_tiny = name not in _PROBABILITIES and 0 < values.abs().max() < 0.01
        style = "{:.3g}" if is_tiny else "{:.3f}"
    pairs = zip(values.tolist(), values.isna(), strict=True)
    cells = ["" if is_gap else style.format(value) for value, is_gap in pairs]
    return Column(name, cells, is_number, is_key)
