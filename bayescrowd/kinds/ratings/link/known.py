"""What kind of sample the known items are. `centre` is of all items, and `at` marks the known."""

import numpy as np
import pandas as pd
from scipy import special

from bayescrowd.kinds.ratings.line import ENOUGH_FOR_ANOTHER_SCALE
from bayescrowd.kinds.ratings.ranks import rank_correlation

FAIR_ODDS = 0.15
"""The prior odds of a fair sample. They are low because trusting an unfair one costs far more."""
AGAINST_BIAS = 0.2
"""The chance that picked items err the other way, because the crowd's own bias outweighs them."""
LEAST_CORRELATION = 0.3
LEAST_ERROR, UNLIKELY, FEWEST_EASY = 0.9, 0.003, 5


def outside(truth: np.ndarray, reach: tuple[float, float], margin: float) -> np.ndarray:
    """Which lie outside a range by more than this share of it."""
    low, high = reach
    return np.maximum(low - truth, truth - high) > margin * (high - low)


def in_miniature(truth: np.ndarray, centre: np.ndarray, at: np.ndarray) -> bool:
    """Whether the truth follows the ratings on a far narrower scale."""
    spread = centre[at].std()
    if truth.std() >= spread / 6 or len(np.unique(truth)) < 3:
        return False
    if truth.std() < spread / 30:
        return True
    from scipy.stats import pearsonr  # It takes over a second to import.

    # Narrow truths may only be the lowest ones, but then the crowd would rate them low as well.
    offset, chance = _rank_offset(centre, at)
    is_spread_out = len(truth) >= 15 and offset**2 < 2 * chance
    return bool(is_spread_out or pearsonr(truth, centre[at]).pvalue < 0.01)


def fairness(truth: np.ndarray, centre: np.ndarray, at: np.ndarray) -> float:
    """The probability that the known items were not picked by their truth.

    Items picked for a low truth rank low with the crowd, are lower still than it says, and spread
    little. A regression on them would drag every item down.
    """
    if not at.any() or not np.ptp(centre):
        return 1.0
    offset, chance = _rank_offset(centre, at)
    offset *= np.sign((truth - centre[at]).mean())
    log_odds = np.log(FAIR_ODDS) + _log_normal(offset, 0, chance)
    picked = [_log_normal(min(side * offset, 0.8), 0.8, chance + 0.35**2) for side in (1, -1)]
    log_odds -= special.logsumexp(picked, b=[1 - AGAINST_BIAS, AGAINST_BIAS])
    if len(truth) > 1:
        narrowness = np.log(np.clip(truth.std(ddof=1) / centre.std(), 0.1, 1))
        chance = 1 / (2 * (len(truth) - 1))
        log_odds += _log_normal(narrowness, 0, chance + 0.35**2)
        log_odds -= _log_normal(narrowness, -1, chance + 1)
    return float(special.expit(log_odds))


def are_easy(errors: np.ndarray, variance: np.ndarray) -> bool:
    """Whether the mean ratings are surely nearer the truth than the raters' own noise allows.

    `variance` is the crowd model's, of the same items. Even a crowd that shared no error would be
    that far out on a random sample.
    """
    squares = (errors**2 / (LEAST_ERROR**2 * variance + 1e-300)).sum()
    # Ratings are rounded, so a few exact hits are no surprise.
    return len(errors) >= FEWEST_EASY and bool(special.chdtr(len(errors), squares) < UNLIKELY)


def contradiction(truth: np.ndarray, centre: np.ndarray, at: np.ndarray) -> float | None:
    """Their rank correlation with the crowd, if it is surely below `LEAST_CORRELATION`."""
    if len(truth) < ENOUGH_FOR_ANOTHER_SCALE or not (np.ptp(truth) and np.ptp(centre[at])):
        return None
    correlation = rank_correlation(truth, centre[at])
    # Items that the crowd sees as alike would correlate less, however good the crowd.
    least = LEAST_CORRELATION * min(centre[at].std() / centre.std(), 1)
    highest = np.arctanh(np.clip(correlation, -0.99, 0.99)) + 2 / np.sqrt(len(truth) - 3)
    return correlation if np.tanh(highest) < least else None


def _rank_offset(centre: np.ndarray, at: np.ndarray) -> tuple[float, float]:
    """How high these items rank, in sds, and the variance of that in a nearly random sample."""
    ranks = pd.Series(centre).rank(pct=True).to_numpy()
    return (ranks[at].mean() - ranks.mean()) * np.sqrt(12), (1 - at.mean()) / at.sum() + 0.1**2


def _log_normal(value: float, mean: float, variance: float) -> float:
    return -((value - mean) ** 2 / variance + np.log(variance)) / 2
