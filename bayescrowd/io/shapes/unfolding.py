"""Find which shapes a table of no known platform has, and unfold them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

from bayescrowd.io.names import USUAL, bare, is_name_for, named_for
from bayescrowd.io.request import FILE, Request
from bayescrowd.io.shapes import options
from bayescrowd.io.shapes.json_cells import fields_of, records_in, repeated_rows
from bayescrowd.io.shapes.lists import are_parallel, holds_lists, with_a_row_a_person
from bayescrowd.io.table import Table

_NOT_ANSWERS = ("draft", "discarded", "rejected", "skipped")

type Step = tuple[Table, Request]


@dataclass(frozen=True)
class _Objects:
    """The objects in each cell of one column."""

    column: str
    cells: list[list[dict[str, Any]]]

    @cached_property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(chain(*chain(*self.cells))))

    @property
    def are_several(self) -> bool:
        return max(map(len, self.cells)) > 1

    def keys_for(self, role: str, request: Request) -> list[str]:
        if (names := request.names(role)) is None:
            return named_for(role, self.keys)
        return [key for key in self.keys if self._is_among(key, names)]

    def hold_answers(self, request: Request) -> bool:
        if request.label is None:
            return _ends_in_name_for("label", self.column) or bool(named_for("label", self.keys))
        questions = [*self.keys, *(key.rpartition(".")[0] for key in self.keys)]
        return any(self._is_among(question, request.label) for question in questions)

    def _is_among(self, key: str, names: list[str]) -> bool:
        """A field may be named alone, or after its column."""
        return any(bare(name) in (bare(key), bare(self.column + key)) for name in names)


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
        name: _Objects(name, cells)
        for name in (labels if has_people and labels else table.columns)
        if name not in table.repeated and (cells := records_in(table[name]))
    }
    # An object that only names someone may describe the item, and not an answer.
    with_people = [
        name
        for name, each in nested.items()
        if not has_people
        and each.keys_for("annotator", request)
        and (labels or each.are_several or each.hold_answers(request))
    ]
    with_answers = [
        name
        for name, each in nested.items()
        # An object with a start is a span, and not a label of the whole item.
        if each.keys and not each.are_several and "start" not in each.keys
        if name in labels or (not labels and each.hold_answers(request))
    ]
    if not (found := with_people or with_answers):
        return None
    chosen = nested[table.only("label", [name for name in found if name in labels] or found)]
    return _with_fields(table, request, chosen, bool(with_people))


def _with_fields(table: Table, request: Request, objects: _Objects, by_person: bool) -> Step:
    column, labels = objects.column, _columns(table, request, "label")
    is_label_outside = labels and column not in labels and not objects.are_several
    if objects.are_several:
        request = _by_row(table, request)
    if column in labels:
        request = replace(request, label=None)
    asked = set(map(bare, request.named))
    names = {
        key: f"{column}.{key}" if table.has(key) or bare(column + key) in asked else key
        for key in objects.keys
    }
    cells = [cell or ([] if by_person else [{}]) for cell in objects.cells]
    fields = {names[key]: field for key, field in fields_of(list(chain(*cells))).items()}
    table = repeated_rows(table, cells).with_columns(fields, [column])
    people = [names[key] for key in objects.keys_for("annotator", request) if by_person]
    if people:
        request = replace(request, annotator=[table.only("annotator", people)])
    answers = [name for name in fields if name not in people]
    table, choices = options.with_choices(table, answers, request.named)
    answers = [name for name in answers if name in table.frame] + choices
    is_open = request.label is None and not any(records_in(table[name]) for name in answers)
    if is_open and answers and not is_label_outside and _has_people(table, request):
        request = replace(request, label=[table.only("label", _labels_among(answers))])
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
    is_long |= role == "label" and any(bare(name) in USUAL["annotator"] for name in table.columns)
    if is_long and not options.are_options(table, listed):
        request.require_one_label()
    if not all(options.is_marks(table[name]) for name in listed):
        return table, request
    if is_long or (role == "label" and options.is_one_true(table, listed)):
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


def _ends_in_name_for(role: str, name: str) -> bool:
    return any(is_name_for(role, word.removesuffix("s")) for word in (bare(name), _last_word(name)))


def _last_word(name: str) -> str:
    return re.split(r"[\W_]", name.casefold())[-1]
