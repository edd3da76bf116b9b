"""Cells that hold JSON: an object's fields become columns, and a list's entries become rows."""

import ast
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.annotations.cells import text_column
from bayescrowd.io import limits
from bayescrowd.io.names import named_for
from bayescrowd.io.table import Table

# NumPy writes no commas between a list's entries.
_BETWEEN_ENTRIES = re.compile(r"""(?<=['"])\s+(?=['"])|(?<=[\d.])\s+(?=[-\d][-\d.\s]*\]$)""")
_QUESTION_KEYS = ("task", "question", "name")
_LEVELS_UNFOLDED = 2


def parsed(cell: str) -> Any:
    """The list or object in a cell, written as JSON or as pandas writes one. Else the text."""
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        with (
            suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore", category=SyntaxWarning),
        ):
            return ast.literal_eval(cell if "," in cell else _BETWEEN_ENTRIES.sub(",", cell))
    return cell


def entries(cell: str) -> list[Any]:
    """A cell as a list. Reading has made a list of one entry into that entry."""
    value = parsed(cell)
    return value if isinstance(value, list) else [value] if cell else []


def records_in(column: pd.Series) -> list[list[dict[str, Any]]] | None:
    """Each cell's objects with their fields flat, or None if the column holds anything else."""
    if not column[column != ""].str.startswith(("[", "{")).all():
        return None
    cells = [entries(cell) for cell in column]
    if not any(cells) or not all(isinstance(entry, dict) for entry in chain(*cells)):
        return None
    cells = [_by_question(cell) for cell in cells]
    flat = iter(_flat(list(chain(*cells))))
    return [[next(flat) for _ in cell] for cell in cells]


def _by_question(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Turn [{"task": "T0", "value": "yes"}, ...] into the one object {"T0": "yes", ...}."""
    for key in _QUESTION_KEYS:
        is_keyed = all({key, "value"} <= record.keys() for record in records)
        if records and is_keyed and not named_for("annotator", map(str, records[0])):
            answers = defaultdict(list)
            for record in records:
                answers[str(record[key])].append(record["value"])
            return [dict(answers)]
    return records


def _flat(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Turn {"a": {"b": 1}} into {"a.b": 1}, for each key that only ever holds one object."""
    for _ in range(_LEVELS_UNFOLDED):
        records = [{str(key): _alone(value) for key, value in each.items()} for each in records]
        whole = {
            key
            for record in records
            for key, value in record.items()
            if not isinstance(value, dict) and value not in (None, "", [])
        }
        records = [
            {
                key if key in whole else f"{key}.{name}": inner
                for key, value in record.items()
                for name, inner in ({"": value} if key in whole else value or {}).items()
            }
            for record in records
        ]
    return records


def _alone(value: Any) -> Any:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value


def fields_of(records: Sequence[Mapping[str, Any]]) -> dict[str, pd.Series]:
    """A column of text for each key."""
    keys = dict.fromkeys(chain(*records))
    limits.check_cells(len(records), len(keys))
    return {key: text_column(record.get(key) for record in records) for key in keys}


def with_fields(table: Table, column: str, prefix: str = "") -> tuple[Table, list[str]]:
    """Put the fields of a column's objects in its place. Also gives the new columns' names."""
    cells = records_in(table[column])
    if cells is None or max(map(len, cells)) > 1:
        return table, []
    fields = fields_of([cell[0] if cell else {} for cell in cells])
    columns = {prefix + key: field for key, field in fields.items()}
    return table.with_columns(columns, [column]), list(columns)


def repeated_rows(table: Table, cells: Sequence[Sequence[Any]]) -> Table:
    """Each row once for every entry that its cell has."""
    rows = np.arange(len(cells)).repeat(list(map(len, cells)))
    return replace(table, frame=table.frame.take(rows))
