"""What every platform's reader shares."""

import hashlib
import re
from collections.abc import Callable, Sequence

import pandas as pd

from bayescrowd.io.long import covariate_cells, covariate_columns, gold_column, people_of
from bayescrowd.io.names import is_aside
from bayescrowd.io.request import FILE, Request, SeveralQuestionsError
from bayescrowd.io.shapes.json_cells import entries
from bayescrowd.io.table import Table

_ADDRESS = re.compile(r".+@.+\..+|\d{1,3}(\.\d{1,3}){3}")
_MOST_OPTIONS = 100


def question(
    table: Table,
    request: Request,
    found: Sequence[str],
    prefix: str = "",
    suffix: str = "",
    are_marked: bool = False,
) -> str:
    """The column of answers: the one that the user named, or the only one that has any.

    Where the platform marks which columns are questions, and all are closed ones, all are read.
    """
    request.require_one_label()
    if request.label is not None:
        names = [table.find(prefix + name + suffix) or name for name in request.label]
        return table.only("label", table.named("label", names))
    taken = covariate_columns(table, request).values()
    found = [name for name in found if name not in taken and (table[name] != "").any()]
    if are_marked and len(found) > 1 and all(_is_closed(table[name]) for name in found):
        short = [name.removeprefix(prefix).removesuffix(suffix) for name in found]
        raise SeveralQuestionsError(dict(zip(short, found, strict=True)))
    return table.only("label", found)


def _is_closed(column: pd.Series) -> bool:
    """Whether its answers are a few that come up again, unlike free text or regions."""
    given = [str(answer) for cell in column.tolist() for answer in entries(cell)]
    return not is_aside(str(column.name)) and len(set(given)) <= min(_MOST_OPTIONS, len(given) / 2)


def is_true(column: pd.Series) -> pd.Series:
    return column.str.casefold() == "true"


def files_of(table: Table) -> pd.Series:
    """The file that each row came from."""
    rows = table.frame.index
    return pd.Series(rows.get_level_values(0) if rows.nlevels > 1 else table.source, rows, "str")


def people_by_file(table: Table) -> pd.Series:
    """Each row's annotator, where a file is a person."""
    files = files_of(table)
    return files.map(people_of(files.unique().tolist()))


def each_value(column: pd.Series, change: Callable[[str], str]) -> pd.Series:
    """Change each distinct cell once."""
    return column.map({value: change(value) for value in column.unique()}).astype("str")


def answers_frame(
    table: Table,
    request: Request,
    *,
    item: pd.Series,
    annotator: pd.Series,
    label: pd.Series,
    gold: pd.Series | None = None,
) -> pd.DataFrame:
    """The platform's own columns, but for those that the user chose, and the covariates."""
    if request.item:
        item = table.ids(table.named("item", request.item))
    if request.annotator == [FILE] and not table.has(FILE):
        annotator = people_by_file(table)
    elif request.annotator:
        annotator = table.ids(table.named("annotator", request.annotator))
    else:
        annotator = each_value(annotator, without_address)
    if request.gold is not None:
        gold = next((table[name] for name in gold_column(table, request)), None)
    cells = {"item": item, "annotator": annotator, "label": label}
    cells |= {} if gold is None else {"gold": gold}
    roles = {role: [column.name] for role, column in cells.items()}
    return pd.DataFrame(cells | covariate_cells(table, request, roles))


def without_address(annotator: str) -> str:
    """Stand in for an e-mail or IP address, with the same id in every file."""
    if not _ADDRESS.fullmatch(annotator):
        return annotator
    return "annotator-" + hashlib.sha256(annotator.casefold().encode()).hexdigest()[:12]
