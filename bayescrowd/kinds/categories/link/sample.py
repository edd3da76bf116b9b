"""`KnownSample`: how the known items seem to have been chosen, before any regression on them."""

from functools import cached_property

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.kinds.categories.link import known

CLEAR_LOG_ODDS = 5.0


class KnownSample:
    """The known items that have labels. `before` has all items' probabilities without them."""

    def __init__(self, problem: Problem, before: np.ndarray) -> None:
        self._problem, self._before = problem, before
        self._labelled = np.diff(problem.starts) > 0
        self.items = np.flatnonzero(problem.is_known & self._labelled)
        self.truth = problem.known[self.items]

    @property
    def _evidence(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.truth, self._problem.votes()[self.items], self._before[self.items]

    @property
    def _places(self) -> np.ndarray:
        """Among the items that have labels."""
        return self._labelled.cumsum()[self.items] - 1

    @cached_property
    def _quota(self) -> float:
        return known.quota_log_factor(self.truth, self._problem.n_classes)

    @cached_property
    def selection(self) -> dict[str, float]:
        """The log odds of each way of choosing them."""
        votes, before = self._problem.votes()[self._labelled], self._before[self._labelled]
        odds = known.selection_log_odds(votes, before, self._places)
        if self._quota and "class_selection" in odds:
            # A quota that matches the crowd's class shares leaves no trace in the labels.
            odds["class_selection"] = max(odds["class_selection"], 0) + self._quota
        return odds

    @property
    def may_teach(self) -> bool:
        if not (len(self.items) and known.can_teach(*self._evidence)):
            return False
        return not (self._is_mostly_one_class or self.are_agreed_on)

    @cached_property
    def _agreement(self) -> float:
        return known.agreement(self._problem.votes())[self.items].mean()

    @property
    def are_agreed_on(self) -> bool:
        """Such items say nothing of those on which the crowd is split."""
        return self._agreement > 0 and self.selection["ease_selection"] > CLEAR_LOG_ODDS

    @property
    def _are_split(self) -> bool:
        return self._agreement <= 0 < self.selection["ease_selection"]

    @property
    def may_be_easy(self) -> bool:
        if self._are_split:
            return False
        return self.selection["ease_selection"] > 0 or known.flatter_the_vote(*self._evidence)

    @property
    def seem_suggested(self) -> bool:
        """Doubtful items often lean to one class, but such a choice never read their truth."""
        by_doubt, by_class = known.doubt_log_factors(self._before[self._labelled], self._places)
        return by_doubt > max(by_class - CLEAR_LOG_ODDS, 0)

    @cached_property
    def lean_by_doubt_alone(self) -> bool:
        """Such items were not picked by class, so they can teach the class shares too."""
        return self.seem_suggested and not self._quota

    @property
    def _is_mostly_one_class(self) -> bool:
        """By choice, which shows in their labels. Otherwise it is a lesson about prevalence."""
        is_lopsided = known.is_lopsided(self.truth, self._before[self._labelled].mean(axis=0))
        return is_lopsided and self.selection.get("class_selection", 1) > 0

    @property
    def seem_chosen_by_class(self) -> bool:
        # Items that were settled because the crowd was split have another mix of classes too.
        is_clear = self.selection.get("class_selection", 0) > CLEAR_LOG_ODDS
        is_explained = self._are_split or self.lean_by_doubt_alone
        return (is_clear and not is_explained) or self._is_mostly_one_class
