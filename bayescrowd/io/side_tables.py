"""Tables that describe the items or the annotators, from a file or a frame."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bayescrowd.annotations.cells import cell_text, text_column
from bayescrowd.errors import Keyword, Message, some
from bayescrowd.io.formats import open_table
from bayescrowd.io.ids import as_integers, matched
from bayescrowd.io.names import USUAL, bare, is_name_for
from bayescrowd.io.notation import Notation
from bayescrowd.io.platforms.export import without_address
from bayescrowd.io.request import Request
from bayescrowd.io.side_columns import typed_column
from bayescrowd.io.table import UNNAMED, Table


def as_side_file(given: Any, role: str) -> Path | None:
    """The file that `item_data=` or `annotator_data=` names, if it is one."""
    if not isinstance(given, str | os.PathLike):
        return None
    if not (path := Path(given).expanduser()).is_file():
        raise FileNotFoundError(
            Message("There is no file {}. Check {}.", path, Keyword(f"{role}_data"))
        )
    return path


def side_table(
    given: Any, role: str, ids: Iterable[Any], request: Request, decimal: str | None
) -> Any:
    """The table, indexed by the ids as the labels have them. `Annotations` checks the rest."""
    known = pd.Index(list(dict.fromkeys(ids)), dtype=object, tupleize_cols=False).infer_objects()

    def as_ids(text: Iterable[str]) -> pd.Index:
        found = pd.Index(matched(text, known), dtype=object, tupleize_cols=False)
        if role == "annotator":
            hidden = pd.Index(map(without_address, text), dtype=object)
            return found.where(found.isin(known) | ~hidden.isin(known), hidden)
        return found

    def holds_ids(text: pd.Series) -> bool:
        cells = text[text != ""].unique()
        return 2 * as_ids(cells).isin(known).sum() > min(len(cells), len(known))

    if isinstance(given, pd.Series) and given.name is not None:
        given = given.to_frame()
    if path := as_side_file(given, role):
        keys, frame = _from_file(path, role, request, decimal, holds_ids)
    elif isinstance(given, pd.DataFrame):
        keys, frame = _from_frame(given, role, request, holds_ids)
    else:
        return given
    if role == "item":
        _refuse_gold(frame.columns, request)
    return frame.set_axis(as_ids(keys))


def _from_file(
    path: Path,
    role: str,
    request: Request,
    decimal: str | None,
    holds_ids: Callable[[pd.Series], bool],
) -> tuple[pd.Series, pd.DataFrame]:
    alone = Request(item=request.item, annotator=request.annotator, encoding=request.encoding)
    table = open_table(path, path.name, alone)
    keys = _named_keys(table, role, request, holds_ids) or _unnamed_key(table, role, holds_ids)
    if not any(is_name_for(role, key) for key in keys) and holds_ids(pd.Series(keys[:1])):
        raise table.error("The first row is data. Add a row above it that names the columns.")
    ids = table.ids(keys)
    is_header = table[keys[0]].str.removeprefix("\ufeff") == keys[0]
    table, _ = table.without({"no row": (ids == "") | is_header | table.frame.duplicated()})
    notation = Notation(decimal=decimal, decimal_commas=table.decimal_commas)
    columns = {}
    for name in table.columns:
        if name not in keys and not name.startswith(UNNAMED):
            # `decimal` is said of the labels' file, and this one may come from another program.
            has_commas = table.decimal_commas or table[name].str.contains(",").any()
            own = notation if has_commas else replace(notation, decimal=None)
            try:
                columns[name] = typed_column(name, table[name], own)
            except ValueError as error:
                raise ValueError(Message("{}: {}", table.source, error)) from None
    return table.ids(keys), pd.DataFrame(columns, table.frame.index)


def _from_frame(
    frame: pd.DataFrame, role: str, request: Request, holds_ids: Callable[[pd.Series], bool]
) -> tuple[pd.Series, pd.DataFrame]:
    """The ids are in columns that are named for them, or else in the index."""
    named = {bare(name) for name in request.names(role) or ()}
    levels = [frame.index.get_level_values(at).to_series() for at in range(frame.index.nlevels)]
    # Only these become text, since a table of embeddings has hundreds of columns.
    cells = {
        name: text_column(column)
        for column in [*(column for _, column in frame.items()), *levels]
        if bare(name := cell_text(column.name)) in named or is_name_for(role, name)
    }
    table = Table(f"{role}_data", pd.DataFrame(cells))
    keys = _named_keys(table, role, request, holds_ids)
    if keys and (holds_ids(table.ids(keys)) or isinstance(frame.index, pd.RangeIndex)):
        return table.ids(keys), frame.loc[:, [cell_text(name) not in keys for name in frame]]
    cells = {str(at): text_column(level) for at, level in enumerate(levels)}
    table = replace(table, frame=pd.DataFrame(cells))
    return table.ids(table.columns), frame


def _named_keys(
    table: Table, role: str, request: Request, holds_ids: Callable[[pd.Series], bool]
) -> list[str]:
    """The columns that name the labels' ids too, or the one with a name for the role."""
    if (named := request.names(role)) and table.has(*named):
        return table.named(role, named)
    found = [name for name in table.columns if is_name_for(role, name)]
    usual = [name for name in found if bare(name) in USUAL[role]]
    holding = [name for name in usual or found if holds_ids(table[name])]
    return holding if len(holding) == 1 else usual if len(usual) == 1 else []


def _unnamed_key(table: Table, role: str, holds_ids: Callable[[pd.Series], bool]) -> list[str]:
    """The one column that holds the ids. Whole numbers may match by chance, so must stand first."""
    holding = [name for name in table.columns if holds_ids(table[name])]
    if len(holding) == 1:
        cells = table[holding[0]]
        if holding == table.columns[:1] or as_integers(cells[cells != ""]) is None:
            return holding
    raise table.error(f"No one column clearly holds the {role}s' ids. Name that column {role!r}.")


def _refuse_gold(columns: pd.Index, request: Request) -> None:
    golden = USUAL["gold"] | {bare(name) for name in request.gold or ()}
    found = [
        name
        for name in map(cell_text, columns)
        if bare(name) in golden or name.casefold().endswith("_gold") or name.startswith("GOLDEN:")
    ]
    if found:
        raise ValueError(
            Message(
                "{item_data=} has the column {}, so a model would see the gold. Take it out and "
                "give it as {gold=}, or rename it if it is not the gold.",
                some(found),
            )
        )
