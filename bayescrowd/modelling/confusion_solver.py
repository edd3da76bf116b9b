"""The point fit that the models built on confusion matrices share."""

from abc import abstractmethod
from math import prod

import numpy as np

from bayescrowd.core.belief import Variable
from bayescrowd.core.problem import Problem
from bayescrowd.inference.solver import Solver
from bayescrowd.inference.squarem import extrapolate, norm
from bayescrowd.kernels import classes as kernel
from bayescrowd.kinds.categories.belief import MATRIX_DIMS, ClassBelief, expected_accuracy, shares
from bayescrowd.modelling.class_prior import ClassPrior
from bayescrowd.modelling.confusion import STRATUM_DIMS, ConfusionModel


def standard_parameters(prevalence: np.ndarray, confusion: np.ndarray) -> dict[str, Variable]:
    """The variables that every categorical trace has, but for matrices that are held in parts."""
    is_whole = isinstance(confusion, np.ndarray)
    return {
        "prevalence": Variable(("class",), prevalence),
        **({"confusion": Variable(MATRIX_DIMS, confusion)} if is_whole else {}),
        "accuracy": Variable(("annotator",), expected_accuracy(prevalence, confusion)),
    }


def confusion_parameters(
    class_prior: ClassPrior, learned: np.ndarray, confusion: np.ndarray
) -> dict[str, Variable]:
    """The standard variables, and the prevalence of any strata."""
    strata = {"stratum_prevalence": Variable(STRATUM_DIMS, learned)} if learned.ndim > 1 else {}
    return strata | standard_parameters(class_prior.prevalence(learned), confusion)


def class_belief(
    probabilities: np.ndarray, prevalence: np.ndarray, confusion: np.ndarray, **extras: Variable
) -> ClassBelief:
    """A belief, with the accuracies that follow from it."""
    return ClassBelief(
        probabilities=probabilities,
        prevalence=prevalence,
        confusion=confusion,
        accuracy=expected_accuracy(prevalence, confusion),
        extras=extras,
    )


class ConfusionSolver(Solver):
    """EM from the vote shares. A subclass says how expected counts give the matrices.

    A Dirichlet's counts are added whole, which finds the mode in the unconstrained space. The mode
    on the simplex itself lies on its boundary, where every item looks certain.
    """

    belief: ClassBelief
    tolerance = 1e-5
    """The largest change in an expected count, for each thousand labels, once it has settled."""
    _add_label = staticmethod(kernel.add_label)
    _rows: tuple[Problem | None, tuple] = None, ()

    def __init__(self, model: ConfusionModel, problem: Problem) -> None:
        self.model, self.class_prior = model, model.resolved_class_prior(problem)
        shape = self.resolve_prior(problem)
        self._known, size = problem.known, prod(shape)
        self._probabilities = np.empty((problem.n_items, problem.n_classes))
        self._state = np.empty(size + self.class_prior.counts.size)
        self._counts, self._totals = self._state[:size].reshape(shape), self._state[size:]
        self._longest_step = 2.0
        self._expect(problem, np.atleast_2d(self.class_prior.counts), None)
        self.begin(self._counts)
        self.sweep(problem)

    def resolve_prior(self, problem: Problem) -> tuple[int, ...]:
        """Set up the annotators' prior, and return the shape of their expected counts."""
        self.prior = self.model.counts(problem)
        return self.prior.confusion.shape

    def begin(self, counts: np.ndarray) -> None:
        """Set up any further parameters from the counts that the vote shares give."""

    @abstractmethod
    def maximise(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The confusion matrices to report, and the ones that weigh the labels."""

    def extras(self) -> dict[str, Variable]:
        """Further quantities for the belief."""
        return {}

    def class_weights(self, prevalence: np.ndarray, problem: Problem) -> np.ndarray:
        """The prior weights of the classes, by item, by stratum or in one row for all."""
        return self.class_prior.table(prevalence)

    def sweep(self, problem: Problem) -> bool:
        pseudo_counts = self.class_prior.counts
        self._learned = shares(self._totals.reshape(pseudo_counts.shape) + pseudo_counts)
        prevalence = self.class_prior.prevalence(self._learned)
        confusion, self._weights = self.maximise(self._counts)
        self._class_weights = self.class_weights(self._learned, problem)
        before = self._state.copy()
        self._expect(problem, self._class_weights, self._weights)
        self.belief = class_belief(self._probabilities, prevalence, confusion, **self.extras())
        change = np.abs(before - self._state).max()
        return bool(change < self.tolerance * max(len(problem.label) / 1000, 1))

    def _expect(self, problem: Problem, prior: np.ndarray, weights: np.ndarray | None) -> None:
        outputs = self._probabilities, self._counts, self._totals
        priors = self.class_prior.stratum, np.ascontiguousarray(prior, float)
        if self._rows[0] is not problem:
            self._rows = problem, kernel.cell_rows(problem)
        kernel.expect(*self._rows[1], *priors, weights, *outputs)

    def accelerated_sweep(self, problem: Problem) -> bool:
        """Two sweeps, an extrapolation, and a third."""
        path = [self._state.copy()]
        for _ in range(2):
            if self.sweep(problem):
                return True
            path.append(self._state.copy())
        # The limit starts low, so that the first steps stay in the mode that the votes point to.
        ahead, length = extrapolate(path, self._longest_step)
        # No count may fall to 0, where it could stick.
        self._state[:] = ahead = np.maximum(ahead, path[2] / 10)
        self.sweep(problem)
        overshot = norm(self._state - ahead) > 2 * norm(path[1] - path[0])
        self._longest_step = length / 2 + 0.5 if overshot else max(self._longest_step, 2 * length)
        return False

    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        stratum = 0 if self.class_prior.stratum is None else int(self.class_prior.stratum[item])
        row = stratum if self.class_prior.by_item is None else item
        totals = self._totals[stratum * self._probabilities.shape[1] :] if stratum else self._totals
        self._add_label(
            annotators,
            labels,
            self._known[item],
            self._class_weights[row],
            self._weights,
            self._probabilities[item],
            self._counts,
            totals,
        )

    def parameters(self) -> dict[str, Variable]:
        assert self.belief.confusion is not None
        return confusion_parameters(self.class_prior, self._learned, self.belief.confusion)
