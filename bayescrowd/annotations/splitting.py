"""Split a long table into the labels of each of its questions."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayescrowd.annotations.pairs import ByQuestion, is_by_pair, question_index, taken_apart
from bayescrowd.annotations.tags import NO_YES, Tags, as_no_or_yes, listing_mark
from bayescrowd.core import spellings
from bayescrowd.core.ids import distinct
from bayescrowd.core.memory import require_memory
from bayescrowd.errors import Message, some

MOST_QUESTIONS = spellings.MAX_CLASSES


class Asked(NamedTuple):
    """One question's rows, and what is declared of its labels."""

    rows: pd.DataFrame
    classes: Any
    scale: Any


def split(
    frame: pd.DataFrame,
    label: Any,
    question: Any,
    declared: Mapping[str, Any],
    answer_of: Callable[[pd.DataFrame], np.ndarray],
) -> tuple[ByQuestion[Asked], ByQuestion[Tags]]:
    """Also gives the tags of each question whose answers list labels. A lone one is under None.

    `declared` has `separator`, `classes` and `scale`. `answer_of` gives one code to the rows that
    together list one answer's labels.
    """
    separator = declared["separator"]
    for mark in separator.values() if isinstance(separator, Mapping) else [separator]:
        if mark is not None and not (isinstance(mark, str) and mark):
            raise ValueError(Message("{separator=} takes text such as '|', not {!r}.", mark))
    if separator is not None and question is None and declared["scale"] is not None:
        raise ValueError(Message("Give {separator=} for lists or {scale=} for ratings, not both."))
    groups = {None: frame} if question is None else _groups(frame, question)
    _, classes, scale = (
        _declared(groups, name, declared[name]) for name in ("separator", "classes", "scale")
    )
    asked, tags = {}, {}
    for name, rows in groups.items():
        if (mark := listing_mark(name, rows[label], separator, scale[name])) is None:
            asked[name] = Asked(rows, classes[name], scale[name])
            continue
        tags[name] = found = Tags.of(rows[label], mark, classes[name], name)
        count = len(rows) * len(found.labels)
        require_memory(200 * count, f"{count:,} yes/no answers", "Merge or drop rare labels.")
        for each, answers in found.answers(rows[label], answer_of(rows)).items():
            asked[each] = Asked(rows.copy(deep=False), NO_YES, None)
            asked[each].rows[label] = answers.array
    return asked, tags


def _groups(frame: pd.DataFrame, question: Any) -> ByQuestion[pd.DataFrame]:
    others = frame.drop(columns=[question])
    return {name: others.take(at) for name, at in questions_in(frame[question]).items()}


def questions_in(column: pd.Series) -> ByQuestion[np.ndarray]:
    """The positions of each question's rows. Its spellings are merged as those of a class are."""
    codes, values = distinct(column)
    if (codes < 0).any():
        raise ValueError(
            f"The question is empty in rows {some(column.index[codes < 0])}. Fill it in, or drop "
            "those rows."
        )
    if not 0 < len(values) <= MOST_QUESTIONS:
        raise ValueError(
            Message(
                "{question=} takes a column of 1 to {:,} questions, each asked of many items, and "
                "this one has {:,}. If it names the items, give it as {item=}.",
                MOST_QUESTIONS,
                len(values),
            )
        )
    is_ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    order = column.cat.categories if is_ordered else ()
    names = spellings.found_classes(values, np.bincount(codes), order)
    codes = spellings.match_classes(values, names)[codes]
    return dict(zip(names.tolist(), column.groupby(codes).indices.values(), strict=True))


def _declared(groups: ByQuestion[Any], keyword: str, given: Any) -> ByQuestion[Any]:
    """One value for all the questions, or a dict by question."""
    if not isinstance(given, Mapping):
        return dict.fromkeys(groups, list(given) if isinstance(given, Iterator) else given)
    if strangers := [name for name in given if name not in groups]:
        raise ValueError(
            f"{keyword}= names the question {some(strangers)}, which the data lacks. Its questions "
            f"are {some(groups, 10)}."
        )
    return {name: given.get(name) for name in groups}


def split_truth(
    truth: Any, keyword: str, questions: ByQuestion[Any], tags: ByQuestion[Tags]
) -> ByQuestion[Any]:
    """True values by question. They may list labels as the answers do."""
    if isinstance(truth, pd.DataFrame) and truth.shape[1] == 1 and "question" in truth.index.names:
        truth = truth.iloc[:, 0]
    if None in tags and isinstance(truth, pd.Series | Mapping) and not is_by_pair(truth):
        parts = {None: truth}
    else:
        listing = {name: at for name, at in tags.items() if name is not None}
        parts = taken_apart(truth, keyword, question_index(questions | listing))
    if any(isinstance(part, pd.DataFrame) for part in parts.values()):
        raise ValueError(f"{keyword}= takes one value an answer. Choose one column of that table.")
    for name in parts.keys() & {each for at in tags.values() for each in at.questions}:
        parts[name] = as_no_or_yes(pd.Series(parts[name], dtype=object))
    for name in tags.keys() & parts.keys():
        cells = pd.Series(parts.pop(name), dtype=object)
        # Unlike an empty answer, an empty true value is one that is not known.
        parts |= tags[name].answers(cells[cells.notna() & ~cells.isin([""])])
    return parts
