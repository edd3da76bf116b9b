"""`Categories`: how classes are coded, and where the rest of their handling is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from bayescrowd.core import spellings
from bayescrowd.core.joint import Groups
from bayescrowd.core.kind import Kind, Residuals
from bayescrowd.core.link import Link
from bayescrowd.core.losses import Losses
from bayescrowd.core.problem import Problem
from bayescrowd.errors import Message, counted, some
from bayescrowd.kinds.categories.belief import ClassBelief, leaders, shares

DISPUTED, LEAST_LEAD = 0.05, 2


@dataclass(frozen=True, eq=False)
class Categories(Kind):
    """A label is the position of its class."""

    classes: pd.Index

    name = "categories"
    belief = ClassBelief
    level_of_measurement = "nominal"
    mirror_finding = "permuted_classes", "the classes permuted"
    consensus_columns = "label", "entropy"
    recovery_metric = "accuracy"
    loo_draws = 1000
    rate_dims = ("class",)

    @classmethod
    def coding(
        cls, label: pd.Series, codes: np.ndarray, values: pd.Index, declared: Iterable[Any] | None
    ) -> tuple[Self, np.ndarray]:
        """The classes of a column, and the label that each of its distinct values stands for."""
        if declared is not None:
            classes = spellings.declared_classes(declared)
        elif not len(values):
            raise ValueError(
                Message(
                    "There are no labels. To start from none, declare {classes=} or {scale=}, with "
                    "{items=}."
                )
            )
        else:
            is_ordered = isinstance(label.dtype, pd.CategoricalDtype) and label.dtype.ordered
            order = label.cat.categories if is_ordered else ()
            classes = spellings.found_classes(values, np.bincount(codes), order)
        found = spellings.match_classes(values.tolist(), classes)
        if (found < 0).any():
            raise ValueError(
                Message(
                    "The declared classes ({}) lack {}, in rows {}. Add to {classes=} what is a "
                    "class, mend what is a slip, and leave empty what means no answer.",
                    some(classes, 10),
                    some(values[found < 0]),
                    some(label.index[found[codes] < 0]),
                )
            )
        return cls(classes), found

    @property
    def coords(self) -> dict[str, pd.Index]:
        return dict.fromkeys(("class", "true_class", "given_class"), self.classes)

    def unknown(self, n_items: int) -> np.ndarray:
        return np.full(n_items, -1, np.int32)

    def is_known(self, known: np.ndarray) -> np.ndarray:
        return known >= 0

    def spelled(self, values: pd.Index, name: str) -> pd.Index:
        """Values in no class keep a spelling of their own: the caller decides what they mean."""
        classes = self.classes
        codes = spellings.match_classes(values, classes)
        if (codes >= 0).all():
            return classes.take(codes)
        if pd.api.types.is_numeric_dtype(values) and pd.api.types.is_numeric_dtype(classes):
            return values
        strangers = values[codes < 0]
        others = spellings.found_classes(strangers, np.ones(len(strangers)))
        codes[codes < 0] = len(classes) + spellings.match_classes(strangers, others)
        return classes.astype(object).append(others.astype(object)).take(codes).infer_objects()

    def encode(self, values: pd.Series) -> np.ndarray:
        codes = self.classes.get_indexer(values)
        codes[codes < 0] = len(self.classes) + values[codes < 0].factorize()[0]
        return codes.astype(np.int32)

    def decode(self, codes: np.ndarray) -> pd.Index:
        return self.classes.take(codes.astype(int, copy=False))

    def encode_answer(self, label: Any) -> float:
        usable = pd.api.types.is_hashable(label) and pd.isna(label) is not True
        code = spellings.match_classes([label], self.classes)[0] if usable else -1
        if code < 0:
            raise ValueError(
                f"The label {some([label])} is not one of the classes. "
                f"Give one of {some(self.classes, 10)}."
            )
        return int(code)

    def encode_predictions(self, predictions: pd.DataFrame | pd.Series) -> np.ndarray:
        """A Series holds predicted classes."""
        is_frame = isinstance(predictions, pd.DataFrame)
        rows, names = (None, predictions.columns) if is_frame else predictions.factorize()
        codes = spellings.match_classes(names.tolist(), self.classes)
        if (codes < 0).any() or (is_frame and sorted(codes) != list(range(len(self.classes)))):
            raise ValueError(
                f"predictions= has {some(names)}, but the classes are {some(self.classes)}. "
                "Give a DataFrame with a column for each, and declare any other with classes=."
            )
        if not is_frame:
            return np.eye(len(self.classes))[codes[rows]]
        table = predictions.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
        if not (fit := (table >= 0).all(axis=1) & (abs(table.sum(axis=1) - 1) < 0.05)).all():
            raise ValueError(
                "predictions= must hold probabilities that sum to 1, unlike those of item "
                f"{some(predictions.index[~fit])}. For logits, take their softmax."
            )
        return shares(table[:, np.argsort(codes)])

    def are_codes(self, values: np.ndarray) -> bool:
        return bool(np.isin(values, range(len(self.classes))).all())

    def covering(self, values: Iterable[Any]) -> "Categories":
        unchosen = pd.Index(values).unique()
        if not len(unchosen := unchosen[~unchosen.isin(self.classes)]):
            return self
        extra = spellings.found_classes(unchosen, np.ones(len(unchosen)))
        return Categories(spellings.declared_classes([*self.classes.tolist(), *extra.tolist()]))

    def describe(self, label: np.ndarray) -> list[str]:
        lines = [f"{counted(len(self.classes), 'class')}: {some(self.classes, 12)}"]
        counts = np.bincount(label, minlength=len(self.classes))
        # Among many labels, these are often slips of the keyboard.
        rare = self.classes[(counts > 0) & (counts <= 2) & (len(label) >= 20 * len(counts))]
        return lines + [f"chosen only once or twice: {some(rare)}"] * bool(len(rare))

    def graph(self, model: Any, problem: Problem) -> Any:
        from bayescrowd.kinds.categories.graph import CategoricalGraph

        return CategoricalGraph(model, problem)

    def link(
        self, problem: Problem, belief: ClassBelief, predictions: np.ndarray | None = None
    ) -> Link:
        from bayescrowd.kinds.categories.link import ClassLink

        return ClassLink(problem, belief, predictions=predictions)

    def other_question_terms(
        self, problems: list[Problem], beliefs: list[Any], places: list[np.ndarray]
    ) -> list[np.ndarray]:
        from bayescrowd.kinds.categories.link.other_questions import other_question_terms

        chances = [link.belief({}).probabilities for link in map(self.link, problems, beliefs)]
        return other_question_terms(chances, places, [np.diff(at.starts) > 0 for at in problems])

    def totals(self, truth: np.ndarray, groups: Groups) -> np.ndarray:
        shape = truth.shape[1], len(groups.names), len(self.classes)
        cells = (np.arange(shape[0]) * shape[1] + groups.codes[:, None]) * shape[2] + truth
        return np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)

    def naive_estimates(self, problem: Problem) -> np.ndarray:
        return shares(problem.votes() + 1e-300)

    def is_mirrored(self, estimates: np.ndarray, reference: np.ndarray) -> bool:
        """Whether renaming the classes would agree better with the reference on 5% of the items."""
        from scipy.optimize import linear_sum_assignment

        overlap = estimates.T @ reference
        best = overlap[linear_sum_assignment(overlap, maximize=True)].sum()
        return bool(best - overlap.trace() > 0.05 * len(reference))

    def unanimity(self, problem: Problem, belief: ClassBelief) -> tuple[np.ndarray, np.ndarray]:
        chosen = problem.votes() > 0
        return chosen.sum(axis=1) == 1, ~(leaders(belief.probabilities) & chosen).any(axis=1)

    def losses(
        self, problem: Problem, belief: ClassBelief, items: np.ndarray, rng: np.random.Generator
    ) -> Losses:
        from bayescrowd.kinds.categories.losses import losses

        return losses(problem, belief, items, rng)

    def statistics(self, problem: Problem) -> dict[str, Any]:
        from bayescrowd.kinds.categories.statistics import statistics

        return statistics(problem)

    def screen(self, problem: Problem, belief: ClassBelief, rows: np.ndarray) -> np.ndarray:
        from bayescrowd.kinds.categories.screening import screen

        return screen(problem, belief, rows)

    def residuals(self, problem: Problem, belief: ClassBelief | None) -> Residuals:
        from bayescrowd.kinds.categories.residuals import residuals

        return residuals(problem, belief)

    def if_independent(self, problem: Problem, start: ClassBelief) -> ClassBelief:
        from bayescrowd.kinds.categories.residuals import if_independent

        return if_independent(problem, start)

    def item_report(
        self, problem: Problem, belief: ClassBelief, gold: pd.Series | None
    ) -> pd.DataFrame:
        report, votes = belief.consensus(problem), problem.votes()
        report["doubt"] = 1 - report["confidence"]
        report["support"] = support = votes[np.arange(len(votes)), self.encode(report["label"])]
        if gold is None:
            return report
        at = problem.items.get_indexer(gold.index)
        # Gold in a class that nobody chose has the code -1, and so the column of zeros.
        cells, zeros = (at, self.classes.get_indexer(gold)), ((0, 0), (0, 1))
        chance = np.pad(belief.probabilities, zeros)[cells]
        disputed = (chance < DISPUTED) & (support[at] - np.pad(votes, zeros)[cells] >= LEAST_LEAD)
        return report.assign(
            # Whole-number classes must not turn into floats beside the items that have no gold.
            gold=gold.astype(object),
            gold_probability=pd.Series(chance, gold.index),
            disputed=report.index.isin(gold.index[disputed & ~problem.is_known[at]]),
        )
