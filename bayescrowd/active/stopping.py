"""Stopping rules. An item that meets the rule is not asked about; when all do, collection ends."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import numpy as np
from scipy.special import logit

from bayescrowd.active.state import State
from bayescrowd.kinds.categories.belief import row_maxima

FEWEST_REPEATS = 10
EARLIEST = 0.4
"""No item is given up before this share of the horizon."""
LUCK = 0.5
"""An item's progress so far may understate its pace by this much."""


class StoppingRule(ABC):
    """Says which items have labels enough, and which are not worth more."""

    horizon: float | None = None
    usual_horizon: ClassVar[float] = np.inf

    @abstractmethod
    def reached(self, state: State, items: np.ndarray) -> np.ndarray:
        """Whether the belief about each of some items is firm enough."""

    def progress(self, state: State, items: np.ndarray) -> np.ndarray:
        """How far each has come, from 0 to 1, on a scale that grows as the root of its labels."""
        return np.full(len(items), np.inf)

    def met(self, state: State, items: np.ndarray) -> np.ndarray:
        """As `reached`, but a prior alone never settles an item."""
        return self.reached(state, items) & (state.counts[items] > 0)

    def wants(self, state: State, items: np.ndarray) -> np.ndarray:
        """Whether each is unsettled, and at its pace could be settled by `horizon` labels."""
        unsettled = ~self.met(state, items)
        due = state.counts[items] / (self.horizon or self.usual_horizon)
        if (is_early := due < EARLIEST).all():
            return unsettled
        keeps_pace = self.progress(state, items) + LUCK >= np.sqrt(due)
        return unsettled & (is_early | (keeps_pace & (due < 1)))

    def _check_horizon(self) -> None:
        horizon = self.usual_horizon if self.horizon is None else self.horizon
        if not isinstance(horizon, Real) or not float(horizon) >= 4:
            raise ValueError(f"horizon= takes a number of labels, at least 4, not {horizon!r}.")


@dataclass(frozen=True)
class MinPrecision(StoppingRule):
    """Stop asking about an item once its precision exceeds `precision` (Kara's equation 11).

    As in the paper, the scale counts as running from -3 to 3. So 10 asks for an sd below 5.3% of
    the scale. Error that the whole crowd shares is left out, since no rating can lower it.
    `horizon` is as in `MinConfidence`, and by default 40.
    """

    precision: float = 10.0
    horizon: float | None = None
    usual_horizon: ClassVar[float] = 40

    def __post_init__(self) -> None:
        self._check_horizon()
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

    def progress(self, state: State, items: np.ndarray) -> np.ndarray:
        belief = state.ratings
        return belief.unit / np.sqrt(belief.learnable(items) * self.precision + 1e-300)


@dataclass(frozen=True)
class MinConfidence(StoppingRule):
    """Every item's most probable class has a probability of at least `confidence`.

    Parameters
    ----------
    horizon
        Give up on an item that, at its pace so far, would not be settled by this many labels; by
        default 20. None is given up with under 40% as many. `math.inf` never gives up.
    """

    confidence: float = 0.95
    horizon: float | None = None
    usual_horizon: ClassVar[float] = 20

    def __post_init__(self) -> None:
        self._check_horizon()
        if not isinstance(self.confidence, Real) or not 0 < float(self.confidence) < 1:
            raise ValueError(
                f"MinConfidence takes a probability between 0 and 1, such as 0.95, "
                f"not {self.confidence!r}."
            )

    def reached(self, state: State, items: np.ndarray) -> np.ndarray:
        return row_maxima(state.categories.probabilities[items]) >= self.confidence

    def progress(self, state: State, items: np.ndarray) -> np.ndarray:
        """The log odds of its most probable class, as a share of those that are wanted."""
        log_odds = logit(row_maxima(state.categories.probabilities[items]).clip(0.5, 1))
        return log_odds / max(logit(self.confidence), 1e-9)
