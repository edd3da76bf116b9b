"""Give ids their type back, but only where nothing is lost."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayescrowd.annotations.cells import text_column
from bayescrowd.core.ids import as_index
from bayescrowd.errors import some

_ROUNDED_ID = r"[1-9][.,][0-9]{4,}[eE]\+(1[1-9]|[2-9][0-9])"


def as_integers(text: pd.Series) -> np.ndarray | None:
    """The column as integers, if writing those out gives the very same text."""
    cells = pa.array(text)
    try:
        numbers = pc.cast(cells, pa.int64())
    except pa.ArrowInvalid:
        return None
    return np.asarray(numbers) if pc.cast(numbers, cells.type).equals(cells) else None


def typed_ids(
    text: pd.Series, declared: Iterable[Any] | None, keyword: str, unlabelled: Sequence[str] = ()
) -> tuple[pd.Series, list[Any] | None]:
    """A column's ids and the further ones, of one type.

    They are integers if all are plainly so, and the user declared none as text.
    """
    named = [] if declared is None else as_index(declared, keyword).tolist()
    further = text_column([*named, *unlabelled])
    if not any(isinstance(name, str) for name in named):
        numbers, more = as_integers(text), as_integers(further)
        if numbers is not None and more is not None:
            return pd.Series(numbers, text.index), more.tolist() or None
    return _one_spelling(text), further.tolist() or None


class Ids(NamedTuple):
    """A column's typed ids, those with no label, and the ids of the user's DataFrame if any."""

    cells: pd.Series
    further: list[Any] | None
    own: pd.Index | None

    @classmethod
    def of(
        cls,
        text: pd.Series,
        declared: Iterable[Any] | None,
        keyword: str,
        own: pd.Index | None,
        unlabelled: Sequence[str] = (),
    ) -> Self:
        if own is None:
            return cls(*typed_ids(text, declared, keyword, unlabelled), None)
        named = [] if declared is None else as_index(declared, keyword).tolist()
        further = [*named, *matched(unlabelled, own)]
        return cls(pd.Series(matched(text, own), text.index), further or None, own)

    def like(self, text: pd.Series) -> Any:
        """Ids from elsewhere, typed as these are."""
        return ids_like(text, self.cells) if self.own is None else matched(text, self.own)


def refuse_rounded(ids: pd.Index, role: str) -> None:
    """Refuse long ids that a spreadsheet has cut short, since different ones are now one."""
    if pd.api.types.is_string_dtype(ids):
        rounded = ids[ids.str.fullmatch(_ROUNDED_ID)]
        if len(rounded):
            raise ValueError(
                f"The {role} ids {some(rounded, 3)} are long numbers that have lost their last "
                "digits. Export them again with that column formatted as text."
            )


def _one_spelling(text: pd.Series) -> pd.Series:
    """Join ids that differ only in how Unicode stores an accent. Others keep their bytes."""
    if text.str.isascii().all():
        return text
    spellings = pd.Series(text.unique())
    composed = spellings.str.normalize("NFC")
    twice = composed.duplicated(keep=False)
    return text.replace(dict(zip(spellings[twice], composed[twice], strict=True)))


def ids_like(names: pd.Series, ids: pd.Series) -> pd.Index:
    """Give ids from elsewhere the type that the table's ids have."""
    if not pd.api.types.is_integer_dtype(ids):
        return pd.Index(names)
    return pd.Index([int(name) if _is_integer(name) else name for name in names.tolist()])


def matched(texts: Iterable[str], ids: pd.Index) -> list[Any]:
    """Each text as the id that is written so. One that the data lacks gets the ids' type."""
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


def _is_integer(text: str) -> bool:
    return len(text) < 21 and text.removeprefix("-").isdecimal() and str(int(text)) == text
