"""Argilla's flattened records."""

from bayescrowd.io.platforms.export import answers_frame, question
from bayescrowd.io.request import Answers, Request
from bayescrowd.io.shapes.lists import with_a_row_a_person
from bayescrowd.io.shapes.unfolding import submitted
from bayescrowd.io.table import Table

_ANSWERS = ".responses"


def matches(table: Table) -> bool:
    return table.has("id") and bool(_questions(table))


def read(table: Table, request: Request) -> Answers:
    """Each submitted response. A model's suggestions are no one's labels."""
    label = question(table, request, _questions(table), suffix=_ANSWERS, are_marked=True)
    people = table.named("label", [f"{label}.users"])[0]
    status = table.starting(f"{label}.status")
    table, left_out = submitted(with_a_row_a_person(table, people, [label, *status]), status)
    frame = answers_frame(
        table, request, item=table["id"], annotator=table[people], label=table[label]
    )
    return Answers(frame, left_out)


def _questions(table: Table) -> list[str]:
    return [n for n in table.columns if n.endswith(_ANSWERS) and table.has(f"{n}.users")]
