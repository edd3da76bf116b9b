"""Excel workbooks."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from itertools import islice, zip_longest
from typing import Any

import pandas as pd

from bayescrowd.annotations.cells import cell_text
from bayescrowd.errors import Message, some
from bayescrowd.io import excel, limits
from bayescrowd.io.formats import header
from bayescrowd.io.request import Request
from bayescrowd.io.table import Table

_ZERO_PADDED = re.compile("00+")


def read_workbook(source: str, content: bytes, request: Request) -> Table:
    """Read the sheet that holds the labels."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_bytes(unpacked, limits.MAX_PARSED_BYTES)
        # Its warnings are about styles and extensions, which are not read.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = excel.engine().load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            with closing(book):
                rows = list(_rows(_choose_sheet(book.worksheets, request)))
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError) as error:
        raise ValueError(
            f"It is not a whole xlsx workbook ({error}). Save it again, with no password."
        ) from None
    top = rows[: header.ROWS_SEARCHED + (request.header if isinstance(request.header, int) else 0)]
    names, first = header.split_header(top, range(1, len(top) + 1), request)
    width = max(map(len, rows[max(first - 1, 0) :]))
    cells = list(zip_longest(*rows[first:], fillvalue=""))
    if names is None:
        names = [str(at) for at in range(len(cells))]
    width = max(width, len(names))
    cells += [("",) * (len(rows) - first)] * (width - len(cells))
    columns = [pd.Series(column, dtype="str") for column in cells]
    names += [""] * (width - len(names))
    return Table.of(source, names, columns, range(first + 1, len(rows) + 1))


def _rows(sheet: Any) -> Iterator[list[str]]:
    # The size that a sheet declares is often wrong, and rows past it would be lost.
    sheet.reset_dimensions()
    width = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        width = max(width, len(cells))
        limits.check_cells(number, width)
        yield [_text(cell) for cell in cells]


def _text(cell: Any) -> str:
    if cell.value is None:
        return ""
    text = excel.unescaped(cell_text(cell.value)).strip()
    # A 7 in the format 000 is the id 007 to whoever sees the sheet.
    if text.isdigit() and _ZERO_PADDED.fullmatch(cell.number_format):
        return text.zfill(len(cell.number_format))
    return text


def _choose_sheet(sheets: list[Any], request: Request) -> Any:
    titles = [sheet.title for sheet in sheets]
    if request.sheet in titles:
        return sheets[titles.index(request.sheet)]
    if isinstance(request.sheet, int) and 0 <= request.sheet < len(sheets):
        return sheets[request.sheet]
    if request.sheet is not None:
        raise ValueError(
            Message("It has no sheet {!r}. {sheet=} takes {}.", request.sheet, some(titles, 20))
        )
    tables, labelled = [], []
    for sheet in sheets:
        top = [row for row in islice(_rows(sheet), header.ROWS_SEARCHED) if header.filled(row) > 1]
        if len(top) > 1:
            tables.append(sheet)
            if any(header.roles_named(row, request) >= header.SURELY_HEADER for row in top):
                labelled.append(sheet)
    found = labelled or tables or sheets[:1]
    if len(found) > 1:
        raise ValueError(
            Message(
                "The sheets {} each hold a table. Choose one with {sheet=}.",
                some((sheet.title for sheet in found), 20),
            )
        )
    return found[0]
