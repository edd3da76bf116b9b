"""Prodigy's `db-out`."""

from bayescrowd.errors import Message
from bayescrowd.io.platforms.export import answers_frame, each_value, question
from bayescrowd.io.platforms.prodigy_sessions import people
from bayescrowd.io.request import Answers, Request
from bayescrowd.io.shapes.json_cells import entries
from bayescrowd.io.table import Table

_ASKED = ("label", "question", "options")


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
    # One text that is asked about in several ways is several questions.
    asking = [*_ASKED, "spans"] if is_yes_no else _ASKED
    asked = table.with_columns({"options": each_value(table["options"], _in_order)}, [])
    if any(asked.varies_within(name, item) for name in asking if name != label):
        item = table["_task_hash"]
    annotator = table["_session_id"] if request.annotator else people(table, item)
    frame = answers_frame(table, request, item=item, annotator=annotator, label=table[label])
    return Answers(frame, left_out)


def _in_order(options: str) -> str:
    """Shuffled options ask the same question."""
    ids = (each.get("id") if isinstance(each, dict) else each for each in entries(options))
    return repr(sorted(map(str, ids)))
