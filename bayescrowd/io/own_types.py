"""What a user's DataFrame has typed already keeps its type."""

from typing import Any

import pandas as pd

from bayescrowd.annotations.cells import cell_text, text_column
from bayescrowd.io.guesses import check_long
from bayescrowd.io.long import candidates, covariate_cells, long_columns, spare_columns
from bayescrowd.io.notation import Notation
from bayescrowd.io.request import Request
from bayescrowd.io.shapes import unfolded
from bayescrowd.io.side_columns import typed_column
from bayescrowd.io.table import Table
from bayescrowd.io.wide import is_wide


def own_columns(frame: pd.DataFrame, table: Table, request: Request) -> dict[str, Any] | None:
    """A long frame's own names for its columns, if each role has just one."""
    if request.question is not None or request.separator is not None:
        return None
    if len(request.label or ()) > 1:
        return None
    if unfolded(table, request)[0] is not table or is_wide(table, request):
        return None
    found = long_columns(table, request)
    if any(len(names) > 1 for names in found.values()):
        return None
    covariate_cells(table, request, found)
    check_long(table, request, found, spare_columns(table, request, found))
    own = {cell_text(name): name for name in frame.columns}
    return {role: own.get(names[0]) for role, names in found.items() if names}


def own_covariates(frame: pd.DataFrame, table: Table, request: Request) -> dict[str, pd.Series]:
    """The covariates as a frame has them."""
    columns = {cell_text(name): column for name, column in frame.items()}
    found = {name: table.like(name) or "" for name in request.covariates}
    return {name: columns[at].infer_objects() for name, at in found.items() if at and at in columns}


def typed_covariate(
    name: str, text: pd.Series, own: pd.Series | None, notation: Notation
) -> pd.Series:
    """Type a covariate's text. One that had a type in the user's frame gets that back."""
    if own is None or own.dtype == object or isinstance(own.dtype, pd.StringDtype):
        return typed_column(name, text, notation)
    by_text = own.set_axis(text_column(own))
    return by_text[~by_text.index.duplicated()].reindex(text.array).set_axis(text.index)


def own_types_of(
    frame: pd.DataFrame, table: Table, request: Request, questions: list[Any]
) -> tuple[dict[str, pd.Index], dict[Any, list[Any]]]:
    """For several questions: the ids of each role, and the classes of any that are ordered."""
    columns = {cell_text(name): column for name, column in frame.items()}
    others = table.with_columns({}, [table.like(request.question or "") or ""])

    def column_of(role: str) -> Any:
        is_one = len(request.names(role) or [""]) == 1 and table.has(*request.names(role) or ())
        names = candidates(others, request, role) if is_one else []
        return columns.get(names[0]) if len(names) == 1 else None

    found = {role: column_of(role) for role in ("item", "annotator")}
    ids = {
        role: pd.Index(at.dropna().unique().tolist())
        for role, at in found.items()
        if at is not None
    }
    labels = {
        name: column_of("label") if request.question else columns.get(table.like(str(name)) or "")
        for name in questions
    }
    types = {name: column.dtype for name, column in labels.items() if column is not None}
    ordered = {name: at for name, at in types.items() if getattr(at, "ordered", False)}
    return ids, {name: list(at.categories) for name, at in ordered.items()}
