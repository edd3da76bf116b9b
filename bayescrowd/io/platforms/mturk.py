"""Amazon Mechanical Turk's batch results."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from bayescrowd.errors import Keyword, Message, some
from bayescrowd.io.names import bare, is_name_for
from bayescrowd.io.platforms.export import answers_frame, question
from bayescrowd.io.request import Answers, Request
from bayescrowd.io.shapes.json_cells import with_fields
from bayescrowd.io.shapes.options import are_options, choice, option_names, with_choices
from bayescrowd.io.table import Table

# Where a form made of Crowd HTML Elements puts all its answers, as JSON.
_FORM = "Answer.taskAnswers"
_NUMBERED = re.compile(r"(.*?)[_-]?(\d+)(\.\w+)?")


def matches(table: Table) -> bool:
    return table.has("HITId", "WorkerId") and bool(table.starting("Answer."))


def read(table: Table, request: Request) -> Answers:
    """Each assignment's answer, or answers where one HIT shows several items."""
    # A requester rejects work in the file itself by filling in the last column.
    rejected = (table["AssignmentStatus"].str.casefold() == "rejected") | (table["Reject"] != "")
    # MTurk writes {} for a field that was left empty.
    table = replace(table, frame=table.frame.replace("{}", ""))
    table, left_out = table.without({"rejected": rejected})
    table, _ = with_fields(table, table.find(_FORM) or _FORM, "Answer.")
    named = [*request.named, *(f"Answer.{name}" for name in request.label or ())]
    table, _ = with_choices(table, table.starting("Answer."), named)
    if request.label and len(request.label) > 1:
        listed = [table.find(f"Answer.{n}") or table.like(n) or "" for n in request.label]
        if "" not in listed and are_options(table, listed):
            table = table.with_columns({"Answer": choice(table, option_names(listed))}, listed)
            request = replace(request, label=["Answer"])
    request.require_one_label()
    table, request = _one_row_an_item(table, request)
    label = question(table, request, table.starting("Answer"), "Answer.")
    frame = answers_frame(
        table, request, item=table["HITId"], annotator=table["WorkerId"], label=table[label]
    )
    return Answers(frame, left_out)


def _one_row_an_item(table: Table, request: Request) -> tuple[Table, Request]:
    """Pair Input.id0 with Answer.QA0 and so on, if the answers come in such a series."""
    if request.label is not None and table.has(request.label[0]):
        return table, request
    inputs, answers = _series(table, "Input."), _series(table, "Answer.")
    if request.label is not None:
        answers = {stem: answers[stem] for stem in _stems(answers, "Answer.", request.label)}
    wanted = list(inputs) if request.item is None else _stems(inputs, "Input.", request.item)
    paired = [
        stem
        for stem, numbered in answers.items()
        if any(inputs[name].keys() == numbered.keys() for name in wanted)
    ]
    if not paired:
        return table, request
    label = table.only("label", paired)
    numbers = answers[label].keys()
    shown = [stem for stem, numbered in inputs.items() if numbered.keys() == numbers]
    series = {stem: inputs[stem] for stem in shown} | {label: answers[label]}
    stacked = {
        stem: _as_one_column([table[numbered[number]] for number in numbers])
        for stem, numbered in series.items()
    }
    rest = table.frame.drop(columns=[name for each in series.values() for name in each.values()])
    table = replace(table, frame=pd.concat([rest] * len(numbers))).with_columns(stacked, [])
    if request.item is None:
        item = _item_series(table, shown, len(numbers))
    else:
        item = [next(iter(_stems(shown, "Input.", [name])), name) for name in request.item]
    return table, replace(request, item=item, label=[label])


def _as_one_column(columns: list[pd.Series]) -> pd.Series:
    """pandas writes 7 as 7.0 in just those columns of a series that have a gap."""
    cells = pd.concat(columns)
    return cells.str.removesuffix(".0") if cells.str.fullmatch(r"(\d+(\.0)?)?").all() else cells


def _item_series(table: Table, shown: list[str], per_row: int) -> list[str]:
    # Input.sentence1 and Input.sentence2 may be the two halves of one item.
    ids = [name for name in shown if bare(name).endswith("id")]
    names = ids or [name for name in shown if per_row > 2 and is_name_for("item", name[6:])]
    if len(names) != 1:
        raise table.error(
            Message(
                "If each row holds several items, name their series, as in {}. If it holds "
                "several questions, choose one with {label=}.",
                Keyword("item", shown[0]),
            )
        )
    # Two things that one HIT shows side by side are surely two items.
    within_hit = table.ids(["HITId", *names])
    names += [name for name in shown if table.varies_within(name, within_hit)]
    if differing := [name for name in shown if table.varies_within(name, table.ids(names))]:
        raise table.error(
            Message(
                "One {} is shown with several of {}. Keep them apart with {}, or pool them "
                "with {}.",
                some(names),
                some(differing),
                Keyword("item", names + differing),
                Keyword("item", names if len(names) > 1 else names[0]),
            )
        )
    return names


def _stems(stems: Iterable[str], prefix: str, wanted: list[str]) -> list[str]:
    """The series that the user names, with or without their prefix."""
    spellings = {bare(start + name) for name in wanted for start in ("", prefix)}
    return [stem for stem in stems if bare(stem) in spellings]


def _series(table: Table, prefix: str) -> dict[str, dict[int, str]]:
    """Columns that differ only in a number, by what they share."""
    series: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for name in table.starting(prefix):
        if found := _NUMBERED.fullmatch(name):
            series[found[1] + (found[3] or "")][int(found[2])] = name
    return {stem: numbered for stem, numbered in series.items() if len(numbered) > 1}
