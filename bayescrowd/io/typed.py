"""Give each question's labels and gold their types, by what was declared and what they show."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from bayescrowd.annotations.cells import cell_text
from bayescrowd.annotations.tags import listing_mark
from bayescrowd.io.notation import Notation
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
