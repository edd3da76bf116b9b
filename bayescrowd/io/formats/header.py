"""Find the row of column names among titles, comments and notes."""

from collections.abc import Sequence

from bayescrowd.errors import Message, some
from bayescrowd.io.names import POSSIBLE, USUAL, bare, is_name_for
from bayescrowd.io.request import Request

ROWS_SEARCHED = 200
# An item, an annotator and a label: only a header names all three.
SURELY_HEADER = 3

type Row = Sequence[str]


def roles_named(row: Row, request: Request) -> int:
    """How many of the item, annotator, label and gold this row has a column name for."""
    cells = {bare(cell) for cell in row if cell}
    return sum(
        not all(map(cells.isdisjoint, (USUAL[role], POSSIBLE[role], map(bare, named))))
        for role in USUAL
        for named in [request.names(role) or ()]
    )


def filled(row: Row) -> int:
    return sum(map(bool, row))


def is_comment(row: Row) -> bool:
    """A row that starts with #, unless that is a column's name, as "#" and "#id" are."""
    first = row[0] if row else ""
    is_name = first == "#" or (" " not in first and is_name_for("item", first))
    return first.startswith("#") and not is_name


def header_row(rows: Sequence[Row], request: Request) -> int:
    """The first row that is about as full as the table, unless another names more columns."""
    fullest = max((filled(row) for row in rows if not is_comment(row)), default=0)
    full = (at for at, row in enumerate(rows) if 2 * filled(row) > fullest and not is_comment(row))
    best = next(full, 0)
    most = roles_named(rows[best], request)
    for at, row in sorted(enumerate(rows), key=lambda each: is_comment(each[1])):
        if most >= SURELY_HEADER and (at > best or is_comment(row)):
            break
        named = roles_named(row, request)
        if is_comment(row):
            # NumPy writes its header as a comment.
            is_likelier = filled(row) == fullest and is_name_for("item", row[0])
        else:
            is_likelier = filled(row) > filled(rows[best])
        if named > most and (is_likelier or named >= SURELY_HEADER):
            best, most = at, named
    return best


def split_header(
    rows: Sequence[Row], numbers: Sequence[int], request: Request
) -> tuple[list[str] | None, int]:
    """The column names, or None if they go by position, and the first row of data.

    `rows` are the first rows of a file, and `numbers` are their line or row numbers.
    """
    if not any(map(filled, rows)):
        raise ValueError("It is empty. Export it again.")
    header = request.header
    if header is True:
        at = header_row(rows, request)
        return list(rows[at]), at + 1
    if header is not False and isinstance(header, int):
        if header + 1 not in numbers:
            raise ValueError(Message("No row starts after {} lines. Check {header=}.", header))
        at = numbers.index(header + 1)
        return list(rows[at]), at + 1
    at = next((at for at, row in enumerate(rows) if _is_data(row, rows)), 0)
    if roles_named(rows[at], Request()) >= SURELY_HEADER:
        raise ValueError(
            Message("It does have a header ({}). Leave out {header=}.", some(rows[at]))
        )
    return None if header is False else list(header), at


def _is_data(row: Row, rows: Sequence[Row]) -> bool:
    """Tell data from titles where there is no header. "#1" may be an id, unlike "# one"."""
    if filled(row) != 1:
        return filled(row) > 1 and not row[0].startswith("# ")
    # A wide table's first item may have just one label.
    cell = max(row)
    is_label = all(filled(other) < 2 for other in rows) or any(
        cell in other for other in rows if filled(other) > 1
    )
    return is_label or cell.lstrip("-").replace(".", "").isdigit()
