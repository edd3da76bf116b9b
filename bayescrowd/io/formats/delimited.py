"""CSV, TSV and their kin."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from bayescrowd.errors import Message
from bayescrowd.io import limits
from bayescrowd.io.formats import header
from bayescrowd.io.request import Request
from bayescrowd.io.table import Table

# In order of preference: a comma is the likeliest of them to stand inside a cell.
SEPARATORS = "\t;,|"
# Without any of these no cell can need trimming. Quotes may hold a line end.
_SPACES = ' \t\v\f\x1c\x1d\x1e\x1f"'

type Body = tuple[list[pd.Series], pd.Index]


def read_delimited(source: str, text: str, request: Request) -> Table:
    """Read text in which one character separates the cells."""
    with _long_cells():
        top = _first_lines(text, request)
        separator = max(SEPARATORS, key=lambda mark: _fit(_rows(top, mark)[0], request))
        rows, numbers = _rows(top, separator)
        names, first = header.split_header(rows, numbers, request)
        if first == len(rows):
            raise ValueError("It holds no rows of data. Export it again.")
        start = numbers[first]
        body = text[sum(map(len, top[: start - 1])) :]
        width = next((len(row) for row in rows[first:] if any(row)), 1)
        columns, lines = _regular_body(body, separator, width, start) or _any_body(
            body, separator, start
        )
    names = [str(at) for at in range(len(columns))] if names is None else names
    for surplus in columns[len(names) :]:
        if (surplus != "").any():
            raise ValueError(
                Message(
                    "Line {} has more cells than the header's {}. Put quotes around any cell that "
                    "holds {!r}, or say how many lines stand above the header with {header=}.",
                    lines[(surplus != "").argmax()],
                    len(names),
                    separator,
                )
            )
    limits.check_cells(len(lines), len(names))
    columns += [pd.Series("", range(len(lines)), "str")] * (len(names) - len(columns))
    table = Table.of(source, names, columns[: len(names)], lines)
    return replace(table, decimal_commas=separator != ",")


@contextmanager
def _long_cells() -> Iterator[None]:
    """Let a cell hold a whole document."""
    usual = csv.field_size_limit(limits.MAX_BYTES - 1)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _lines(text: str) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")


def _first_lines(text: str, request: Request) -> list[str]:
    above = request.header if isinstance(request.header, int) else 0
    return list(islice(_lines(text), above + header.ROWS_SEARCHED))


def _rows(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Each row's trimmed cells, and the line on which it starts."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, starts = [], [1]
    for row in reader:
        rows.append([cell.strip() for cell in row])
        starts.append(reader.line_num + 1)
    return rows, starts[:-1]


def _fit(rows: list[list[str]], request: Request) -> tuple[int, int]:
    """How well a separator splits a file: by the names it brings out, then by even rows."""
    split = [row for row in rows if len(row) > 1]
    widths = Counter(len(row) for row in split if not header.is_comment(row))
    named = max((header.roles_named(row, request) for row in split), default=0)
    return named, max(widths.values(), default=0)


def _regular_body(body: str, separator: str, width: int, start: int) -> Body | None:
    """Read quickly where all rows have one width and tidy quotes. Otherwise give None."""
    if '"' in body and f'{separator} "' in body:
        return None
    names = [str(at) for at in range(width)]
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(body.encode()),
            arrow_csv.ReadOptions(column_names=names),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    lines = pd.RangeIndex(start, start + len(cells))
    if '"' in body and len(cells) != body.count("\n") + (not body.endswith("\n")):
        reader = csv.reader(_lines(body), delimiter=separator, strict=True)
        try:
            lines = pd.Index(np.array([0, *(reader.line_num for _ in reader)])[:-1] + start)
        except csv.Error:
            return None
    columns = [pd.Series(column, dtype="str") for column in cells.columns]
    if not body.isascii() or any(space in body for space in _SPACES.replace(separator, "")):
        columns = [column.str.strip() for column in columns]
    return columns, lines


def _any_body(body: str, separator: str, start: int) -> Body:
    """Read rows of any width, whose cells may span lines."""
    lines = list(_lines(body))
    rows, starts = _rows(lines, separator)
    limits.check_cells(len(rows), max(map(len, rows)))
    # A stray quote would silently make one cell of all the rows up to the next quote.
    for first, after in zip(starts, [*starts[1:], len(lines) + 1], strict=True):
        if after - first > 1:
            try:
                spanned = lines[first - 1 : after - 1]
                list(csv.reader(spanned, delimiter=separator, skipinitialspace=True, strict=True))
            except csv.Error:
                raise ValueError(
                    f"A quote opens on line {first + start - 1} and does not close at the end of "
                    'its cell. Remove it, or put the cell in quotes and write the quote as "".'
                ) from None
    columns = [pd.Series(column, dtype="str") for column in zip_longest(*rows, fillvalue="")]
    return columns, pd.Index(starts) + (start - 1)
