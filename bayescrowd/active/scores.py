"""Scores: pure functions of a `State`, for the items or annotators at some positions.

The highest score is asked first, and ties are broken at random.
"""

from collections.abc import Callable

import numpy as np

from bayescrowd.active.state import State
from bayescrowd.core.belief import modelled

type Score = Callable[[State, np.ndarray], np.ndarray]


def equal(state: State, positions: np.ndarray) -> np.ndarray:
    """All tie, so the choice is random."""
    return np.zeros(len(positions))


def entropy(state: State, items: np.ndarray) -> np.ndarray:
    """The entropy of the item's class, in nats."""
    return state.categories.uncertainty(items)


def discounted_entropy(state: State, items: np.ndarray) -> np.ndarray:
    """Entropy over 1 + labels / 3.

    An item's labels correlate, so each adds less than the last. Plain entropy would go on buying
    labels for an item that is simply ambiguous.
    """
    return entropy(state, items) / (1 + state.counts[items] / 3)


def variance(state: State, items: np.ndarray) -> np.ndarray:
    """The variance of the item's truth: the reciprocal of Kara's equation 6."""
    return state.ratings.uncertainty(items)


def discounted_variance(state: State, items: np.ndarray) -> np.ndarray:
    """The variance that ratings can remove, over their number: about what one more removes."""
    return state.ratings.learnable(items) / np.maximum(state.counts[items], 1)


def fewest_labels(state: State, items: np.ndarray) -> np.ndarray:
    """Minus the number of labels that the item has."""
    return 0.0 - state.counts[items]


def best(state: State, annotators: np.ndarray) -> np.ndarray:
    """Expected accuracy for categories, competence for ratings."""
    return modelled(state.belief.skill)[annotators]


def max_diagonal(state: State, annotators: np.ndarray) -> np.ndarray:
    """Venanzi's best worker: the largest diagonal cell. It rewards always giving one answer."""
    return modelled(state.categories.confusion).diagonal(axis1=1, axis2=2)[annotators].max(axis=1)


def competence(state: State, annotators: np.ndarray) -> np.ndarray:
    """Kara's equation 7."""
    return modelled(state.ratings.competence)[annotators]


def suppressed(state: State, annotators: np.ndarray, phi: float = 5.0) -> np.ndarray:
    """Kara's equation 9: `best`, times workload to the power of -phi over the mean workload."""
    active = np.count_nonzero(state.workloads)
    exponent = -phi * active / max(state.workloads.sum(), 1)
    return best(state, annotators) * np.maximum(state.workloads[annotators], 1) ** exponent


def least_loaded(state: State, annotators: np.ndarray) -> np.ndarray:
    """Kara's equation 10, one over the workload. Someone with no label yet scores 2."""
    return 1 / np.maximum(state.workloads[annotators], 0.5)


def informative(state: State, item: int, annotators: np.ndarray) -> np.ndarray:
    """`information_gain`, which counts half for someone who has labelled every item.

    Otherwise one person's view could become the consensus, and then seem the best.
    """
    gains = information_gain(state, np.array([item]).repeat(len(annotators)), annotators)
    return gains / (1 + state.workloads[annotators] / len(state.counts))


def information_gain(state: State, items: np.ndarray, annotators: np.ndarray) -> np.ndarray:
    """For each pair, the mutual information of the truth and the label, in nats per unit cost."""
    return state.belief.information(items, annotators) / state.costs[annotators]


ITEM_RULES: dict[str, Score] = {
    "random": equal,
    "entropy": entropy,
    "discounted-entropy": discounted_entropy,
    "variance": variance,
    "discounted-variance": discounted_variance,
    "fewest": fewest_labels,
}
ANNOTATOR_RULES: dict[str, Score] = {
    "random": equal,
    "best": best,
    "max-diagonal": max_diagonal,
    "competence": competence,
    "suppressed": suppressed,
    "least-loaded": least_loaded,
}
PAIR_RULES = {"informative": informative}
"""Rules for annotators that also depend on the item."""
