"""Tables by item and question: join those of single questions, and take a user's apart."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.annotations.joined_ids import flat_index
from bayescrowd.core.spellings import match_classes
from bayescrowd.errors import Keyword, Message, some

type ByQuestion[T] = dict[Any, T]


def question_index(parts: Mapping[Any, Any]) -> pd.Index:
    """The questions' names, as they were given."""
    return pd.Index(list(parts), name="question", tupleize_cols=False)


def by_pair(tables: Mapping[Any, Any], items: pd.Index) -> Any:
    """Series or frames by item as one by (item, question), in the order of `items`."""
    whole = pd.concat(tables.values())
    codes = items.get_indexer(whole.index), np.arange(len(tables)).repeat(sizes(tables))
    index = pd.MultiIndex([items, question_index(tables)], codes, names=["item", "question"])
    return whole.set_axis(index).take(np.argsort(codes[0], kind="stable"))


def sizes(tables: Mapping[Any, Any]) -> list[int]:
    """The length of each."""
    return [len(table) for table in tables.values()]


def is_by_pair(table: Any) -> bool:
    """Whether a user's table names questions, and not only items."""
    if isinstance(table, Mapping):
        return any(isinstance(key, tuple) or _is_table(at) for key, at in table.items())
    has_levels = isinstance(table, pd.Series) and table.index.nlevels > 1
    return has_levels or isinstance(table, pd.DataFrame)


def taken_apart(table: Any, keyword: str, questions: pd.Index) -> ByQuestion[Any]:
    """Each question's part, by item, of a user's table."""
    if not is_by_pair(table):
        raise ValueError(
            Message(
                "The data has several questions, so {} takes values by (item, question), or a "
                "table with a row for each item and a column for each question.",
                Keyword(keyword),
            )
        )
    if isinstance(table, Mapping) and not any(map(_is_table, table.values())):
        table = pd.Series(dict(table), dtype=object)
    if isinstance(table, Mapping):
        found = dict(table)
    elif table.index.nlevels == 1 or _has_a_column_each(table, questions):
        found = dict(table.set_axis(flat_index(table.index)).items())
    else:
        found = _by_level(table, questions)
    at = match_classes(found, questions)
    if strangers := [name for name, code in zip(found, at, strict=True) if code < 0]:
        raise ValueError(
            Message(
                "{} names the question {}, which the data lacks. Its questions are {}.",
                Keyword(keyword),
                some(strangers),
                some(questions, 10),
            )
        )
    parts: ByQuestion[list[Any]] = {}
    for name, part in zip(questions[at].tolist(), found.values(), strict=True):
        parts.setdefault(name, []).append(part)
    return {name: each[0] if len(each) == 1 else pd.concat(each) for name, each in parts.items()}


def _has_a_column_each(table: Any, questions: pd.Index) -> bool:
    is_frame = isinstance(table, pd.DataFrame) and "question" not in table.index.names
    return is_frame and bool((match_classes(table.columns, questions) >= 0).all())


def _by_level(table: Any, questions: pd.Index) -> ByQuestion[Any]:
    """The level of the questions is the one so named, or the last one that holds only them."""
    index, last = table.index, table.index.nlevels - 1
    levels = range(last, -1, -1)
    named = [at for at in levels if index.names[at] == "question"]
    held = [at for at in levels if (match_classes(index.unique(at), questions) >= 0).all()]
    level = [*named, *held, last][0]
    by_item = table.set_axis(flat_index(index.droplevel(level)))
    return dict(iter(by_item.groupby(index.get_level_values(level), sort=False)))


def _is_table(value: Any) -> bool:
    return isinstance(value, pd.Series | pd.DataFrame | Mapping)
