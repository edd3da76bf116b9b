"""Answers that list several labels, as one yes/no question for each label."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from bayescrowd.core.ids import distinct
from bayescrowd.core.spellings import match_classes, meaning
from bayescrowd.errors import Message, some
from bayescrowd.kinds.categories.kind import Categories

NO_YES = ("no", "yes")


@dataclass(frozen=True)
class Tags:
    """The labels that one question's answers may list, and the name of each one's question."""

    separator: str
    labels: list[Any]
    questions: list[Any]

    @classmethod
    def of(
        cls, answers: pd.Series, separator: str, declared: Iterable[Any] | None, question: Any
    ) -> Self:
        """Among several questions, those of the labels are named "question: label"."""
        listed = _listed(answers, separator).set_axis(answers.index).explode()
        codes, values = distinct(listed)
        given = codes >= 0
        kind = Categories.coding(listed[given], codes[given], values, declared)[0]
        labels = kind.classes.tolist()
        names = labels if question is None else [f"{question}: {each}" for each in labels]
        return cls(separator, labels, names)

    def answers(self, cells: pd.Series, together: np.ndarray | None = None) -> dict[Any, pd.Series]:
        """For each label's question, whether each cell lists it, or one with the same code does."""
        together = np.arange(len(cells)) if together is None else together
        listed = _listed(cells, self.separator).explode()
        codes, values = distinct(listed)
        found = match_classes(values.tolist(), pd.Index(self.labels, tupleize_cols=False))
        if (found < 0).any():
            raise ValueError(
                Message(
                    "No annotator gave the label {}. Mend it, or list every label in {classes=}.",
                    some(values[found < 0]),
                )
            )
        marks = np.zeros((len(self.labels), len(cells)), np.int8)
        marks[found[codes[codes >= 0]], together[listed.index[codes >= 0]]] = 1
        return {
            name: pd.Series(pd.Categorical.from_codes(row[together], NO_YES), cells.index)
            for name, row in zip(self.questions, marks, strict=True)
        }


def as_no_or_yes(truth: pd.Series) -> pd.Series:
    """True values may also be written as 0 and 1, or as false and true."""
    words = dict(zip((0, 1, "false", "true"), 2 * NO_YES, strict=True))
    return truth.map(
        lambda value: words.get(said := meaning(value), said if said in NO_YES else value)
    )


def listing_mark(question: Any, answers: pd.Series, separator: Any, scale: Any) -> str | None:
    """What joins the labels in a question's answers, or None if each answer is one label."""
    if isinstance(separator, Mapping):
        return separator.get(question)
    if separator is None or scale is not None:
        return None
    return (
        separator if question is None or (_listed(answers, separator).map(len) > 1).any() else None
    )


def _listed(cells: pd.Series, separator: str) -> pd.Series:
    """Each cell as a list, by position."""

    def split(cell: Any) -> list[Any]:
        if isinstance(cell, str):
            if cell.startswith(("['", '["')) and cell.endswith("]"):
                raise ValueError(f"{cell[:60]} is a list written as text. Read it with bc.read.")
            return [label for part in cell.split(separator) if (label := part.strip())]
        return list(cell) if pd.api.types.is_list_like(cell) else [cell]

    return pd.Series([split(cell) for cell in cells.tolist()], dtype=object)
