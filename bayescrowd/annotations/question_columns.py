"""Notice a column that tells apart several questions about one item."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from bayescrowd.core.ids import distinct
from bayescrowd.errors import Keyword, Message

_QUESTION = re.compile(r"(?i)[\W_]*(question|aspect|criterion|dimension|attribute)[\W_]*(id|name)?")
# These tell apart the times that one question was asked.
_OCCASION = re.compile(
    r"(?i)(?<![a-z])(round|trial|rep|repeat|repetition|replicate|run|pass|wave|session|attempt|"
    r"sample|seed|batch|file|export|day|date|time|timestamp|seconds)(?![a-z])"
)
_LARGE_SHARE, _NEARLY_ALL = 0.25, 0.9


def refuse_several_questions(columns: Sequence[Hashable], item_names: Sequence[Hashable]) -> None:
    """Refuse to pool the answers to questions that one of `columns` tells apart."""
    if columns:
        raise ValueError(
            Message(
                "The column {!r} tells apart several questions about one item. Fit them together "
                "with {}, or keep them apart with {}. If they are all one question, give {} and "
                "{repeats='keep'}.",
                columns[0],
                Keyword("question", columns[0]),
                Keyword("item", [*item_names, columns[0]]),
                Keyword("item", item_names[0] if len(item_names) == 1 else list(item_names)),
            )
        )


def named_as_questions(item: pd.Series, others: pd.DataFrame) -> list[Hashable]:
    """Those of the columns with no role that have a question's name, and vary within an item."""
    return [
        name
        for name, column in others.items()
        if _QUESTION.fullmatch(str(name)) and _splits(_codes(item), _codes(column)).any()
    ]


def question_columns(item: pd.Series, person: pd.Series, others: pd.DataFrame) -> list[Hashable]:
    """Those that tell questions apart, by their names or by how they split a person's answers."""
    if (named := named_as_questions(item, others)) or others.empty:
        return named
    items = _codes(item)
    pairs = _crossed(items, _codes(person))
    if (np.bincount(pairs)[pairs] > 1).mean() < _LARGE_SHARE:
        return []
    return [
        name
        for name, column in others.items()
        if not _OCCASION.search(str(name)) and _acts_as_question(_codes(column), items, pairs)
    ]


def _acts_as_question(values: np.ndarray, items: np.ndarray, pairs: np.ndarray) -> bool:
    """Whether a column splits many of a person's answers on an item evenly, as a design does."""
    is_split = _splits(pairs, values)
    if is_split.sum() < 2 or is_split[pairs].mean() < _LARGE_SHARE:
        return False
    sizes = np.bincount(_crossed(pairs, values))
    is_even = np.bincount(sizes).max() >= _NEARLY_ALL * len(sizes)
    # Unlike a row's number, a question comes up again: for other items, or for other people.
    is_reused = values.max() < 2 * np.bincount(pairs).max() and 2 * values.max() <= len(values)
    asked = _crossed(items, values)
    return bool(is_even and (is_reused or _splits(asked, pairs + 1)[asked].mean() >= _NEARLY_ALL))


def _codes(column: pd.Series) -> np.ndarray:
    """Each cell's code, from 1. An empty cell gets 0."""
    return distinct(column.astype("str") if column.dtype == object else column)[0] + 1


def _crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return pd.factorize(first.astype(np.int64) * (int(second.max()) + 1) + second)[0]


def _splits(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each group, whether its rows hold different values."""
    return pd.Series(values).where(values > 0).groupby(groups).nunique().to_numpy() > 1
