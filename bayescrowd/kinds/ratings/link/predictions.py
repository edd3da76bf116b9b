"""A regressor's values as evidence. The ratings set its weight, and no known item does."""

from dataclasses import replace

import numpy as np

from bayescrowd.kinds.ratings.belief import RatingBelief

MOST_EXPLAINED = 0.75
"""Of the items' variance. A regressor that was trained on the crowd seems better than it is."""
FEWEST_ITEMS = 5


def standardised(values: np.ndarray) -> np.ndarray:
    """With wild values cut down, and NaN where there is no prediction."""
    values = values.clip(*np.nanquantile(values, [0.005, 0.995], method="nearest"))
    return (values - np.nanmean(values)) / (np.nanstd(values) or 1)


def informed(crowd: RatingBelief, scores: np.ndarray, rated: np.ndarray) -> RatingBelief:
    """Swap the prior that all items share for a line on the scores, by Bayes' rule."""
    both = rated & ~np.isnan(scores)
    mean, seen = crowd.mean[both], scores[both]
    if both.sum() < FEWEST_ITEMS or not (np.ptp(mean) and np.ptp(seen)):
        return crowd
    correlation, spread = np.corrcoef(mean, seen)[0, 1], mean.var() + crowd.variance[both].mean()
    # Less what chance would explain, and more for the noise in the crowd's means.
    explained = max(correlation**2 - 2 / both.sum(), 0) * spread / mean.var()
    explained = min(explained, MOST_EXPLAINED) * ~np.isnan(scores)
    line = np.sign(correlation) * np.sqrt(explained * spread) * (scores - seen.mean()) / seen.std()
    pull = np.minimum(crowd.variance / spread, 1) / (1 - explained)
    gap = np.nan_to_num(line) - explained * (crowd.mean - mean.mean())
    gain = 1 + pull * explained
    return replace(crowd, mean=crowd.mean + pull * gap / gain, variance=crowd.variance / gain)


def beyond(scores: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """What a line on the centres leaves of the scores, standardised."""
    scored, left = ~np.isnan(scores), np.zeros(len(scores))
    design = np.column_stack([np.ones(len(centre)), centre - centre.mean()])[scored]
    left[scored] = scores[scored] - design @ np.linalg.lstsq(design, scores[scored])[0]
    return left / (left[scored].std() + 0.1)
