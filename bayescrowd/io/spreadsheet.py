"""Write result tables in which users' text stays text, and never runs as a formula."""

import csv
import os
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from bayescrowd.errors import plain
from bayescrowd.inert import formulas_disarmed
from bayescrowd.io import excel
from bayescrowd.storage.atomic import replacing

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH, _EXACT_DIGITS = 1_048_576, 16_384, 32_767, 15


def write_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table as CSV, TSV or xlsx, by the path's suffix, whole or not at all.

    Parameters
    ----------
    table
        Such as ``fit.consensus``. Its index is written too, if it has a name.
    path
        A file that is there already is replaced, unless it is a campaign.

    Notes
    -----
    xlsx keeps all text exactly. CSV has no types, so there an apostrophe goes before text that a
    spreadsheet would run as a formula. `read` takes it off again.
    """
    if not isinstance(table, pd.DataFrame | pd.Series):
        raise TypeError(
            f"write_table takes a table such as fit.consensus, not {type(table).__name__}. "
            "To keep a whole fit, use fit.save(path)."
        )
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".tsv", ".xlsx"):
        raise ValueError(f"A table is written as .csv, .tsv or .xlsx. Rename {path}.")
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            _write_workbook(_flat(table), scratch)
        else:
            text = csv_text(table, "\t" if suffix == ".tsv" else ",")
            # Excel reads UTF-8 only after a byte-order mark.
            scratch.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def csv_text(table: pd.DataFrame, separator: str = ",") -> str:
    """The text that `write_table` puts in a CSV file, for a pipe."""
    flat = _flat(table)
    columns = [
        column if pd.api.types.is_numeric_dtype(column) else _each(column)
        for _, column in flat.items()
    ]
    names = [str(_inert(name)) for name in flat.columns]
    safe = pd.DataFrame(dict(enumerate(columns)))
    write = partial(safe.to_csv, index=False, header=names, sep=separator, lineterminator="\n")
    text = write()
    # A lone carriage return is left unquoted, and would start a row of its own.
    return write(quoting=csv.QUOTE_NONNUMERIC) if "\r" in text else text


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    is_named = any(name is not None for name in table.index.names)
    return table.reset_index(drop=not is_named, allow_duplicates=True)


def _each(column: pd.Series) -> pd.Series:
    # Not `map`, which would turn a mix of long integers and gaps into floats.
    return pd.Series([_inert(value) for value in column.tolist()], dtype=object)


def _inert(value: Any) -> Any:
    return formulas_disarmed(value) if isinstance(value, str) else value


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    if len(table) >= _SHEET_ROWS or table.shape[1] > _SHEET_COLUMNS:
        raise ValueError(
            f"A sheet cannot hold {len(table):,} rows of {table.shape[1]:,} columns. Write CSV."
        )
    rows = [
        [_sheet_value(value) for value in row]
        for row in [table.columns, *table.itertuples(index=False, name=None)]
    ]
    openpyxl = excel.engine()
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("results")
    for row in rows:
        cells = [openpyxl.cell.WriteOnlyCell(sheet, value) for value in row]
        for cell in cells:
            if isinstance(cell.value, str):
                # The format keeps it text even after someone edits the cell.
                cell.data_type, cell.number_format = "s", "@"
        sheet.append(cells)
    book.save(path)


def _sheet_value(value: Any) -> Any:
    """A number that a sheet holds exactly, None for a gap, or text."""
    value = plain(value)
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, int) and abs(value) < 10**_EXACT_DIGITS:
        return value
    if isinstance(value, float) and abs(value) != float("inf"):
        return value
    text = excel.escaped(str(value))
    if len(text) > _CELL_LENGTH:
        raise ValueError(f"A sheet's cell cannot hold {len(text):,} characters. Write CSV.")
    return text
