"""Give a column of side data its type: numbers or times if every cell is one, and else text."""

import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd

from bayescrowd.errors import DataWarning, Message, some, warn
from bayescrowd.io.notation import GAPS, Notation, loose_numbers

_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d"
# With points the year has four digits, since 1.2.10 is more often a version.
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)(?:[-/]|\.(?=\d{4}))(?=(?:\d\d){1,2}\b)"
_MONTH_NAMED = (
    r"(?=.*\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(?=.*\b\d{4}\b)"
    r".*(?<![:\d])\d\d?(?![:\d])"
)
_ZONE = r":\d\d.*(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)\b"
# MTurk writes Pacific time in this form and under these names, which pandas does not know.
_MTURK = "%a %b %d %H:%M:%S %z %Y"
_PACIFIC = {" PST": " -0800", " PDT": " -0700"}


def typed_column(name: object, text: pd.Series, notation: Notation) -> pd.Series:
    """The cells as numbers, times or text. An empty one is missing."""
    try:
        if (numbers := notation.measures(text)) is not None:
            return numbers
        codes, cells = text.where(~text.str.casefold().isin(["", *GAPS])).factorize()
        if (times := _times(pd.Series(cells))) is not None:
            return pd.Series(times.array.take(codes, allow_fill=True), text.index)
    except ValueError as error:
        raise ValueError(Message("The column {!r}: {}", name, error)) from None
    is_word = np.isnan(loose_numbers(pd.Series(cells)))
    if 0 < 2 * is_word.sum() < len(cells):
        warn(
            f"The column {name!r} is read as text, so a model would take its values as groups. "
            f"If it holds numbers, mend or empty {some(cells[is_word], 3)}.",
            DataWarning,
        )
    return text.where(text != "")


def _times(cells: pd.Series) -> pd.Series | None:
    """Distinct cells as times, in UTC if they name their zones."""
    # pandas alone would also take "May" or "10:30" for a date, and fill in the rest.
    if len(others := cells[~cells.str.match(_YEAR_FIRST)]):
        if not all(map(re.compile(f"(?i){_YEAR_LAST}|{_MONTH_NAMED}").match, others)):
            return None
        cells = _month_first(cells)
    for name, offset in _PACIFIC.items():
        cells = cells.str.replace(name, offset)
    has_zones = bool(cells.str.contains(_ZONE).all())
    # The quickest first. pandas warns where it goes cell by cell.
    for style in ("ISO8601", _MTURK, None, "mixed"):
        with suppress(ValueError), warnings.catch_warnings(action="ignore", category=UserWarning):
            return pd.to_datetime(cells, format=style, utc=has_zones)
    return None


def _month_first(cells: pd.Series) -> pd.Series:
    """Put the month before the day, as pandas expects, if the column shows which is which."""
    first, second = (each for _, each in cells.str.extract(_YEAR_LAST).astype(float).items())
    is_day_first, is_month_first = (first > 12).any(), (second > 12).any()
    doubtful = cells[first.notna() & (first != second)]
    if is_day_first == is_month_first and len(doubtful):
        raise ValueError(
            f"Dates such as {some(doubtful, 3)} do not show whether the day or the month comes "
            "first. Write the year first, as in 2024-02-01."
        )
    return cells.str.replace(_YEAR_LAST, r"\2/\1/" if is_day_first else r"\1/\2/", regex=True)
