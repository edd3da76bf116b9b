"""`Link`: the second stage of a consensus, from what the crowd perceives to the truth."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bayescrowd.core.belief import Belief, Variable
from bayescrowd.core.finding import Finding
from bayescrowd.core.joint import Groups, JointLink
from bayescrowd.core.problem import Problem

if TYPE_CHECKING:
    import pymc as pm

CHAINS, DRAWS = 4, 500

type Draws = Mapping[str, Variable]
"""By variable. The arrays begin with a chain and a draw axis, which `dims` names too."""


class Link[B: Belief](ABC):
    """A small regression of the truth on the crowd's evidence, which known items update.

    Nothing flows back from it to the crowd model, so the two form a cut posterior. It holds no
    result: the same labels, known items and belief make the same link again.

    Parameters
    ----------
    problem
        The labels, with the known items.
    crowd
        The belief of any model that was given those labels and no known item.
    """

    def __init__(self, problem: Problem, crowd: B) -> None:
        self.problem, self.crowd = problem, crowd

    @abstractmethod
    def build(self) -> "pm.Model":
        """The PyMC graph that defines the link. Its observed variable is `known_truth`."""

    @abstractmethod
    def sample(self, rng: np.random.Generator) -> Draws:
        """`CHAINS` chains of `DRAWS` draws from the graph's posterior, without compiling it."""

    def enough_draws(self) -> Draws:
        """What `belief` needs of the draws at seed 0."""
        return self.sample(np.random.default_rng(0))

    def belief(self, draws: Draws) -> B:
        """The belief about the truth. Known items are held exactly at their values."""
        return self.predict(draws, self.problem, self.crowd)

    @abstractmethod
    def predict(self, draws: Draws, problem: Problem, crowd: B) -> B:
        """The same for other labels, from them and the crowd model's belief about their items."""

    def update_item(
        self, draws: Draws, belief: B, crowd: B, item: int, annotators: np.ndarray, labels: Any
    ) -> None:
        """Bring one item of `belief` up to date, in place, from all its labels."""
        problem = self.problem
        alone = Problem(
            problem.kind,
            problem.items[item : item + 1],
            problem.annotators,
            np.zeros_like(annotators),
            annotators,
            labels,
            problem.known[item : item + 1],
        )
        found, whole = self.predict(draws, alone, crowd.part("item", [item])), belief.variables()
        for name, (dims, values) in found.variables().items():
            if dims[:1] == ("item",):
                whole[name].values[item] = values[0]

    @abstractmethod
    def joint(self, groups: Groups, ignorable: bool = False) -> JointLink:
        """This link with the errors that items share.

        Known items count as a fair sample, unless they were clearly picked and not `ignorable`.
        """

    @abstractmethod
    def findings(self) -> Iterator[Finding]:
        """What is wrong with the known items, such as that they contradict the crowd."""

    def coords(self) -> dict[str, Any]:
        """The names along any dimension that the problem does not name."""
        return {"known_item": self.problem.items[self.problem.is_known]}

    def groups(self, draws: Draws) -> dict[str, Draws]:
        """The groups that stand beside the posterior in `fit.link`."""
        known = self.problem.known[self.problem.is_known]
        return {"observed_data": {"known_truth": Variable(("known_item",), known)}}
