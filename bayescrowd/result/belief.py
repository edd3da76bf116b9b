"""Beliefs: the arrays that sum up a posterior, and all that the active layer reads.

They are conditional on the parameters in a MAP fit, and averaged over the draws in a sampled one.
Fields about annotators are None for a method that has no model of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np


class Variable(NamedTuple):
    """An array and the names of its dimensions."""

    dims: tuple[str, ...]
    values: np.ndarray


def _along(*dims: str, **options: Any) -> Any:
    return field(metadata={"dims": dims}, **options)


@dataclass(eq=False, kw_only=True)
class _Arrays:
    extras: dict[str, Variable] = field(default_factory=dict)
    """A model's own quantities by item or annotator. They become columns of the fit's tables."""

    def variables(self) -> dict[str, Variable]:
        """Every array that is present, by name."""
        standard = {
            spec.name: Variable(spec.metadata["dims"], np.asarray(getattr(self, spec.name)))
            for spec in fields(self)
            if spec.metadata and getattr(self, spec.name) is not None
        }
        return self.extras | standard

    @classmethod
    def from_variables(cls, variables: Mapping[str, Variable]) -> Self:
        """The inverse of `variables`."""
        standard = {spec.name for spec in fields(cls) if spec.metadata}
        arrays = {name: each.values[()] for name, each in variables.items() if name in standard}
        extras = {name: each for name, each in variables.items() if name not in standard}
        return cls(**arrays, extras=extras)


@dataclass(eq=False, kw_only=True)
class ClassBelief(_Arrays):
    """Belief about categories.

    Attributes
    ----------
    probabilities
        P(class) for each item.
    prevalence
        The share of each class.
    confusion
        P(given class | true class) for each annotator, on an item of unknown difficulty.
    accuracy
        The chance that each annotator is right.
    """

    probabilities: np.ndarray = _along("item", "class")
    prevalence: np.ndarray = _along("class")
    confusion: np.ndarray | None = _along("annotator", "true_class", "given_class", default=None)
    accuracy: np.ndarray | None = _along("annotator", default=None)

    @property
    def models_annotators(self) -> bool:
        return self.confusion is not None


@dataclass(eq=False, kw_only=True)
class RatingBelief(_Arrays):
    """Belief about ratings, in the user's units.

    Attributes
    ----------
    mean, variance
        Of each item's truth.
    shared_variance
        The part of `variance` that the whole crowd shares, so that no further rating can lower it.
    unit
        A sixth of the scale, in the truth's units. Kara et al. state precisions on -3 to 3, where
        an item's precision is ``unit**2 / (variance - shared_variance)``.
    slope, intercept, noise
        Each annotator rates ``intercept + slope * truth``, give or take an sd of `noise`.
    scale, bias, precision, adversary, competence
        The same annotators in the terms of Kara et al.; `adversary` is a probability.
    """

    mean: np.ndarray = _along("item")
    variance: np.ndarray = _along("item")
    shared_variance: float = _along(default=0.0)
    unit: float = _along()
    slope: np.ndarray | None = _along("annotator", default=None)
    intercept: np.ndarray | None = _along("annotator", default=None)
    noise: np.ndarray | None = _along("annotator", default=None)
    scale: np.ndarray | None = _along("annotator", default=None)
    bias: np.ndarray | None = _along("annotator", default=None)
    precision: np.ndarray | None = _along("annotator", default=None)
    adversary: np.ndarray | None = _along("annotator", default=None)
    competence: np.ndarray | None = _along("annotator", default=None)

    @property
    def models_annotators(self) -> bool:
        return self.noise is not None


type Belief = ClassBelief | RatingBelief


class BeliefAverage:
    """The running average of beliefs, each conditional on one draw."""

    def __init__(self) -> None:
        self._count = 0

    def add(self, belief: Belief) -> None:
        """Count one more draw."""
        variables = belief.variables()
        if not self._count:
            self._kind = type(belief)
            self._sums = {
                name: Variable(each.dims, np.zeros(each.values.shape))
                for name, each in variables.items()
            }
            if isinstance(belief, RatingBelief):
                # Squares are taken about the first mean, or large ratings would cancel.
                self._origin = belief.mean.copy()
                self._drift = np.zeros((2, len(belief.mean)))
        self._count += 1
        for name, each in variables.items():
            np.add(self._sums[name].values, each.values, out=self._sums[name].values)
        if isinstance(belief, RatingBelief):
            drift = belief.mean - self._origin
            self._drift += (drift, drift**2)

    def result(self) -> Belief:
        """The average. A rating's variance includes the spread of its conditional means."""
        average = self._kind.from_variables(
            {name: Variable(dims, sums / self._count) for name, (dims, sums) in self._sums.items()}
        )
        if isinstance(average, ClassBelief):
            return average
        drift, square = self._drift / self._count
        spread = np.maximum(square - drift**2, 0)
        return replace(average, mean=self._origin + drift, variance=average.variance + spread)


def average(beliefs: list[Belief]) -> Belief:
    """Pool the beliefs of equally long chains."""
    pooled = BeliefAverage()
    for belief in beliefs:
        pooled.add(belief)
    return pooled.result()


def expected_accuracy(prevalence: np.ndarray, confusion: np.ndarray) -> np.ndarray:
    """The chance that each annotator gives a random item its true class."""
    return confusion.diagonal(axis1=-2, axis2=-1) @ prevalence


def entropy(probabilities: np.ndarray) -> np.ndarray:
    """Shannon entropy in nats, along the last axis."""
    return np.abs(np.vecdot(probabilities, np.log(np.maximum(probabilities, 1e-300))))


def leaders(probabilities: np.ndarray) -> np.ndarray:
    """Mark each item's most probable classes. Rounding error does not break a tie."""
    return probabilities >= row_maxima(probabilities)[:, None] - 1e-9


def row_maxima(table: np.ndarray) -> np.ndarray:
    """`table.max(axis=1)`, several times as fast when rows are short."""
    return table[np.arange(len(table)), table.argmax(axis=1)]
