"""What the link reads from the ratings and a model's belief, before any known item."""

from dataclasses import replace

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.kinds.ratings.link.model import Rows
from bayescrowd.kinds.ratings.screening import screen
from bayescrowd.kinds.ratings.units import Units, within_variance

USUAL_DISAGREEMENT = 0.5
"""A real crowd's variance within items, as a share of all: assumed until some item has two."""
HARMLESS_PULL = 0.25
"""In units of shared error. On real tasks, suspected spammers who move the level less than this
move it toward the truth more often than not, so only a larger pull is undone."""


class Predictors:
    """A model's means, at the level and spread of the items' mean ratings.

    Ratings cannot tell a model where its percepts lie or how far they spread, so models differ
    there by accident of their priors. New items are measured by the fitted ones' constants.

    Attributes
    ----------
    gain
        How far the centre moves with the model's mean.
    between
        The sd of the centres.
    unit
        Of the error that the crowd shares. It vanishes when annotators agree exactly.
    """

    def __init__(self, problem: Problem, crowd: RatingBelief) -> None:
        self._units = Units.of_ratings(problem).near_pivot()
        self._annotators, spread = problem.annotators, self._units.spread
        adversary = np.zeros(problem.n_annotators) if crowd.adversary is None else crowd.adversary
        self._adversary = np.append(adversary, 0)  # The last is for a stranger.
        rated = np.diff(problem.starts) > 0
        rated |= ~rated.any()
        own, ratings, tiny = crowd.mean[rated], self._ratings(problem, crowd, 5), 1e-3 * spread
        attentive = _attentive(problem, crowd)
        plain = _by_item(problem, ratings, attentive)[rated]

        self._origin = own.mean()
        self.gain = max(plain.std() / (own.std() + tiny), 1)
        self.between = max(self.gain * own.std(), 0.1 * spread)
        within = within_variance(problem.item, ratings, USUAL_DISAGREEMENT * spread**2)
        within = max(within**0.5, tiny)
        self.unit = float(np.sqrt(within * self.between))
        ratings = self._ratings(problem, crowd, 20)
        level = _by_item(problem, ratings, attentive)[rated].mean()
        pull = _by_item(problem, ratings)[rated].mean() - level
        level += pull / (1 + (pull / self.unit / HARMLESS_PULL) ** 4)
        self._level = level if len(ratings) else self._origin
        details = self._details(problem, crowd)[rated]
        self._usual = details.mean(axis=0)
        self._detail_sd = details.std(axis=0) + np.array([0.1, 0.1 * within])

    def rows(self, problem: Problem, crowd: RatingBelief) -> Rows:
        """In the ratings' units."""
        place, rated = self.place(crowd), np.diff(problem.starts)[:, None] > 0
        details = rated * (self._details(problem, crowd) - self._usual) / self._detail_sd
        return Rows(
            centre=self._level + self.between * place,
            terms=self.unit * np.column_stack([np.ones_like(place), place, details]),
            width=np.sqrt(self.unit**2 + self.gain**2 * crowd.variance),
        )

    def place(self, crowd: RatingBelief) -> np.ndarray:
        """The centres, standardised."""
        return self.gain * (crowd.mean - self._origin) / self.between

    def gaps(self, problem: Problem, crowd: RatingBelief) -> np.ndarray:
        """Each rating less its item's mean rating."""
        ratings = self._ratings(problem, crowd, 5)
        return ratings - _by_item(problem, ratings)[problem.item]

    def _details(self, problem: Problem, crowd: RatingBelief) -> np.ndarray:
        """The standardised centre squared, and the sd of each item's ratings."""
        squares, curvature = self.gaps(problem, crowd) ** 2, np.minimum(self.place(crowd) ** 2, 9)
        return np.column_stack([curvature, np.sqrt(_by_item(problem, squares))])

    def _ratings(self, problem: Problem, crowd: RatingBelief, sds: float) -> np.ndarray:
        """With adversaries reflected, and a slip such as 5000 for 50 cut down to so many sds."""
        units, mean = self._units, crowd.mean[problem.item]
        adversary = self._adversary[self._annotators.get_indexer(problem.annotators)]
        reflection = 2 * (units.from_standard(units.pivot) - problem.label)
        gap = problem.label + adversary[problem.annotator] * reflection - mean
        return mean + gap.clip(-sds * units.spread, sds * units.spread)


def _attentive(problem: Problem, crowd: RatingBelief) -> np.ndarray | None:
    """For each rating, the probability that its annotator is no spammer. It is never quite 0."""
    if not (len(problem.label) and np.ptp(problem.label)):
        return None
    unknown = replace(problem, known=np.nan * problem.known)
    spammer = screen(unknown, crowd, np.arange(len(problem.label)))[:, 1]
    return np.maximum(1 - spammer, 1e-6)[problem.annotator]


def _by_item(problem: Problem, values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Weighted means, and 0 for an item with no rating."""
    sums = np.bincount(problem.item, values * (1 if weights is None else weights), problem.n_items)
    return sums / np.maximum(np.bincount(problem.item, weights, problem.n_items), 1e-300)
