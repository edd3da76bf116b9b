"""The long layout: one row a label."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from pathlib import PurePath

import pandas as pd

from bayescrowd.errors import Keyword, Message, joined, some
from bayescrowd.io.guesses import check_long
from bayescrowd.io.names import USUAL, bare, named_for
from bayescrowd.io.request import COVARIATE, FILE, Answers, Request
from bayescrowd.io.table import UNNAMED, Table

# The ActiveCrowdToolkit's order, for files with no header.
_BY_POSITION = {"annotator": "0", "item": "1", "label": "2", "gold": "3"}


def candidates(table: Table, request: Request, role: str) -> list[str]:
    """The columns that the user named for a role, or else those whose names suggest it."""
    if (names := request.names(role)) is not None:
        return [] if _is_file(table, request, role) else table.named(role, names)
    taken = {bare(name) for other in USUAL for name in request.names(other) or ()}
    covariates = covariate_columns(table, request).values()
    free = [name for name in table.columns if name not in covariates]
    if request.header is False:
        is_rearranged = any(
            request.names(other) not in (None, [], [at]) for other, at in _BY_POSITION.items()
        )
        return [] if is_rearranged else [at for at in [_BY_POSITION[role]] if at in free]
    return named_for(role, (name for name in free if bare(name) not in taken))


def covariate_columns(table: Table, request: Request) -> dict[str, str]:
    """Each covariate's column, by the name that the user gave it."""
    return dict(zip(request.covariates, table.named("covariates", request.covariates), strict=True))


def covariate_cells(
    table: Table, request: Request, roles: Mapping[str, Sequence[Hashable]]
) -> dict[str, pd.Series]:
    """The covariates' columns of `Answers`. `roles` gives the columns that are taken."""
    found = covariate_columns(table, request)
    for role, columns in roles.items():
        if len(columns) == 1 and columns[0] in found.values():
            raise table.error(
                Message("{!r} is the {} column. Take it out of {covariates=}.", columns[0], role)
            )
    return {COVARIATE + name: table[column] for name, column in found.items()}


def _is_file(table: Table, request: Request, role: str) -> bool:
    return role == "annotator" and request.annotator == [FILE] and not table.has(FILE)


def gold_column(table: Table, request: Request) -> list[str]:
    """The column of gold, if there is one."""
    found = candidates(table, request, "gold")
    return [table.only("gold", found)] if found else []


def long_columns(table: Table, request: Request, by_file: bool = False) -> dict[str, list[str]]:
    """The columns for each role. With `by_file`, the annotator needs none."""
    request.require_one_label()
    found = {role: candidates(table, request, role) for role in ("item", "annotator", "label")}
    unknown = [role for role in found if not found[role] and not (by_file and role == "annotator")]
    if unknown:
        is_headerless = len(unknown) == len(found) and request.header is True
        raise table.error(
            Message(
                "No column is clearly the {}. Choose with {}; or give {layout='wide'} if each "
                "annotator has a column{}.",
                " or the ".join(unknown),
                joined(", ", map(Keyword, unknown)),
                Message("; or {header=False} if there is no header") if is_headerless else "",
            )
        )
    for role, columns in found.items():
        if columns and (request.names(role) is None or role == "label"):
            table.only(role, columns)
    found["gold"] = gold_column(table, request)
    used = [name for columns in found.values() for name in columns]
    if len(set(used)) < len(used):
        raise table.error(
            Message("One column is named for two roles. Check {item=}, {annotator=} and {label=}.")
        )
    return found


def spare_columns(table: Table, request: Request, roles: Mapping[str, Sequence[str]]) -> list[str]:
    """The named columns that hold no role and no covariate."""
    used = {*chain(*roles.values()), *covariate_columns(table, request).values()}
    return [name for name in table.columns if name not in used and not name.startswith(UNNAMED)]


def read_long(table: Table, request: Request, person: str | None = None) -> Answers:
    """Take the labels from a long table, all by one person if one is given."""
    columns = long_columns(table, request, by_file=person is not None)
    # Files joined end to end repeat their header, with any byte-order mark.
    again = table[columns["label"][0]] == columns["label"][0]
    if again.any():
        again &= table[columns["item"][0]].str.removeprefix("\ufeff") == columns["item"][0]
    table, left_out = table.without({"repeated header": again})
    check_long(table, request, columns, spare_columns(table, request, columns))
    cells = {role: table.ids(names) for role, names in columns.items() if names}
    frame = pd.DataFrame(cells | covariate_cells(table, request, columns), copy=False)
    return Answers(frame if person is None else frame.assign(annotator=person), left_out)


def is_file_a_person(tables: Sequence[tuple[Table, Request]]) -> bool:
    """Whether each file is one annotator's: so the user says, or nothing else in them can be."""
    if all(_is_file(table, request, "annotator") for table, request in tables):
        return True
    if len(tables) == 1 or any(request.layout == "wide" for _, request in tables):
        return False
    for table, request in tables:
        if candidates(table, request, "annotator") or not candidates(table, request, "label"):
            return False
    for table, request in tables:
        if len(request.label or ()) > 1:
            raise table.error(
                Message(
                    "If the listed columns are annotators, give them as {annotator=[...]}. If they "
                    "are questions, and each file is one person's, add {}.",
                    Keyword("annotator", FILE),
                )
            )
        if others := spare_columns(table, request, long_columns(table, request, by_file=True)):
            raise table.error(
                Message(
                    "The annotator could be in {}. Choose with {annotator=}, or give {} if each "
                    "file is one person's.",
                    some(others),
                    Keyword("annotator", FILE),
                )
            )
    return True


def people_of(sources: Sequence[str]) -> dict[str, str]:
    """Name the person behind each file: by the file's name, with its folder if that is needed."""
    stems = [PurePath(source).stem for source in sources]
    for source, stem in zip(sources, stems, strict=True):
        if bare(stem) in USUAL["gold"]:
            raise ValueError(
                Message("{} would count as an annotator. Give it as {gold=}, or rename it.", source)
            )
    return dict(zip(sources, stems if len(set(stems)) == len(stems) else sources, strict=True))
