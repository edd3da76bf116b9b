"""What the models built on confusion matrices share: their priors, and the loop of a point fit."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.annotations import Problem
from bayescrowd.inference.solver import Solver
from bayescrowd.kernels import classes as kernel
from bayescrowd.models import priors
from bayescrowd.models.categorical import CategoricalModel, Crowd, Tensor
from bayescrowd.models.priors import MATRIX_DIMS, ConfusionLike, ConfusionPrior, Pairs
from bayescrowd.result import ClassBelief, Variable
from bayescrowd.result.belief import expected_accuracy


@dataclass(frozen=True)
class PriorCounts:
    """A model's priors, resolved for one set of annotators and classes."""

    prevalence: np.ndarray
    shared: np.ndarray
    confusion: np.ndarray
    has_own: np.ndarray


@dataclass(frozen=True, kw_only=True)
class ConfusionModel(CategoricalModel):
    """A model with Dirichlet priors that the user can set.

    Parameters
    ----------
    confusion
        The prior on a confusion matrix: a `ConfusionPrior`, or a matrix of counts.
    prevalence
        Dirichlet counts for the classes' shares: one for all, one each, or a dict by class.
    annotators
        Other confusion priors for some annotators, by name.
    """

    confusion: ConfusionLike = field(default_factory=ConfusionPrior)
    prevalence: priors.PrevalenceLike = 1.0
    annotators: Mapping[Any, ConfusionLike] | Pairs = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "confusion", ConfusionPrior.of(self.confusion))
        object.__setattr__(self, "prevalence", priors.frozen_prevalence(self.prevalence))
        object.__setattr__(self, "annotators", priors.frozen_annotators(self.annotators))

    def counts(self, names: Problem | Crowd) -> PriorCounts:
        """Resolve the priors for these annotators and classes."""
        classes: pd.Index = names.classes
        shared, own = ConfusionPrior.of(self.confusion), tuple(dict(self.annotators).items())
        return PriorCounts(
            priors.prevalence_counts(self.prevalence, classes),
            shared.counts(classes),
            *priors.confusion_counts(shared, own, names.annotators, classes),
        )

    def class_prior(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        return pm.Dirichlet("prevalence", self.counts(crowd).prevalence, dims="class")

    def priors(self) -> dict[str, str]:
        own = {f"confusion[{name!r}]": str(prior) for name, prior in dict(self.annotators).items()}
        return {
            "prevalence": priors.prevalence_text(self.prevalence),
            **self.annotator_priors(),
            **own,
        }

    def annotator_priors(self) -> dict[str, str]:
        """The priors that hold for an annotator who has none of their own, in words."""
        return {"confusion": f"{self.confusion} for each row"}


def shares(counts: np.ndarray) -> np.ndarray:
    """Scale the last axis to sum to 1."""
    return counts / (counts @ np.ones(counts.shape[-1]))[..., None]


def draw_dirichlet(rng: np.random.Generator, counts: np.ndarray) -> np.ndarray:
    """One Dirichlet draw for each row. Small counts can give exactly 0, which has no log."""
    return shares(np.maximum(rng.standard_gamma(counts), 1e-300))


def standard_parameters(prevalence: np.ndarray, confusion: np.ndarray) -> dict[str, Variable]:
    """The variables that every categorical trace has."""
    return {
        "prevalence": Variable(("class",), prevalence),
        "confusion": Variable(MATRIX_DIMS, confusion),
        "accuracy": Variable(("annotator",), expected_accuracy(prevalence, confusion)),
    }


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


def _norm(vector: np.ndarray) -> float:
    return max(np.einsum("i,i", vector, vector) ** 0.5, 1e-300)


class ConfusionSolver(Solver):
    """EM from the vote shares. A subclass says how expected counts give the matrices.

    A Dirichlet's counts are added whole, which finds the mode in the unconstrained space. The mode
    on the simplex itself lies on its boundary, where every item looks certain.
    """

    belief: ClassBelief
    tolerance = 1e-5
    """The largest change in an expected count, for each thousand labels, once it has settled."""

    def __init__(self, problem: Problem, prior: PriorCounts) -> None:
        self.prior = prior
        self._known = problem.known
        self._probabilities = np.empty((problem.n_items, problem.n_classes))
        self._state = np.empty(prior.confusion.size + problem.n_classes)
        self._counts = self._state[: prior.confusion.size].reshape(prior.confusion.shape)
        self._totals = self._state[prior.confusion.size :]
        self._longest_leap = 2.0
        self._expect(problem, prior.prevalence, None)
        self.begin(self._counts)
        self.sweep(problem)

    def begin(self, counts: np.ndarray) -> None:
        """Set up any further parameters from the counts that the vote shares give."""

    @abstractmethod
    def maximise(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The confusion matrices to report, and the ones that weigh the labels."""

    def extras(self) -> dict[str, Variable]:
        """Further quantities for the belief."""
        return {}

    def class_weights(self, prevalence: np.ndarray, problem: Problem) -> np.ndarray:
        """The prior weight of each class for an item that is not known."""
        return prevalence

    def sweep(self, problem: Problem) -> bool:
        prevalence = shares(self._totals + self.prior.prevalence)
        confusion, self._weights = self.maximise(self._counts)
        self._class_weights = self.class_weights(prevalence, problem)
        before = self._state.copy()
        self._expect(problem, self._class_weights, self._weights)
        self.belief = class_belief(self._probabilities, prevalence, confusion, **self.extras())
        change = np.abs(before - self._state).max()
        return bool(change < self.tolerance * max(len(problem.label) / 1000, 1))

    def _expect(self, problem: Problem, prior: np.ndarray, weights: np.ndarray | None) -> None:
        outputs = self._probabilities, self._counts, self._totals
        kernel.expect(*kernel.rows(problem), prior, weights, *outputs)

    def stride(self, problem: Problem) -> bool:
        """Two sweeps, a leap along their path, and a third (SQUAREM; Varadhan and Roland 2008)."""
        path = [self._state.copy()]
        for _ in range(2):
            if self.sweep(problem):
                return True
            path.append(self._state.copy())
        step, bend = path[1] - path[0], path[2] - 2 * path[1] + path[0]
        # The limit starts low, so that the first leaps stay in the mode that the votes point to.
        length = min(max(_norm(step) / _norm(bend), 1), self._longest_leap)
        # No count may fall to 0, where it could stick.
        leap = np.maximum(path[0] + 2 * length * step + length**2 * bend, path[2] / 10)
        self._state[:] = leap
        self.sweep(problem)
        overshot = _norm(self._state - leap) > 2 * _norm(step)
        self._longest_leap = length / 2 + 0.5 if overshot else max(self._longest_leap, 2 * length)
        return False

    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        kernel.add_label(
            annotators,
            labels,
            self._known[item],
            self._class_weights,
            self._weights,
            self._probabilities[item],
            self._counts,
            self._totals,
        )

    def parameters(self) -> dict[str, Variable]:
        assert self.belief.confusion is not None
        return standard_parameters(self.belief.prevalence, self.belief.confusion)
