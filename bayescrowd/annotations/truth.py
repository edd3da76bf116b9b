"""True values by item: `gold`, which only scores, and `known`, which a model is given."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.annotations.ids import distinct
from bayescrowd.annotations.labels import as_numbers, found_classes, match_classes
from bayescrowd.errors import some

type Truth = pd.Series | Mapping[Any, Any]


def one_per_item(truth: Truth, name: str, classes: pd.Index | None) -> pd.Series:
    """Drop blanks, spell values as the classes do (or as numbers), and refuse contradictions."""
    if not isinstance(truth, pd.Series | Mapping):
        raise ValueError(f"{name}= takes a Series or a dict by item, not {type(truth).__name__}.")
    series = truth if isinstance(truth, pd.Series) else pd.Series(dict(truth), dtype=object)
    codes, values = distinct(series)
    spelled = _as_ratings(values, name) if classes is None else _as_classes(values, classes)
    given = codes >= 0
    pairs = pd.DataFrame({"item": series.index[given], name: spelled.take(codes[given])})
    pairs = pairs.drop_duplicates()
    twice = pairs["item"][pairs["item"].duplicated()].unique()
    if len(twice):
        raise ValueError(
            f"{name} has two different values for item {some(twice)}. Keep one value an item."
        )
    return pairs.set_index("item")[name]


def _as_ratings(values: pd.Index, name: str) -> pd.Index:
    numbers = as_numbers(values)
    if not np.isfinite(numbers).all():
        raise ValueError(
            f"The labels are ratings, so {name} must hold finite numbers, "
            f"not {some(values[~np.isfinite(numbers)])}."
        )
    return pd.Index(numbers)


def _as_classes(values: pd.Index, classes: pd.Index) -> pd.Index:
    """Values in no class keep a spelling of their own: the caller decides what they mean."""
    codes = match_classes(values, classes)
    if (codes >= 0).all():
        return classes.take(codes)
    if pd.api.types.is_numeric_dtype(values) and pd.api.types.is_numeric_dtype(classes):
        return values
    strangers = values[codes < 0]
    others = found_classes(strangers, np.ones(len(strangers)))
    codes[codes < 0] = len(classes) + match_classes(strangers, others)
    return classes.astype(object).append(others.astype(object)).take(codes).infer_objects()
