"""Every cell of every format becomes text, so that one rule decides all types afterwards."""

import json
from datetime import datetime, time
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.errors import plain


def cell_text(value: Any) -> str:
    """A typed value as a CSV file would hold it. Nested values become JSON."""
    if isinstance(value, str):
        return value.strip()
    value = value.tolist() if isinstance(value, np.ndarray) else plain(value)
    if isinstance(value, list | tuple) and len(value) < 2:
        return cell_text(value[0]) if value else ""
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, sort_keys=True, default=_for_json)
    if value is None or pd.isna(value):
        return ""
    if isinstance(value, bytes):
        return value.decode().strip()
    # Past 2**53 a float has lost digits, and must not pass for an exact id.
    if isinstance(value, float | Decimal) and abs(float(value)) < 2**53 and value == int(value):
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return str(value.date())
    return str(value)


def _for_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def text_column(values: Any) -> pd.Series:
    """A Series or any other values as `cell_text`, with "" for a missing one."""
    if not isinstance(values, pd.Series) or values.dtype == object:
        return pd.Series([cell_text(value) for value in values], dtype="str")
    values = values.reset_index(drop=True)
    if isinstance(values.dtype, pd.StringDtype):
        return values.astype("str").fillna("").str.strip()
    codes, distinct = values.factorize()
    texts = pd.array([*map(cell_text, distinct.tolist()), ""], dtype="str")
    return pd.Series(texts.take(codes))
