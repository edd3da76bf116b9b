"""The mutual information between an item's class and the label that an annotator would give."""

import numpy as np
from numpy import ndarray

from bayescrowd.kernels import compiled


@compiled
def class_information(
    probabilities: ndarray, confusion: ndarray, items: ndarray, annotators: ndarray
) -> ndarray:
    """For each pair, the entropy of the label less its entropy given the class, in nats."""
    size = probabilities.shape[1]
    gains = np.empty(len(items))
    row_entropy = np.empty((len(confusion), size))
    has_entropy = np.zeros(len(confusion), np.bool_)
    for pair in range(len(items)):
        item, who = items[pair], annotators[pair]
        if not has_entropy[who]:
            has_entropy[who] = True
            for k in range(size):
                row_entropy[who, k] = 0.0
                for given in range(size):
                    chance = confusion[who, k, given]
                    row_entropy[who, k] -= chance * np.log(max(chance, 1e-300))
        gain = 0.0
        for given in range(size):
            chance = 0.0
            for k in range(size):
                chance += probabilities[item, k] * confusion[who, k, given]
            gain -= chance * np.log(max(chance, 1e-300))
        for k in range(size):
            gain -= probabilities[item, k] * row_entropy[who, k]
        gains[pair] = max(gain, 0.0)
    return gains
