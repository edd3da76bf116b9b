"""The absolute error that a linked belief about ratings expects."""

import numpy as np

from bayescrowd.core.losses import LABEL_COUNTS, Losses
from bayescrowd.core.problem import Problem
from bayescrowd.kinds.ratings import student
from bayescrowd.kinds.ratings.belief import RatingBelief


def losses(problem: Problem, belief: RatingBelief, items: np.ndarray) -> Losses:
    """The variance that ratings can remove falls as one over their number."""
    # The absolute value of a Student t(4) has a mean of 1 and a variance of 1.
    mean = np.sqrt(belief.variance[items] / student.VARIANCE).mean()
    own, shared = belief.learnable(items), belief.shared_variance + 1e-300
    of_one = np.mean(own * np.diff(problem.starts)[items])
    curve = mean * np.sqrt((shared + of_one / LABEL_COUNTS) / (shared + own.mean()))
    return Losses("mae", mean, mean**2, curve)
