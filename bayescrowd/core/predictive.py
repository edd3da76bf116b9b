"""`Predictive`: what a model says of one problem's labels, a draw of its parameters at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bayescrowd.core.draws import Unit
from bayescrowd.errors import Message, Phrase, some

if TYPE_CHECKING:
    import xarray as xr

type Point = Mapping[str, np.ndarray]
type OfDraw = Callable[[Point], np.ndarray]
type Filler = Callable[[dict[str, np.ndarray]], None]
type Weigher = Callable[[Point], tuple[np.ndarray, np.ndarray]]


class Predictive(ABC):
    """Checks, comparisons and predictions ask only this. A graph is one, and so is a kernel.

    Attributes
    ----------
    locations
        The names of the free variables that the log-likelihood integrates out.
    """

    locations: Collection[str] = ()

    @property
    @abstractmethod
    def free(self) -> dict[str, tuple[str, ...]]:
        """The dims of each variable that a draw must hold. Each comes after those in its prior."""

    @abstractmethod
    def coords(self) -> dict[str, Any]:
        """The names along each dimension that has them."""

    @abstractmethod
    def scorer(self, by: Unit) -> OfDraw:
        """The log probability of each label given its item's others, or of each item's labels."""

    @abstractmethod
    def weigher(self) -> Weigher:
        """The `item_moments` of a draw's belief, and the log probability of each item's labels."""

    @abstractmethod
    def simulator(self, seed: int) -> OfDraw:
        """New labels for the same pairs of item and annotator."""

    @abstractmethod
    def prior_sampler(self, name: str, seed: int) -> OfDraw:
        """New values of one variable, from its prior given the rest of a draw."""

    def skill_draws(self, posterior: "xr.Dataset") -> np.ndarray | None:
        """Each annotator's skill by draw, if it can be worked out from what a posterior holds."""
        return None

    def filler(self, new: Point, seed: int) -> Filler:
        """Make a function that draws the entries which `new` marks from their priors, in place."""
        samplers = {
            name: self.prior_sampler(name, seed + at)
            for at, name in enumerate(self.free)
            if new[name].any() and name not in self.locations
        }

        def fill(draw: dict[str, np.ndarray]) -> None:
            for name, sample in samplers.items():
                draw[name] = np.where(new[name], sample(draw), draw[name])

        return fill

    def lacking(self, posterior: "xr.Dataset") -> list[str]:
        """The free variables of which a posterior has no draws."""
        return [name for name in self.free if name not in posterior]


def require_kept(missing: list[str]) -> None:
    """Refuse a fit that lacks draws which are needed."""
    if missing:
        raise ValueError(
            Message(
                "This fit did not keep its draws of {}. Sample again{}, with fewer {draws=} if "
                "memory is short.",
                some(missing),
                Phrase(" without keep=, by fit.model.sample(fit.data, fit.known)", " with --model"),
            )
        )
