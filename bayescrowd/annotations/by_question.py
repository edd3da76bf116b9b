"""What `Annotations` gives for several questions an item: the labels of each, side by side."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from itertools import chain, compress
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd

from bayescrowd.annotations.joined_ids import by_joined_id, ids_in
from bayescrowd.annotations.pairs import ByQuestion, by_pair, question_index, sizes, taken_apart
from bayescrowd.annotations.side_tables import covariate_names
from bayescrowd.annotations.splitting import split, split_truth
from bayescrowd.annotations.summary import summary_by_question
from bayescrowd.annotations.table import Annotations, check_columns
from bayescrowd.annotations.tags import NO_YES, Tags, as_no_or_yes
from bayescrowd.annotations.truth import Truth
from bayescrowd.core.ids import as_index, code_ids
from bayescrowd.core.kind import KindName
from bayescrowd.core.spellings import match_classes
from bayescrowd.errors import DataWarning, Keyword, Message, Phrase, some, warn


class AnnotationsByQuestion(Annotations):
    """Each question has its own items and its own classes or scale, and all the annotators."""

    __slots__ = ("_items", "_parts", "tags")

    def __init__(
        self,
        frame: pd.DataFrame,
        item: Hashable | list[Hashable] = "item",
        annotator: Hashable | list[Hashable] = "annotator",
        label: Hashable = "label",
        gold: Any = None,
        classes: Any = None,
        scale: Any = None,
        items: Iterable[Any] | None = None,
        annotators: Iterable[Any] | None = None,
        repeats: Any = "distinct",
        *,
        question: Hashable | None = None,
        separator: Any = None,
        left_out: Any = None,
        **keywords: Any,
    ) -> None:
        item, annotator = (each if isinstance(each, list) else [each] for each in (item, annotator))
        is_column = gold is not None and isinstance(gold, Hashable)
        columns = {"item": item, "annotator": annotator, "label": [label]}
        columns |= {"gold": [gold] * is_column, "question": [question] * (question is not None)}
        check_columns(frame, columns)
        if "question" in covariate_names(keywords.get("covariates")):
            raise ValueError("With several questions no covariate can be 'question'. Rename it.")

        def answer_of(rows: pd.DataFrame) -> np.ndarray:
            """A database gives each of an answer's labels a row."""
            if repeats == "keep":
                return np.arange(len(rows))
            ids = [ids_in(rows, names).array for names in (item, annotator)]
            return pd.MultiIndex.from_arrays(ids).factorize()[0]

        given = {"separator": separator, "classes": classes, "scale": scale}
        asked, tags = split(frame, label, question, given, answer_of)
        if is_column:
            levels = [ids_in(frame, item), *(frame[name] for name in columns["question"])]
            index = pd.MultiIndex.from_arrays(levels, names=["item", "question"][: len(levels)])
            gold = frame[gold].set_axis(levels[0] if question is None else index)
        elif question is None and len(item) > 1:
            gold = by_joined_id(gold, item)
        golds = {} if gold is None else split_truth(gold, "gold", asked, tags)
        answered = {name: _answered(each.rows, label) for name, each in asked.items()}
        people = [ids_in(rows, annotator).drop_duplicates() for rows in answered.values()]
        everyone = code_ids(pd.concat(people), annotators, "annotator")[1]
        items = None if items is None else as_index(items, "items")
        parts, dropped = {}, Counter(left_out)
        for name, (rows, *declared) in asked.items():
            if items is None and not len(answered[name]):
                dropped["empty label"] += len(rows)
                continue
            with naming(name):
                rows = rows.drop(columns=columns["gold"])
                described: Any = item, annotator, label, golds.get(name), *declared, items, everyone
                parts[name] = Annotations(rows, *described, **keywords | {"repeats": repeats})
        if not parts:
            raise ValueError(Message("Every label is empty. Check {label=}."))
        self._hold(_without_booleans(_with_all_classes(_of_one_kind(parts))), tags, dict(dropped))

    def _hold(self, parts: ByQuestion[Annotations], tags: ByQuestion[Tags], left_out: Any) -> None:
        self._parts, self.tags, self._left_out = parts, tags, left_out
        listed = pd.concat([pd.Series(part.items) for part in parts.values()])
        self._items = code_ids(listed, None, "item")[1]

    @classmethod
    def of(cls, parts: ByQuestion[Annotations], tags: ByQuestion[Tags], left_out: Any) -> Self:
        """From the parts of one that was made before."""
        data = cls.__new__(cls)
        data._hold(parts, tags, left_out)
        return data

    def with_parts(self, parts: ByQuestion[Annotations]) -> Self:
        """With other labels for the questions."""
        return self.of(parts, self.tags, self._left_out)

    def _each(self, change: Callable[[Any, Annotations], Annotations]) -> Self:
        parts = {}
        for name, part in self._parts.items():
            with naming(name):
                parts[name] = change(name, part)
        return self.with_parts(parts)

    @property
    def parts(self) -> ByQuestion[Annotations]:
        return dict(self._parts)

    @property
    def questions(self) -> pd.Index:
        return question_index(self._parts)

    @property
    def _first(self) -> Annotations:
        return next(iter(self._parts.values()))

    def question(self, name: Any) -> Annotations:
        return self._parts[self.spelled(name)]

    def spelled(self, name: Any) -> Any:
        """A question's name as the data spells it."""
        if (at := match_classes([name], self.questions)[0]) < 0:
            raise ValueError(f"There is no question {name!r}. Choose from {some(self._parts, 20)}.")
        return list(self._parts)[at]

    @property
    def row_order(self) -> np.ndarray:
        """For each row of `frame`, its place among the questions' rows laid end to end."""
        items = [
            self._items.get_indexer(part.items)[part.problem().item]
            for part in self._parts.values()
        ]
        return np.argsort(np.concatenate(items), kind="stable")

    @property
    def frame(self) -> pd.DataFrame:
        frames = {name: part.frame.set_index("item") for name, part in self._parts.items()}
        return by_pair(frames, self._items).reset_index()

    @property
    def gold(self) -> pd.Series | None:
        return self.by_pair({name: part.gold for name, part in self._parts.items()})

    def by_pair(self, tables: ByQuestion[Any]) -> Any:
        """Tables by item as one by (item, question), or None if they all are."""
        given = {name: table for name, table in tables.items() if table is not None}
        return by_pair(given, self._items) if given else None

    def split(self, truth: Any, keyword: str) -> ByQuestion[Any]:
        """Each question's part of a user's true values. A question may have none."""
        return {} if truth is None else split_truth(truth, keyword, self._parts, self.tags)

    def split_known(self, known: Any) -> ByQuestion[Any]:
        """The same for `known`. An expert may also have answered what the crowd was not asked."""
        given, unasked = self.split(known, "known"), 0
        for name, truth in given.items():
            truth = truth if isinstance(truth, pd.Series) else pd.Series(truth, dtype=object)
            spare = truth.index.isin(self._items.difference(self._parts[name].items, sort=False))
            given[name], unasked = truth[~spare], unasked + truth[spare].count()
        if unasked:
            warn(
                Message(
                    "{known=} has {:,} values for questions that their items were not asked, and "
                    "they are not used. To use them, list those items in {items=}.",
                    unasked,
                ),
                DataWarning,
            )
        return given

    def split_predictions(self, predictions: Any) -> ByQuestion[Any]:
        """The same for `predictions=`. For a yes/no question, a number is the chance of yes."""
        found = taken_apart(predictions, "predictions", self.questions)
        for name, part in found.items():
            classes = self._parts[name].classes
            if classes is None or isinstance(part, Mapping):
                continue
            if isinstance(part, pd.DataFrame):
                # Columns that are empty here hold the other questions' classes.
                is_own = match_classes(part.columns, classes) >= 0
                found[name] = part.loc[:, is_own | (part.fillna(0) != 0).any()]
            elif part.dtype.kind == "f" and as_no_or_yes(pd.Series(classes)).tolist() == [*NO_YES]:
                found[name] = pd.DataFrame(dict(zip(classes, (1 - part, part), strict=True)))
        return found

    @property
    def items(self) -> pd.Index:
        return self._items.view()

    @property
    def annotators(self) -> pd.Index:
        return self._first.annotators

    @property
    def classes(self) -> pd.Index | None:
        if self.kind != "categories":
            return None
        listed = chain(*(part.problem().classes.tolist() for part in self._parts.values()))
        return as_index(dict.fromkeys(listed), "classes").rename("class")

    @property
    def scale(self) -> tuple[float, float] | None:
        scales = {part.scale for part in self._parts.values()}
        return scales.pop() if len(scales) == 1 else None

    @property
    def kind(self) -> KindName:
        return self._first.kind

    @property
    def declared(self) -> bool:
        return all(part.declared for part in self._parts.values())

    @property
    def covariates(self) -> list[Hashable]:
        return self._first.covariates

    @property
    def item_data(self) -> pd.DataFrame | None:
        if self._first.item_data is None:
            return None
        rows = pd.concat([part.item_data for part in self._parts.values()])
        return rows[~rows.index.duplicated()].reindex(self._items)

    @property
    def annotator_data(self) -> pd.DataFrame | None:
        return self._first.annotator_data

    @property
    def merged(self) -> dict[Any, list]:
        found: dict[Any, list] = {}
        for name, others in chain(*(part.merged.items() for part in self._parts.values())):
            found[name] = list(dict.fromkeys([*found.get(name, ()), *others]))
        return found

    @property
    def left_out(self) -> dict[str, int]:
        counts = (Counter(part.left_out) for part in self._parts.values())
        return dict(sum(counts, Counter(self._left_out)))

    @property
    def credit(self) -> str | None:
        return self._first.credit

    def __len__(self) -> int:
        return sum(sizes(self._parts))

    def __repr__(self) -> str:
        problems = {name: part.problem() for name, part in self._parts.items()}
        n_gold = 0 if (gold := self.gold) is None else len(gold)
        notes = self.merged, self.left_out, self.credit
        return summary_by_question(problems, len(self._items), n_gold, *notes)

    def subset(self, rows: np.ndarray | pd.Series) -> Self:
        kept = np.sort(self.row_order[np.asarray(rows, None if len(rows) else int)])
        starts = np.cumsum([0, *sizes(self._parts)])
        pieces = zip(np.split(kept, kept.searchsorted(starts[1:-1])), starts, strict=False)
        own = dict(zip(self._parts, (piece - start for piece, start in pieces), strict=True))
        return self._each(lambda name, part: part.subset(own[name]))

    def as_kind(self, kind: KindName) -> Self:
        return self if kind == self.kind else self._each(lambda _, part: part.as_kind(kind))

    def in_terms_of(self, other: Annotations) -> Self:
        parts, fitted = self.parts, getattr(other, "tags", {})
        for name, tags in fitted.items():
            if name in parts:
                raise ValueError(
                    Message(
                        "The fit's question {!r} lists labels. Say so of these too, with {}.",
                        name,
                        Keyword("separator", {name: tags.separator}),
                    )
                )
            if name in self.tags:
                parts |= self._unlisted(self.tags[name], tags)
        if other.questions is None or (match_classes(parts, other.questions) < 0).any():
            raise ValueError(
                f"The fit's questions ({some(other.parts, 10)}) lack some of these "
                f"({some(parts, 10)}). Leave those out, or fit again with them."
            )
        return self.with_parts(parts)._each(lambda name, at: at.in_terms_of(other.question(name)))

    def _unlisted(self, own: Tags, fitted: Tags) -> ByQuestion[Annotations]:
        """A label that no answer here lists has a no from everyone."""
        like = self._parts[own.questions[0]]
        denied = like._with(replace(like.problem(), label=0 * like.problem().label))
        denied._gold = None
        lacking = match_classes(fitted.labels, as_index(own.labels, "classes")) < 0
        return dict.fromkeys(compress(fitted.questions, lacking), denied)

    def with_classes(self, classes: Iterable[Any]) -> Self:
        listed = as_index(classes, "classes")
        return self._each(lambda _, part: part.with_classes(listed))

    def require_order(self) -> None:
        for name, part in self._parts.items():
            with naming(name):
                part.require_order()

    def with_known(self, known: Truth | None) -> tuple[Self, pd.Series | None]:
        given, parts, truths = self.split_known(known), {}, {}
        for name, part in self._parts.items():
            with naming(name):
                parts[name], truths[name] = part.with_known(given.get(name))
        return self.with_parts(parts), self.by_pair(truths)

    def problem(self, known: pd.Series | None = None) -> NoReturn:
        raise ValueError(
            Message(
                "This takes the labels of one question, and there are {} ({}). Choose one {}.",
                len(self._parts),
                some(self._parts, 3),
                Phrase(
                    "with data.question(name) or fit.question(name)",
                    "column with --label, or give a file of one question",
                ),
            )
        )


