"""CSV, TSV and their kin."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import batched, islice, zip_longest

import pandas as pd

from bayescrowd.errors import Message
from bayescrowd.inert import formulas_restored
from bayescrowd.io import limits
from bayescrowd.io.formats import header
from bayescrowd.io.request import Request
from bayescrowd.io.table import Table

# In order of preference: a comma is the likeliest of them to stand inside a cell.
SEPARATORS = "\t;,|"
# Rows become columns this many at a time, since Python's strings take several times the memory.
_BATCH = 20_000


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
        body = _cells(_body_rows(islice(_lines(text), start - 1, None), separator, start))
    columns, lines = [_as_written(column.str.strip()) for _, column in body.items()], body.index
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
    columns += [pd.Series("", lines, "str")] * (len(names) - len(columns))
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
        rows.append([formulas_restored(cell.strip()) for cell in row])
        starts.append(reader.line_num + 1)
    return rows, starts[:-1]


def _fit(rows: list[list[str]], request: Request) -> tuple[int, int]:
    """How well a separator splits a file: by the names it brings out, then by even rows."""
    split = [row for row in rows if len(row) > 1]
    widths = Counter(len(row) for row in split if not header.is_comment(row))
    named = max((header.roles_named(row, request) for row in split), default=0)
    return named, max(widths.values(), default=0)


def _body_rows(lines: Iterable[str], separator: str, start: int) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    spanned: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            spanned.append(line)
            yield line

    for row in csv.reader(noted(), delimiter=separator, skipinitialspace=True):
        # A stray quote would silently make one cell of all the rows up to the next quote.
        if len(spanned) > 1:
            try:
                list(csv.reader(spanned, delimiter=separator, skipinitialspace=True, strict=True))
            except csv.Error:
                raise ValueError(
                    f"A quote opens on line {start} and does not close at the end of its cell. "
                    'Remove it, or put the cell in quotes and write the quote as "".'
                ) from None
        yield start, row
        start += len(spanned)
        spanned.clear()


def _cells(rows: Iterable[tuple[int, list[str]]]) -> pd.DataFrame:
    """Numbered rows of any width, as one frame."""
    parts: list[pd.DataFrame] = []
    width = 0
    for batch in batched(rows, _BATCH):
        lines, cells = zip(*batch, strict=True)
        width = max(width, *map(len, cells))
        limits.check_cells(len(parts) * _BATCH + len(batch), width)
        columns = dict(enumerate(zip_longest(*cells, fillvalue="")))
        parts.append(pd.DataFrame(columns, pd.Index(lines), dtype="str"))
    return pd.concat(parts).fillna("")


def _as_written(column: pd.Series) -> pd.Series:
    """Take off the apostrophes that keep a spreadsheet from running text as a formula."""
    marked = column[column.str.contains("(?:^|[;\t])'")]
    return column.mask(column.index.isin(marked.index), marked.map(formulas_restored))
