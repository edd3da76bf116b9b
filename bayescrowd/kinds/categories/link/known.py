"""What kind of sample the known items are. `chances` are the probabilities with none known."""

import numpy as np
from scipy import special

from bayescrowd.core.doubt import doubt_weights
from bayescrowd.kinds.categories.belief import credit, entropy, leaders, row_maxima
from bayescrowd.kinds.categories.link.predictors import MOST_CLASSES

SELECTION_LOG_ODDS = {"ease_selection": -1.0, "class_selection": -2.0}
SELECTION_SHIFT = 0.5
"""How far a choice moves the known items' mean, in standard deviations."""
UNLIKELY = 0.003


def can_teach(truth: np.ndarray, votes: np.ndarray, chances: np.ndarray) -> bool:
    """Known items of one class, or with no correction among them, are what a choice would give."""
    right = np.arange(len(truth)), truth
    is_easy = leaders(votes)[right].all() or leaders(chances)[right].all()
    return not is_easy and bool(np.ptp(truth))


def flatter_the_vote(truth: np.ndarray, votes: np.ndarray, chances: np.ndarray) -> bool:
    """Whether they correct the vote under half as often as was expected."""
    outvoted = ~leaders(votes)
    return bool(outvoted[np.arange(len(truth)), truth].sum() < (chances * outvoted).sum() / 2)


def agreement(votes: np.ndarray) -> np.ndarray:
    """The share of each item's commonest label, less its mean over items with as many labels."""
    count = votes.sum(axis=1)
    share = row_maxima(votes) / np.maximum(count, 1)
    return share - np.bincount(count, share)[count] / np.bincount(count)[count]


def selection_log_odds(votes: np.ndarray, chances: np.ndarray, at: np.ndarray) -> dict[str, float]:
    """That the items `at` were chosen for being easy, or by class, judged without their truth."""
    traits = {"ease_selection": agreement(votes)[:, None]}
    if votes.shape[1] <= MOST_CLASSES:
        traits["class_selection"] = chances
    return {
        name: SELECTION_LOG_ODDS[name] + _log_bayes_factor(each, at)
        for name, each in traits.items()
    }


def doubt_log_factors(chances: np.ndarray, at: np.ndarray) -> tuple[float, float]:
    """Against a random sample: that of `suggest_known`, and that of the likeliest class quotas."""
    ratios = chances[at] / (chances.mean(axis=0) + 1e-300)
    quotas = chances[at].mean(axis=0)
    for _ in range(50):
        quotas *= (ratios / (ratios @ quotas)[:, None]).mean(axis=0)
    return np.log(doubt_weights(entropy(chances))[at]).sum(), np.log(ratios @ quotas).sum()


def quota_log_factor(truth: np.ndarray, n_classes: int) -> float:
    """The log Bayes factor that a quota gave the commonest classes the same count, give or take 1.

    In a random sample, each such count could as well have been half as large again, or as small.
    """
    counts = np.bincount(truth, minlength=n_classes)
    level = counts[counts >= counts.max() - 1]
    # A class falls short of a quota only by being too rare to fill it.
    if 3 * level.sum() < 2 * len(truth) or (counts > counts.max() / 2).sum() > len(level):
        return 0.0
    factor = (len(level) - 1) * np.log(level.mean() / 2)
    return max(factor - np.log(special.comb(n_classes, len(level))), 0.0)


def is_lopsided(truth: np.ndarray, prevalence: np.ndarray) -> bool:
    """Whether one class has far more of them than its share, even if the crowd has that too low."""
    counts = np.bincount(truth, minlength=len(prevalence))
    share = (1 + prevalence[counts == counts.max()].max()) / 2
    return bool(special.bdtrc(counts.max() - 1, len(truth), share) < UNLIKELY)


def contradiction(truth: np.ndarray, chances: np.ndarray) -> float | None:
    """The crowd's accuracy on them, if it is surely nearer to guessing than to its confidence."""
    right, least = (
        credit(chances, truth).sum(),
        (row_maxima(chances).mean() + 1 / len(chances.T)) / 2,
    )
    is_sure = special.bdtr(np.ceil(right), len(truth), least) < UNLIKELY
    return right / len(truth) if is_sure else None


def _log_bayes_factor(traits: np.ndarray, at: np.ndarray) -> float:
    """That the mean traits of the items `at` are not those of a random sample."""
    centred = traits - traits.mean(axis=0)
    spread, axes = np.linalg.eigh(centred.T @ centred / len(traits))
    if not (varies := spread > 1e-9).any():
        return 0.0
    squares = ((centred[at].mean(axis=0) @ axes[:, varies]) ** 2 / spread[varies]).sum()
    chance = max(1 / len(at) - 1 / len(traits), 1e-9)
    chosen = chance + SELECTION_SHIFT**2 / varies.sum()
    return (squares * (1 / chance - 1 / chosen) - varies.sum() * np.log(chosen / chance)) / 2
