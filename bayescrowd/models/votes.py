"""Counting votes, with no model of the annotators."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayescrowd.core.belief import Variable
from bayescrowd.core.problem import Problem
from bayescrowd.inference.solver import Solver
from bayescrowd.kinds.categories.belief import ClassBelief, leaders, shares
from bayescrowd.modelling.base import Model


@dataclass(frozen=True)
class MajorityVote(Model):
    """All the probability goes to the class with the most votes, and is shared in a tie."""

    kind = "categories"

    def solver(self, problem: Problem) -> Solver:
        return _VoteSolver(problem, leaders)


@dataclass(frozen=True)
class VoteDistribution(Model):
    """A class's probability is its share of the item's votes."""

    kind = "categories"

    def solver(self, problem: Problem) -> Solver:
        return _VoteSolver(problem, lambda votes: votes + ~votes.any(axis=1, keepdims=True))


class _VoteSolver(Solver):
    belief: ClassBelief

    def __init__(self, problem: Problem, weigh: Callable[[np.ndarray], np.ndarray]) -> None:
        self._weigh, self._is_known = weigh, problem.is_known
        self.sweep(problem)

    def sweep(self, problem: Problem) -> bool:
        votes = problem.votes()
        votes[self._is_known] = np.eye(problem.n_classes)[problem.known[self._is_known]]
        probabilities = shares(self._weigh(votes))
        self.belief = ClassBelief(
            probabilities=probabilities, prevalence=probabilities.mean(axis=0)
        )
        return True

    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        if not self._is_known[item]:
            votes = np.bincount(labels, minlength=len(self.belief.prevalence))
            self.belief.probabilities[item] = shares(self._weigh(votes[None]))[0]

    def parameters(self) -> dict[str, Variable]:
        return {"prevalence": Variable(("class",), self.belief.prevalence)}
