"""A guess of a column stands only if the result looks like crowd labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayescrowd.annotations.question_columns import (
    named_as_questions,
    question_columns,
    refuse_several_questions,
)
from bayescrowd.errors import DataWarning, Keyword, Message, some, warn
from bayescrowd.io.names import USUAL, bare, is_aside
from bayescrowd.io.notation import loose_numbers
from bayescrowd.io.request import Request
from bayescrowd.io.table import UNNAMED, Table

_LARGE_SHARE = 1 / 3
_FEW_VALUES = 20
_MANY_REPEATS = 20
_MANY_ROWS = 10
# Fewer rows or items than this show a pattern by chance.
_FEWEST = 3


def check_long(
    table: Table, request: Request, roles: dict[str, list[str]], spare: list[str]
) -> None:
    """Refuse doubtful columns of a long table. `spare` are those with no role."""
    item, people, label = roles["item"], roles["annotator"], roles["label"][0]
    if request.item is None:
        _refuse_labels_as_items(table, item[0], people, label)
        if request.header is not False:
            _refuse_one_item(table, item, spare)
            _refuse_row_numbers(table, item[0], people)
    _check_repeats(table, request, item, people, spare)
    if request.label is None and request.header is not False:
        _refuse_input_as_label(table, item, label, spare)


def check_wide(table: Table, request: Request, item: list[str], answers: list[str]) -> None:
    """Refuse doubtful columns of a wide table."""
    spare = [n for n in _named(table.columns) if n not in item + answers and not is_aside(n)]
    if item:
        if request.item is None:
            _refuse_one_item(table, item, answers)
        _check_repeats(table, request, item, [], spare)
    is_long_enough = len(table.frame) >= (_FEWEST if request.layout is None else _FEWEST + 2)
    if is_long_enough and request.annotator is None and request.label is None:
        _refuse_counts(table, answers)


def _doubt(table: Table, role: str, column: str, cause: str) -> ValueError:
    return table.error(
        Message("{!r} may not be the {}: {}. Choose with {}.", column, role, cause, Keyword(role))
    )


def _refuse_one_item(table: Table, item: list[str], others: Sequence[str]) -> None:
    is_one = not _says_item(item) and table.ids(item).nunique() == 1
    if is_one and any(table.frame[name].nunique() > 1 for name in others):
        raise _doubt(table, "item", item[0], "it has one value in the whole file")


def _says_item(item: list[str]) -> bool:
    return bare(item[0]).startswith("item")


def _refuse_row_numbers(table: Table, item: str, people: list[str]) -> None:
    if people and bare(item) not in USUAL["item"] and table[item].is_unique:
        raise table.error(
            Message("{!r} never repeats, so it may just count the rows. Give {item=}.", item)
        )


def _refuse_labels_as_items(table: Table, item: str, people: list[str], label: str) -> None:
    values = pd.Series(table[item].unique(), dtype="str").str.casefold()
    if _says_item([item]) or not 1 < len(values) <= _FEW_VALUES:
        return
    if not values[values != ""].isin(table[label].drop_duplicates().str.casefold()).all():
        return
    # Items 1 to 5 may well be rated from 1 to 5, but then once by each person.
    are_words = np.isnan(loose_numbers(values)).all()
    if are_words or table.frame.duplicated([item, *people]).mean() > _LARGE_SHARE / 2:
        raise table.error(
            Message(
                "{!r} may not be the item: it holds the same few values as the labels. Choose "
                "with {item=}, or give {layout='wide'} if each annotator has a column.",
                item,
            )
        )


def _check_repeats(
    table: Table, request: Request, item: list[str], people: list[str], spare: list[str]
) -> None:
    ids, others = table.ids(item), table.frame[spare]
    if request.repeats == "keep":
        questions = named_as_questions(ids, others) if request.item is None else []
    else:
        who = table.ids(people) if people else pd.Series(0, ids.index)
        questions = question_columns(ids, who, others)
    with table.naming_errors():
        refuse_several_questions(questions, item)
    if request.item is not None or request.repeats == "keep":
        return
    pairs = table.frame.groupby(item + people, sort=False).size()
    # Where no other column could be the item, the repeats are real, and a few are no surprise.
    is_sure = _says_item(item) and people and not spare
    if (pairs > 1).sum() < (_MANY_REPEATS if is_sure else 2):
        return
    # A file that was pasted in twice is not in doubt.
    copies = np.gcd.reduce(table.frame[_named(table.columns)].value_counts(sort=False).to_numpy())
    if (share := 1 - len(pairs) * copies / len(table.frame)) > _LARGE_SHARE:
        message = Message(
            "In {:.0%} of the rows someone answers the same {} again. Name the item's columns "
            "with {item=}, or give {repeats='keep'} to count every answer.",
            share,
            some(item),
        )
        if not is_sure:
            raise table.error(message)
        warn(Message("{}: {}", table.source, message), DataWarning)


def _refuse_input_as_label(table: Table, keys: list[str], label: str, spare: list[str]) -> None:
    """A label on which nobody ever differs describes the item, if another column is the answer."""
    item = table.ids(keys)
    if not spare or (item.value_counts() > 1).sum() < _FEWEST or table.varies_within(label, item):
        return
    labels = set(table[label].unique())
    for name in spare:
        values = set(table.frame[name].unique()) - {""}
        is_few = len(values) <= min(_FEW_VALUES, len(item) / 2)
        is_like = values <= labels if bare(label) in USUAL["label"] else is_few
        if is_like and not is_aside(name) and table.varies_within(name, item):
            raise _doubt(table, "label", label, f"people never differ on it, but do on {name!r}")


def _refuse_counts(table: Table, columns: list[str]) -> None:
    cells = table.frame[columns]
    grid = np.column_stack([loose_numbers(column.replace("", "0")) for _, column in cells.items()])
    if not (grid >= 0).all() or (grid == grid[0]).all():
        return
    sums = grid.sum(axis=1)
    is_one_sum = np.allclose(sums, sums[0])
    is_rounded_share = np.allclose(sums, 1, rtol=0.021) or np.allclose(sums, 100, rtol=0.011)
    # People's ratings rise together. Counts offset each other, even where their totals differ.
    can_tell = len(grid) >= _MANY_ROWS and (cells != "").all(axis=None)
    do_offset = can_tell and sums.var() < grid.var(axis=0).sum() / 10
    if is_one_sum or is_rounded_share or do_offset:
        raise table.error(
            Message(
                "Every row sums to {}{:g}, so these look like counts or shares of each class, "
                "which do not say who gave each label. If the columns are annotators, list them "
                "with {annotator=[...]}.",
                "" if is_one_sum else "about ",
                np.median(sums),
            )
        )


def _named(columns: Sequence[str]) -> list[str]:
    """Without the row numbers that pandas and R write."""
    return [name for name in columns if not name.startswith(UNNAMED)]
