"""One column an option, of which one is true in each row: together they are one choice."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from bayescrowd.annotations.cells import text_column
from bayescrowd.io.names import bare
from bayescrowd.io.notation import GAPS
from bayescrowd.io.table import Table

_TRUE = ("true", "1", "1.0", "yes", "x", "on", "checked", "selected")
_NO = ("false", "0", "0.0", "no", "off", "unchecked")
_FALSE = ("", *_NO, *GAPS)
# The question, the mark after it and the option. The first form that fits is taken.
_FORMS = [
    re.compile(form)
    for form in (
        r"(.+?)(:::)(.+)",
        r"(.+?) ?(\[)(.+)\]",
        r"(.+)(\.)([^.]+)\.(?:on|\3)",
        r"(.*\D)(\.)(\d+\.\d+)",
        r"(.+)(\.)(.+)",
        r"(.+?) ?([:=/]) ?(.+)",
        r"(.+?)(_)(.+)",
    )
]
_MOSTLY = 0.75


def with_choices(
    table: Table, columns: Sequence[str], named: Sequence[str]
) -> tuple[Table, list[str]]:
    """Put one column in the place of each question's options. Also gives the new columns' names.

    `named` is what the user's keywords name. A question among them needs no further evidence,
    and one with an option among them stays as it is.
    """
    wanted = set(map(bare, named))
    questions: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name in columns:
        if found := next(filter(None, (form.fullmatch(name) for form in _FORMS)), None):
            is_sure = found[2] == ":::" or bare(found[1]) in wanted
            if is_marks(table[name], None if is_sure else [*_TRUE, found[3].casefold()]):
                questions[found[1]][name] = found[3]
    made = []
    for question, options in questions.items():
        if table.has(question) or not wanted.isdisjoint(map(bare, options)):
            continue
        if bare(question) in wanted or _is_plainly_a_choice(table, options):
            table = table.with_columns({question: choice(table, options)}, list(options))
            made.append(question)
    return table, made


def _is_plainly_a_choice(table: Table, options: dict[str, str]) -> bool:
    # QA_0 and QA_1 are more often the answers on two items.
    is_series = all(re.search(r"[^\d.:\[]\d+$", name) for name in options)
    chosen = _chosen(table, list(options))
    is_written_out = all((table[name] != "").any() for name in options)
    is_shown = chosen.any().sum() > 1 or (len(options) > 1 and is_written_out)
    return is_shown and not is_series and is_one_true(table, list(options))


def is_marks(column: pd.Series, marks: Sequence[str] | None = None) -> bool:
    """Whether a column only marks rows, always in one way: with one of `marks`, if given."""
    used = {cell.casefold() for cell in column.unique()}.difference(_FALSE)
    return used.issubset(_TRUE) or (len(used) == 1 and (marks is None or used.issubset(marks)))


def are_options(table: Table, columns: Sequence[str]) -> bool:
    """Whether listed columns are one question's options, and not yes/no questions of their own."""
    if not all(is_marks(table[name]) for name in columns):
        return False
    says_no = table.frame[list(columns)].apply(lambda cells: cells.str.casefold().isin(_NO))
    # Where a no is written out, an empty cell beside an answer is a question that was left out.
    answered = (says_no.to_numpy() | _chosen(table, columns).to_numpy()).mean(axis=1)
    is_whole = np.isin(answered, (0, 1)).all()
    return not says_no.any(axis=None) or bool(is_whole and is_one_true(table, columns))


def is_one_true(table: Table, columns: Sequence[str]) -> bool:
    """Whether no row marks two of the columns, and few mark none."""
    marked = _chosen(table, columns).sum(axis=1)
    return bool(marked.max() == 1 and marked.mean() >= _MOSTLY)


def option_names(columns: Sequence[str]) -> dict[str, str]:
    """Each column's option, without the question if all their names start with one."""
    for form in _FORMS:
        found = [match for name in columns if (match := form.fullmatch(name))]
        if len(found) == len(columns) and len({match[1] for match in found}) == 1:
            return {match[0]: match[3] for match in found}
    return {name: name for name in columns}


def choice(table: Table, options: dict[str, str]) -> pd.Series:
    """Each row's option. Several make a list, which is refused if it is used as a label."""
    names = list(options.values())
    rows = _chosen(table, list(options)).to_numpy()
    return text_column(list(compress(names, row)) for row in rows)


def _chosen(table: Table, columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: ~table[name].str.casefold().isin(_FALSE).to_numpy() for name in columns}
    )
