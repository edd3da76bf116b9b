"""Parallel lists: one cell lists the people, and others list their answers in the same order."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import pandas as pd

from bayescrowd.annotations.cells import text_column
from bayescrowd.errors import some
from bayescrowd.io.shapes.json_cells import entries, repeated_rows
from bayescrowd.io.table import Table


def with_a_row_a_person(table: Table, people: str, answers: Sequence[str], mark: str = "") -> Table:
    """Give each entry a row. `mark` separates the entries of lists that are not JSON."""
    who = _lists(table[people], mark)
    columns = {people: text_column(chain(*who))}
    for name in answers:
        cells = _lists(table[name], mark)
        # One person's several labels, or empty answer, look like a list of another length.
        cells = [[cell] if len(own) == 1 else cell for own, cell in zip(who, cells, strict=True)]
        uneven = [len(own) != len(cell) for own, cell in zip(who, cells, strict=True)]
        if any(uneven):
            raise table.error(
                f"The lists in {people!r} and {name!r} differ in length, in rows "
                f"{some(table.frame.index[uneven])}. Give each person one entry."
            )
        columns[name] = text_column(chain(*cells))
    return repeated_rows(table, who).with_columns(columns, [])


def holds_lists(column: pd.Series, mark: str = "") -> bool:
    """Whether some cell is a list."""
    if mark:
        return bool(column.str.contains(mark, regex=False).any())
    return any(entries(cell) != [cell] for cell in column[column.str.startswith("[")])


def are_parallel(first: pd.Series, second: pd.Series, mark: str = "") -> bool:
    """Whether two columns have as many entries as each other in every row."""
    return list(map(len, _lists(first, mark))) == list(map(len, _lists(second, mark)))


def _lists(column: pd.Series, mark: str) -> list[list[Any]]:
    return [cell.split(mark) if mark and cell else entries(cell) for cell in column]
