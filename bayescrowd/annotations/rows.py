"""Validate a long table and code its rows, in one canonical order."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.core import spellings
from bayescrowd.core.ids import code_ids, distinct
from bayescrowd.core.problem import Problem
from bayescrowd.core.side_data import levels_of
from bayescrowd.errors import Message, joined, some
from bayescrowd.kinds.categories.kind import Categories
from bayescrowd.kinds.ratings.kind import Ratings


@dataclass(frozen=True)
class CodedRows:
    """A coded table, and what coding it merged and left out."""

    problem: Problem
    covariates: pd.DataFrame | None
    merged: dict[Any, list]
    left_out: dict[str, int]


def code_rows(
    item: pd.Series,
    annotator: pd.Series,
    label: pd.Series,
    covariates: pd.DataFrame,
    *,
    classes: Iterable[Any] | None,
    scale: tuple[float, float] | None,
    items: Iterable[Any] | None,
    annotators: Iterable[Any] | None,
    keep_repeats: bool,
) -> CodedRows:
    """Code aligned columns. Faults in different columns are reported together."""
    label_codes, values = _distinct_labels(label)
    given = label_codes >= 0
    if not given.all():
        item, annotator, label = item[given], annotator[given], label[given]
        label_codes, covariates = label_codes[given], covariates[given]

    faults = []

    def attempt(step: Any, *arguments: Any) -> Any:
        try:
            return step(*arguments)
        except ValueError as fault:
            faults.append(str(fault))
            return None, None

    item_codes, item_ids = attempt(code_ids, item, items, "item")
    annotator_codes, annotator_ids = attempt(code_ids, annotator, annotators, "annotator")
    if classes is None and (scale is not None or _look_like_ratings(values)):
        kind, coded = attempt(Ratings.coding, label, label_codes, values, scale)
    else:
        kind, coded = attempt(Categories.coding, label, label_codes, values, classes)
    if faults:
        raise ValueError(joined("\n", faults))

    levels, ranks = np.unique(coded, return_inverse=True)
    columns, sorted_covariates = _sort_rows(
        [item_codes, annotator_codes, ranks.astype(np.int32).take(label_codes)],
        [len(item_ids), len(annotator_ids), len(levels)],
        covariates,
        keep_repeats,
    )
    left_out = {
        "empty label": len(given) - len(label),
        "repeated row": len(label) - len(columns[0]),
    }
    problem = Problem(
        kind=kind,
        items=item_ids,
        annotators=annotator_ids,
        item=columns[0],
        annotator=columns[1],
        label=levels.take(columns[2]),
        known=kind.unknown(len(item_ids)),
    )
    merged = {} if kind.classes is None else spellings.merged_spellings(values, coded, kind.classes)
    return CodedRows(problem, sorted_covariates, merged, left_out)


def _distinct_labels(label: pd.Series) -> tuple[np.ndarray, pd.Index]:
    if label.dtype == object:
        several = label[label.map(pd.api.types.is_list_like).astype(bool)]
        if len(several):
            raise ValueError(Message(spellings.SEVERAL_LABELS, f"rows {some(several.index)}"))
    return distinct(label)


def _look_like_ratings(values: pd.Index) -> bool:
    """Numbers are ratings if some are not whole, or if there are too many to be classes."""
    numbers = spellings.as_numbers(values)
    if np.isnan(numbers).any():
        return False
    whole = np.isfinite(numbers) & (numbers == numbers.round())
    return len(numbers) > spellings.MAX_CLASSES or not whole.all()


def _sort_rows(
    columns: list[np.ndarray], sizes: list[int], covariates: pd.DataFrame, keep_repeats: bool
) -> tuple[list[np.ndarray], pd.DataFrame | None]:
    """Sort by item, annotator, label and covariates, so no result depends on the rows' order."""
    widths = [size.bit_length() for size in sizes]
    if sum(widths) > 63:
        raise ValueError(
            Message(
                "Nearly every row has an item, annotator and label of its own, so nothing can be "
                "compared. Check {item=}, {annotator=} and {label=}."
            )
        )
    # One packed key sorts several times as fast as three columns do.
    keys: np.ndarray = np.zeros(len(columns[0]), np.uint32 if sum(widths) <= 32 else np.int64)
    for column, width in zip(columns, widths, strict=True):
        keys <<= width
        keys |= column.view(np.uint32)
    order = _order(keys, covariates) if covariates.shape[1] else None
    keys.sort()
    if not keep_repeats and (keys[1:] == keys[:-1]).any():
        signed = keys.astype(np.int64, copy=False)
        kept = _distinct_rows(signed, signed >> widths[-1])
        keys, order = keys[kept], None if order is None else order[kept]
    unpacked = []
    for width in reversed(widths):
        unpacked.append((keys & ((1 << width) - 1)).astype(np.uint32, copy=False).view(np.int32))
        keys >>= width
    return unpacked[::-1], None if order is None else covariates.take(order).reset_index(drop=True)


def _distinct_rows(keys: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Mark each answer once, and twice where a person gave it most often among differing answers.

    Repeats are not independent evidence, so they add at most the one vote that someone who never
    wavers has. Both marks are the same if every row is there twice.
    """
    first = np.flatnonzero(np.diff(keys, prepend=-1))
    counts = np.diff(first, append=len(keys))
    starts_pair = np.diff(pairs[first], prepend=-1) != 0
    starts, pair = np.flatnonzero(starts_pair), starts_pair.cumsum() - 1
    most, least = (each.reduceat(counts, starts)[pair] for each in (np.maximum, np.minimum))
    kept = np.zeros(len(keys), bool)
    kept[first] = True
    kept[(first + counts - 1)[(counts == most) & (counts > least)]] = True
    return kept


def _order(keys: np.ndarray, covariates: pd.DataFrame) -> np.ndarray:
    """The rows by their keys. Repeats go by their covariates, with the empty ones last."""
    order = keys.argsort()
    is_repeat = np.append(False, np.diff(keys[order]) == 0)[: len(keys)]
    among = np.flatnonzero(is_repeat | np.roll(is_repeat, -1))
    rows = order[among]
    ranks = [
        levels_of(column).get_indexer(column.astype(object)) % (len(rows) + 1)
        for _, column in covariates.take(rows).items()
    ]
    order[among] = rows[np.lexsort([*ranks[::-1], keys[rows]])]
    return order
