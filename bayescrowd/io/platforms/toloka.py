"""Toloka's assignment results."""

from bayescrowd.io.platforms.export import answers_frame, question
from bayescrowd.io.request import Answers, Request
from bayescrowd.io.table import Table

_NOT_DONE = ("rejected", "expired", "skipped", "active")


def matches(table: Table) -> bool:
    return table.has("ASSIGNMENT:worker_id") and bool(table.starting("OUTPUT:"))


def read(table: Table, request: Request) -> Answers:
    """Each finished task's output, with the control tasks' answers as gold."""
    label = question(table, request, table.starting("OUTPUT:"), "OUTPUT:", are_marked=True)
    status = table["ASSIGNMENT:status"].str.casefold()
    # A requester rejects work in the file itself by filling in a verdict.
    status = status.mask(table["ACCEPT:verdict"] == "-", "rejected")
    table, left_out = table.without({reason: status == reason for reason in _NOT_DONE})
    keys = ["ASSIGNMENT:task_id"] if table.has("ASSIGNMENT:task_id") else table.starting("INPUT:")
    frame = answers_frame(
        table,
        request,
        item=table.ids(keys or table.named("item", request.item or ["ASSIGNMENT:task_id"])),
        annotator=table["ASSIGNMENT:worker_id"],
        label=table[label],
        gold=table["GOLDEN:" + label.partition(":")[2]],
    )
    return Answers(frame, left_out)
