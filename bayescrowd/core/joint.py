"""`JointLink`: the link with the errors that items share, for questions about many at once."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

if TYPE_CHECKING:
    import pymc as pm

SD_MULTIPLES = 2.0 ** np.arange(-3, 4)
GROUP_SD_PRIOR = np.exp(-(np.log(SD_MULTIPLES) ** 2) / 2)
GROUP_SD_PRIOR /= GROUP_SD_PRIOR.sum()
"""LogNormal(0, 1) for the groups' sd over its median, on a grid that a kernel can sum over."""
CONTEXT_PSEUDO_ITEMS = 10.0
MOST_CELLS = 2**20

type Values = dict[str, np.ndarray]


class Groups(NamedTuple):
    """Each item's group, as a position among the names."""

    codes: np.ndarray
    names: pd.Index

    @classmethod
    def whole(cls, n_items: int) -> "Groups":
        return cls(np.zeros(n_items, int), pd.Index(["all"], name="group"))

    def sums(self, values: np.ndarray) -> np.ndarray:
        """By group. The first axis of `values` is the items'."""
        return indicators(self.codes, len(self.names)).T @ values

    def shrunk_means(self, values: np.ndarray) -> np.ndarray:
        """By group and column, with pseudo-items at the mean of all items."""
        counts = np.bincount(self.codes, minlength=len(self.names))[:, None]
        sums = self.sums(values) + CONTEXT_PSEUDO_ITEMS * values.mean(axis=0)
        return sums / (counts + CONTEXT_PSEUDO_ITEMS)


class JointLink(ABC):
    """The link's regression, with partly pooled effects if there are several groups.

    A group's effect is `context` times how far the crowd sets that group apart, which restores
    what a regression on single items shrinks away, plus its own `group_effect` ~ Normal(0, sd).

    Attributes
    ----------
    picked
        How the known items seem to have been chosen, if that kept them from teaching anything.
    """

    picked: str | None = None

    @abstractmethod
    def build(self) -> "pm.Model":
        """The PyMC graph that defines it. Its observed variable is `known_truth`."""

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Values:
        """Draws of the graph's variables, along a first axis, without compiling it."""

    @abstractmethod
    def truths(self, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Posterior predictive draws of the coded truth, in blocks by item and draw."""


def group_sd(sds: np.ndarray) -> Any:
    """Declare the sd of the groups' effects in the model that is open."""
    import pymc as pm
    import pytensor.tensor as pt

    return pt.as_tensor(sds)[pm.Categorical("group_sd_index", GROUP_SD_PRIOR)]


def indicators(codes: np.ndarray, size: int) -> sparse.csr_array:
    """A row for each code, with a 1 in that column."""
    return sparse.csr_array(
        (np.ones(len(codes)), codes, np.arange(len(codes) + 1)), (len(codes), size)
    )


def blocks(count: int, cells: int) -> list[slice]:
    """Cut draws of so many cells each into runs that take little memory."""
    step = max(MOST_CELLS // cells, 8)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
