"""The state that Gibbs chains for categories share: a true class for each item, and its counts."""

from functools import cached_property

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.kernels import classes as kernel
from bayescrowd.kinds.categories.belief import shares
from bayescrowd.modelling.class_prior import ClassPrior


class ClassDraws:
    """Items' current classes. They start near the votes, which keeps them from permuting."""

    def __init__(self, problem: Problem, class_prior: ClassPrior, rng: np.random.Generator) -> None:
        self._problem, self._class_prior, self._rng = problem, class_prior, rng
        self.probabilities = shares(problem.votes() ** 2 + 1e-9)
        self.probabilities[problem.is_known] = np.eye(problem.n_classes)[
            problem.known[problem.is_known]
        ]
        self.draw()

    def draw(self) -> None:
        """Draw every item's class from `probabilities`, and count afresh."""
        problem, size = self._problem, self._problem.n_classes
        self.truth = kernel.choose_each(self.probabilities, self._rng.random(problem.n_items))
        vars(self).pop("counts", None)
        stratum, like = self._class_prior.stratum, self._class_prior.counts
        cells = self.truth if stratum is None else stratum * size + self.truth
        self.class_counts = np.bincount(cells, minlength=like.size).reshape(like.shape) * 1.0

    @cached_property
    def counts(self) -> np.ndarray:
        """The labels by annotator, true class and given class."""
        problem, size = self._problem, self._problem.n_classes
        rows = problem.annotator.astype(np.int64) * size + self.truth[problem.item]
        counts = np.bincount(rows * size + problem.label, minlength=problem.n_annotators * size**2)
        return counts.reshape(-1, size, size).astype(float)

    def resample(self, prior: np.ndarray, sweeps: int) -> None:
        """Collapsed Gibbs sweeps, under prior counts for the matrices."""
        kernel.resample(
            *kernel.rows(self._problem),
            self._class_prior.stratum,
            self._class_prior.counts.ravel(),
            self._class_prior.by_item,
            prior,
            self._rng.random((sweeps, self._problem.n_items)),
            self.truth,
            self.counts,
            self.class_counts.ravel(),
            self.probabilities,
        )


def sweeps_per_draw(problem: Problem) -> int:
    """Sweep for about as long as it takes to draw the matrices, which only a kept draw needs."""
    cost_ratio = 6 * problem.n_annotators * problem.n_classes / max(len(problem.label), 1)
    return int(np.clip(cost_ratio, 2, 8))
