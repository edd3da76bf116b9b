"""Check the groups that a user sorts the items into."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from bayescrowd.core.ids import code_ids, distinct
from bayescrowd.core.joint import Groups
from bayescrowd.core.problem import Problem
from bayescrowd.errors import Message, counted, some

type By = Hashable | pd.Series | Mapping[Any, Any]


def groups_of(problem: Problem, by: By | None) -> Groups:
    """From a column of the items' side data, or from a Series or a dict by item."""
    if by is None:
        return Groups.whole(problem.n_items)
    column = _column(problem, by)
    column = column[column.index.astype(object).isin(problem.items.astype(object))]
    if column.index.has_duplicates:
        pairs = pd.DataFrame({"item": column.index, "group": column.array})
        column = column[~pairs.duplicated().to_numpy()]
    if len(twice := column.index[column.index.duplicated()].unique()):
        raise ValueError(Message("{by=} has two groups for item {}. Keep one.", some(twice)))
    column = column[distinct(column)[0] >= 0]
    codes, names = code_ids(column, None, "group")
    codes = pd.Series(codes, column.index).reindex(problem.items, fill_value=-1).to_numpy()
    if len(lacking := problem.items[codes < 0]):
        raise ValueError(
            Message(
                "{by=} has no group for {} ({}). Give every item one, such as 'other', under ids "
                "of the same type.",
                counted(len(lacking), "item"),
                some(lacking),
            )
        )
    return Groups(codes, names)


def _column(problem: Problem, by: By) -> pd.Series:
    if isinstance(by, pd.Series | Mapping):
        return by if isinstance(by, pd.Series) else pd.Series(dict(by))
    if not pd.api.types.is_hashable(by):
        raise TypeError(
            "by= takes a Series or a dict by item, or the name of one column of item_data, not "
            f"{type(by).__name__}."
        )
    if by not in (names := problem.side.names("item")):
        raise ValueError(
            Message(
                "The items have no column {!r}{}. Add it with {item_data=} when you read the "
                "labels.",
                by,
                f", only {some(names, 10)}" if names else "",
            )
        )
    return problem.side.tables["item"][by]
