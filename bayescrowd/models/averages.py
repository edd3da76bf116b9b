"""Averaging ratings, with no model of the annotators."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayescrowd.core.belief import Variable
from bayescrowd.core.problem import Problem
from bayescrowd.inference.solver import Solver
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.kinds.ratings.units import Units
from bayescrowd.modelling.base import Model

# An item's scatter leans on that of all items as on this many further ratings of its own.
BORROWED = 2

type Average = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray | float]]
"""From ratings, grouped by item, and the groups' sizes: the averages, and how many times the
variance of a mean theirs is."""


@dataclass(frozen=True)
class Mean(Model):
    """Each item's mean rating. Its `sd` is a standard error that borrows from the other items."""

    kind = "ratings"

    def solver(self, problem: Problem) -> Solver:
        return _AverageSolver(problem, _means)


@dataclass(frozen=True)
class Median(Model):
    """Each item's median rating. Its `sd` is the standard error of a median of Normal ratings."""

    kind = "ratings"

    def solver(self, problem: Problem) -> Solver:
        return _AverageSolver(problem, _medians)


def _sums(values: np.ndarray, count: np.ndarray) -> np.ndarray:
    return np.add.reduceat(values, count.cumsum() - count)


def _means(ratings: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, float]:
    return _sums(ratings, count) / count, 1.0


def _medians(ratings: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ordered = ratings[np.lexsort([ratings, np.arange(len(count)).repeat(count)])]
    first = count.cumsum() - count
    middle = (ordered[first + (count - 1) // 2] + ordered[first + count // 2]) / 2
    return middle, np.where(count > 2, np.pi / 2, 1.0)


def _squares(ratings: np.ndarray, count: np.ndarray) -> np.ndarray:
    return _sums((ratings - _means(ratings, count)[0].repeat(count)) ** 2, count)


class _AverageSolver(Solver):
    belief: RatingBelief

    def __init__(self, problem: Problem, average: Average) -> None:
        self._average, self._is_known = average, problem.is_known
        self.sweep(problem)

    def sweep(self, problem: Problem) -> bool:
        ratings, count = problem.label, np.diff(problem.starts)
        rated = count > 0
        units, repeats = Units.of_ratings(problem), len(ratings) - rated.sum()
        squares = _squares(ratings, count[rated])
        self._scatter = squares.sum() / repeats if repeats else units.spread**2
        # An item with no rating could be like any other.
        mean = np.full(problem.n_items, units.centre)
        variance = np.full(problem.n_items, units.spread**2 + self._scatter)
        mean[rated], variance[rated] = self._estimate(ratings, count[rated], squares)
        self.belief = RatingBelief(
            mean=np.where(self._is_known, problem.known, mean),
            variance=np.where(self._is_known, 0.0, variance),
            unit=Units.of_range(problem).spread,
        )
        return True

    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        if not self._is_known[item]:
            count = np.array([len(labels)])
            mean, variance = self._estimate(labels, count, _squares(labels, count))
            self.belief.mean[item], self.belief.variance[item] = mean[0], variance[0]

    def parameters(self) -> dict[str, Variable]:
        return {"truth": Variable(("item",), self.belief.mean)}

    def _estimate(
        self, ratings: np.ndarray, count: np.ndarray, squares: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        average, inflation = self._average(ratings, count)
        scatter = (squares + BORROWED * self._scatter) / (count - 1 + BORROWED)
        return average, inflation * scatter / count
