"""The error rate that a belief about categories expects."""

import numpy as np

from bayescrowd.core.belief import modelled
from bayescrowd.core.losses import LABEL_COUNTS, Losses
from bayescrowd.core.problem import Problem
from bayescrowd.kinds.categories.belief import ClassBelief, draw_classes, row_maxima, shares

SIMULATED_ITEMS, NEGLIGIBLE = 4000, 1e-4


def losses(
    problem: Problem, belief: ClassBelief, items: np.ndarray, rng: np.random.Generator
) -> Losses:
    """The curve is from simulated items, whose annotators are drawn by their workloads."""
    confusion, prevalence = modelled(belief.confusion), shares(belief.prevalence)
    truth = rng.choice(problem.n_classes, SIMULATED_ITEMS, p=prevalence)
    chances, curve = np.tile(prevalence, (SIMULATED_ITEMS, 1)), []
    for who in rng.choice(problem.annotator, (len(LABEL_COUNTS), SIMULATED_ITEMS)):
        given = draw_classes(confusion[who, truth].T, rng)
        chances = shares(chances * confusion[who, :, given])
        curve.append(1 - row_maxima(chances).mean())
        if curve[-1] < NEGLIGIBLE:
            break
    padded = np.pad(np.minimum.accumulate(curve), (0, len(LABEL_COUNTS) - len(curve)), "edge")
    mean = 1 - row_maxima(belief.probabilities[items]).mean()
    return Losses("accuracy", mean, mean * (1 - mean), padded, True)
