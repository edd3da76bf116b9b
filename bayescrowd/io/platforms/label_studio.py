"""Label Studio's JSON, JSON-MIN and CSV exports."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from bayescrowd.annotations.cells import cell_text
from bayescrowd.io.names import is_aside, is_name_for, named_for
from bayescrowd.io.notation import loose_numbers
from bayescrowd.io.platforms.export import (
    answers_frame,
    each_value,
    files_of,
    is_true,
    people_by_file,
    question,
)
from bayescrowd.io.request import Answers, Request
from bayescrowd.io.shapes.json_cells import entries, fields_of, parsed
from bayescrowd.io.table import Table

_ABOUT = ("created_at", "updated_at", "lead_time", "was_cancelled", "skipped", "ground_truth")
_BOOKKEEPING = frozenset(["id", "annotator", "annotation_id", "agreement", *_ABOUT])
# The controls that give one label, by the key under which each keeps it.
_ANSWER_KEYS = ("choices", "rating", "number", "taxonomy")
_PROSE_OR_PATH = r"\s\S+\s|/.*/|\.[A-Za-z]\w{1,3}$"
_MANY_TASKS = 20
_UPLOAD = r"^/data/upload/(\d+/)?[0-9a-f]{8}-"


def matches(table: Table) -> bool:
    is_flat = table.has("id", "annotator", "annotation_id", "lead_time")
    return is_flat or (table.has("id", "data") and bool(_nested(table)))


def _nested(table: Table) -> list[str]:
    """The columns that list a task's annotations. Before version 1.0 they were completions."""
    return [name for name in ("annotations", "completions") if table.has(name)]


def read(table: Table, request: Request) -> Answers:
    """Each annotation that was not cancelled. One marked as ground truth is gold as well."""
    if is_nested := bool(table.has("data") and _nested(table)):
        table, inputs, questions = _flatten(table)
    else:
        inputs, questions = _split_fields(table)
    name = question(table, request, questions, are_marked=is_nested)
    item, annotator = _identify(table, [field for field in inputs if field != name])
    label = each_value(table[name], _answer)
    is_cancelled = is_true(table["was_cancelled"]) | is_true(table["skipped"])
    gold = label.where(is_true(table["ground_truth"]), "")
    frame = answers_frame(table, request, item=item, annotator=annotator, label=label, gold=gold)
    return Answers(frame[~is_cancelled], {"cancelled": int(is_cancelled.sum())})


def _flatten(tasks: Table) -> tuple[Table, list[str], list[str]]:
    """One row an annotation, as in JSON-MIN. Also gives the input and the question columns."""
    records, rows = [], []
    inputs: dict[str, None] = {}
    questions: dict[str, None] = {}
    listed = tasks["annotations"].where(tasks["annotations"] != "", tasks["completions"])
    cells = zip(tasks["id"], tasks["data"], listed, strict=True)
    for at, (task, data, annotations) in enumerate(cells):
        try:
            fields = parsed(data) or {}
            for annotation in entries(annotations):
                answers = defaultdict(list)
                for result in annotation.get("result") or ():
                    answers[result["from_name"]].append(result["value"])
                about = {
                    "id": task,
                    "annotator": annotation.get("completed_by"),
                } | {key: annotation.get(key) for key in _ABOUT}
                # An input may share its name with a question, or with one of the keys above.
                records.append({f"data.{k}": v for k, v in fields.items()} | answers | about)
                rows.append(at)
                inputs |= dict.fromkeys(f"data.{key}" for key in fields)
                questions |= dict.fromkeys(answers)
        except (TypeError, KeyError, AttributeError):
            raise tasks.error(
                f"Task {task} is not as Label Studio writes one. Export the project again."
            ) from None
    if not records:
        raise tasks.error("No task has an annotation yet. Export the project again later.")
    frame = pd.DataFrame(fields_of(records))
    flat = replace(tasks, frame=frame.set_axis(tasks.frame.index[rows]))
    single = [name for name in questions if flat[name].str.contains("|".join(_ANSWER_KEYS)).any()]
    return flat, list(inputs), single or list(questions)


def _split_fields(table: Table) -> tuple[list[str], list[str]]:
    """Tell inputs from questions in a flat export, which does not mark them."""
    fields = [name for name in table.columns if name.casefold() not in _BOOKKEEPING]
    task = files_of(table) + "/" + table["id"]
    varying = [name for name in fields if table.varies_within(name, task)]
    inputs = [name for name in fields if name not in varying]
    varying = [name for name in varying if not is_aside(name)]
    # Where nobody differs, an answer too may happen to tell a few tasks apart.
    doubtful = [
        name
        for name in inputs
        if not _tells_tasks_apart(table, table[name]) or not (varying or _is_content(table[name]))
    ]
    questions = varying + [name for name in doubtful if not is_aside(name)]
    return inputs, questions or named_for("label", fields)


def _is_content(column: pd.Series) -> bool:
    """Whether a column is plainly what was shown: by its name, or as prose, paths or many ids."""
    cells = column[column != ""].drop_duplicates()
    are_ids = len(cells) > _MANY_TASKS and np.isnan(loose_numbers(cells)).all()
    is_shown = cells.str.contains(_PROSE_OR_PATH) & ~cells.str.startswith(("{", "["))
    return bool(is_name_for("item", str(column.name)) or are_ids or is_shown.mean() > 0.5)


def _tells_tasks_apart(table: Table, content: pd.Series) -> bool:
    tasks = pd.DataFrame({"file": files_of(table), "id": table["id"], "content": content})
    return not tasks.drop_duplicates().duplicated(["file", "content"]).any()


def _identify(table: Table, inputs: list[str]) -> tuple[pd.Series, pd.Series]:
    """The item and the annotator. Their ids mean nothing outside one project."""
    item, annotator = table["id"], each_value(table["annotator"], _person)
    files = files_of(table)
    # The oldest exports do not say who annotated.
    if (annotator == "").all():
        annotator = people_by_file(table)
    if files.nunique() == 1:
        return item, annotator
    shown = replace(table, frame=table.frame[inputs].replace(_UPLOAD, "", regex=True))
    keys = [name for name in inputs if _tells_tasks_apart(table, shown[name])][:1]
    if keys:
        pairs = pd.DataFrame({"id": item, "content": shown[keys[0]]}).drop_duplicates()
        if not (pairs["id"].is_unique and pairs["content"].is_unique):
            item = shown[keys[0]]
    done = pd.DataFrame(
        {"item": item, "annotator": annotator, "file": files, "time": table["created_at"]}
    )[annotator != ""]
    # Two exports of one project repeat an annotation, time and all. Two people do not.
    done = done.drop_duplicates(["item", "annotator", "time"])
    is_one_each = (done.groupby("file")["annotator"].nunique() == 1).all()
    is_id_shared = (done.groupby(["item", "annotator"])["file"].nunique() > 1).any()
    return item, people_by_file(table) if is_one_each and is_id_shared else annotator


def _person(cell: str) -> str:
    """The id alone, where an export gives a person's name and address too."""
    person = parsed(cell)
    return cell_text(person.get("id") or person.get("email")) if isinstance(person, dict) else cell


def _answer(cell: str) -> str:
    """The label inside a result such as {"choices": ["cat"]} or [{"rating": 4}]."""
    value = listed[0] if len(listed := entries(cell)) == 1 else None
    if not isinstance(value, dict):
        return cell
    for key in _ANSWER_KEYS:
        if key in value:
            answer = value[key]
            if key == "taxonomy" and isinstance(answer, list):
                answer = [" > ".join(map(str, path)) for path in answer]
            return cell_text(answer)
    return cell
