"""`Annotations`: the one validated, immutable table of who said what about which item."""

from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from bayescrowd.annotations import side_tables
from bayescrowd.annotations.joined_ids import by_joined_id, ids_in
from bayescrowd.annotations.question_columns import question_columns, refuse_several_questions
from bayescrowd.annotations.rows import code_rows
from bayescrowd.annotations.summary import summary
from bayescrowd.annotations.truth import Truth, one_per_item
from bayescrowd.core import spellings
from bayescrowd.core.ids import positions
from bayescrowd.core.kind import Kind, KindName
from bayescrowd.core.problem import Problem
from bayescrowd.core.side_data import SideData
from bayescrowd.errors import Message, some
from bayescrowd.kinds.categories.kind import Categories
from bayescrowd.kinds.ratings.kind import Ratings


class Annotations:
    """Labels from many annotators, checked once and then fixed.

    Parameters
    ----------
    frame
        One row an annotation. A row with an empty label is left out, and counted.
    item, annotator, label
        The columns that hold them. A list of columns names the item or the annotator together,
        and their cells are joined with " | ". ``item=[]`` takes the index.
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
        by one person always count, and the one that they gave most often then counts twice.
    question
        The column that tells apart several questions about each item. `gold`, `known` and the
        consensus are then by (item, question), and `classes` and `scale` may be dicts by question.
    separator
        Each answer is a list of labels, or text that joins them with this, such as ``"cat|dog"``.
        Every label becomes a yes/no question, and an empty answer is a no to all of them. With
        `question`, this applies to the questions where some answer has several labels, or to those
        that a dict by question names.
    covariates
        Further columns of `frame` that describe each annotation, such as the seconds spent.
    item_data, annotator_data
        Frames indexed by id, whose columns describe the items and the annotators.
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
    by_question: ClassVar[type[Any]]
    """The subclass for several questions, which enters itself here."""

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        is_one = keywords.get("question") is None and keywords.get("separator") is None
        return super().__new__(cls if is_one else cls.by_question)

    def __init__(
        self,
        frame: pd.DataFrame,
        item: Hashable | list[Hashable] = "item",
        annotator: Hashable | list[Hashable] = "annotator",
        label: Hashable = "label",
        gold: Hashable | Truth | None = None,
        classes: Iterable[Any] | None = None,
        scale: tuple[float, float] | None = None,
        items: Iterable[Any] | None = None,
        annotators: Iterable[Any] | None = None,
        repeats: Literal["distinct", "keep"] = "distinct",
        *,
        question: Hashable | None = None,
        separator: str | Mapping[Any, str] | None = None,
        covariates: Hashable | Iterable[Hashable] | None = None,
        item_data: pd.DataFrame | None = None,
        annotator_data: pd.DataFrame | None = None,
        left_out: Mapping[str, int] | None = None,
        credit: str | None = None,
    ) -> None:
        if classes is not None and scale is not None:
            raise ValueError(
                Message("Give {classes=} for categories or {scale=} for ratings, not both.")
            )
        if repeats not in ("distinct", "keep"):
            raise ValueError(f"repeats= takes 'distinct' or 'keep', not {repeats!r}.")
        item, annotator = (each if isinstance(each, list) else [each] for each in (item, annotator))
        columns = {"item": item, "annotator": annotator, "label": [label]}
        gold_is_column = gold is not None and isinstance(gold, Hashable)
        columns |= {"gold": [gold]} if gold_is_column else {}
        check_columns(frame, columns)
        item_ids, people = ids_in(frame, item), ids_in(frame, annotator)
        roles = {role: names[0] for role, names in columns.items() if len(names) == 1}
        described = side_tables.covariate_columns(frame, covariates, roles)
        coded = code_rows(
            item_ids,
            people,
            frame[label],
            described,
            classes=classes,
            scale=None if scale is None else spellings.declared_scale(scale),
            items=items,
            annotators=annotators,
            keep_repeats=repeats == "keep",
        )
        if not coded.problem.n_items:
            raise ValueError(
                Message("There are no items. To start with no labels, name them with {items=}.")
            )
        used = [*described, *chain(*columns.values())]
        if repeats == "distinct" and len(used) < frame.shape[1]:
            others = frame.loc[:, [name not in used for name in frame]]
            refuse_several_questions(question_columns(item_ids, people, others), item)
        if len(item) > 1:
            item_data, gold = by_joined_id(item_data, item), by_joined_id(gold, item)
        if len(annotator) > 1:
            annotator_data = by_joined_id(annotator_data, annotator)
        side = {
            "annotation": coded.covariates,
            "item": side_tables.aligned(item_data, coded.problem.items),
            "annotator": side_tables.aligned(annotator_data, coded.problem.annotators),
        }
        self._problem = replace(coded.problem, side=SideData.of(side))
        self._declared = classes is not None or scale is not None
        self._merged = coded.merged
        self._credit = credit
        self._left_out = dict(left_out or {})
        for reason, count in coded.left_out.items():
            self._left_out[reason] = self._left_out.get(reason, 0) + count
        self._gold = None
        if gold is not None:
            self._set_gold(frame[gold].set_axis(item_ids) if gold_is_column else gold)

    def _set_gold(self, truth: Truth) -> None:
        gold = one_per_item(truth, "gold", self._problem.kind)
        at = self.items.get_indexer(gold.index)
        if len(gold) and (at < 0).all():
            raise ValueError(
                f"gold names none of the items: it has {some(gold.index, 3)}, and they look like "
                f"{some(self.items, 3)}. Index it by item, with ids of the same type."
            )
        self._refuse_undeclared(gold, "gold")
        self._left_out["gold for an item with no label"] = int((at < 0).sum())
        order = np.argsort(at)[(at < 0).sum() :]
        self._gold = gold.iloc[order].set_axis(self.items[at[order]]) if len(gold) else None

    def _refuse_undeclared(self, truth: pd.Series, name: str) -> None:
        if not self._declared or self.classes is None:
            return
        if len(strangers := truth[~truth.isin(self.classes)].unique()):
            raise ValueError(
                Message(
                    "{} holds {}, which is not one of the declared classes. Add it to {classes=}, "
                    "or mend it.",
                    name,
                    some(strangers),
                )
            )

    @property
    def frame(self) -> pd.DataFrame:
        """The columns item, annotator and label, sorted in that order, and then any covariates.

        With several questions, `question` comes after `item`.
        """
        coded = self._problem
        labels = pd.DataFrame(
            {
                "item": coded.items.take(coded.item),
                "annotator": coded.annotators.take(coded.annotator),
                "label": coded.kind.decode(coded.label),
            }
        )
        return labels if coded.covariates is None else pd.concat([labels, coded.covariates], axis=1)

    @property
    def questions(self) -> pd.Index | None:
        """The questions, sorted, or None if there is just the one."""
        return None

    @property
    def parts(self) -> "dict[Any, Annotations]":
        """The labels of each question. Those of a single question are under None."""
        return {None: self}

    def question(self, name: Any) -> "Annotations":
        """The labels of one of several questions."""
        raise ValueError(Message("The data has one question. Read several with {question=}."))

    @property
    def covariates(self) -> list[Hashable]:
        """The further columns of `frame`."""
        return self._problem.side.names("annotation")

    @property
    def item_data(self) -> pd.DataFrame | None:
        """What describes the items, in the order of `items`."""
        return copy(self._problem.side.tables.get("item"))

    @property
    def annotator_data(self) -> pd.DataFrame | None:
        """What describes the annotators, in the order of `annotators`."""
        return copy(self._problem.side.tables.get("annotator"))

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
        return self._problem.kind.scale

    @property
    def kind(self) -> KindName:
        """Whether the labels are categories or ratings."""
        return self._problem.kind.name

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
        kept = np.sort(np.arange(len(self))[np.asarray(rows, None if len(rows) else int)])
        return self._with(self._problem.take(kept))

    def as_kind(self, kind: KindName) -> Self:
        """These labels as a model of that kind reads them. Whole numbers can be either."""
        if kind == self.kind:
            return self
        coded = self._problem
        if coded.classes is None:
            raise ValueError(
                Message(
                    "This model is for categories, but the labels are ratings. Use {bc.MCBS()}, or "
                    "declare the labels to be categories with {classes=}."
                )
            )
        numbers = spellings.as_numbers(coded.classes)
        if not np.isfinite(numbers).all():
            raise ValueError(
                Message(
                    "This model is for ratings, but the labels are categories ({}). Use "
                    "{bc.IBCC()}, or map the labels to numbers.",
                    some(coded.classes),
                )
            )
        return self._recoded(Ratings(), numbers[coded.label])

    def in_terms_of(self, other: "Annotations") -> Self:
        """These labels as the kind of some others, and under their classes."""
        kind = other.problem().kind
        if kind.classes is None:
            return self.as_kind(kind.name)
        fault = "The fit has no class {}. Mend those labels, or fit again with every class in "
        return self._under(kind, fault + "{classes=}.")

    def with_classes(self, classes: Iterable[Any]) -> Self:
        """These labels as categories, with their classes declared."""
        kind = Categories(spellings.declared_classes(classes))
        changed = self._under(kind, "The labels hold {}, which {classes=} lacks. Add it.")
        changed._declared = True
        return changed

    def _under(self, kind: Kind, fault: str) -> Self:
        codes, given = self.frame["label"].factorize()
        found = spellings.match_classes(given.tolist(), kind.classes)
        if (found < 0).any():
            raise ValueError(Message(fault, some(given[found < 0])))
        return self._recoded(kind, found[codes])

    def _recoded(self, kind: Kind, label: np.ndarray) -> Self:
        known = kind.unknown(len(self.items))
        changed = self._with(replace(self._problem, kind=kind, label=label, known=known))
        if self._gold is not None:
            changed._gold = one_per_item(self._gold, "gold", kind)
        return changed

    def require_order(self) -> None:
        """Refuse more than two classes whose order is neither declared nor that of numbers."""
        classes = self._problem.classes
        if classes is None or self._declared or len(classes) < 3:
            return
        if not (np.diff(spellings.as_numbers(classes)) > 0).all():
            raise ValueError(
                Message(
                    "The order of the classes {} is not known. List them from lowest to highest "
                    "with {classes=}.",
                    some(classes),
                )
            )

    def with_known(self, known: Truth | None) -> tuple[Self, pd.Series | None]:
        """Check `known`, and add any class in it that nobody chose. Returns both, tidied."""
        if known is None:
            return self, None
        kind = self._problem.kind
        truth = one_per_item(known, "known", kind)
        truth = truth.set_axis(self.items[positions(self.items, truth.index, Message("{known=}"))])
        self._refuse_undeclared(truth, "known")
        if (wider := kind.covering(truth)) is not kind:
            return self._with(replace(self._problem, kind=wider)), truth
        return self, truth if len(truth) else None

    def problem(self, known: pd.Series | None = None) -> Problem:
        """The coded view that models get. `known` is as `with_known` returns it."""
        coded = self._problem
        if known is None:
            return coded
        given = coded.known.copy()
        given[coded.items.get_indexer(known.index)] = coded.kind.encode(known)
        return replace(coded, known=given)

    def _with(self, problem: Problem) -> Self:
        changed = copy(self)
        changed._problem = problem
        return changed


def check_columns(frame: pd.DataFrame, wanted: Mapping[str, list[Any]]) -> None:
    """Refuse a table that lacks a column which a keyword names, or has it twice."""
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            f"Annotations takes a pandas DataFrame, not {type(frame).__name__}. "
            "For a file, use bc.read(path)."
        )
    columns = frame.columns.tolist()
    named = [(role, name) for role, names in wanted.items() for name in names]
    if missing := [(role, name) for role, name in named if name not in columns]:
        roles, names = zip(*missing, strict=True)
        raise ValueError(
            f"The table has no column {some(names)}. Its columns are {some(columns, 30)}: "
            f"choose with {', '.join(f'{role}=' for role in dict.fromkeys(roles))}."
        )
    for role, column in named:
        if columns.count(column) > 1:
            raise ValueError(f"Two columns are named {column!r}. Rename one of them.")
        if [name for _, name in named].count(column) > 1:
            raise ValueError(f"{role}= and another keyword both name {column!r}. Change one.")
