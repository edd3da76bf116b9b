"""The mutual information between an item's class and the label that an annotator would give."""

import numpy as np
from numpy import ndarray

from bayescrowd.kernels import compiled, internal


@internal
def _surprise(chance: float) -> float:
    """One term of an entropy."""
    return -chance * np.log(max(chance, 1e-300))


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
                    row_entropy[who, k] += _surprise(confusion[who, k, given])
        gain = 0.0
        for given in range(size):
            chance = 0.0
            for k in range(size):
                chance += probabilities[item, k] * confusion[who, k, given]
            gain += _surprise(chance)
        for k in range(size):
            gain -= probabilities[item, k] * row_entropy[who, k]
        gains[pair] = max(gain, 0.0)
    return gains


@compiled
def guess_information(
    probabilities: ndarray, knows: ndarray, guesses: ndarray, items: ndarray, annotators: ndarray
) -> ndarray:
    """The same for `GuessMatrices`, whose rows differ from the guesses in one entry each."""
    gains, by_knowing = np.empty(len(items)), np.empty(guesses.shape)
    by_guessing = np.full(len(knows), -1.0)
    for pair in range(len(items)):
        item, who = items[pair], annotators[pair]
        if by_guessing[who] < 0:
            by_guessing[who] = 0.0
            for k, guess in enumerate(guesses[who]):
                by_guessing[who] += _surprise(guess)
                by_knowing[who, k] = _surprise(guess + knows[who]) - _surprise(guess)
        gain = -by_guessing[who]
        for k, chance in enumerate(probabilities[item]):
            gain += _surprise(guesses[who, k] + chance * knows[who]) - chance * by_knowing[who, k]
        gains[pair] = max(gain, 0.0)
    return gains
