"""Ids and classes as they are typed: text, which has to find values of any type."""

import csv
from typing import Any


def listed(given: list[str] | None) -> list[str] | None:
    """The values of an option that may be repeated, each time with one row of CSV."""
    if given is None:
        return None
    rows = (csv.reader(text.splitlines(), skipinitialspace=True) for text in given)
    return [cell.strip() for lines in rows for row in lines for cell in row]


def typed(texts: list[str] | None) -> list[Any] | None:
    """Integers if a file's column of these would be, and otherwise the text."""
    from bayescrowd.annotations.cells import text_column
    from bayescrowd.io.ids import as_integers

    numbers = as_integers(text_column(texts)) if texts else None
    return texts if numbers is None else numbers.tolist()
