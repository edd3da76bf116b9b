"""Find which shapes a table of no known platform has, and unfold them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from bayescrowd.errors import Message, some
from bayescrowd.io.names import bare, is_name_for, named_for
from bayescrowd.io.request import FILE, Request
from bayescrowd.io.shapes import options
from bayescrowd.io.shapes.json_cells import fields_of, records_in, repeated_rows
from bayescrowd.io.shapes.lists import are_parallel, holds_lists, with_a_row_a_person
from bayescrowd.io.table import Table

_NOT_ANSWERS = ("draft", "discarded", "rejected", "skipped")

type Step = tuple[Table, Request]


def unfolded(table: Table, request: Request) -> tuple[Table, Request, dict[str, int]]:
    """One row an answer, with a request that names the new columns, and what was left out.

    A table with none of the shapes is given back as it is.
    """
    if request.header is False:
        return table, request, {}
    before = table
    if request.layout != "wide":
        table, request = _lists(table, request)
        while (step := _objects(table, request)) is not None:
            table, request = _lists(*step)
        table, request = _choice(table, request)
    table, request = _listed_options(table, request)
    if table is before:
        return table, request, {}
    # The status of a whole record is not that of one person's answer.
    own = [name for name in table.columns if name not in before.frame or holds_lists(before[name])]
    table, left_out = submitted(table, [name for name in own if _last_word(name) == "status"])
    return table, request, left_out


def submitted(table: Table, status: Sequence[str]) -> tuple[Table, dict[str, int]]:
    """Leave out the answers that a column of statuses marks as drafts or the like."""
    cells = table.frame[list(status)].apply(lambda column: column.str.casefold())
    return table.without({reason: (cells == reason).any(axis=1) for reason in _NOT_ANSWERS})


def _lists(table: Table, request: Request) -> Step:
    people = _columns(table, request, "annotator", plural=True)
    labels = _columns(table, request, "label", plural=True)
    for name, mark in ((name, mark) for name in people for mark in ("", "|", ";", ",")):
        # One name may hold a comma, as one number may.
        if not holds_lists(table[name], mark) or (mark == "," and is_name_for("annotator", name)):
            continue
        lists = [n for n in table.columns if n != name and holds_lists(table[n], mark)]
        parallel = [each for each in lists if are_parallel(table[name], table[each], mark)]
        named = [each for each in labels if each in (parallel if mark else lists)]
        if named or (parallel and not labels):
            label = table.only("label", named or parallel)
            request = replace(_by_row(table, request), annotator=[name], label=[label])
            return with_a_row_a_person(table, name, list({label, *parallel}), mark), request
    return table, request


def _objects(table: Table, request: Request) -> Step | None:
    """Unfold one column of JSON objects that holds the people or the answers, if there is one."""
    has_people, labels = _has_people(table, request), _columns(table, request, "label")
    nested = {
        name: cells
        for name in (labels if has_people and labels else table.columns)
        if name not in table.repeated and (cells := records_in(table[name]))
    }
    keys = {name: list(dict.fromkeys(chain(*chain(*cells)))) for name, cells in nested.items()}
    with_people = [
        name for name in nested if not has_people and _fields_for("annotator", keys[name], request)
    ]
    with_answers = [
        name
        for name, cells in nested.items()
        if keys[name]
        and max(map(len, cells)) == 1
        # An object with a start is a span, and not a label of the whole item.
        and "start" not in keys[name]
        and (name in labels or (not labels and _holds_answers(name, keys[name], request)))
    ]
    if not (found := with_people or with_answers):
        return None
    column = table.only("label", [name for name in found if name in labels] or found)
    request = _by_row(table, request) if with_people else request
    if request.label and table.like(request.label[0]) == column:
        request = replace(request, label=None)
    cells = [cell or ([] if with_people else [{}]) for cell in nested[column]]
    asked = set(map(bare, request.named))
    names = {
        key: f"{column}.{key}" if table.has(key) or bare(column + key) in asked else key
        for key in keys[column]
    }
    fields = {names[key]: field for key, field in fields_of(list(chain(*cells))).items()}
    table = repeated_rows(table, cells).with_columns(fields, [column])
    people = _fields_for("annotator", keys[column], request) if with_people else []
    if people:
        request = replace(request, annotator=[table.only("annotator", [names[k] for k in people])])
    answers = [names[key] for key in keys[column] if key not in people]
    table, choices = options.with_choices(table, answers, request.named)
    answers = [name for name in answers if name in table.frame] + choices
    is_named = request.label is not None or any(records_in(table[name]) for name in answers)
    if not is_named and (people or has_people) and (found := _labels_among(answers)):
        request = replace(request, label=[table.only("label", found)])
    return table, request


def _labels_among(fields: list[str]) -> list[str]:
    by_last_word = {name.rpartition(".")[2]: name for name in fields}
    return [by_last_word[word] for word in named_for("label", by_last_word)] or fields


def _choice(table: Table, request: Request) -> Step:
    if _columns(table, request, "label") or not _has_people(table, request):
        return table, request
    table, made = options.with_choices(table, table.columns, request.named)
    if made and request.label is None:
        request = replace(request, label=[table.only("label", _labels_among(made))])
    return table, request


def _listed_options(table: Table, request: Request) -> Step:
    """Columns that the user lists are options, and not annotators, where a row is one person's."""
    role = "label" if request.label else "annotator"
    listed = [table.like(name) or "" for name in request.names(role) or ()]
    others = request.naming({role: None})
    items = [name for name in _columns(table, request, "item") if name not in listed]
    if len(listed) < 2 or "" in listed or not items:
        return table, request
    if not _has_people(replace(table, frame=table.frame.drop(columns=listed)), others):
        return table, request
    is_long = bool(others.annotator) or not table.ids(items).is_unique
    if not all(options.is_marks(table[name]) for name in listed):
        if role == "label" and others.annotator:
            raise table.error(
                Message("{} are several questions. Choose one with {label=}.", some(listed))
            )
    elif is_long or (role == "label" and options.is_one_true(table, listed)):
        choice = options.choice(table, options.option_names(listed))
        request = replace(others, label=listed[:1], layout="long")
        return table.with_columns({listed[0]: choice}, listed), request
    return table, request


