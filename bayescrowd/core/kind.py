"""What a kind of label must do. Code outside `kinds/` asks this, and never which kind it is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from bayescrowd.core.belief import Belief
from bayescrowd.core.joint import Groups
from bayescrowd.core.link import Link
from bayescrowd.core.losses import Losses
from bayescrowd.core.problem import Problem

type KindName = Literal["categories", "ratings"]
type Residuals = np.ndarray
"""A vector for each label. The dot product of two is the posterior mean of the product of their
errors, each less what is usual for its annotator at that truth. A usual error has a size near 1.
"""

# Before any label, the probabilities that an annotator is honest, a spammer and an adversary.
SCREENING_PRIOR = np.array([0.85, 0.1, 0.05])


class Kind(ABC):
    """One kind of label, with its classes or its scale."""

    name: ClassVar[KindName]
    belief: ClassVar[type[Belief]]
    level_of_measurement: ClassVar[Literal["nominal", "interval"]]
    mirror_finding: ClassVar[tuple[str, str]]
    """What `diagnose` calls a chain in a mirror image of the truth, and how it words that."""
    consensus_columns: ClassVar[tuple[str, str]]
    """The columns of the consensus that hold the estimate and its doubt."""
    recovery_metric: ClassVar[str]
    """The metric that is 1 for a perfect consensus."""
    loo_draws: ClassVar[int]
    """How many draws leave-one-out uses by default."""
    rate_dims: ClassVar[tuple[str, ...]] = ()
    """The dimensions of one group's rate."""
    predicts_with_old_labels: ClassVar[bool] = False
    """Whether the graph sums out a state of each annotator, which only their labels can tell."""

    classes: Any = None
    scale: tuple[float, float] | None = None

    # Coding

    @property
    def coords(self) -> dict[str, pd.Index]:
        """The names along the dimensions that this kind adds."""
        return {}

    @abstractmethod
    def unknown(self, n_items: int) -> np.ndarray:
        """A `Problem.known` that gives away no item."""

    @abstractmethod
    def is_known(self, known: np.ndarray) -> np.ndarray:
        """Which entries of a `Problem.known` hold a value."""

    @abstractmethod
    def spelled(self, values: pd.Index, name: str) -> pd.Index:
        """True values as the labels spell them. `name` is the keyword that gave them."""

    @abstractmethod
    def encode(self, values: pd.Series) -> np.ndarray:
        """Spelled values as labels are coded. One in no class gets a code past the last."""

    @abstractmethod
    def decode(self, codes: np.ndarray) -> Any:
        """Coded labels as the user gave them."""

    @abstractmethod
    def encode_answer(self, label: Any) -> float:
        """The code of one answer as it was typed, or an error."""

    @abstractmethod
    def encode_predictions(self, predictions: pd.DataFrame | pd.Series) -> np.ndarray:
        """A model's class probabilities or predicted values, row by row, or an error."""

    @abstractmethod
    def are_codes(self, values: np.ndarray) -> bool:
        """Whether these can all be coded labels."""

    @abstractmethod
    def covering(self, values: Iterable[Any]) -> "Kind":
        """This kind, with room for some more true values."""

    @abstractmethod
    def describe(self, label: np.ndarray) -> list[str]:
        """Lines for the summary of the data."""

    # Graph

    @abstractmethod
    def graph(self, model: Any, problem: Problem) -> Any:
        """The `Graph` that a model's hooks declare."""

    @abstractmethod
    def link(self, problem: Problem, belief: Any, predictions: np.ndarray | None = None) -> Link:
        """The link to the truth, from the belief of a model that was given no known item."""

    @abstractmethod
    def other_question_terms(
        self, problems: list[Problem], beliefs: list[Any], places: list[np.ndarray]
    ) -> list[np.ndarray]:
        """Each question's `other_questions`. `places` has its items among all the questions'."""

    @abstractmethod
    def totals(self, truth: np.ndarray, groups: Groups) -> np.ndarray:
        """Class counts or summed ratings by draw and group, from coded truth by item and draw."""

    # Judging a fit

    @abstractmethod
    def naive_estimates(self, problem: Problem) -> np.ndarray:
        """A belief's `estimates` with no model: each item's vote shares or mean rating."""

    @abstractmethod
    def is_mirrored(self, estimates: np.ndarray, reference: np.ndarray) -> bool:
        """Whether estimates run against others, by a permutation or a change of sign."""

    @abstractmethod
    def unanimity(self, problem: Problem, belief: Any) -> tuple[np.ndarray, np.ndarray]:
        """By item: whether its labels all agree, and whether the consensus goes against them."""

    @abstractmethod
    def losses(
        self, problem: Problem, belief: Any, items: np.ndarray, rng: np.random.Generator
    ) -> Losses:
        """How wrong a linked belief expects the consensus on some labelled items to be."""

    @abstractmethod
    def statistics(self, problem: Problem) -> dict[str, Any]:
        """Each `Statistic` that predictive checks look at."""

    @abstractmethod
    def screen(self, problem: Problem, belief: Any, rows: np.ndarray) -> np.ndarray:
        """By annotator, the probabilities of being honest, a spammer and an adversary.

        They are judged on the marked rows, against what the others say of the same items.
        """

    @abstractmethod
    def residuals(self, problem: Problem, belief: Any) -> Residuals:
        """The labels' errors under a belief, or with None against the known truth of them all."""

    @abstractmethod
    def if_independent(self, problem: Problem, start: Any) -> Belief:
        """The belief about the items that fits best if errors are independent given the truth."""

    @abstractmethod
    def item_report(self, problem: Problem, belief: Any, gold: pd.Series | None) -> pd.DataFrame:
        """The consensus with each item's `doubt`, and how its gold stands up."""
