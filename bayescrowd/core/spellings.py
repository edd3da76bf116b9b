"""Turn the distinct values of a label column into classes or ratings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.core.ids import as_index, sort_key
from bayescrowd.errors import Message, Phrase, plain, some

MAX_CLASSES = 1000
LOW_HIGH = Phrase("(low, high)", " LOW HIGH")

SEVERAL_LABELS = (
    "An answer holds several labels ({}), and the models take one label an answer. To read one "
    "yes/no question per class, give the mark that joins them, as in {separator='|'}."
)
_PLAIN_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]*)(\.0*|\.[0-9]*[1-9])?")


def meaning(label: Any) -> Any:
    """What two spellings of one class share: 1, 1.0 and "1"; "Cat" and "cat "."""
    label = plain(label)
    if isinstance(label, bool):
        return str(label).casefold()
    if not isinstance(label, str):
        return label
    text = " ".join(label.split()).casefold()
    # Codes such as "01" and "1.10" are not plain numbers, so they stay apart from 1 and 1.1.
    if not _PLAIN_NUMBER.fullmatch(text):
        return text
    whole, _, fraction = text.partition(".")
    return float(text) if fraction.strip("0") else int(whole)


def as_numbers(values: pd.Index) -> np.ndarray:
    """Read values as numbers, with NaN for any that is not one."""
    return pd.to_numeric(values, errors="coerce").to_numpy(dtype=float, na_value=np.nan)


def match_classes(values: Iterable[Any], classes: pd.Index) -> np.ndarray:
    """The position of each value's class, or -1. An exact match beats a like spelling."""
    exact = {value: at for at, value in enumerate(classes.tolist())}
    alike = defaultdict(list)
    for value, at in exact.items():
        alike[meaning(value)].append(at)

    def match(value: Any) -> int:
        candidates = alike.get(meaning(value), [])
        return exact.get(value, candidates[0] if len(candidates) == 1 else -1)

    return np.array([match(value) for value in values], dtype=np.int32)


def declared_classes(classes: Iterable[Any]) -> pd.Index:
    """Check the classes that a user declares."""
    index = as_index(classes, "classes")
    if index.has_duplicates:
        raise ValueError(
            Message("{classes=} repeats {}. Name each once.", some(index[index.duplicated()]))
        )
    if not 0 < len(index) <= MAX_CLASSES:
        raise ValueError(
            Message("{classes=} takes 1 to {:,} classes, not {:,}.", MAX_CLASSES, len(index))
        )
    return index.rename("class")


def found_classes(values: pd.Index, counts: np.ndarray, order: Sequence[Any] = ()) -> pd.Index:
    """One class for each meaning, under its most used spelling; sorted, unless `order` says."""
    spellings = defaultdict(list)
    for value, count in zip(values.tolist(), counts.tolist(), strict=True):
        untidy = isinstance(value, str) and value != value.strip()
        spellings[meaning(value)].append((untidy, -count, sort_key(value), value))
        if len(spellings) > MAX_CLASSES:
            raise ValueError(
                Message(
                    "The labels have over {:,} different values, such as {}. If that column is "
                    "free text or an id, choose another with {label=}; if it holds ratings, give "
                    "{scale=}{}.",
                    MAX_CLASSES,
                    some(values, 3),
                    LOW_HIGH,
                )
            )
    _refuse_joined_labels(spellings)
    names = [min(spellings[key])[-1] for key in sorted(spellings, key=sort_key)]
    if len(order):
        names.sort(key=list(order).index)
    # A blank cell turns a column of whole numbers into floats.
    names = [int(name) if isinstance(name, float) and name.is_integer() else name for name in names]
    return as_index(names, "classes").rename("class")


def _refuse_joined_labels(meanings: dict[Any, Any]) -> None:
    split = {
        text: [meaning(part.strip("[]{}()'\" ")) for part in re.split(r"[|;,#]", text)]
        for text in meanings
        if isinstance(text, str)
    }
    # Where two people agree, their joined labels show one of the classes.
    single = {*meanings, *(parts[0] for parts in split.values() if len(set(parts)) == 1)} - {""}
    for text, parts in split.items():
        if len(parts) > 1 and single.issuperset(parts):
            raise ValueError(
                Message(
                    "{} If several people's labels are joined, export each person's apart. If it "
                    "is a class of its own, declare it with {classes=}.",
                    Message(SEVERAL_LABELS, repr(text)),
                )
            )


def merged_spellings(values: pd.Index, codes: np.ndarray, classes: pd.Index) -> dict[Any, list]:
    """For each class, the other spellings that were counted as it."""
    names = classes.tolist()
    merged = defaultdict(list)
    for value, code in zip(values.tolist(), codes.tolist(), strict=True):
        if value != names[code]:
            merged[names[code]].append(value)
    return {name: sorted(merged[name], key=sort_key) for name in names if name in merged}


def declared_scale(scale: Any) -> tuple[float, float]:
    """Check the rating scale that a user declares."""
    ends = tuple(scale) if isinstance(scale, Iterable) else ()
    if len(ends) != 2 or not all(isinstance(end, Real) and np.isfinite(float(end)) for end in ends):
        raise ValueError(
            Message("{scale=} takes two finite numbers, (low, high), not {!r}.", scale)
        )
    if ends[0] >= ends[1]:
        raise ValueError(
            Message("{scale=} takes (low, high) with low below high, not {!r}.", scale)
        )
    return float(ends[0]), float(ends[1])
