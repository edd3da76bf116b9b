"""`Annotations`: the one validated, immutable table of who said what about which item."""

from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from bayescrowd.annotations import labels
from bayescrowd.annotations.ids import positions
from bayescrowd.annotations.problem import Problem
from bayescrowd.annotations.rows import code_rows, nothing_known
from bayescrowd.annotations.summary import summary
from bayescrowd.annotations.truth import Truth, one_per_item
from bayescrowd.errors import some

type Kind = Literal["categories", "ratings"]


class Annotations:
    """Labels from many annotators, checked once and then fixed.

    Parameters
    ----------
    frame
        One row an annotation. A row with an empty label is left out, and counted.
    item, annotator, label
        The columns that hold them.
    gold
        A column of `frame`, or a Series by item. It only scores: no model sees it.
    classes
        Declares the labels to be categories, and their order. Without it, spellings that differ
        only in letter case, spacing or number type are one class.
    scale
        Declares the labels to be ratings on ``(low, high)``. With neither keyword, numbers that are
        not all whole are ratings, and anything else is categories.
    items, annotators
        More ids, which may have no label yet.
    repeats
        ``"distinct"`` counts the same row once; ``"keep"`` counts it each time. Differing answers
        by one person always count.
    left_out
        Counts of rows that were dropped before this point, by reason, for the summary.
    credit
        Who made the labels, for the summary.

    Examples
    --------
    >>> frame = pd.DataFrame({"item": [1, 1], "annotator": ["a1", "a2"], "label": ["cat", "dog"]})
    >>> Annotations(frame).classes.tolist()
    ['cat', 'dog']
    """

    __slots__ = ("_credit", "_declared", "_gold", "_left_out", "_merged", "_problem")

    def __init__(
        self,
        frame: pd.DataFrame,
        item: Hashable = "item",
        annotator: Hashable = "annotator",
        label: Hashable = "label",
        gold: Hashable | Truth | None = None,
        classes: Iterable[Any] | None = None,
        scale: tuple[float, float] | None = None,
        items: Iterable[Any] | None = None,
        annotators: Iterable[Any] | None = None,
        repeats: Literal["distinct", "keep"] = "distinct",
        *,
        left_out: Mapping[str, int] | None = None,
        credit: str | None = None,
    ) -> None:
        if classes is not None and scale is not None:
            raise ValueError("Give classes= for categories or scale= for ratings, not both.")
        if repeats not in ("distinct", "keep"):
            raise ValueError(f"repeats= takes 'distinct' or 'keep', not {repeats!r}.")
        columns = {"item": item, "annotator": annotator, "label": label}
        gold_is_column = gold is not None and isinstance(gold, Hashable)
        _check_columns(frame, columns | {"gold": gold} if gold_is_column else columns)
        coded = code_rows(
            frame[item],
            frame[annotator],
            frame[label],
            classes=classes,
            scale=None if scale is None else labels.declared_scale(scale),
            items=items,
            annotators=annotators,
            keep_repeats=repeats == "keep",
        )
        if not coded.problem.n_items:
            raise ValueError("There are no items. To start with no labels, name them with items=.")
        self._problem = coded.problem
        self._declared = classes is not None or scale is not None
        self._merged = coded.merged
        self._credit = credit
        self._left_out = dict(left_out or {})
        for reason, count in coded.left_out.items():
            self._left_out[reason] = self._left_out.get(reason, 0) + count
        self._gold = None
        if gold is not None:
            self._set_gold(frame[gold].set_axis(frame[item]) if gold_is_column else gold)

    def _set_gold(self, truth: Truth) -> None:
        gold = one_per_item(truth, "gold", self.classes)
        at = self.items.get_indexer(gold.index)
        if len(gold) and (at < 0).all():
            raise ValueError(
                f"gold names none of the items: it has {some(gold.index, 3)}, and they look like "
                f"{some(self.items, 3)}. Index it by item, with ids of the same type."
            )
        if self._declared and self.classes is not None:
            self._refuse_undeclared(gold, "gold")
        self._left_out["gold for an item with no label"] = int((at < 0).sum())
        order = np.argsort(at)[(at < 0).sum() :]
        self._gold = gold.iloc[order].set_axis(self.items[at[order]]) if len(gold) else None

    def _refuse_undeclared(self, truth: pd.Series, name: str) -> None:
        strangers = truth[~truth.isin(self.classes)].unique()
        if len(strangers):
            raise ValueError(
                f"{name} holds {some(strangers)}, which is not one of the declared classes. "
                "Add it to classes=, or mend it."
            )

    @property
    def frame(self) -> pd.DataFrame:
        """The columns item, annotator and label, sorted in that order."""
        coded = self._problem
        return pd.DataFrame(
            {
                "item": coded.items.take(coded.item),
                "annotator": coded.annotators.take(coded.annotator),
                "label": coded.label if coded.classes is None else coded.classes.take(coded.label),
            }
        )

    @property
    def gold(self) -> pd.Series | None:
        """The true value of each item that has one."""
        return None if self._gold is None else self._gold.copy()

    @property
    def items(self) -> pd.Index:
        """Every item, sorted."""
        return self._problem.items.view()

    @property
    def annotators(self) -> pd.Index:
        """Every annotator, sorted."""
        return self._problem.annotators.view()

    @property
    def classes(self) -> pd.Index | None:
        """The classes, or None for ratings."""
        return None if self._problem.classes is None else self._problem.classes.view()

    @property
    def scale(self) -> tuple[float, float] | None:
        """The declared range of the ratings."""
        return self._problem.scale

    @property
    def kind(self) -> Kind:
        """Whether the labels are categories or ratings."""
        return "ratings" if self._problem.classes is None else "categories"

    @property
    def declared(self) -> bool:
        """Whether `classes=` or `scale=` was given."""
        return self._declared

    @property
    def merged(self) -> dict[Any, list]:
        """For each class, the other spellings that were counted as it."""
        return {name: list(others) for name, others in self._merged.items()}

    @property
    def left_out(self) -> dict[str, int]:
        """How many rows were left out, by reason."""
        return {reason: count for reason, count in self._left_out.items() if count}

    @property
    def credit(self) -> str | None:
        """Who made the labels."""
        return self._credit

    def __len__(self) -> int:
        return len(self._problem.item)

    def __repr__(self) -> str:
        n_gold = 0 if self._gold is None else len(self._gold)
        return summary(self._problem, n_gold, self._merged, self.left_out, self._credit)

    def subset(self, rows: np.ndarray | pd.Series) -> Self:
        """Keep some rows of `frame`, by mask or position, and every item, annotator and class."""
        coded = self._problem
        kept = np.sort(np.arange(len(self))[np.asarray(rows, None if len(rows) else int)])
        return self._with(
            coded.with_labels(coded.item[kept], coded.annotator[kept], coded.label[kept])
        )

    def as_kind(self, kind: Kind) -> Self:
        """These labels as a model of that kind reads them. Whole numbers can be either."""
        if kind == self.kind:
            return self
        coded = self._problem
        if coded.classes is None:
            raise ValueError(
                "This model is for categories, but the labels are ratings. Use bc.MCBS(), or "
                "declare the labels to be categories with classes=."
            )
        numbers = labels.as_numbers(coded.classes)
        if not np.isfinite(numbers).all():
            raise ValueError(
                "This model is for ratings, but the labels are categories "
                f"({some(coded.classes)}). Use bc.IBCC(), or map the labels to numbers."
            )
        known = nothing_known(coded.n_items, is_ratings=True)
        ratings = self._with(replace(coded, classes=None, label=numbers[coded.label], known=known))
        if self._gold is not None:
            ratings._gold = one_per_item(self._gold, "gold", None)
        return ratings

    def with_classes(self, classes: pd.Index) -> Self:
        """These labels under a fit's classes, which must cover them."""
        codes, given = self.frame["label"].factorize()
        found = labels.match_classes(given.tolist(), classes)
        if (found < 0).any():
            raise ValueError(
                f"The fit has no class {some(given[found < 0])}. Mend those labels, or fit again "
                "with every class in classes=."
            )
        label, known = found[codes].astype(np.int32), nothing_known(len(self.items), False)
        changed = self._with(
            replace(self._problem, classes=classes, scale=None, label=label, known=known)
        )
        if self._gold is not None:
            changed._gold = one_per_item(self._gold, "gold", classes)
        return changed

    def require_order(self) -> None:
        """Refuse more than two classes whose order is neither declared nor that of numbers."""
        classes = self._problem.classes
        if classes is None or self._declared or len(classes) < 3:
            return
        if not (np.diff(labels.as_numbers(classes)) > 0).all():
            raise ValueError(
                f"The order of the classes {some(classes)} is not known. List them from lowest to "
                "highest with classes=."
            )

    def with_known(self, known: Truth | None) -> tuple[Self, pd.Series | None]:
        """Check `known`, and add any class in it that nobody chose. Returns both, tidied."""
        if known is None:
            return self, None
        truth = one_per_item(known, "known", self.classes)
        truth = truth.set_axis(self.items[positions(self.items, truth.index, "known=")])
        classes = self._problem.classes
        if classes is None or truth.isin(classes).all():
            return self, truth if len(truth) else None
        if self._declared:
            self._refuse_undeclared(truth, "known")
        unchosen = pd.Index(truth[~truth.isin(classes)].unique())
        extra = labels.found_classes(unchosen, np.ones(len(unchosen)))
        wider = labels.declared_classes([*classes.tolist(), *extra.tolist()])
        return self._with(replace(self._problem, classes=wider)), truth

    def problem(self, known: pd.Series | None = None) -> Problem:
        """The coded view that models get. `known` is as `with_known` returns it."""
        coded = self._problem
        if known is None:
            return coded
        given = coded.known.copy()
        values = known if coded.classes is None else coded.classes.get_indexer(known)
        given[coded.items.get_indexer(known.index)] = values
        return replace(coded, known=given)

    def _with(self, problem: Problem) -> Self:
        changed = copy(self)
        changed._problem = problem
        return changed


def _check_columns(frame: pd.DataFrame, wanted: Mapping[str, Any]) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            f"Annotations takes a pandas DataFrame, not {type(frame).__name__}. "
            "For a file, use bc.read(path)."
        )
    columns = frame.columns.tolist()
    missing = [role for role, column in wanted.items() if column not in columns]
    if missing:
        raise ValueError(
            f"The table has no column {some(wanted[role] for role in missing)}. Its columns are "
            f"{some(columns, 30)}: choose with {', '.join(f'{role}=' for role in missing)}."
        )
    for role, column in wanted.items():
        if columns.count(column) > 1:
            raise ValueError(f"Two columns are named {column!r}. Rename one of them.")
        if list(wanted.values()).count(column) > 1:
            raise ValueError(f"{role}= and another keyword both name {column!r}. Change one.")
