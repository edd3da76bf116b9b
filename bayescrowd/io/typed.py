"""Give each question's labels and gold their types, by what was declared and what they show."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from bayescrowd.annotations.cells import cell_text, text_column
from bayescrowd.annotations.joined_ids import flat_index
from bayescrowd.annotations.pairs import is_by_pair
from bayescrowd.annotations.tags import listing_mark
from bayescrowd.io.ids import Ids
from bayescrowd.io.notation import Notation, refuse_gaps
from bayescrowd.io.request import Answers
from bayescrowd.io.shapes.json_cells import parsed


@dataclass(frozen=True)
class Declared:
    """The keywords of `read` that say what the labels mean."""

    classes: Any
    scale: Any
    separator: Any
    missing: list[str] | None
    notation: Notation

    def typed(self, question: Any, answers: Answers) -> "Typed":
        """The labels of one question. A single question is None."""
        text = answers.frame["label"]
        classes, scale = (_own(each, question) for each in (self.classes, self.scale))
        names = None if classes is None else [cell_text(name) for name in classes]
        missing = _missing(self.missing, answers, names)
        if self.separator and listing_mark(
            question, lists := as_lists(text), self.separator, scale
        ):
            if missing is None and classes is None:
                refuse_gaps(text)
            is_row = (text != "") | (answers.frame["annotator"] != "")
            return Typed(lists, is_row & ~text.isin(missing or ()), None)
        notation = replace(
            self.notation,
            classes=names,
            is_ratings=scale is not None,
            missing=missing,
            is_grid=answers.is_grid,
        )
        labels, notation = notation.labels(text)
        return Typed(labels, labels.notna(), notation)


@dataclass(frozen=True)
class Typed:
    """One question's labels, and which are given. Lists of labels have no notation."""

    labels: pd.Series
    given: pd.Series
    notation: Notation | None

    def gold(self, text: pd.Series) -> pd.Series:
        """Gold follows the labels."""
        if self.notation is None:
            return as_lists(text)
        return self.notation.gold(text, self.labels[self.given.to_numpy()])


def gold_of(rows: Mapping[Any, pd.DataFrame], typed: Mapping[Any, Typed], items: Ids) -> Any:
    """From the columns item and gold, as text: a Series by item, or one for each question."""
    truth = {}
    for name, found in rows.items():
        found = found[found["gold"] != ""].drop_duplicates()
        values = typed[name].gold(found["gold"]) if name in typed else found["gold"]
        truth[name] = values.set_axis(items.like(found["item"]))
    return truth.get(None, truth)


def given_gold(truth: Any, items: Ids, is_one_question: bool) -> Any:
    """The user's own values. Those by item get ids of the labels' type."""
    if is_one_question and isinstance(truth, pd.DataFrame):
        raise ValueError("gold= takes a column, a file or a Series by item, not a DataFrame.")
    if not isinstance(truth, pd.Series | Mapping) or (is_by_pair(truth) and not is_one_question):
        return truth
    truth = truth if isinstance(truth, pd.Series) else pd.Series(dict(truth), dtype=object)
    return truth.set_axis(items.like(text_column(flat_index(truth.index))))


def _own(declared: Any, question: Any) -> Any:
    return declared.get(question) if isinstance(declared, Mapping) else declared


def as_lists(text: pd.Series) -> pd.Series:
    """JSON lists become lists of text. Other cells stay as they are."""
    lists = {cell: found for cell in text.unique() if isinstance(found := parsed(cell), list)}
    cells = [list(map(cell_text, lists[cell])) if cell in lists else cell for cell in text.tolist()]
    return pd.Series(cells, text.index, object)


def _missing(named: list[str] | None, answers: Answers, classes: Any) -> list[str] | None:
    """The user's marks for no answer, and the export's own unless the user made them classes."""
    own = [gap for gap in answers.gaps if gap not in (classes or ())]
    return [*(named or ()), *own] if own and named != [] else named
