"""Python values as JSON that keeps their types. Reading it runs no code of the file's choosing."""

from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from bayescrowd.errors import plain

# Each type, with the ways to its text and back. A subclass stands before its base.
_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "timestamp": (pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
    "path": (Path, str, Path),
}

type Other = Callable[[Any], Any]


def tag(value: Any, other: Other) -> Any:
    """What `json.dumps` takes. `other` stands in for a value of any further type."""
    value = plain(value)
    if value is None or isinstance(value, str | int | float | bool):
        return value
    if isinstance(value, list):
        return [tag(each, other) for each in value]
    if isinstance(value, tuple):
        return {"tuple": tag(list(value), other)}
    if isinstance(value, Mapping):
        return {"dict": tag([list(pair) for pair in value.items()], other)}
    if isinstance(value, np.ndarray):
        return {"array": tag(value.tolist(), other)}
    if isinstance(value, pd.Interval):
        return {"interval": tag([value.left, value.right, value.closed], other)}
    for name, (kind, to_text, _) in _AS_TEXT.items():
        if isinstance(value, kind):
            return {name: to_text(value)}
    return other(value)


def untag(value: Any, other: Other = dict) -> Any:
    """The inverse of `tag`. `other` gets each object that `tag` did not write itself."""
    if isinstance(value, list):
        return [untag(each, other) for each in value]
    if not isinstance(value, dict):
        return value
    if len(value) == 1:
        ((name, content),) = value.items()
        if name in _AS_TEXT:
            return _AS_TEXT[name][2](content)
        if name in _CONTAINERS:
            return _CONTAINERS[name](untag(content, other))
    return other(value)


_CONTAINERS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "dict": dict,
    "array": np.array,
    "interval": lambda parts: pd.Interval(*parts),
}
