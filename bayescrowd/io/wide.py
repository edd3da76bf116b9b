"""The wide layout: one row an item, and one column an annotator."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from math import isfinite

import numpy as np
import pandas as pd

from bayescrowd.annotations.cells import text_column
from bayescrowd.errors import Message, Phrase, some
from bayescrowd.io.guesses import check_wide
from bayescrowd.io.long import candidates, gold_column
from bayescrowd.io.names import USUAL, bare, is_aside, is_name_for
from bayescrowd.io.notation import GAPS, loose_numbers
from bayescrowd.io.request import Answers, Request
from bayescrowd.io.table import UNNAMED, Table


def is_wide(table: Table, request: Request) -> bool:
    """Whether to try the wide layout: so the user says, or no name suggests the long one."""
    if request.layout is not None:
        return request.layout == "wide"
    if request.label is not None:
        return len(request.label) > 1
    if request.annotator is not None:
        return len(request.annotator) > 1 and not candidates(table, request, "label")
    if request.header is False:
        return False
    return not (candidates(table, request, "annotator") or candidates(table, request, "label"))


def read_wide(table: Table, request: Request) -> Answers:
    """Take the labels from a wide table. An empty cell is no label."""
    if request.covariates:
        raise table.error(
            Message(
                "A wide table has no column that describes each label. Leave out {covariates=}, "
                "and give what describes the items as {item_data=}; or, if a row is one label, "
                "name its columns with {item=}, {annotator=} and {label=}."
            )
        )
    gold = gold_column(table, request) if request.header is not False or request.gold else []
    first = table[table.columns[0]]
    rest_empty = (table.frame.iloc[:, 1:] == "").all(axis=1)
    # Files joined end to end repeat their header. Numbers may equal it by chance.
    again = (table.frame.iloc[:, 1:] == table.columns[1:]).all(axis=1) & (request.header is True)
    again &= (first.str.removeprefix("\ufeff") == table.columns[0]) & np.isnan(loose_numbers(first))
    table, _ = table.without({"no row": again | (first.str.startswith(("# ", "```")) & rest_empty)})
    if (people := _column_of_annotators(table, request)) is not None:
        return _read_transposed(table, request, people)
    keys, columns = _choose_columns(table, request, gold)
    table, left_out = table.without({"row of totals": _totals(table, keys, columns)})
    check_wide(table, request, keys, columns)
    items = table.ids(keys) if keys else _row_names(table)
    frame = _melt(table, items, columns, gold)
    if request.annotator is None and request.label is None:
        left_out |= _set_aside(table, [*keys, *columns, *gold])
    listed = pd.DataFrame({"item": items, "gold": table.ids(gold) if gold else ""})
    unlabelled = listed[(items != "") & ~items.isin(frame["item"].unique())]
    by_index = table.has_own_index and not keys
    return Answers(frame, left_out, unlabelled, is_grid=True, row_items=items, is_by_index=by_index)


def _row_names(table: Table) -> pd.Series:
    """The items of a table that has no column for them: a frame's index, or numbers from 1."""
    rows = table.frame.index
    if table.has_own_index and rows.has_duplicates:
        raise table.error(
            Message(
                "The index names the items, but repeats {}. Use reset_index(drop=True) if each "
                "row is an item, or name a column with {item=}.",
                some(rows[rows.duplicated()].unique(), 3),
            )
        )
    return text_column(rows if table.has_own_index else range(1, len(rows) + 1)).set_axis(rows)


def _set_aside(table: Table, used: list[str]) -> dict[str, int]:
    """Count the cells of the other columns, so that the summary shows what was chosen."""
    others = table.frame.drop(columns=used)
    return {f"column {name!r}": int((cells != "").sum()) for name, cells in others.items()}


def _melt(table: Table, keys: pd.Series, columns: Sequence[str], gold: list[str]) -> pd.DataFrame:
    cells = pd.concat([table[name] for name in columns], ignore_index=True)
    cells = cells[cells != ""]
    column, row = np.divmod(cells.index.to_numpy(), len(keys))
    shared = pd.DataFrame({"item": keys, "gold": table.ids(gold)} if gold else {"item": keys})
    return shared.take(row).assign(
        annotator=pd.array(columns, "str").take(column), label=cells.array
    )


def _column_of_annotators(table: Table, request: Request) -> str | None:
    """In a table with one row an annotator, as a survey gives, the column that names them."""
    if request.item is not None or request.header is False:
        return None
    if request.annotator is not None:
        named = table.named("annotator", request.annotator)
        return named[0] if len(named) == 1 else None
    first = table.columns[0]
    return first if is_name_for("annotator", first) else None


