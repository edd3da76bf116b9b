"""Pareto smoothed importance sampling for many points at once.

It gives what ArviZ gives, which takes one point at a time in Python. The method is from Vehtari et
al. (2024), with the generalised Pareto fit of Zhang and Stephens (2009).
"""

import numpy as np
from scipy.special import softmax

PRIOR_K, PRIOR_DRAWS = 0.5, 10
CACHED_CELLS = 2**17


def leave_out(logs: np.ndarray) -> np.ndarray:
    """From log-likelihoods by point and draw, three rows: elpd, Pareto k, effective parameters."""
    step = max(CACHED_CELLS // logs.shape[1], 1)
    with np.errstate(all="ignore"):
        return np.hstack([_leave_out(logs[at : at + step]) for at in range(0, len(logs), step)])


def _leave_out(logs: np.ndarray) -> np.ndarray:
    logs, count = np.array(logs, order="C"), logs.shape[1]
    logs.sort(axis=1)
    size = int(3 * count**0.5 if count > 225 else count / 5)
    log_weights = logs[:, :1] - logs
    weights = np.exp(log_weights)
    # The largest weights, in rising order.
    tail, log_tail = weights[:, size - 1 :: -1], log_weights[:, size - 1 :: -1]
    k, scale = _pareto(tail - weights[:, size, None])
    # Where the largest weights are all equal there is no tail to fit.
    k[(log_weights[:, : count // 200 + 5] == 0).sum(axis=1) >= count / 200 + 4] = np.nan
    exponential = -np.log1p(-(np.arange(size) + 0.5) / size)
    smooth = weights[:, size, None] + (scale / k)[:, None] * np.expm1(k[:, None] * exponential)
    log_smooth = np.where(np.isfinite(k)[:, None], np.log(smooth).clip(max=0), log_tail)
    # Outside the tail, every weight times its likelihood is the least likelihood.
    changes = log_smooth - log_tail
    top = changes.max(axis=1).clip(min=0)
    weighted = (count - size) * np.exp(-top) + np.exp(changes - top[:, None]).sum(axis=1)
    total = weights[:, size:].sum(axis=1) + np.exp(log_smooth).sum(axis=1)
    elpd = logs[:, 0] + top + np.log(weighted / total)
    in_sample = logs[:, -1] + np.log(np.exp(logs - logs[:, -1:]).mean(axis=1))
    return np.stack([elpd, k, in_sample - elpd])


def _pareto(excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shape and scale of each sorted row. The shape is NaN if its lowest quarter is tied."""
    size = excess.shape[1]
    nodes, quartile = 30 + int(size**0.5), excess[:, int(size / 4 - 0.5)]
    grid = 1 - np.sqrt(nodes / (np.arange(nodes) + 0.5))
    thetas = grid[:, None] / (3 * quartile) + 1 / excess[:, -1]

    def shape(theta: np.ndarray) -> np.ndarray:
        return np.log1p(-theta[:, None] * excess).sum(axis=1) / size

    shapes = np.array([shape(theta) for theta in thetas])
    theta = (softmax(size * (np.log(-thetas / shapes) - shapes - 1), axis=0) * thetas).sum(axis=0)
    k = shape(theta)
    shrunk = (size * k + PRIOR_DRAWS * PRIOR_K) / (size + PRIOR_DRAWS)
    shrunk[np.isnan(shrunk)] = np.inf
    return np.where(quartile > excess[:, 0], shrunk, np.nan), -k / theta
