"""Belief about categories, and its metrics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np

from bayescrowd.core.belief import Belief, Variable, along, modelled
from bayescrowd.core.problem import Problem
from bayescrowd.kinds.categories.guessing import GuessMatrices

MATRIX_DIMS = ("annotator", "true_class", "given_class")
LOG_LOSS_FLOOR = 1e-6
RELIABILITY_BINS = 10


@dataclass(eq=False, kw_only=True)
class ClassBelief(Belief):
    """Belief about categories.

    Attributes
    ----------
    probabilities
        P(class) for each item.
    prevalence
        The share of each class.
    confusion
        P(given class | true class) for each annotator, on an item of unknown difficulty. With many
        classes it may be `GuessMatrices`, which a trace holds by its two parts.
    accuracy
        The chance that each annotator is right.
    other_questions
        The log odds that an item's other questions add, for the link to weigh.
    """

    probabilities: np.ndarray = along("item", "class")
    prevalence: np.ndarray = along("class")
    confusion: np.ndarray | None = along(*MATRIX_DIMS, default=None)
    accuracy: np.ndarray | None = along("annotator", default=None)
    other_questions: np.ndarray | None = along("item", "class", default=None)

    skill_name = "accuracy"
    item_rule = "discounted-entropy"
    annotator_rule = "informative"
    typical = staticmethod(np.mean)

    def variables(self) -> dict[str, Variable]:
        if not isinstance(parts := self.confusion, GuessMatrices):
            return super().variables()
        return replace(self, confusion=None).variables() | {
            "confusion_knows": Variable(("annotator",), parts.knows),
            "confusion_guesses": Variable(("annotator", "given_class"), parts.guesses),
        }

    @classmethod
    def from_variables(cls, variables: Mapping[str, Variable]) -> Self:
        belief = super().from_variables(variables)
        if "confusion_guesses" in belief.extras:
            parts = (belief.extras.pop(f"confusion_{name}").values for name in ("knows", "guesses"))
            belief.confusion = GuessMatrices(*parts).whole_if_small()
        return belief

    @property
    def estimates(self) -> np.ndarray:
        return self.probabilities

    def item_columns(self, problem: Problem) -> dict[str, Any]:
        confidence = row_maxima(self.probabilities)
        top = leaders(self.probabilities, confidence)
        return {
            "label": problem.classes.take(top.argmax(axis=1)),
            "confidence": confidence,
            "entropy": entropy(self.probabilities),
            "tied": top @ np.ones(top.shape[1], np.float32) > 1,
        }

    def annotator_columns(self, problem: Problem) -> dict[str, Any]:
        if self.accuracy is not None:
            return {"accuracy": self.accuracy}
        agrees = shares(leaders(self.probabilities))[problem.item, problem.label]
        count = problem.workloads
        agreed = np.bincount(problem.annotator, agrees, len(count))
        return {"accuracy": agreed / np.where(count > 0, count, np.nan)}

    def scores(self, items: np.ndarray, truth: np.ndarray) -> dict[str, float]:
        probabilities = self.probabilities[items]
        right, sizes = credit(probabilities, truth), np.bincount(truth)
        _, confidence, earned = _binned(row_maxima(probabilities), right)
        at_truth = np.maximum(_at_truth(probabilities, truth), LOG_LOSS_FLOOR)
        return {
            "accuracy": right.mean(),
            "average_recall": (np.bincount(truth, right)[sizes > 0] / sizes[sizes > 0]).mean(),
            "log_loss": abs(np.log(at_truth).mean()),
            "ece": np.abs(confidence - earned).sum() / len(truth),
        }

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return draw_classes(np.repeat(self.probabilities.T[..., None], count, axis=2), rng)

    def distance(self, other: Self) -> float:
        return np.abs(self.probabilities - other.probabilities).sum(axis=1).mean() / 2

    def uncertainty(self, items: np.ndarray) -> np.ndarray:
        return entropy(self.probabilities[items])

    def information(self, items: np.ndarray, annotators: np.ndarray) -> np.ndarray:
        from bayescrowd.kernels.information import class_information, guess_information

        pairs = items.astype(np.int64, copy=False), annotators.astype(np.int64, copy=False)
        if isinstance(parts := self.confusion, GuessMatrices):
            return guess_information(self.probabilities, parts.knows, parts.guesses, *pairs)
        return class_information(self.probabilities, modelled(self.confusion), *pairs)

    def take_in(self, item: int, annotator: int, label: Any) -> None:
        weights = self.probabilities[item] * modelled(self.confusion)[annotator, :, label]
        self.probabilities[item] = shares(weights)

    def item_moments(self) -> np.ndarray:
        return self.probabilities

    def about_other_items(self, mean: np.ndarray, variance: np.ndarray) -> Self:
        return type(self)(probabilities=mean, prevalence=self.prevalence)


def shares(counts: np.ndarray) -> np.ndarray:
    """Scale the last axis to sum to 1."""
    return counts / (counts @ _ones(counts.shape[-1]))[..., None]


@cache
def _ones(size: int) -> np.ndarray:
    return np.ones(size)


def draw_dirichlet(rng: np.random.Generator, counts: np.ndarray) -> np.ndarray:
    """One Dirichlet draw for each row. Small counts can give exactly 0, which has no log."""
    return shares(np.maximum(rng.standard_gamma(counts), 1e-300))


def draw_classes(odds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A class by item and draw, from odds by class, item and draw."""
    left, drawn = odds.sum(axis=0) * rng.random(odds.shape[1:]), np.zeros(odds.shape[1:], np.int32)
    for each in odds[:-1]:
        left -= each
        drawn += left >= 0
    return drawn


def expected_accuracy(prevalence: np.ndarray, confusion: np.ndarray) -> np.ndarray:
    """The chance that each annotator gives a random item its true class."""
    return confusion.diagonal(axis1=-2, axis2=-1) @ prevalence


def entropy(probabilities: np.ndarray) -> np.ndarray:
    """Shannon entropy in nats, along the last axis."""
    logs = np.maximum(probabilities, 1e-300)
    return np.abs(np.einsum("...k,...k", probabilities, np.log(logs, out=logs)))


def leaders(probabilities: np.ndarray, maxima: np.ndarray | None = None) -> np.ndarray:
    """Mark each item's most probable classes. Rounding error does not break a tie."""
    maxima = row_maxima(probabilities) if maxima is None else maxima
    return probabilities >= maxima[:, None] - 1e-9


def row_maxima(table: np.ndarray) -> np.ndarray:
    """`table.max(axis=1)`, several times as fast when rows are short."""
    return np.maximum.reduce(np.asfortranarray(table) if table.shape[1] < 32 else table, axis=1)


def credit(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """1 for each item whose consensus is right, 0 if wrong, and a share in a tie."""
    top = leaders(probabilities)
    return _at_truth(top, truth) / (top @ np.ones(top.shape[1]))


def reliability_bins(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Three rows with an entry for each bin of confidence: items, summed confidence and credit."""
    return _binned(row_maxima(probabilities), credit(probabilities, truth))


def _binned(confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    bins = np.minimum((confidence * RELIABILITY_BINS).astype(int), RELIABILITY_BINS - 1)
    return np.array([np.bincount(bins, at, RELIABILITY_BINS) for at in (None, confidence, right)])


def _at_truth(table: np.ndarray, truth: np.ndarray) -> np.ndarray:
    has_column = truth < table.shape[1]
    return table.take(np.arange(len(truth)) * table.shape[1] + truth * has_column) * has_column