def _by_row(table: Table, request: Request) -> Request:
    """Where a row holds all of an item's answers, any column that tells the rows apart names it."""
    found = [name for name in named_for("item", table.columns) if table[name].is_unique]
    return replace(request, item=found[:1]) if request.item is None and found else request


def _has_people(table: Table, request: Request) -> bool:
    return request.annotator == [FILE] or bool(_columns(table, request, "annotator"))


def _columns(table: Table, request: Request, role: str, plural: bool = False) -> list[str]:
    """The columns that the user named for a role, or that have its name."""
    if (names := request.names(role)) is not None:
        return [column for name in names if (column := table.like(name))]
    if not plural:
        return named_for(role, table.columns)
    return [name for name in table.columns if _ends_in_name_for(role, name)]


def _fields_for(role: str, keys: Iterable[str], request: Request) -> list[str]:
    if (names := request.names(role)) is None:
        return named_for(role, keys)
    return [key for key in keys if any(bare(key) in _readings(name) for name in names)]


def _holds_answers(column: str, keys: list[str], request: Request) -> bool:
    if request.label is None:
        return _ends_in_name_for("label", column) or bool(named_for("label", keys))
    questions = [*keys, *(key.rpartition(".")[0] for key in keys)]
    return bool(_fields_for("label", questions, request))


def _readings(name: str) -> tuple[str, str]:
    """A field may be named alone, or after its column and a point."""
    return bare(name), bare(name.partition(".")[2]) or bare(name)


def _ends_in_name_for(role: str, name: str) -> bool:
    return any(is_name_for(role, word.removesuffix("s")) for word in (bare(name), _last_word(name)))


def _last_word(name: str) -> str:
    return re.split(r"[\W_]", name.casefold())[-1]
