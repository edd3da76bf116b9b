"""Strata of items, for crowds in which who labelled an item says something of its class."""

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.kernels import exposure

# Assignment must explain this share of the variance of items' classes, by this many errors.
LEAST_CORRELATION, LEAST_ERRORS = 0.2, 5.0
# With one label an item, the biases of real annotators pass for a correlation of up to 0.3.
MOST_FROM_BIAS = 0.5
# A stratum's class stands this share of the way from its overall share to 1, or further.
LEAST_LEAN = 0.2
# Typical items added to each annotator's, so that an item's own votes cannot choose its stratum.
PSEUDO_ITEMS = 5.0


def needs_strata(problem: Problem) -> bool:
    """Whether annotators were, beyond doubt, given different mixes of classes."""
    sums = exposure.exposures(problem.scaled_to)
    correlation, error = exposure.correlation(*sums)
    if correlation < LEAST_CORRELATION:
        return False
    # Annotators who share their items repeat one piece of evidence.
    sizes = np.diff(problem.scaled_to.starts)
    return bool(correlation > LEAST_ERRORS * error * np.sqrt(sizes @ sizes / sizes.sum()))


def has_batches(problem: Problem) -> bool:
    """As `needs_strata`, but lone labels must differ by more than annotators' biases would."""
    if not needs_strata(problem := problem.scaled_to):
        return False
    shared = np.flatnonzero(np.diff(problem.starts)[problem.item] > 1)
    is_stark = exposure.correlation(*exposure.exposures(problem))[0] > MOST_FROM_BIAS
    return is_stark or needs_strata(problem.take(shared))


def strata(problem: Problem) -> np.ndarray:
    """For each item, the class that its annotators see unusually often, or else `n_classes`."""
    seen = exposure.exposures(problem.scaled_to)[1]
    counts = seen.sum(axis=1, keepdims=True)
    overall = (seen.sum(axis=0) + 1) / (counts.sum() + problem.n_classes)
    # Annotators who are new to a fit follow its own, and lean no way.
    leans = np.zeros((problem.n_classes, problem.n_annotators))
    leans[:, : len(seen)] = ((seen - counts * overall) / (counts + PSEUDO_ITEMS) / (1 - overall)).T
    by_item = [np.bincount(problem.item, row[problem.annotator], problem.n_items) for row in leans]
    least = LEAST_LEAN * np.maximum(np.diff(problem.starts), 1)
    return np.argmax([*by_item, least], axis=0).astype(np.int32)
