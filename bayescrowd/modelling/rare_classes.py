"""The default confusion prior's allowance for a rare class, where labels go unchecked.

Errors in a quarter of all labels would explain away every vote for a class of 10%. Where items
have one label each, nothing in the data can correct that expectation.
"""

import numpy as np

from bayescrowd.core.problem import Problem

FIRMEST = 8.0


def error_scales(problem: Problem, least_share: float = 0.0) -> np.ndarray:
    """By given class, a factor of at most 1 for the errors that the prior expects.

    With one label an item, it leaves a rare class's votes as likely to be right as they would be
    among equal classes. It fades to 1 with the share of the labels that can be checked.
    """
    problem, size = problem.scaled_to, problem.n_classes
    lone = np.count_nonzero((np.diff(problem.starts) == 1) & ~problem.is_known)
    if not lone or size < 2:
        return np.ones(size)
    votes = np.bincount(problem.label, minlength=size) + 1
    share = np.maximum(votes / votes.sum(), least_share)
    return np.minimum((size - 1) * share / (1 - share), 1) ** (lone / len(problem.label))


def with_fewer_errors(counts: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Dirichlet counts whose mean errors are scaled by given class.

    They grow firmer as the errors shrink, or an annotator who met a few more items of a rare
    class by chance would seem to have invented them. All rows do, or the weakest would take over
    the items of every annotator who is unusual.
    """
    scaled = counts * scales
    scaled += np.diag((counts - scaled).sum(axis=1))
    return scaled * min(1 / scales.min(), FIRMEST)
