"""JSON that nests its labels as {annotator: {item: label}}, or the other way round."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.annotations.cells import text_column
from bayescrowd.errors import Message, some
from bayescrowd.io.formats.header import roles_named
from bayescrowd.io.names import is_name_for, named_for
from bayescrowd.io.notation import loose_numbers
from bayescrowd.io.request import Request
from bayescrowd.io.table import Table

_LEVELS = ("outer", "inner")


def is_nested(whole: Any, request: Request) -> bool:
    """Whether a document is an object of objects, and not the columns of a frame."""
    if not isinstance(whole, dict) or not whole:
        return False
    if not all(isinstance(inner, dict) for inner in whole.values()):
        return False
    if set(request.named) & set(_LEVELS):
        return True
    if roles_named([key for key in whole if not is_name_for("gold", key)], request):
        return False
    rows = [str(at) for at in range(len(next(iter(whole.values()))))]
    if any(list(inner) != rows for inner in whole.values()):
        return True
    # pandas numbers rows so too. Its column of ids has words that no other column has.
    values = [text_column(inner.values()).drop_duplicates() for inner in whole.values()]
    uses = Counter(chain(*values))
    return not any(
        np.isnan(loose_numbers(own)).all() and all(uses[each] == 1 for each in own)
        for own in values
    )


def read_nested(source: str, whole: dict[str, dict[str, Any]], request: Request) -> Table:
    """One row a label. The keywords call the two levels "outer" and "inner"."""
    gold = next((whole[key] for key in named_for("gold", whole)), None)
    cells = [
        (outer, inner, label)
        for outer, labels in whole.items()
        for inner, label in labels.items()
        if labels is not gold
    ]
    columns = [text_column(row[at] for row in cells) for at in range(3)]
    table = Table.of(source, [*_LEVELS, "label"], columns, range(1, len(cells) + 1))
    people = _level_of_people(table.frame, request, gold is not None)
    roles = {people: "annotator", _other(people): "item"}
    names = {level: role for level, role in roles.items() if request.names(role) != [level]}
    if gold is not None:
        table = table.with_columns({"gold": text_column(map(gold.get, table["inner"]))}, [])
    return Table(source, table.frame.rename(columns=names))


def _level_of_people(frame: pd.DataFrame, request: Request, has_gold: bool) -> str:
    for level in _LEVELS:
        if request.annotator == [level] or request.item == [_other(level)]:
            return level
    keys = {level: frame[level].unique() for level in _LEVELS}
    by_name = [
        level
        for level in _LEVELS
        if _are_named_as("annotator", keys[level]) or _are_named_as("item", keys[_other(level)])
    ]
    sums = pd.Series(loose_numbers(frame["label"]), frame.index).groupby(frame["outer"]).sum()
    are_counts = len(sums) > 2 and sums.iloc[0] > 0 and np.allclose(sums, sums.iloc[0])
    if by_name == ["inner"] and are_counts and frame["label"].nunique() > 1:
        raise ValueError(
            Message(
                "Every item's numbers sum to {:g}, so they look like counts of each class. If {} "
                "are annotators, give {annotator='inner'}.",
                sums.iloc[0],
                some(keys["inner"], 3),
            )
        )
    if len(by_name) == 1:
        return by_name[0]
    outer, inner = map(len, keys.values())
    # Labels agree by item, more than by who gave them.
    is_shown = outer <= inner and _scatter(frame, "inner") < _scatter(frame, "outer")
    if has_gold or is_shown:
        return "outer"
    raise ValueError(
        Message(
            "It is unclear what its keys stand for. Give {annotator='outer'} if the annotators "
            "are {}, or {annotator='inner'} if they are {}.",
            some(keys["outer"], 3),
            some(keys["inner"], 3),
        )
    )


def _other(level: str) -> str:
    return _LEVELS[level == _LEVELS[0]]


def _are_named_as(role: str, keys: Iterable[str]) -> bool:
    """Whether every key starts with a name for the role, as "judge_a" and "doc12" do."""
    return all(is_name_for(role, re.split(r"[\W\d_]", key)[0]) for key in keys)


def _scatter(frame: pd.DataFrame, level: str) -> float:
    """How much labels differ under one key: their variance, or the share of pairs that differ."""
    given = frame[frame["label"] != ""]
    numbers = pd.Series(loose_numbers(given["label"]), given.index)
    if numbers.notna().all():
        return float(numbers.groupby(given[level]).var().mean())
    alike, total = (given.groupby(keys).size() for keys in ([level, "label"], [level]))
    return 1 - float((alike * (alike - 1)).sum() / max((total * (total - 1)).sum(), 1))
