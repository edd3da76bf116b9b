"""Stopping rules. An item that meets the rule is not asked about; when all do, collection ends."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Real

import numpy as np

from bayescrowd.active.state import State
from bayescrowd.kinds.categories.belief import row_maxima

FEWEST_REPEATS = 10


class StoppingRule(ABC):
    """Says which items have labels enough."""

    @abstractmethod
    def reached(self, state: State, items: np.ndarray) -> np.ndarray:
        """Whether the belief about each of some items is firm enough."""

    def met(self, state: State, items: np.ndarray) -> np.ndarray:
        """As `reached`, but a prior alone never settles an item."""
        return self.reached(state, items) & (state.counts[items] > 0)


@dataclass(frozen=True)
class MinPrecision(StoppingRule):
    """Kara's equation 11: every item's total precision is above `precision`.

    As in the paper, the scale counts as running from -3 to 3. So 10 asks for an sd below 5.3% of
    the scale. Error that the whole crowd shares is left out, since no rating can lower it.
    """

    precision: float = 10.0

    def __post_init__(self) -> None:
        if not isinstance(self.precision, Real) or not float(self.precision) > 0:
            raise ValueError(f"MinPrecision takes a number above 0, not {self.precision!r}.")

    def reached(self, state: State, items: np.ndarray) -> np.ndarray:
        belief = state.ratings
        # Until some items have a second rating, the noise of a lone one is only its prior.
        repeats = state.workloads.sum() - len(state.counts)
        is_measured = (state.counts[items] > 1) | (
            repeats >= min(len(state.counts), FEWEST_REPEATS)
        )
        return is_measured & (belief.learnable(items) * self.precision < belief.unit**2)


@dataclass(frozen=True)
class MinConfidence(StoppingRule):
    """Every item's most probable class has a probability of at least `confidence`."""

    confidence: float = 0.95

    def __post_init__(self) -> None:
        if not isinstance(self.confidence, Real) or not 0 < float(self.confidence) < 1:
            raise ValueError(
                f"MinConfidence takes a probability between 0 and 1, such as 0.95, "
                f"not {self.confidence!r}."
            )

    def reached(self, state: State, items: np.ndarray) -> np.ndarray:
        return row_maxima(state.categories.probabilities[items]) >= self.confidence
