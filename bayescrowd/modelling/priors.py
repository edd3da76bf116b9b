"""Dirichlet priors on prevalence and on confusion matrices, as users state them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from bayescrowd.core.ids import positions
from bayescrowd.core.problem import Problem
from bayescrowd.core.spellings import match_classes
from bayescrowd.errors import plain, some

# An item prior of exactly 0 would leave a known item, or a unanimous one, impossible.
LEAST_ITEM_PRIOR = 1e-6

type Pairs = tuple[tuple[Any, Any], ...]
type PrevalenceLike = float | Sequence[float] | Mapping[Any, float] | pd.Series | Pairs
type ColumnsLike = Sequence[Hashable] | Mapping[Any, Hashable] | Pairs
type ConfusionLike = ConfusionPrior | pd.DataFrame | np.ndarray | Sequence[Sequence[float]]


def require_positive(name: str, values: Any) -> None:
    """Refuse anything but finite numbers above 0."""
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or not (np.isfinite(array) & (array > 0)).all():
        raise ValueError(f"{name} must be finite and above 0, not {values!r}.")


@dataclass(frozen=True)
class ConfusionPrior:
    """A Dirichlet prior on each row of a confusion matrix, as pseudo-counts of earlier labels.

    Parameters
    ----------
    correct
        The count on the true class.
    wrong
        The count spread over all the other classes, so that the expected accuracy is
        ``correct / (correct + wrong)`` for any number of classes.
    per_class
        Put `wrong` on each other class instead.
    matrix, classes
        Any other counts; see `of`.
    """

    correct: float = 6.0
    wrong: float = 2.0
    per_class: bool = False
    matrix: tuple[tuple[float, ...], ...] | None = None
    classes: tuple[Any, ...] | None = None

    def __post_init__(self) -> None:
        require_positive("correct and wrong", [self.correct, self.wrong])
        if self.matrix is not None:
            require_positive("The counts of a confusion prior", self.matrix)

    @classmethod
    def of(cls, counts: ConfusionLike) -> Self:
        """From a square matrix of counts, true class by given class. A DataFrame goes by name."""
        if isinstance(counts, cls):
            return counts
        array = np.asarray(counts)
        if array.ndim != 2 or array.shape[0] != array.shape[1]:
            raise ValueError(
                "A confusion prior is a bc.ConfusionPrior(correct, wrong) or a square matrix of "
                f"counts, not {counts!r}."
            )
        if not isinstance(counts, pd.DataFrame):
            return cls(matrix=tuple(map(tuple, array.tolist())))
        if set(counts.index) != set(counts.columns):
            raise ValueError("A confusion prior needs the same classes as its rows and columns.")
        rows = counts[counts.index].to_numpy().tolist()
        return cls(matrix=tuple(map(tuple, rows)), classes=tuple(counts.index.tolist()))

    def counts(self, classes: pd.Index) -> np.ndarray:
        """The counts for these classes, true by given."""
        size = len(classes)
        if self.matrix is None:
            wrong = self.wrong if self.per_class else self.wrong / max(size - 1, 1)
            return np.where(np.eye(size), float(self.correct), wrong)
        order = _class_order(self.classes, len(self.matrix), classes, "confusion")
        return np.array(self.matrix, dtype=float)[np.ix_(order, order)]


PAPER_CONFUSION = ConfusionPrior(1.5, 1.0, per_class=True)


def frozen_prevalence(counts: PrevalenceLike) -> float | tuple:
    """A prevalence prior made hashable: one count, counts in order, or (class, count) pairs."""
    if isinstance(counts, Mapping | pd.Series):
        counts = tuple((plain(name), plain(count)) for name, count in counts.items())
    if isinstance(counts, Real):
        require_positive("prevalence", counts)
        return float(counts)
    if isinstance(counts, str) or not isinstance(counts, Iterable):
        raise ValueError(f"prevalence takes a count, or one for each class, not {counts!r}.")
    entries = tuple(
        tuple(each) if isinstance(each, tuple | list) else plain(each) for each in counts
    )
    require_positive("prevalence", [e[1] if isinstance(e, tuple) else e for e in entries])
    return entries


def prevalence_counts(prior: Any, classes: pd.Index) -> np.ndarray:
    """The Dirichlet counts of a frozen prevalence prior, for these classes."""
    if isinstance(prior, float):
        return np.full(len(classes), prior)
    names, counts = zip(*prior, strict=True) if isinstance(prior[0], tuple) else (None, prior)
    return np.array(counts, dtype=float)[_class_order(names, len(counts), classes, "prevalence")]


def frozen_names(names: Any) -> tuple[Hashable, ...] | None:
    """The names of one or more columns, made hashable."""
    if names is None:
        return None
    if getattr(names, "ndim", 1) > 1:
        raise ValueError("A model takes the names of columns. Give the table itself as item_data=.")
    return tuple(map(plain, names if pd.api.types.is_list_like(names) else [names]))


def frozen_columns(columns: ColumnsLike | None) -> Pairs | None:
    """Columns by class, made hashable. In a list, each column's class is None."""
    if columns is None:
        return None
    if isinstance(columns, Mapping):
        return tuple((plain(name), plain(column)) for name, column in columns.items())
    if not isinstance(columns, list | tuple | pd.Index):
        raise ValueError(
            f"item_prior takes the names of columns of item_data, one for each class, as a list or "
            f"a dict by class; not {columns!r:.100}."
        )
    return tuple(each if isinstance(each, tuple) else (None, plain(each)) for each in columns)


