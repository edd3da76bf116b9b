"""Counts under a Dirichlet that is integrated out: their evidence, and their tables.

In the Chinese restaurant that a Dirichlet-multinomial is, a cell's counts sit at tables. Given the
tables, the Dirichlet's own mean has a conjugate posterior.
"""

from math import lgamma

import numpy as np
from numpy import ndarray

from bayescrowd.kernels import compiled


@compiled
def digamma(x: float) -> float:
    """The derivative of log gamma, by recurrence and then its asymptotic series."""
    shift = 0.0
    while x < 8.0:
        shift -= 1.0 / x
        x += 1.0
    r = 1.0 / (x * x)
    return shift + np.log(x) - 0.5 / x - r * (1 / 12 - r * (1 / 120 - r * (1 / 252 - r / 240)))


@compiled
def log_evidence(counts: ndarray, priors: ndarray) -> ndarray:
    """log P(each annotator's counts | each of some priors), but for a term that all share.

    The priors' rows must all have the same sum.
    """
    size = counts.shape[1]
    evidence = np.zeros((len(counts), len(priors)))
    for which in range(len(priors)):
        for k in range(size):
            for given in range(size):
                prior = priors[which, k, given]
                base = lgamma(prior)
                for who in range(len(counts)):
                    if counts[who, k, given] > 0:
                        evidence[who, which] += lgamma(prior + counts[who, k, given]) - base
    return evidence


@compiled
def draw_tables(counts: ndarray, priors: ndarray, group: ndarray, uniforms: ndarray) -> ndarray:
    """Draw the number of tables in each cell, summed by group. A group of -1 is passed over."""
    tables = np.zeros(priors.shape)
    size, used = counts.shape[1], 0
    for who in range(len(counts)):
        if group[who] < 0:
            continue
        for k in range(size):
            for given in range(size):
                prior = priors[group[who], k, given]
                for seated in range(int(counts[who, k, given])):
                    tables[group[who], k, given] += uniforms[used] * (prior + seated) <= prior
                    used += 1
    return tables


@compiled
def expect_rows(
    counts: ndarray, priors: ndarray, membership: ndarray
) -> tuple[ndarray, ndarray, ndarray]:
    """For annotators who belong to each prior by degrees, the expectations that EM needs.

    Returns their confusion matrices, the exponentials of those matrices' expected logs, and the
    expected tables under each prior.
    """
    size = counts.shape[1]
    means, logs, tables = np.zeros(counts.shape), np.zeros(counts.shape), np.zeros(priors.shape)
    base = np.empty(size)
    for which in range(len(priors)):
        for k in range(size):
            for given in range(size):
                base[given] = digamma(priors[which, k, given])
            strength = priors[which, k].sum()
            for who in range(len(counts)):
                share, total = membership[who, which], strength
                for given in range(size):
                    total += counts[who, k, given]
                log_total = digamma(total)
                for given in range(size):
                    prior, count = priors[which, k, given], counts[who, k, given]
                    log_cell = digamma(prior + count) if count > 0 else base[given]
                    means[who, k, given] += share * (prior + count) / total
                    logs[who, k, given] += share * (log_cell - log_total)
                    tables[which, k, given] += share * prior * (log_cell - base[given])
    return means, np.exp(logs), tables
