"""The full report of CrowdFlower, which became Figure Eight and then Appen."""

from bayescrowd.io.platforms.export import answers_frame, is_true, question
from bayescrowd.io.request import Answers, Request
from bayescrowd.io.table import Table


def matches(table: Table) -> bool:
    return table.has("_unit_id", "_worker_id")


def read(table: Table, request: Request) -> Answers:
    """Each trusted judgment, with the test questions' answers as gold."""
    # The job's inputs stand among its questions, but are the same in all of a unit's rows.
    questions = [
        name
        for name in table.columns
        if request.label is None
        and not name.startswith("_")
        and (table.has(f"{name}_gold") or table.varies_within(name, table["_unit_id"]))
    ]
    label = question(table, request, questions)
    table, left_out = table.without({"tainted": is_true(table["_tainted"])})
    # Ticked boxes stand one a line.
    mark = request.separator or "|"
    gold = table[f"{label}_gold"]
    if request.separator and table[label].str.contains("[\r\n]").any():
        gold = gold.str.replace("[\r\n]+", mark, regex=True)
    # A test question may accept several answers, one a line. None of them is then the truth.
    is_open = gold.str.replace(mark, "").str.contains("[\r\n]")
    if request.gold is None:
        left_out["gold that accepts several answers"] = table["_unit_id"][is_open].nunique()
    frame = answers_frame(
        table,
        request,
        item=table["_unit_id"],
        annotator=table["_worker_id"],
        label=table[label].str.replace("[\r\n]+", mark, regex=True),
        gold=gold.where(~is_open, ""),
    )
    return Answers(frame, left_out)
