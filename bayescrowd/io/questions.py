"""Read several questions one at a time, whether they stand in rows, columns or files."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from bayescrowd.annotations.splitting import questions_in
from bayescrowd.errors import Message
from bayescrowd.io.ids import as_integers
from bayescrowd.io.layouts import answers_in, joined_answers
from bayescrowd.io.long import candidates
from bayescrowd.io.names import bare, is_name_for
from bayescrowd.io.platforms import platform_of
from bayescrowd.io.request import FILE, Answers, Request, SeveralQuestionsError
from bayescrowd.io.table import Table

_OF_A_REQUEST = ("item", "annotator", "score", "annotator_score", "question")


def answers_by_question(tables: list[Table], request: Request) -> dict[object, Answers]:
    """Those of a single question are under None."""
    if request.separator:
        tables = [filled for each in tables if len((filled := _filled_in(each)).frame)] or tables
    request = _with_list_column(tables[0], request)
    ours = [table for table in tables if table.has("item", "annotator", "question", "label")]
    others = [table for table in tables if all(table is not each for each in ours)]
    if not (ours and others):
        return _read(tables, request)
    if None in (parts := _read(others, request)):
        return _read(tables, request)
    # Further answers, in the form that we write, join files of any other layout.
    more = _read(ours, Request(question="question", repeats=request.repeats))
    for name, answers in more.items():
        own = {"first": parts[name]} if name in parts else {}
        parts[name] = joined_answers(own | {"more": answers})
    return parts


def _read(tables: list[Table], request: Request) -> dict[object, Answers]:
    if request.question is not None:
        groups: dict[object, list[Table]] = {}
        for name, rows in (each for table in tables for each in by_question(table, request)):
            groups.setdefault(name, []).append(rows)
        return {name: answers_in(group, request) for name, group in groups.items()}
    try:
        return {None: answers_in(tables, request)}
    except SeveralQuestionsError as several:
        columns = several.columns
    if request.gold:
        raise ValueError(
            Message(
                "One column cannot be the gold of several questions. Give {gold=} a file with a "
                "column of items, and one for each question."
            )
        )
    for table in tables:
        if table.has("item", "annotator", "label") and not table.has(*columns.values()):
            raise table.error("It does not say which question a label answers. Add 'question'.")
    # A platform keeps each question's own gold beside it.
    gold = request.gold if all(map(platform_of, tables)) else []
    return {
        name: answers_in(tables, replace(request, label=[column], gold=gold))
        for name, column in columns.items()
    }


def _filled_in(table: Table) -> Table:
    """In a list from `suggest`, an empty row is still to do, and not a no to every label."""
    if not table.has(*_OF_A_REQUEST[:-1]):
        return table
    answers = table.frame.drop(
        columns=[table.find(name) for name in _OF_A_REQUEST], errors="ignore"
    )
    return replace(table, frame=table.frame[(answers != "").any(axis=1)])


def by_question(table: Table, request: Request) -> Iterator[tuple[object, Table]]:
    """The rows of each question, without the column that names it."""
    assert request.question is not None
    if request.question == FILE and not table.has(FILE):
        yield PurePath(table.source).stem, table
        return
    (column,) = table.named("question", [request.question])
    text = table[column]
    # Files joined end to end repeat their header, and a note under a table fills one cell.
    kept = (text != column) & ((text != "") | ((table.frame != "").sum(axis=1) > 1))
    rows, text = table.frame[kept], text[kept]
    names = text if (numbers := as_integers(text)) is None else pd.Series(numbers, text.index)
    with table.naming_errors():
        groups = questions_in(names)
    for name, at in groups.items():
        yield name, replace(table, frame=rows.take(at).drop(columns=column))


def _with_list_column(table: Table, request: Request) -> Request:
    """A column of lists of labels is often named in the plural, or "tags"."""
    is_open = request.separator is not None and request.label is None and not platform_of(table)
    if not is_open or candidates(table, request, "label"):
        return request
    if not (request.annotator == [FILE] or len(candidates(table, request, "annotator")) == 1):
        return request
    named = [
        name
        for name in table.columns
        if bare(name) in ("tag", "tags", "classes", "categories")
        or is_name_for("label", bare(name).removesuffix("s"))
    ]
    mark = request.separator or ""
    listing = [name for name in table.columns if table[name].str.contains(mark, regex=False).any()]
    return replace(request, label=[table.only("label", named or listing)])


def end_to_end(parts: dict[object, Answers]) -> Answers:
    """All the questions' answers as one, with a column that names each row's."""
    if None in parts:
        return parts[None]
    each = list(parts.values())
    frame = pd.concat([part.frame for part in each], ignore_index=True).fillna("")
    names = pd.Index(list(parts)).repeat([len(part.frame) for part in each])
    return Answers(
        frame.assign(question=names),
        sum((Counter(part.left_out) for part in each), Counter()),
        # An item that one question lacks is not new, and may never have been asked about.
        each[0].unlabelled[~each[0].unlabelled["item"].isin(frame["item"])],
        is_by_index=each[0].is_by_index,
    )
