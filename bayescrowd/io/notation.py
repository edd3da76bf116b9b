"""Read labels as classes or numbers: decimal marks, marks for a gap, and plain types."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayescrowd.core.spellings import SEVERAL_LABELS
from bayescrowd.errors import Message, some
from bayescrowd.io.ids import as_integers

# What R, pandas, SQL and Excel write for a missing value.
GAPS = ("na", "n/a", "nan", "null", "#n/a", "<na>")
_GAPS_AMONG_NUMBERS = (*GAPS, "none", "-", ".", "?")
_CLASS_OR_GAP = (
    "{} may be a class, or may mean no answer. Name what means no answer with {missing=[...]}, or "
    "give {missing=[]} to keep it as a class."
)

_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_PLAIN_NUMBER = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?"
# A postcode or a long id would not come back from a number.
_CODE = r"0[0-9]|[0-9]{16,}$"
_NESTED = r'\[\s*["{].*\]|\[-?[0-9]+, .*\]|\{\s*".*\}'
_SHEET_ERRORS = ("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!")
_TWO_WAYS = (
    "The number in {} can be read in two ways. Give the decimal mark with {decimal=','} or "
    "{decimal='.'}."
)
_OR_SEVERAL = " If a cell lists several labels, give {separator=','}."
_MANY_NUMBERS = 20


def loose_numbers(text: pd.Series) -> np.ndarray:
    """Each cell as a number with either decimal mark, or NaN. For telling columns apart only."""
    return _numbers(text.str.replace(",", "."))


def _numbers(text: pd.Series) -> np.ndarray:
    text = text.str.replace("\N{MINUS SIGN}", "-")
    numbers = pa.array(text.where(text.str.fullmatch(_NUMBER)))
    return np.asarray(pc.cast(numbers, pa.float64()))


@dataclass(frozen=True)
class Notation:
    """How a file writes its labels, as far as the user or the file has said.

    Attributes
    ----------
    classes
        The declared classes as text, or None.
    is_ratings
        Whether the labels are known to be numbers on a scale.
    decimal, missing
        As in `read`.
    decimal_commas, is_grid
        As in `Table` and `Answers`.
    """

    classes: Sequence[str] | None = None
    is_ratings: bool = False
    decimal: str | None = None
    missing: Sequence[str] | None = None
    decimal_commas: bool = False
    is_grid: bool = False

    def labels(self, text: pd.Series) -> tuple[pd.Series, Self]:
        """Type a column of labels. Also gives the notation that they show, for gold to follow."""
        codes, found = text.factorize()
        cells = _Cells(pd.Series(found, dtype="str"), codes, text.index)
        values = cells.values.where(~cells.values.isin(["", *(self.missing or ())]))
        if not values.str.isascii().all():
            values = values.map(lambda v: unicodedata.normalize("NFC", v), "ignore").astype("str")
        if self.classes is None:
            cells.refuse(values.str.fullmatch(_NESTED), SEVERAL_LABELS)
            cells.refuse(
                values.isin(_SHEET_ERRORS),
                "A spreadsheet's error stands for a label: {}. Mend it, or name it in {missing=}.",
            )
        elif values.dropna().isin(self.classes).all():
            return cells.column(values), self
        decimal = self.decimal or self._decimal_mark(values, cells, _TWO_WAYS + _OR_SEVERAL)
        values = values if decimal is None else _with_decimal_points(values, decimal)
        if self.classes is not None:
            return cells.column(values), replace(self, decimal=decimal)
        numbers = _numbers(values)
        is_number = ~np.isnan(numbers)
        is_fraction = is_number & (numbers != numbers.round())
        is_mostly_numbers = _are_most(is_number, values)
        is_ratings = self.is_ratings or bool(is_mostly_numbers and is_fraction.any())
        values = self._without_gaps(values, is_ratings, cells)
        if is_ratings or (is_mostly_numbers and is_number.sum() > _MANY_NUMBERS):
            cells.refuse(
                values.notna() & ~is_number,
                "The labels look like ratings, which must be finite numbers, but there is {}. "
                "Mend those cells, name any that mean no answer with {missing=[...]}, or declare "
                "categories with {classes=}.",
            )
        shown = replace(self, decimal=decimal, is_ratings=is_ratings)
        return cells.column(pd.Series(numbers) if is_ratings else _plainly_typed(values)), shown

    def gold(self, text: pd.Series, labels: pd.Series) -> pd.Series:
        """Type a column of gold. There "NA" is a gap, unless it is one of the classes."""
        classes = self.classes or ([] if self.is_ratings else labels.unique().tolist())
        unused = set(GAPS) - {str(name).casefold() for name in classes}
        gaps = text[text.str.casefold().isin(unused)].unique()
        return replace(self, missing=[*(self.missing or ()), *gaps]).labels(text)[0]

    def measures(self, text: pd.Series) -> pd.Series | None:
        """A column of side data as numbers, or None if some cell is neither a number nor a gap."""
        if (whole := as_integers(text)) is not None:
            return pd.Series(whole, text.index)
        codes, found = text.factorize()
        cells = _Cells(pd.Series(found, dtype="str"), codes, text.index)
        values = cells.values.where(~cells.values.str.casefold().isin(["", *_GAPS_AMONG_NUMBERS]))
        given = values.dropna()
        readings = [_numbers(_with_decimal_points(given, mark)) for mark in ".,"]
        if np.isnan(readings).all(axis=0).any() or given.str.match(_CODE).any():
            return None
        # Unlike a label, "1,3" here is no list of classes.
        expecting = replace(self, is_ratings=self.decimal_commas)
        if decimal := self.decimal or expecting._decimal_mark(values, cells, _TWO_WAYS):
            values = _with_decimal_points(values, decimal)
        numbers = pd.Series(_numbers(values))
        cells.refuse(
            values.notna() & numbers.isna(),
            "The numbers differ in how they are written, as in {}. Mend them, or check {decimal=}.",
        )
        # Whole numbers are integers however they are written, as a workbook gives them.
        is_whole = ((numbers == numbers.round()) & (numbers.abs() < 2**53)).all()
        return cells.column(numbers).astype(int if is_whole else float)

    def _without_gaps(self, values: pd.Series, is_ratings: bool, cells: "_Cells") -> pd.Series:
        """A rating cannot be "NA". A class can, so there it is not guessed at."""
        if self.missing is not None and not is_ratings:
            return values
        folded = values.str.casefold()
        gaps = folded.isin(_GAPS_AMONG_NUMBERS)
        if is_ratings:
            return values.where(~gaps)
        others = values[~gaps].dropna()
        are_numbers = len(others) > 0 and others.str.fullmatch(f"{_PLAIN_NUMBER}|True|False").all()
        if self.is_grid or are_numbers:
            cells.refuse(gaps if are_numbers else folded.isin(GAPS), _CLASS_OR_GAP)
        return values

    def _decimal_mark(self, values: pd.Series, cells: "_Cells", advice: str) -> str | None:
        """A comma, where numbers plainly have decimal commas. Doubtful ones are refused."""
        numeric = values.str.fullmatch("[+\N{MINUS SIGN}-]?[0-9][0-9.,\xa0\u202f ]*")
        commas = numeric & values.str.contains(",")
        grouped = values.str.fullmatch(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
        if not _are_most(numeric, values):
            return None
        if not commas.any():
            points = numeric & values.str.contains(".", regex=False)
            if self.decimal_commas and grouped[points].all():
                cells.refuse(points, advice)
            return None
        is_read = ~np.isnan(_numbers(_with_decimal_points(values[numeric], ",")))
        has_points = (numeric & ~commas & ~grouped & values.str.contains(".", regex=False)).any()
        is_expected = self.is_ratings or (self.decimal_commas and not _are_lists(values, commas))
        if not is_expected or grouped[commas].all() or has_points or not is_read.all():
            cells.refuse(commas, advice)
        return ","


def _are_most(marked: np.ndarray | pd.Series, values: pd.Series) -> bool:
    gaps = values.str.casefold().isin(_GAPS_AMONG_NUMBERS)
    return bool(2 * marked.sum() >= values.count() - gaps.sum())


def _are_lists(values: pd.Series, commas: pd.Series) -> bool:
    """Whether "1,3" and the like could each be a rising list of labels. Halves are not."""
    parts = values[commas].str.partition(",")
    are_labels = parts[0].isin(values) & parts[2].isin(values) & (parts[0] < parts[2])
    return bool(are_labels.all() and (parts[2] != "5").any())


def _with_decimal_points(values: pd.Series, decimal: str) -> pd.Series:
    """Rewrite the numbers that use this decimal mark, and the other one between thousands."""
    thousands = f"[{',' if decimal == '.' else '.'}\xa0\u202f ]"
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}({thousands}[0-9]{{3}})+)"
    fits = values.str.fullmatch(f"[+\N{MINUS SIGN}-]?{whole}([{decimal}][0-9]+)?")
    rewritten = values.str.replace(thousands, "", regex=True).str.replace(",", ".")
    return values.where(~fits, rewritten)


def _plainly_typed(values: pd.Series) -> pd.Series:
    """Integers or booleans, if all the classes are written as Python writes those."""
    given = values.dropna()
    # One empty cell is enough for pandas to write 1 as 1.0.
    if (numbers := as_integers(given.str.removesuffix(".0"))) is not None:
        return pd.Series(numbers, given.index, object).reindex(values.index)
    if given.isin(["True", "False"]).all():
        return (given == "True").astype(object).reindex(values.index)
    return values


def refuse_gaps(text: pd.Series) -> None:
    """Among lists of labels, a lone "NA" would otherwise count as a no to every one of them."""
    codes, found = text.factorize()
    cells = _Cells(pd.Series(found, dtype="str"), codes, text.index)
    cells.refuse(cells.values.str.casefold().isin(GAPS), _CLASS_OR_GAP)


@dataclass(frozen=True)
class _Cells:
    """A column as its distinct values, so that the work is done once for each."""

    values: pd.Series
    codes: np.ndarray
    rows: pd.Index

    def refuse(self, bad: pd.Series, template: str) -> None:
        if bad.any():
            rows = self.rows[bad.to_numpy()[self.codes]]
            raise ValueError(Message(template, f"{some(self.values[bad], 3)} in rows {some(rows)}"))

    def column(self, typed: pd.Series) -> pd.Series:
        if typed.dtype == float:
            return pd.Series(typed.to_numpy()[self.codes], self.rows)
        codes, values = typed.factorize()
        return pd.Series(
            pd.Categorical.from_codes(codes[self.codes], values.infer_objects()), self.rows
        )
