"""Amazon Mechanical Turk's batch results."""

import re
from collections import defaultdict
from dataclasses import replace

import pandas as pd

from bayescrowd.errors import Keyword, Message
from bayescrowd.io.names import bare, is_name_for
from bayescrowd.io.platforms.export import answers_frame, question
from bayescrowd.io.request import Answers, Request
from bayescrowd.io.table import Table

_NUMBERED = re.compile(r"(.*?)[_-]?(\d+)(\.\w+)?")


def matches(table: Table) -> bool:
    return table.has("HITId", "WorkerId") and bool(table.starting("Answer."))


def read(table: Table, request: Request) -> Answers:
    """Each assignment's answer, or answers where one HIT shows several items."""
    # A requester rejects work in the file itself by filling in the last column.
    rejected = (table["AssignmentStatus"].str.casefold() == "rejected") | (table["Reject"] != "")
    # MTurk writes {} for a field that was left empty.
    table = replace(table, frame=table.frame.replace("{}", ""))
    pairs = _numbered_pairs(table, request)
    requests = [replace(request, item=[item], label=[label]) for item, label in pairs]
    kept, left_out = table.without({"rejected": rejected})
    frames = [
        answers_frame(
            kept,
            each,
            item=kept["HITId"],
            annotator=kept["WorkerId"],
            label=kept[question(table, each, table.starting("Answer."), "Answer.")],
        )
        for each in requests or [request]
    ]
    return Answers(pd.concat(frames), left_out)


def _numbered_pairs(table: Table, request: Request) -> list[tuple[str, str]]:
    """Pair Input.id0 with Answer.QA0 and so on, if the answers come in such a series."""
    if request.label is not None and table.has(request.label[0]):
        return []
    answers = _series(table, "Answer.", request.label)
    inputs = _series(table, "Input.", request.item)
    paired = {
        stem: [name for name, inner in inputs.items() if inner.keys() == numbered.keys()]
        for stem, numbered in answers.items()
    }
    paired = {stem: names for stem, names in paired.items() if names}
    if not paired:
        return []
    label = table.only("label", list(paired))
    names = paired[label]
    if request.item is None:
        # Input.sentence1 and Input.sentence2 may be the two halves of one item.
        ids = [name for name in names if bare(name).endswith("id")]
        several = len(answers[label]) > 2
        names = ids or [name for name in names if several and is_name_for("item", name[6:])]
        if len(names) != 1:
            raise table.error(
                Message(
                    "If each row holds several items, name their series, as in {}. If it holds "
                    "several questions, choose one with {label=}.",
                    Keyword("item", paired[label][0]),
                )
            )
    return [(inputs[names[0]][number], column) for number, column in answers[label].items()]


def _series(table: Table, prefix: str, wanted: list[str] | None) -> dict[str, dict[int, str]]:
    """Columns that differ only in a number, by what they share."""
    series: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for name in table.starting(prefix):
        if found := _NUMBERED.fullmatch(name):
            series[found[1] + (found[3] or "")][int(found[2])] = name
    return {
        stem: numbered
        for stem, numbered in series.items()
        if len(numbered) > 1
        and (wanted is None or any(bare(stem) in (bare(w), bare(prefix + w)) for w in wanted))
    }
