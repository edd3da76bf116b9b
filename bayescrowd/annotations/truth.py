"""True values by item: `gold`, which only scores, and `known`, which a model is given."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from bayescrowd.core.ids import distinct
from bayescrowd.core.kind import Kind
from bayescrowd.errors import some

type Truth = pd.Series | Mapping[Any, Any]


def one_per_item(truth: Truth, name: str, kind: Kind) -> pd.Series:
    """Drop blanks, spell values as the classes do (or as numbers), and refuse contradictions."""
    if not isinstance(truth, pd.Series | Mapping):
        raise ValueError(f"{name}= takes a Series or a dict by item, not {type(truth).__name__}.")
    series = truth if isinstance(truth, pd.Series) else pd.Series(dict(truth), dtype=object)
    codes, values = distinct(series)
    spelled = kind.spelled(values, name)
    given = codes >= 0
    pairs = pd.DataFrame({"item": series.index[given], name: spelled.take(codes[given])})
    pairs = pairs.drop_duplicates()
    twice = pairs["item"][pairs["item"].duplicated()].unique()
    if len(twice):
        raise ValueError(
            f"{name} has two different values for item {some(twice)}. Keep one value an item."
        )
    return pairs.set_index("item")[name]
