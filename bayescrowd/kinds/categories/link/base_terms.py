"""The link's first three terms, which are all that count with no known item.

They are one loop, since a replay asks for them one item at a time.
"""

import numpy as np
from numpy import ndarray

from bayescrowd.kernels import in_place

LEAST_EVIDENCE, LEAST_PLAIN = -8.0, -6.0
MOST_BY_A_LABEL = 3.0
"""In log odds against all other classes. A model can take someone for perfect; nobody is."""


@in_place
def weigh_terms(
    votes: ndarray,
    log_probabilities: ndarray,
    shift: ndarray,
    rivals: ndarray,
    weights: ndarray,
    normalise: bool,
    odds: ndarray,
) -> None:
    """Set `odds` to the weighted sum of `votes`, `evidence` and `rivals`, by item and class.

    A fourth weight is that of the log probabilities themselves. To `normalise` is to go on from
    those log odds to probabilities.
    """
    size = len(shift)
    most, unvoted = MOST_BY_A_LABEL + np.log(size - 1 if size > 1 else 1), np.log(0.5 / size)
    for item in range(len(votes)):
        count = 0
        for k in range(size):
            count += votes[item, k]
        # Over the root of the label count, since an item's labels are not independent.
        root = np.sqrt(count) if count else 1.0
        least = -most * root if -most * root > LEAST_EVIDENCE else LEAST_EVIDENCE
        for k in range(size):
            plain = log_probabilities[item, k]
            evidence = plain * (1 / root)
            evidence = (evidence if evidence > least else least) + shift[k]
            odds[item, k] = weights[0] * unvoted + weights[1] * evidence
            odds[item, k] += weights[3] * (plain if plain > LEAST_PLAIN else LEAST_PLAIN)
        for voted in range(size if weights[0] or weights[2] else 0):
            if votes[item, voted]:
                odds[item, voted] += weights[0] * np.log(1 + 2 * size * votes[item, voted])
                part = weights[2] * votes[item, voted] / count
                for k in range(size):
                    odds[item, k] += part * rivals[voted, k]
        if normalise:
            top, total = -np.inf, 0.0
            for k in range(size):
                top = odds[item, k] if odds[item, k] > top else top
            for k in range(size):
                odds[item, k] = np.exp(odds[item, k] - top)
                total += odds[item, k]
            for k in range(size):
                odds[item, k] /= total
