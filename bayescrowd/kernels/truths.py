"""Draw every item's class under many draws of a multinomial logit.

Draws lie along the last axis, so the inner loops run on vector instructions.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from bayescrowd.kernels import compiled

CACHED_CELLS = 2**17


def draw_from_logit(
    offset: np.ndarray,
    dense: Sequence[tuple[np.ndarray, np.ndarray]],
    design: sparse.csr_array,
    points: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """A class by item and draw. Single precision is ample for that, and twice as fast.

    The log odds are `offset`, by item and class, plus the product of each pair in `dense`, plus
    ``design @ points``. A pair's first array begins with the items, and `design` has a row for
    each (item, class).
    """
    (items, size), count = offset.shape, points.shape[1]
    points, truth = np.ascontiguousarray(points, np.float32), np.empty((items, count), np.int16)
    dense = [
        (terms, weights.reshape(len(weights), -1).astype(np.float32)) for terms, weights in dense
    ]
    step = max(CACHED_CELLS // (size * count), 1)
    for first in range(0, items, step):
        at = slice(first, first + step)
        odds = np.zeros((*offset[at].shape, count), np.float32)
        for terms, weights in dense:
            rows = terms[at].reshape(-1, len(weights)).astype(np.float32)
            odds += (rows @ weights).reshape(odds.shape)
        starts = design.indptr[first * size :]
        _finish_log_odds(odds, offset[at], starts, design.indices, design.data, points)
        _pick(np.exp(odds, out=odds), rng.random((len(odds), count), np.float32), truth[at])
    return truth


@compiled
def _finish_log_odds(
    odds: np.ndarray,
    offset: np.ndarray,
    starts: np.ndarray,
    column: np.ndarray,
    value: np.ndarray,
    points: np.ndarray,
) -> None:
    """Add the offset and the sparse terms, and take the odds against the likeliest class."""
    items, size, count = odds.shape
    top = np.empty(count, np.float32)
    for i in range(items):
        top[:] = -np.inf
        for k in range(size):
            for entry in range(starts[i * size + k], starts[i * size + k + 1]):
                weight, at = np.float32(value[entry]), column[entry]
                for d in range(count):
                    odds[i, k, d] += weight * points[at, d]
            shift = np.float32(offset[i, k])
            for d in range(count):
                odds[i, k, d] += shift
                top[d] = max(top[d], odds[i, k, d])
        for k in range(size):
            for d in range(count):
                odds[i, k, d] -= top[d]


@compiled
def _pick(odds: np.ndarray, uniform: np.ndarray, truth: np.ndarray) -> None:
    items, size, count = odds.shape
    for i in range(items):
        for k in range(1, size):
            for d in range(count):
                odds[i, k, d] += odds[i, k - 1, d]
        for d in range(count):
            uniform[i, d] *= odds[i, size - 1, d]
            truth[i, d] = 0
        for k in range(size - 1):
            for d in range(count):
                truth[i, d] += uniform[i, d] >= odds[i, k, d]