@contextmanager
def naming(question: Any) -> Iterator[None]:
    """Say which question an error is about."""
    try:
        yield
    except ValueError as fault:
        raise ValueError(Message("In the question {!r}: {}", question, fault)) from None


def _answered(rows: pd.DataFrame, label: Hashable) -> pd.DataFrame:
    return rows[rows[label].notna() & ~rows[label].isin([""])]


def _of_one_kind(parts: ByQuestion[Annotations]) -> ByQuestion[Annotations]:
    """Beside ratings, whole numbers are ratings too."""
    rated = [name for name, part in parts.items() if part.kind == "ratings"]
    if not rated:
        return parts
    others = [name for name in parts if name not in rated]
    try:
        if not any(parts[name].declared for name in others):
            return {name: part.as_kind("ratings") for name, part in parts.items()}
    except ValueError:
        pass
    raise ValueError(
        Message(
            "The answers to {} are ratings, and those to {} are categories. Read each kind on its "
            "own: choose its columns with {label=[...]}, or keep only its rows.",
            some(rated),
            some(others),
        )
    )


def _with_all_classes(parts: ByQuestion[Annotations]) -> ByQuestion[Annotations]:
    """A question whose answers are all "no" borrows "yes" from another that has both."""
    choices = [part.classes for part in parts.values() if part.classes is not None]
    choices = sorted((each for each in choices if len(each) > 1), key=len)
    parts = copy(parts)
    for name, part in parts.items():
        if part.classes is not None and len(part.classes) == 1 and not part.declared:
            fitting = (each for each in choices if match_classes(part.classes, each)[0] >= 0)
            if (classes := next(fitting, None)) is not None:
                parts[name] = part.with_classes(classes)
    return parts


def _without_booleans(parts: ByQuestion[Annotations]) -> ByQuestion[Annotations]:
    """To pandas True is 1, so beside other classes that are numbers it is spelled out."""
    kinds = {name: at.classes.inferred_type for name, at in parts.items() if at.classes is not None}
    if set(kinds.values()) <= {"boolean", "string"}:
        return parts
    return parts | {
        name: parts[name].with_classes(map(str, parts[name].problem().classes))
        for name, kind in kinds.items()
        if kind == "boolean"
    }


Annotations.by_question = AnnotationsByQuestion
