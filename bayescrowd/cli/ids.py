"""Ids and classes as they are typed: text, which has to find values of any type."""

import csv
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def listed(given: list[str] | None) -> list[str] | None:
    """The values of an option that may be repeated, each time with one row of CSV."""
    if given is None:
        return None
    rows = (csv.reader(text.splitlines(), skipinitialspace=True) for text in given)
    return [cell.strip() for lines in rows for row in lines for cell in row]


def typed(texts: list[str] | None) -> list[Any] | None:
    """Integers if a file's column of these would be, and otherwise the text."""
    from bayescrowd.io.cells import text_column
    from bayescrowd.io.ids import as_integers

    numbers = as_integers(text_column(texts)) if texts else None
    return texts if numbers is None else numbers.tolist()


def matched(texts: Iterable[str], ids: "pd.Index") -> list[Any]:
    """Each text as the id that is written so. One that the data lacks gets the ids' type."""
    from bayescrowd.io.cells import text_column
    from bayescrowd.io.ids import ids_like

    written = text_column(texts)
    spellings = text_column(ids.to_series())
    found = dict(zip(spellings.str.normalize("NFC"), ids.tolist(), strict=True))
    found |= dict(zip(spellings, ids.tolist(), strict=True))
    strangers = ids_like(written, ids.to_series()).tolist()
    return [
        found.get(text, found.get(composed, stranger))
        for text, composed, stranger in zip(
            written, written.str.normalize("NFC"), strangers, strict=True
        )
    ]
