"""Each rating's distance from its annotator's own line on the truth."""

import numpy as np

from bayescrowd.core.kind import Residuals
from bayescrowd.core.problem import Problem
from bayescrowd.kinds.ratings.belief import RatingBelief

EM_STEPS, PSEUDO_RATINGS = 50, 4


def residuals(problem: Problem, belief: RatingBelief | None) -> Residuals:
    if belief is None:
        return _Lines(problem).residuals(problem.known, np.zeros(problem.n_items))
    return _Lines(problem).residuals(belief.mean, belief.learnable(slice(None)))


def if_independent(problem: Problem, start: RatingBelief) -> RatingBelief:
    """Factor analysis with one factor, by EM. It is in standard units, which errors ignore."""
    mean, variance = _Lines(problem).one_factor(
        (start.mean - start.mean.mean()) / (start.mean.std() or 1)
    )
    return RatingBelief(mean=mean, variance=variance, unit=1.0)


class _Lines:
    """Least squares by annotator, of standardised ratings on a truth that is in doubt."""

    def __init__(self, problem: Problem) -> None:
        self._item, self._who = problem.item.astype(np.intp), problem.annotator.astype(np.intp)
        self._n_items, self._workloads = problem.n_items, problem.workloads
        self._count = np.maximum(self._workloads, 1)
        self._rating = (problem.label - problem.label.mean()) / (problem.label.std() or 1)
        self._level = self._usual(self._rating)
        self._spread = self._usual((self._rating - self._level[self._who]) ** 2)

    def _usual(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._who, values, len(self._count)) / self._count

    def _fit(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, ...]:
        """By annotator: the intercept, the slope and the variance of the noise."""
        truth, rating, level = mean[self._item], self._rating, self._level
        origin = self._usual(truth)
        truth = truth - origin[self._who]
        cross = self._usual(truth * rating)
        slope = cross / (self._usual(truth**2 + variance[self._item]) + 1e-300)
        noise = self._spread - slope * cross
        return level - slope * origin, slope, np.maximum(noise, 0)

    def _typical(self, noise: np.ndarray) -> float:
        """The median over the ratings."""
        order, size = np.argsort(noise), len(self._who)
        middle = self._workloads[order].cumsum().searchsorted([(size - 1) // 2, size // 2], "right")
        return float(noise[order[middle]].mean()) + 1e-9

    def one_factor(self, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count, size, variance = self._count, self._n_items, np.zeros(self._n_items)
        for _ in range(EM_STEPS):
            intercept, slope, noise = self._fit(mean, variance)
            noise = (count * noise + PSEUDO_RATINGS * self._typical(noise)) / (
                count + PSEUDO_RATINGS
            )
            pull = (slope / noise)[self._who] * (self._rating - intercept[self._who])
            variance = 1 / (1 + np.bincount(self._item, (slope**2 / noise)[self._who], size))
            mean = variance * np.bincount(self._item, pull, size)
        return mean, variance

    def residuals(self, mean: np.ndarray, variance: np.ndarray) -> Residuals:
        intercept, slope, noise = self._fit(mean, variance)
        gap = self._rating - intercept[self._who] - slope[self._who] * mean[self._item]
        doubt = slope[self._who] * np.sqrt(variance[self._item])
        return np.column_stack([gap, doubt]) / self._typical(noise) ** 0.5
