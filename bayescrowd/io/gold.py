"""Gold from a file of its own."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from bayescrowd.io.formats import open_table
from bayescrowd.io.names import named_for
from bayescrowd.io.questions import by_question
from bayescrowd.io.request import Request
from bayescrowd.io.shapes.options import is_marks
from bayescrowd.io.table import UNNAMED, Table


def read_gold(
    path: Path, request: Request, items: pd.Series, row_items: pd.Series | None = None
) -> pd.DataFrame:
    """The columns item and gold, as text.

    `items` are the ids that the labels have, and `row_items` is as in `Answers`.
    """
    alone = _alone(request)
    table = open_table(path, path.name, alone)
    first = table.columns[0]
    if len(table.columns) == 1 and row_items is not None:
        if not (named_for("gold", [first]) or named_for("label", [first])):
            table = open_table(path, path.name, replace(alone, header=["gold"]))
        return _by_row(table, row_items)
    if len(table.columns) == 2 and not named_for("item", [first]) and (items == first).any():
        table = open_table(path, path.name, replace(alone, header=False))
        return pd.DataFrame({"item": table["0"], "gold": table["1"]})
    return _by_item(table, request)


def read_gold_by_question(path: Path, request: Request) -> dict[object, pd.DataFrame]:
    """The same by question, from a row for each answer or a column for each question.

    Gold that lists each item's labels is under None.
    """
    table = open_table(path, path.name, _alone(request))
    named = [name for name in (request.question, "question") if name and table.like(name)]
    if named:
        groups = by_question(table, replace(request, question=named[0]))
        return {name: _by_item(rows, request) for name, rows in groups}
    keys = _item_columns(table, request)
    others = [name for name in table.columns if name not in keys]
    is_list = len(others) == 1 and not is_marks(table[others[0]], ["yes"])
    if request.separator and (is_list or named_for("gold", others) or named_for("label", others)):
        return {None: _by_item(table, request)}
    return {name: pd.DataFrame({"item": table.ids(keys), "gold": table[name]}) for name in others}


def _alone(request: Request) -> Request:
    return Request(item=request.item, label=request.label, encoding=request.encoding)


def _by_item(table: Table, request: Request) -> pd.DataFrame:
    keys = _item_columns(table, request)
    others = [name for name in table.columns if name not in keys]
    named = [name for name in map(table.find, request.label or ()) if name in others]
    found = named_for("gold", others) or named or named_for("label", others) or others
    if len(found) != 1:
        raise table.error("No one column is clearly the gold. Name that column 'gold'.")
    return pd.DataFrame({"item": table.ids(keys), "gold": table[found[0]]})


def _by_row(table: Table, row_items: pd.Series) -> pd.DataFrame:
    gold = table[table.columns[0]]
    if len(gold) != len(row_items):
        raise table.error(
            f"It has {len(gold):,} values for {len(row_items):,} rows of labels. Give one a row, "
            "with NA where there is none, or add a column 'item'."
        )
    return pd.DataFrame({"item": row_items.array, "gold": gold.array}, gold.index)


def _item_columns(table: Table, request: Request) -> list[str]:
    if request.item and table.has(*request.item):
        return table.named("item", request.item)
    found = named_for("item", table.columns)
    first = table.columns[0]
    if not found and (len(table.columns) == 2 or first.startswith(UNNAMED)):
        found = [name for name in table.columns if not named_for("gold", [name])][:1]
    if len(found) != 1:
        raise table.error("No one column is clearly the item. Name that column 'item'.")
    return found