def _read_transposed(table: Table, request: Request, people: str) -> Answers:
    rows = table.frame.drop_duplicates()
    if request.repeats != "keep" and 3 * rows[people].duplicated().sum() > len(rows):
        raise table.error(
            Message(
                "Many in {!r} have several rows, so the columns may not be items. Name the item's "
                "column with {item=}, or give {repeats='keep'} to count every row.",
                people,
            )
        )
    if request.label is not None:
        columns = table.named("label", request.label)
    else:
        others = [name for name in table.columns if name != people]
        columns = _answer_columns(
            table, others, request, Message("List the items' columns with {label=[...]}")
        )
    frame = _melt(table, table[people], columns, [])
    return Answers(frame.rename(columns={"item": "annotator", "annotator": "item"}), is_grid=True)


def _choose_columns(table: Table, request: Request, gold: list[str]) -> tuple[list[str], list[str]]:
    """The columns that name the item, and those of the annotators."""
    role = "annotator" if request.annotator else "label"
    listed = table.named(role, request.names(role) or [])
    free = [name for name in table.columns if name not in gold + listed]
    if request.item is not None:
        keys = table.named("item", request.item)
    else:
        keys = _item_columns(table, free, listed, request)
    if listed:
        return keys, listed
    advice = Message(
        "List the annotators' columns with {annotator=[...]}, or name the columns of a long table "
        "with {item=}, {annotator=}, {label=}"
    )
    may_be_data = request.header is True and not any(is_name_for("item", name) for name in keys)
    if may_be_data:
        advice = Message("{}, or give {header=False} if there is no header", advice)
    columns = _answer_columns(table, [name for name in free if name not in keys], request, advice)
    is_guess = request.layout is None
    if is_guess and (len(columns) < 2 or (keys and _has_repeats(table, keys))):
        raise table.error(Message("The layout is unclear. {}.", advice))
    names = pd.Series(columns, dtype="str")
    is_counted = len(names) > 1 and (np.diff(loose_numbers(names)) == 1).all()
    if may_be_data and not is_counted and all(_is_a_label(table, name, columns) for name in names):
        raise table.error(
            Message("The first row looks like labels, and not like names. {}.", advice)
        )
    return keys, columns


def _item_columns(table: Table, free: list[str], listed: list[str], request: Request) -> list[str]:
    """The column with an item's name; or the first, and as many after it as tell rows apart."""
    named = [name for name in free if is_name_for("item", name)]
    usual = [name for name in named if bare(name) in USUAL["item"]]
    if usual:
        return [table.only("item", usual)]
    if named or not free:
        return named[:1]
    first, others = free[0], listed or [name for name in free[1:] if not is_aside(name)]
    if request.header is not False and others and _stem(first) == _stem(others[-1]) != "":
        return []
    numbers = loose_numbers(table[first])
    counts_up = (numbers == numbers.round()).all() and (np.diff(numbers) > 0).all()
    is_unlike = request.header is False and not counts_up and not _is_like(table, first, others)
    # Ids are never missing, and are seldom fractions or repeated.
    is_no_id = _has_repeats(table, [first]) or (table[first] == "").any() or (numbers % 1 > 0).any()
    if request.header is False and is_no_id and not (listed or is_unlike):
        return []
    keys = [first]
    for at, name in enumerate(free[1:], 1):
        if _stem(name) != _stem(first) and not _has_repeats(table, keys):
            break
        after = listed or free[at + 1 :]
        if not after or _is_numeric(table[name]) or _shares_values(table, name, after):
            break
        keys.append(name)
    is_marked = first.startswith(UNNAMED) or bare(first).endswith("id") or is_unlike
    is_answer = _is_numeric(table[first]) or _shares_values(table, first, others[len(keys) - 1 :])
    if is_answer and not (listed or counts_up or is_marked):
        raise table.error(
            Message(
                "The layout is unclear. Name the columns of a long table with {item=}, "
                "{annotator=} and {label=}; give {header=False} if there is no header; or, if each "
                "annotator has a column, name the item's with {item=}, which is {} where there is "
                "none.",
                Phrase("[]", "''"),
            )
        )
    return keys


