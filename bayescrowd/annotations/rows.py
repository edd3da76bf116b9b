"""Validate a long table and code its rows, in one canonical order."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.annotations import labels
from bayescrowd.annotations.ids import code_ids, distinct
from bayescrowd.annotations.problem import Problem
from bayescrowd.errors import DataWarning, counted, some, warn


@dataclass(frozen=True)
class CodedRows:
    """A coded table, and what coding it merged and left out."""

    problem: Problem
    merged: dict[Any, list]
    left_out: dict[str, int]


def code_rows(
    item: pd.Series,
    annotator: pd.Series,
    label: pd.Series,
    *,
    classes: Iterable[Any] | None,
    scale: tuple[float, float] | None,
    items: Iterable[Any] | None,
    annotators: Iterable[Any] | None,
    keep_repeats: bool,
) -> CodedRows:
    """Code three aligned columns. Faults in different columns are reported together."""
    label_codes, values = _distinct_labels(label)
    given = label_codes >= 0
    if not given.all():
        item, annotator, label = item[given], annotator[given], label[given]
        label_codes = label_codes[given]

    faults = []

    def attempt(step: Any, *arguments: Any) -> Any:
        try:
            return step(*arguments)
        except ValueError as fault:
            faults.append(str(fault))
            return None, None

    item_codes, item_ids = attempt(code_ids, item, items, "item")
    annotator_codes, annotator_ids = attempt(code_ids, annotator, annotators, "annotator")
    is_ratings = classes is None and (scale is not None or _look_like_ratings(values))
    if is_ratings:
        value_codes, levels = attempt(_code_ratings, label, label_codes, values, scale)
    else:
        value_codes, levels = attempt(_code_classes, label, label_codes, values, classes)
    if faults:
        raise ValueError("\n".join(faults))

    columns = _sort_rows(
        [item_codes, annotator_codes, value_codes[label_codes]],
        [len(item_ids), len(annotator_ids), len(levels)],
        keep_repeats,
    )
    left_out = {
        "empty label": len(given) - len(label),
        "repeated row": len(label) - len(columns[0]),
    }
    problem = Problem(
        items=item_ids,
        annotators=annotator_ids,
        classes=None if is_ratings else levels,
        scale=scale,
        item=columns[0],
        annotator=columns[1],
        label=levels[columns[2]] if is_ratings else columns[2],
        known=nothing_known(len(item_ids), is_ratings),
    )
    merged = {} if is_ratings else labels.merged_spellings(values, value_codes, levels)
    return CodedRows(problem, merged, left_out)


def nothing_known(n_items: int, is_ratings: bool) -> np.ndarray:
    """A `Problem.known` that gives away no item."""
    return np.full(n_items, np.nan) if is_ratings else np.full(n_items, -1, np.int32)


def _distinct_labels(label: pd.Series) -> tuple[np.ndarray, pd.Index]:
    if label.dtype == object:
        several = label[label.map(pd.api.types.is_list_like).astype(bool)]
        if len(several):
            raise ValueError(labels.SEVERAL_LABELS.format(f"rows {some(several.index)}"))
    return distinct(label)


def _look_like_ratings(values: pd.Index) -> bool:
    """Numbers are ratings if some are not whole, or if there are too many to be classes."""
    numbers = labels.as_numbers(values)
    if np.isnan(numbers).any():
        return False
    whole = np.isfinite(numbers) & (numbers == numbers.round())
    return len(numbers) > labels.MAX_CLASSES or not whole.all()


def _code_classes(
    label: pd.Series, label_codes: np.ndarray, values: pd.Index, declared: Iterable[Any] | None
) -> tuple[np.ndarray, pd.Index]:
    if declared is not None:
        classes = labels.declared_classes(declared)
    elif not len(values):
        raise ValueError(
            "There are no labels. To start from none, declare classes= or scale=, with items=."
        )
    else:
        is_ordered = isinstance(label.dtype, pd.CategoricalDtype) and label.dtype.ordered
        order = label.cat.categories if is_ordered else ()
        classes = labels.found_classes(values, np.bincount(label_codes), order)
    codes = labels.match_classes(values.tolist(), classes)
    if (codes < 0).any():
        raise ValueError(
            f"The declared classes ({some(classes, 10)}) lack {some(values[codes < 0])}, in rows "
            f"{some(label.index[codes[label_codes] < 0])}. Add to classes= what is a class, mend "
            "what is a slip, and leave empty what means no answer."
        )
    return codes, classes


def _code_ratings(
    label: pd.Series, label_codes: np.ndarray, values: pd.Index, scale: tuple[float, float] | None
) -> tuple[np.ndarray, np.ndarray]:
    numbers = labels.as_numbers(values)

    def where(bad: np.ndarray) -> str:
        return f"{some(values[bad])} in rows {some(label.index[bad[label_codes]])}"

    if not np.isfinite(numbers).all():
        raise ValueError(
            f"A rating must be a finite number, but there is {where(~np.isfinite(numbers))}. "
            "Mend those cells, or leave them empty."
        )
    if scale is not None:
        low, high = scale
        beyond = np.maximum(low - numbers, numbers - high) / (high - low)
        if (beyond > 1).any():
            raise ValueError(
                f"Ratings lie far outside the scale {low:g} to {high:g}: {where(beyond > 1)}. "
                "If they mean 'no answer', leave those cells empty; if not, widen scale=."
            )
        if (beyond > 0).any():
            outside = counted(int((beyond > 0)[label_codes].sum()), "rating")
            warn(
                f"Kept {outside} outside the scale {low:g} to {high:g}: {where(beyond > 0)}.",
                DataWarning,
            )
    levels, codes = np.unique(numbers, return_inverse=True)
    return codes.astype(np.int32), levels


def _sort_rows(columns: list[np.ndarray], sizes: list[int], keep_repeats: bool) -> list[np.ndarray]:
    """Sort by item, annotator and label, so that no result can depend on the order of the rows."""
    widths = [size.bit_length() for size in sizes]
    if sum(widths) > 63:
        raise ValueError(
            "Nearly every row has an item, annotator and label of its own, so nothing can be "
            "compared. Check item=, annotator= and label=."
        )
    # One packed key sorts several times as fast as three columns do.
    keys = np.zeros(len(columns[0]), np.int64)
    for column, width in zip(columns, widths, strict=True):
        keys <<= width
        keys |= column
    keys.sort()
    repeated = keys[1:] == keys[:-1]
    if not keep_repeats and repeated.any():
        keys = keys[np.append(True, ~repeated)]
    unpacked = []
    for width in reversed(widths):
        unpacked.append(keys.astype(np.int32) & np.int32((1 << width) - 1))
        keys >>= width
    return unpacked[::-1]
