"""Choose how each table is read: as a platform's export, or in the long or the wide layout."""

from collections import Counter, defaultdict
from dataclasses import replace

import pandas as pd

from bayescrowd.io.long import is_file_a_person, people_of, read_long
from bayescrowd.io.platforms import platform_of
from bayescrowd.io.request import FILE, Answers, Request
from bayescrowd.io.shapes import unfolded
from bayescrowd.io.table import Table
from bayescrowd.io.wide import is_wide, read_wide

_ROLES = ("item", "annotator", "label")


def answers_in(tables: list[Table], request: Request) -> Answers:
    """Lay out each table. One platform's exports go together, since they explain each other."""
    plain, exports = [], defaultdict(list)
    for table in tables:
        if request.layout != "wide" and (platform := platform_of(table)):
            exports[platform].append(table)
        else:
            plain.append(table)
    parts = {
        group[0].source: platform.read(Table.stack(group), request)
        for platform, group in exports.items()
    }
    shaped = [unfolded(table, _asked_of(table, tables, request)) for table in plain]
    people = {}
    if shaped and is_file_a_person([(table, own) for table, own, _ in shaped]):
        people = people_of([table.source for table in plain])
    for table, own, left_out in shaped:
        if not people and is_wide(table, own):
            part = read_wide(table, own)
        else:
            part = read_long(table, own, people.get(table.source))
        parts[table.source] = replace(part, left_out=left_out | part.left_out)
    return next(iter(parts.values())) if len(parts) == 1 else joined_answers(parts)


def _asked_of(table: Table, tables: list[Table], request: Request) -> Request:
    """A filled-in list of requests has the usual names, whatever is said of the other files."""
    if not table.has(*_ROLES) or all(other.has(*_ROLES) for other in tables):
        return request
    absent = {
        role: None
        for role in _ROLES
        if (names := request.names(role)) not in (None, [FILE])
        and not (names and table.has(*names))
    }
    gold = request.gold if table.has(*request.gold or ()) else []
    return replace(request.naming(absent), gold=gold, layout=None)


def joined_answers(parts: dict[str, Answers]) -> Answers:
    """Those of several sources as one."""
    frames = [
        part.frame if part.frame.index.nlevels > 1 else pd.concat({source: part.frame})
        for source, part in parts.items()
    ]
    return Answers(
        pd.concat(frames).fillna(""),
        sum((Counter(part.left_out) for part in parts.values()), Counter()),
        pd.concat([part.unlabelled for part in parts.values()]),
        any(part.is_grid for part in parts.values()),
        [gap for part in parts.values() for gap in part.gaps],
    )
