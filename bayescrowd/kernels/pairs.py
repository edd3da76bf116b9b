"""Sums over the items that two annotators share, for every pair."""

import numpy as np

from bayescrowd.kernels import compiled

SUMS = ("overlap", "same", "product", "product_square", "first_square", "second_square")


@compiled
def pair_sums(
    rows: np.ndarray,
    ends: np.ndarray,
    annotator: np.ndarray,
    label: np.ndarray,
    errors: np.ndarray,
    squares: np.ndarray,
    sums: np.ndarray,
) -> np.ndarray:
    """Add one annotator's `rows` to `sums`, by later annotator. Returns those whom they met.

    Rows are sorted by item and then annotator, and `ends` has the end of each row's item.
    """
    met, count = np.empty(len(sums), np.int64), 0
    for own in rows:
        for row in range(own + 1, ends[own]):
            other, product = annotator[row], 0.0
            for part in range(errors.shape[1]):
                product += errors[own, part] * errors[row, part]
            if sums[other, 0] == 0:
                met[count] = other
                count += 1
            sums[other, 0] += 1
            sums[other, 1] += label[own] == label[row]
            sums[other, 2] += product
            sums[other, 3] += product**2
            sums[other, 4] += squares[own]
            sums[other, 5] += squares[row]
    return met[:count]
