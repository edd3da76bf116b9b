"""Item and annotator ids: sorted, coded as integers, and never altered."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayescrowd.errors import Keyword, Message, some


def sort_key(value: Any) -> tuple[int, Any, str]:
    """Order values of any mix of types: numbers first, then the rest as text."""
    return (0, value, "") if isinstance(value, Real) else (1, str(value), type(value).__name__)


def distinct(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Code a column by its distinct values. Missing and blank cells get -1."""
    codes, values = _by_table(column) or column.factorize()
    if isinstance(values, pd.CategoricalIndex):
        values = values.astype(values.categories.dtype)
    if pd.api.types.is_numeric_dtype(values):
        return codes, values
    if isinstance(values.array, pd.arrays.ArrowStringArray):
        blank = np.asarray(pc.binary_length(pc.utf8_trim_whitespace(pa.array(values.array)))) == 0
    else:
        blank = np.array([isinstance(v, str) and not v.strip() for v in values], dtype=bool)
    if blank.any():
        codes = recode(codes, np.where(blank, -1, np.cumsum(~blank) - 1))
        values = values[~blank]
    return codes, values.infer_objects()


def _by_table(column: pd.Series) -> tuple[np.ndarray, pd.Index] | None:
    """Whole numbers that lie close together need no hashing, which takes four times as long."""
    if column.dtype != np.int64 or column.empty:
        return None
    numbers = column.to_numpy()
    low, high = int(numbers.min()), int(numbers.max())
    if high - low > len(numbers):
        return None
    offsets, is_used = numbers - low if low else numbers, np.zeros(high - low + 1, bool)
    is_used[offsets] = True
    return (is_used.cumsum(dtype=np.int32) - 1).take(offsets), pd.Index(is_used.nonzero()[0] + low)


def recode(codes: np.ndarray, new_codes: np.ndarray) -> np.ndarray:
    """Translate codes through a table, keeping -1 as it is."""
    return np.append(new_codes, -1).astype(np.int32)[codes]


def as_index(values: Iterable[Any], name: str) -> pd.Index:
    """Hold a user's list of ids or classes without converting any of them."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name}= takes a list of values, not {values!r}.")
    index = pd.Index(list(values), dtype=object, tupleize_cols=False)
    if index.hasnans or any(isinstance(value, str) and not value.strip() for value in index):
        raise ValueError(Message("{} holds an empty value. Remove it.", Keyword(name)))
    return index.infer_objects()


def code_ids(
    column: pd.Series, declared: Iterable[Any] | None, role: str
) -> tuple[np.ndarray, pd.Index]:
    """Code one column of ids, adding declared ids that have no label yet."""
    try:
        codes, ids = distinct(column)
    except TypeError:
        raise ValueError(f"Each {role} id must be one number or text, not a list.") from None
    if len(codes) and codes.min() < 0:
        raise ValueError(
            f"The {role} id is empty in rows {some(column.index[codes < 0])}. "
            "Fill it in, or drop those rows."
        )
    if declared is not None:
        named = as_index(declared, f"{role}s").unique()
        extra = named[~named.astype(object).isin(ids.astype(object))]
        if len(extra):
            ids = ids.astype(object).append(extra.astype(object)).infer_objects()
    if ids.dtype == np.int64 and ids.is_monotonic_increasing:
        return codes.astype(np.int32, copy=False), ids.rename(role)
    if ids.dtype == object:
        order = np.array(sorted(range(len(ids)), key=lambda at: sort_key(ids[at])), dtype=int)
    else:
        order = ids.argsort()
    rank = np.empty(len(ids), np.int32)
    rank[order] = np.arange(len(ids))
    return rank.take(codes), ids.take(order).rename(role)


def positions(index: pd.Index, names: Iterable[Any], what: str) -> np.ndarray:
    """Find each name in an index of ids, or refuse the ones that are not there."""
    wanted = pd.Index(list(names), dtype=object, tupleize_cols=False)
    found = index.get_indexer(wanted)
    if (found < 0).any():
        raise ValueError(
            Message(
                "{} names {}, which the data lacks. Its {}s look like {}: check the spelling and "
                "type, or declare them with {}.",
                what,
                some(wanted[found < 0]),
                index.name,
                some(index, 3),
                Keyword(f"{index.name}s"),
            )
        )
    return found
