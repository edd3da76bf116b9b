"""Dirichlet priors on prevalence and on confusion matrices, as users state them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from bayescrowd.annotations.ids import positions
from bayescrowd.annotations.labels import match_classes
from bayescrowd.errors import plain, some

MATRIX_DIMS = ("annotator", "true_class", "given_class")

type Pairs = tuple[tuple[Any, Any], ...]
type PrevalenceLike = float | Sequence[float] | Mapping[Any, float] | pd.Series | Pairs
type ConfusionLike = ConfusionPrior | pd.DataFrame | np.ndarray | Sequence[Sequence[float]]


def require_positive(name: str, values: Any) -> None:
    """Refuse anything but finite numbers above 0."""
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or not (np.isfinite(array) & (array > 0)).all():
        raise ValueError(f"{name} must be finite and above 0, not {values!r}.")


@dataclass(frozen=True)
class ConfusionPrior:
    """A Dirichlet prior on each row of a confusion matrix, as imagined earlier labels.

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

    def __str__(self) -> str:
        if self.matrix is not None:
            return f"Dirichlet({[list(row) for row in self.matrix]})"
        where = "on each other" if self.per_class else "spread over the others"
        return f"Dirichlet({self.correct:g} on the true class, {self.wrong:g} {where})"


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


def prevalence_text(prior: Any) -> str:
    """A frozen prevalence prior, in words."""
    is_by_name = isinstance(prior, tuple) and isinstance(prior[0], tuple)
    return f"Dirichlet({dict(prior) if is_by_name else prior})"


def frozen_annotators(priors: Mapping[Any, ConfusionLike] | Pairs) -> Pairs:
    """Priors for single annotators as a hashable value."""
    return tuple((plain(name), ConfusionPrior.of(prior)) for name, prior in dict(priors).items())


def confusion_counts(
    shared: ConfusionPrior, own: Pairs, annotators: pd.Index, classes: pd.Index
) -> tuple[np.ndarray, np.ndarray]:
    """Every annotator's prior counts, and whether each has a prior of their own."""
    counts = np.tile(shared.counts(classes), (len(annotators), 1, 1))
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
