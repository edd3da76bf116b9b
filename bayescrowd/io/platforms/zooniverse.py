"""Zooniverse's classifications, as they are exported or as its R scripts flatten them."""

from dataclasses import replace

from bayescrowd.io.long import read_long
from bayescrowd.io.platforms.export import answers_frame, question
from bayescrowd.io.request import Answers, Request
from bayescrowd.io.shapes.json_cells import entries, with_fields
from bayescrowd.io.table import Table


def matches(table: Table) -> bool:
    is_marked = table.has("subject_ids") or table.has("subject_id", "classification_id")
    return is_marked and table.has("user_name")


def read(table: Table, request: Request) -> Answers:
    """Each volunteer's answer to one task."""
    subject = table.find("subject_ids") or "subject_id"
    shown = table["annotations"]
    table, tasks = with_fields(table, table.find("annotations") or "annotations")
    if not tasks:
        # The column gold_standard marks an expert's rows, and holds no gold.
        roles = {"item": [subject], "annotator": ["user_name"]}
        roles |= {"gold": []} if table.has("gold_standard") else {}
        unset = {role: names for role, names in roles.items() if request.names(role) is None}
        return replace(read_long(table, request.naming(unset)), gaps=("NA",))
    workflow = table["workflow_id"]
    if workflow.nunique() > 1:
        # Every workflow numbers its tasks from T0.
        apart = {
            f"{each}.{task}": table[task].where(workflow == each, "")
            for each in workflow.unique()
            for task in tasks
        }
        table, tasks = table.with_columns(apart, tasks), list(apart)
    # A survey task keeps its follow-up questions beside the choice.
    tasks = [task for task in tasks if ".answers." not in task and ".filters." not in task]
    label = question(table, request, tasks, suffix=".choice", are_marked=True)
    if request.separator:
        # No tick is then an answer, but only from someone who was shown the task.
        prefixes = workflow + "." if workflow.nunique() > 1 else [""] * len(shown)
        asked = [
            any(f"{label}.".startswith(f"{flow}{each.get('task')}.") for each in entries(cell))
            for cell, flow in zip(shown, prefixes, strict=True)
        ]
        table = replace(table, frame=table.frame[asked])
    frame = answers_frame(
        table, request, item=table[subject], annotator=table["user_name"], label=table[label]
    )
    return Answers(frame)