def item_prior_table(columns: Any, problem: Problem) -> np.ndarray:
    """The probabilities that some frozen columns of side data give, by item and class."""
    classes, names = zip(*columns, strict=True)
    order = _class_order(
        classes[0] if classes[0] is None else classes, len(names), problem.classes, "item"
    )
    dim, _, table = problem.side.design([names[at] for at in order], {})
    totals = table.sum(axis=1, keepdims=True)
    if dim != "item" or (table < 0).any() or not (totals > 0).all():
        raise ValueError(
            f"item_prior takes columns of item_data that hold probabilities, and {some(names)} do "
            "not. If they are logits, apply scipy.special.softmax first."
        )
    floored = np.maximum(table / totals, LEAST_ITEM_PRIOR)
    return floored / floored.sum(axis=1, keepdims=True)


def named_classes(*settings: Any) -> list[Any] | None:
    """The classes that some frozen priors are stated for, if any of them says."""
    for each in settings:
        if isinstance(each, ConfusionPrior) and each.classes:
            return list(each.classes)
        if isinstance(each, tuple) and isinstance(each[0], tuple) and each[0][0] is not None:
            return [name for name, _ in each]
    sizes = [
        len(getattr(each, "matrix", each))
        for each in settings
        if isinstance(getattr(each, "matrix", each), tuple)
    ]
    return list(range(sizes[0])) if sizes else None


def frozen_annotators(priors: Mapping[Any, ConfusionLike] | Pairs) -> Pairs:
    """Priors for single annotators as a hashable value."""
    return tuple((plain(name), ConfusionPrior.of(prior)) for name, prior in dict(priors).items())


def confusion_counts(
    shared: np.ndarray, own: Pairs, annotators: pd.Index, classes: pd.Index
) -> tuple[np.ndarray, np.ndarray]:
    """Every annotator's prior counts, and whether each has a prior of their own."""
    counts = np.tile(shared, (len(annotators), 1, 1))
    has_own = np.zeros(len(annotators), bool)
    if own:
        named = positions(annotators, [name for name, _ in own], "The model's annotators=")
        counts[named] = [prior.counts(classes) for _, prior in own]
        has_own[named] = True
    return counts, has_own


def _class_order(
    names: Sequence[Any] | None, size: int, classes: pd.Index, what: str
) -> np.ndarray:
    """For each class, the position of its entry in a prior."""
    codes = np.arange(size) if names is None else match_classes(names, classes)
    if sorted(codes) != list(range(len(classes))):
        raise ValueError(
            f"The {what} prior is for {some(names, 10) if names else f'{size} classes'}, but the "
            f"data has the classes {some(classes, 10)}. Give it one entry for each."
        )
    return np.argsort(codes)
