"""Integrate each item's percept out of ratings with Student t noise, on the graph's own grid.

With whole degrees of freedom the density needs only products and a square root, so the loops over
nodes run on vector instructions.
"""

from math import lgamma
from typing import NamedTuple

import numpy as np
from numba import njit

from bayescrowd.core.problem import Problem
from bayescrowd.kernels import inlined
from bayescrowd.kinds.ratings.units import GRAIN

NODES = 33
REACH = 6
"""The grid covers so many sds of both the prior and the posterior."""
MOST_TAILS = 30
"""With more degrees of freedom, a ratio of densities could overflow."""
MOST_STEPS, NEGLIGIBLE = 20, 1e-150


class Integrals(NamedTuple):
    """In standard units."""

    given_others: np.ndarray  # annotation: its log density given its item's other ratings
    evidence: np.ndarray  # item: the log density of its ratings
    percept: tuple[np.ndarray, np.ndarray]  # item: the posterior mean and variance


def can_integrate(tails: float) -> bool:
    return tails <= MOST_TAILS and float(tails).is_integer()


def integrate(
    problem: Problem,
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    prior: tuple[np.ndarray, np.ndarray],
    tails: float,
) -> Integrals:
    """`rows`: ratings less their intercepts, slopes and precisions. `prior`: means, precisions."""
    by_row, by_item = _integrate(problem.starts, *rows, *prior, int(tails))
    peak = lgamma((tails + 1) / 2) - lgamma(tails / 2) - np.log(np.pi * tails) / 2
    misfit, share = np.log(by_row, out=by_row)
    at_centre = peak + np.log(rows[2]) / 2 - (tails + 1) / 2 * misfit
    evidence = by_item[0] + np.bincount(problem.item, at_centre, problem.n_items)
    return Integrals(at_centre + share, evidence, (by_item[1], by_item[2]))


# Sums may be reordered, without which they would not be vectorised.
@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _integrate(
    starts: np.ndarray,
    rating: np.ndarray,
    slope: np.ndarray,
    precision: np.ndarray,
    prior_mean: np.ndarray,
    prior_precision: np.ndarray,
    tails: int,
) -> tuple[np.ndarray, np.ndarray]:
    """A rating's density at a node is taken relative to that at the centre of its item's grid.

    By row: 1 + z^2 / tails at the centre, and the relative density given the others. By item: the
    log relative density, and the percept's mean and variance.
    """
    by_row, by_item = np.empty((2, len(rating))), np.empty((3, len(prior_mean)))
    longest = 0
    for i in range(len(prior_mean)):
        longest = max(longest, starts[i + 1] - starts[i])
    inverse = np.empty((longest, NODES))
    offset, weight = np.empty(NODES), np.empty(NODES)
    for i in range(len(prior_mean)):
        first, last = starts[i], starts[i + 1]

        # Fisher scoring, from a weighted mean that a slip cannot drag far.
        efficiency = (tails + 1) / (tails + 3)
        information, pull = prior_precision[i], prior_precision[i] * prior_mean[i]
        for n in range(first, last):
            information += efficiency * precision[n] * slope[n] ** 2
            pull += efficiency * precision[n] * slope[n] * min(max(rating[n], -5.0), 5.0)
        centre, width = pull / information, 1 / np.sqrt(information)
        for _ in range(MOST_STEPS):
            score = prior_precision[i] * (prior_mean[i] - centre)
            for n in range(first, last):
                error = rating[n] - slope[n] * centre
                score += slope[n] * error * (tails + 1) / (tails / precision[n] + error**2)
            centre += score / information
            if abs(score) * width < 0.1:
                break

        # Nodes at centre + width * sinh(evenly spaced steps).
        gap, reach = prior_mean[i] - centre, REACH / np.sqrt(prior_precision[i])
        low = np.arcsinh(min((gap - reach) / width, -REACH))
        step = (np.arcsinh(max((gap + reach) / width, REACH)) - low) / NODES
        grown, growth, prior_total = np.exp(low + step / 2), np.exp(step), 0.0
        for g in range(NODES):
            weight[g] = grown
            grown *= growth
        for g in range(NODES):
            offset[g] = width * (weight[g] - 1 / weight[g]) / 2
            weight[g] += 1 / weight[g]
        for g in range(NODES):
            weight[g] *= np.exp(-prior_precision[i] * (offset[g] - gap) ** 2 / 2)
            prior_total += weight[g]

        log_scale = 0.0
        for n in range(first, last):
            at, tilt, scale = n - first, slope[n], precision[n] / tails
            error, least = rating[n] - tilt * centre, 1 + GRAIN**2 * scale
            by_row[0, n] = least + scale * error**2
            per_centre = 1 / by_row[0, n]
            for g in range(NODES):
                ratio = (least + scale * (error - tilt * offset[g]) ** 2) * per_centre
                inverse[at, g] = _half_power(ratio, tails + 1)
                weight[g] /= inverse[at, g]
            if at % 8 == 7:
                top = 0.0
                for g in range(NODES):
                    top = max(top, weight[g])
                log_scale += np.log(top)
                for g in range(NODES):
                    weight[g] = weight[g] / top if weight[g] > NEGLIGIBLE * top else 0.0

        total = shift = square = 0.0
        for g in range(NODES):
            total += weight[g]
            shift += weight[g] * offset[g]
            square += weight[g] * offset[g] ** 2
        by_item[0, i] = log_scale + np.log(total / prior_total)
        by_item[1, i], by_item[2, i] = centre + shift / total, square / total - (shift / total) ** 2
        for n in range(first, last):
            without = 0.0
            for g in range(NODES):
                without += weight[g] * inverse[n - first, g]
            by_row[1, n] = total / without
    return by_row, by_item


@inlined
def _half_power(base: float, twice: int) -> float:
    """To the power twice / 2, for twice < 32. A loop here would stop its caller's vectorising."""
    square = base * base
    found = (np.sqrt(base) if twice & 1 else 1.0) * (base if twice & 2 else 1.0)
    found *= (square if twice & 4 else 1.0) * (square**2 if twice & 8 else 1.0)
    return found * (square**4 if twice & 16 else 1.0)