def _answer_columns(table: Table, names: list[str], request: Request, advice: str) -> list[str]:
    """Set aside summaries, notes and empty columns. Refuse any other that is unlike the rest."""
    values = {
        name: _values(table, name)
        for name in names
        if not is_aside(name) and not is_name_for("item", name)
    }
    names = [name for name in values if values[name]]
    stems = Counter(map(_stem, names))
    uses = Counter(value for found in values.values() for value in found)
    number = dict(zip(uses, loose_numbers(pd.Series(list(uses), dtype="str")), strict=True))
    numbers = {name: [number[v] for v in values[name] if isfinite(number[v])] for name in names}
    numeric = {name: numbers[name] for name in names if 2 * len(numbers[name]) >= len(values[name])}
    if 2 * len(numeric) > len(names):
        rated = {_stem(name) for name in names if numbers[name]}
        names = [name for name in names if _stem(name) in rated]
        odd = [name for name in names if name not in numeric] + _out_of_range(numeric)
    else:
        odd = [name for name in names if all(uses[value] == 1 for value in values[name])]
    is_trusted = len(names) == 1 or (request.layout == "wide" and len(odd) == len(names))
    odd = [] if is_trusted else [name for name in odd if stems[_stem(name)] == 1]
    odd += [name for name in names if name.startswith(UNNAMED) or bare(name) in USUAL["label"]]
    odd = list(dict.fromkeys(odd + _paired_series(names)))
    if odd or not names:
        doubt = f"{some(odd)} may not hold answers" if odd else "No column holds answers"
        raise table.error(Message("{}. {}.", doubt, advice))
    return names


def _paired_series(names: list[str]) -> list[str]:
    """Columns numbered in step, as worker1, answer1, worker2, answer2: two kinds of thing."""
    series = defaultdict(list)
    for name in names:
        if numbers := re.findall(r"\d+", name):
            series[_stem(name)].append(tuple(numbers))
    uses = Counter(frozenset(numbers) for numbers in series.values())
    paired = {
        stem
        for stem, numbers in series.items()
        if len(numbers) > 1 and uses[frozenset(numbers)] > 1
    }
    return [name for name in names if _stem(name) in paired]


def _out_of_range(numbers: dict[str, list[float]]) -> list[str]:
    """Columns such as a year or a length, whose numbers lie far from the others'."""
    names = list(numbers)
    lows, highs = np.array([[min(found), max(found)] for found in numbers.values()]).T
    low, high = np.sort(lows)[len(names) // 2], np.sort(highs)[(len(names) - 1) // 2]
    reach = 2 * max(high - low, 2)
    return np.array(names)[(lows < low - reach) | (highs > high + reach)].tolist()


def _totals(table: Table, keys: list[str], columns: list[str]) -> pd.Series:
    """Mark the rows at the foot of a sheet that sum up each column."""
    marked = pd.Series(False, table.frame.index)
    if keys:
        is_named = table[keys[0]].str.fullmatch(r"(?i)(mean|average|avg|median|total|sum):?")
        foot = np.logical_and.accumulate(is_named.to_numpy()[::-1])[::-1]
        if foot.any() and not foot.all():
            grid = pd.DataFrame({name: loose_numbers(table[name]) for name in columns})
            # An item may be the word "mean", so the numbers have to agree too.
            marked |= foot & (grid > grid[~foot].max()).all(axis=1).to_numpy()
            for totals in grid[~foot].agg(["mean", "median", "sum"]).to_numpy():
                marked |= foot & np.isclose(grid, totals, atol=0.051, equal_nan=True).all(axis=1)
    return marked


def _stem(name: str) -> str:
    """What numbered or lettered names share: "rater 1" and "rater 2"; "coder_A" and "coder_B"."""
    return bare(re.sub(r"\d+|[\W_][A-Za-z]$", "", name))


def _values(table: Table, name: str) -> set[str]:
    return {value.casefold() for value in table[name].unique().tolist()} - {"", *GAPS}


def _shares_values(table: Table, name: str, others: Sequence[str]) -> bool:
    values = _values(table, name)
    return any(values & _values(table, other) for other in others)


def _is_like(table: Table, name: str, others: Sequence[str]) -> bool:
    """Whether most of a column's cells are values of the others, or numbers in their range."""
    cells = table[name][table[name] != ""].str.casefold()
    values = pd.Series(list(set().union(*(_values(table, other) for other in others))), dtype="str")
    numbers, known = loose_numbers(cells), pd.Series(loose_numbers(values))
    is_like = cells.isin([*values, *GAPS]) | ((numbers >= known.min()) & (numbers <= known.max()))
    are_fractions = (numbers % 1 > 0).any() and (known % 1 > 0).any()
    return bool(2 * is_like.sum() >= len(cells) or are_fractions)


def _is_a_label(table: Table, text: str, columns: Sequence[str]) -> bool:
    return any((table[name] == text).any() for name in columns)


def _is_numeric(column: pd.Series) -> bool:
    given = column[~column.str.casefold().isin(["", *GAPS])]
    return 2 * int(np.isfinite(loose_numbers(given)).sum()) > len(given)


def _has_repeats(table: Table, keys: list[str]) -> bool:
    """Whether rows that differ have the same keys. Any may be there twice if none is there once."""
    is_doubled = table.frame.duplicated(keep=False).all()
    return bool(
        (table.frame.drop_duplicates() if is_doubled else table.frame).duplicated(keys).any()
    )
