"""A classifier's probabilities as evidence. The labels set its weight, and no known item does."""

import numpy as np
from scipy import optimize, special

from bayescrowd.core.problem import Problem
from bayescrowd.kinds.categories.belief import shares
from bayescrowd.kinds.categories.link.model import Rows
from bayescrowd.kinds.categories.link.predictors import UNIFORM_PART, matching_shift

REDUNDANCY = 0.4
"""The probability that the classifier only repeats the crowd, and as much of the reverse.

It is from public sets, by benchmarks/predictions.py.
"""
SKILLS = np.linspace(0.025, 0.975, 20)
WEIGHT_SCALE = 0.5
"""The prior sd of the further weight that known items may give it."""


class Classifier:
    """Scores that are right with a probability for each class, and otherwise say nothing.

    Parameters
    ----------
    scores
        By item and class.
    chances, crowd
        The probabilities of the link and of the crowd model, without the scores.

    Attributes
    ----------
    reliability
        That probability, at the mode of its marginal likelihood under a Beta(1, 2) prior.
    ratios
        By item and class, the scores' likelihood ratio.
    shift
        What they add to the log odds of an item that has labels.
    """

    def __init__(
        self,
        problem: Problem,
        scores: np.ndarray,
        chances: np.ndarray,
        crowd: np.ndarray,
        redundancy: float = REDUNDANCY,
    ) -> None:
        size, scored = chances.shape[1], ~np.isnan(scores[:, 0])
        both = scored & ((count := np.diff(problem.starts)) > 0)
        usual = shares(chances[both].sum(axis=0) + 1e-3)

        def matched(odds: np.ndarray) -> np.ndarray:
            """To the link's class shares, since a prior that is counted twice is no evidence."""
            return shares(odds * np.exp(matching_shift(odds[both], both.sum() * usual)))

        scores = np.where(scored[:, None], matched(scores + 1e-3 / size), usual)
        # The link is unsure by design, and a crowd model too sure, so judge by their middle.
        judge = shares(np.sqrt(chances * matched(crowd + 1e-9)))
        self.reliability = _reliability((scores * (judge / usual - 1))[both])
        # The more labels the scores go against, the likelier it is that the scores are at fault.
        weights = scored[:, None] * self.reliability ** np.sqrt(np.maximum(count, 1))[:, None]
        self.ratios = scores * weights / usual + 1 - np.vecdot(scores, weights)[:, None]
        weight = (weights @ usual)[:, None]
        doubt = weight * _all_guessed(problem, np.vecdot(chances, self.ratios) - 1)[:, None]
        labelled, either = (1 - doubt) * chances + doubt * usual, redundancy * weight
        pooled = (1 - 2 * either) * shares(labelled * self.ratios)
        pooled += either * (labelled + usual * self.ratios)
        self.shift = np.log(pooled + 1e-300) - np.log(chances + 1e-300)
        self._term = np.log((1 - UNIFORM_PART) * scores / usual + UNIFORM_PART)

    def added_to(self, rows: Rows) -> Rows:
        """With the shift, and a last term for the known items to weigh."""
        features = np.dstack([rows.features, self._term])
        return rows._replace(offset=rows.offset + self.shift, features=features)


def _all_guessed(problem: Problem, gains: np.ndarray) -> np.ndarray:
    """By item, the probability that all its labels are guesses.

    Where an item has one label, only the scores can show whose labels are good. They are
    `1 + gains` times as likely if that label is no guess. The chance of that is Beta(2, 1).
    """
    who, share = problem.annotator, problem.parts()
    logs = [np.bincount(who, share * np.log1p(each * gains)[problem.item]) for each in SKILLS]
    skill = special.softmax(np.transpose(logs) + np.log(SKILLS), axis=1) @ SKILLS
    return np.exp(np.bincount(problem.item, np.log1p(-skill)[who], problem.n_items))


def _reliability(gains: np.ndarray) -> np.ndarray:
    """An item's labels are `1 + gains @ reliability` times as likely, given its scores."""

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        ratios = 1 + gains @ point
        value = np.log(ratios).sum() + np.log1p(-point).sum()
        return -value, 1 / (1 - point) - 1 / ratios @ gains

    start = np.full(gains.shape[1], 0.5)
    return optimize.minimize(loss, start, jac=True, bounds=[(0, 0.999)] * len(start)).x
