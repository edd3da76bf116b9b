"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from bayescrowd.annotations.cells import cell_text, text_column
from bayescrowd.errors import some
from bayescrowd.io import limits
from bayescrowd.io.formats.header import roles_named
from bayescrowd.io.formats.nested import is_nested, read_nested
from bayescrowd.io.request import Request
from bayescrowd.io.table import Table

_SPACE = re.compile(r"\s*")
_TOO_DEEP = (
    f"It nests over {limits.MAX_NESTING} levels deep, which is the limit. "
    "Save it as a list of records, each with an item, an annotator and a label."
)


def read_json(source: str, text: str, request: Request) -> Table:
    """Read records, numbered by their lines or by their places in a list."""
    documents = list(_documents(text))
    _check_nesting([document for _, document in documents])
    if len(documents) == 1 and is_nested(whole := documents[0][1], request):
        return read_nested(source, whole, request)
    if len(documents) == 1 and (listed := _records(documents[0][1], request)) is not None:
        documents = list(enumerate(listed, 1))
    for number, record in documents:
        if not isinstance(record, dict):
            raise ValueError(
                f"Record {number} is not an object. Write each as "
                '{"item": ..., "annotator": ..., "label": ...}.'
            )
    numbers = [number for number, _ in documents]
    records = [record for _, record in documents]
    keys = list({key: None for record in records for key in record})
    limits.check_cells(len(records), len(keys))
    columns = [text_column(record.get(key) for record in records) for key in keys]
    return Table.of(source, [cell_text(key) for key in keys], columns, numbers)


def _documents(text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with the line on which it starts."""
    decoder = json.JSONDecoder()
    line, start, end = 1, 0, 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line += text.count("\n", start, space.end())
        start = space.end()
        try:
            document, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise ValueError(_TOO_DEEP) from None
        except json.JSONDecodeError as error:
            raise ValueError(f"It is not valid JSON: {error}. Mend it, or export again.") from None
        yield line, document


def _check_nesting(level: list[Any]) -> None:
    for _ in range(limits.MAX_NESTING + 1):
        level = [value for value in level if isinstance(value, list | dict)]
        if not level:
            return
        level = [
            inner for value in level for inner in (value.values() if type(value) is dict else value)
        ]
    raise ValueError(_TOO_DEEP)


def _records(whole: Any, request: Request) -> list[Any] | None:
    """The records of a file that is one value, or None if that value is itself a record."""
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else None
    names, rows = whole.get("columns"), whole.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(type(r) is list for r in rows):
        return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    if roles_named(list(whole), request) or all(type(each) is dict for each in whole.values()):
        return _by_column(whole)
    lists = [value for value in whole.values() if isinstance(value, list)]
    if len(lists) == 1:
        return lists[0]
    if not any(isinstance(value, list | dict) for value in whole.values()):
        return [{"item": item, "label": label} for item, label in whole.items()]
    raise ValueError(
        f"It is unclear what its keys ({some(whole)}) stand for. Save it as a list of records, "
        "each with an item, an annotator and a label."
    )


def _by_column(whole: dict[str, Any]) -> list[Any] | None:
    """Turn {column: [cells]} or {column: {row: cell}}, as pandas writes them, into records."""
    if all(isinstance(column, dict) for column in whole.values()):
        rows = {row: None for column in whole.values() for row in column}
        limits.check_cells(len(rows), len(whole))
        return [{name: column.get(row) for name, column in whole.items()} for row in rows]
    if not all(isinstance(column, list) for column in whole.values()):
        return None
    if len({len(column) for column in whole.values()}) > 1:
        raise ValueError("Its columns differ in length. Give each one cell a row.")
    return [dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True)]
