"""The link's two iterative fits of totals by class. A replay makes both at every sweep."""

import numpy as np
from numpy import ndarray

from bayescrowd.kernels import in_place


@in_place
def fit_reach(totals: ndarray, reach: ndarray) -> None:
    """Move `reach` until each class's times the sum of the others' is near its total."""
    for _ in range(30):
        whole = 0.0
        for each in reach:
            whole += each
        for k in range(len(reach)):
            reach[k] = np.sqrt(reach[k] * totals[k] / (whole - reach[k] + 1e-12))


@in_place
def sinkhorn_step(
    sums: ndarray, totals: ndarray, slack: ndarray, shift: ndarray, factors: ndarray
) -> bool:
    """Move `shift`, and `factors` with it as its exponential. True once it has settled.

    Each class's summed probability is `sums` times its factor. This overwrites `sums`.
    """
    common = weight = 0.0
    for k in range(len(shift)):
        reached = sums[k] * factors[k] + 1
        sums[k] = (shift[k] + np.log((totals[k] + 1) / reached)) / (1 + slack[k])
        common, weight = common + slack[k] * reached * sums[k], weight + slack[k] * reached
    is_settled = True
    for k in range(len(shift)):
        # The odds ignore a common shift, which would otherwise take long to settle.
        moved = sums[k] - common / weight
        is_settled &= abs(moved - shift[k]) < 1e-4
        shift[k], factors[k] = moved, np.exp(moved)
    return is_settled
