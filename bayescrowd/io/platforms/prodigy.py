"""Prodigy's `db-out`."""

from bayescrowd.errors import Message
from bayescrowd.io.platforms.export import answers_frame, people_by_file, question
from bayescrowd.io.request import Answers, Request
from bayescrowd.io.table import Table


def matches(table: Table) -> bool:
    return table.has("_input_hash", "answer")


def read(table: Table, request: Request) -> Answers:
    """The option chosen in a choice task, or the button pressed in a yes/no task."""
    is_manual = table["_view_id"].str.endswith("_manual").any()
    if is_manual and request.label is None and not table.has("accept"):
        raise table.error(
            Message(
                "These tasks mark spans or regions, and the models take one label an item. If a "
                "column holds one, choose it with {label=}."
            )
        )
    label = question(table, request, ["accept" if table.has("accept") else "answer"])
    is_yes_no = label == table.find("answer")
    answer = table["answer"].str.casefold()
    unwanted = {"ignored": answer == "ignore"}
    table, left_out = table.without(
        unwanted if is_yes_no else unwanted | {"rejected": answer == "reject"}
    )
    item = table["_input_hash"]
    # One text asked about under several labels or spans is several questions.
    if is_yes_no and any(table.varies_within(name, item) for name in ("label", "spans")):
        item = table["_task_hash"]
    annotator = table["_annotator_id"].where(table["_annotator_id"] != "", table["_session_id"])
    if (annotator == "").any():
        annotator = annotator.where(annotator != "", people_by_file(table))
    frame = answers_frame(table, request, item=item, annotator=annotator, label=table[label])
    return Answers(frame, left_out)
