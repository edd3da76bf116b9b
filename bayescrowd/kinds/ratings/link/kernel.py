"""The posterior of the link's graph, without compiling it. A point is (weights, log precision)."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from bayescrowd.core.link import CHAINS, DRAWS
from bayescrowd.kinds.ratings import student
from bayescrowd.kinds.ratings.link.model import PRECISION_SHAPE, Regression
from bayescrowd.kinds.ratings.student import TAILS

PROPOSAL_TAILS, ADAPTING_ROUNDS, THIN = 3, 4, 4
MOST_CELLS = 2**20


class Approximation(NamedTuple):
    """weights ~ Normal(mean, covariance), and precision ~ Gamma(shape, rate)."""

    mean: np.ndarray
    covariance: np.ndarray
    shape: float
    rate: float


def log_likelihood(regression: Regression, points: np.ndarray) -> np.ndarray:
    """By point and known item."""
    (centre, terms, width), side = regression.rows, regression.censored
    sharpness = np.exp(points[:, -1:] / 2) / width
    gap = (regression.truth.clip(*regression.ends) - centre - points[:, :-1] @ terms.T) * sharpness
    found = np.log(3 / 8 * sharpness) - (TAILS + 1) / 2 * np.log1p(gap**2 / TAILS)
    found[:, side != 0] = np.log(student.below(-(side * gap)[:, side != 0]))
    return found


def log_density(regression: Regression, points: np.ndarray) -> np.ndarray:
    """The graph's log density at each point, up to a constant."""
    squares, tails = (points[:, :-1] / regression.scales) ** 2, regression.line_tails
    squares[:, :2] = (tails + 1) * np.log1p(squares[:, :2] / tails)
    prior = PRECISION_SHAPE * (points[:, -1] - regression.error**2 * np.exp(points[:, -1]))
    blocks = np.array_split(points, 1 + len(points) * len(regression.truth) // MOST_CELLS)
    likelihood = np.concatenate([log_likelihood(regression, each).sum(axis=1) for each in blocks])
    return prior - squares.sum(axis=1) / 2 + likelihood


def draw_prior(regression: Regression, rng: np.random.Generator) -> np.ndarray:
    """By chain and draw. The weights come in opposite pairs, so that their mean is exactly 0."""
    size = CHAINS, DRAWS // 2
    line = rng.standard_t(regression.line_tails, (*size, 2))
    half = np.dstack([line, rng.standard_normal((*size, len(regression.scales) - 2))])
    weights = rng.permutation(np.hstack([half, -half]), axis=1) * regression.scales
    precision = rng.gamma(PRECISION_SHAPE, regression.error**-2 / PRECISION_SHAPE, (CHAINS, DRAWS))
    return np.dstack([weights, np.log(precision)])


def draw_posterior(regression: Regression, rng: np.random.Generator) -> np.ndarray:
    """By chain and draw, from independence Metropolis.

    The variational fit is too sure where many known items are at an end of the scale, so it is only
    the first proposal, which rounds of importance sampling correct.
    """
    if not len(regression.truth):
        return draw_prior(regression, rng)
    fitted, tails = approximate(regression), PROPOSAL_TAILS
    mean = np.append(fitted.mean, np.log(fitted.shape / fitted.rate))
    covariance = 2 * linalg.block_diag(fitted.covariance, 1 / fitted.shape)
    for size in (*[1000] * ADAPTING_ROUNDS, THIN * CHAINS * DRAWS):
        noise = rng.standard_normal((size, len(mean))) / np.sqrt(
            rng.chisquare(tails, (size, 1)) / tails
        )
        points = mean + noise @ np.linalg.cholesky(covariance).T
        with np.errstate(all="ignore"):  # The proposal's far tail can overflow.
            ratios = np.nan_to_num(log_density(regression, points), nan=-1e300, neginf=-1e300)
        ratios += (tails + len(mean)) / 2 * np.log1p((noise**2).sum(axis=1) / tails)
        shares = special.softmax(ratios)
        mean = shares @ points
        covariance = 0.1 * covariance + ((points - mean).T * shares) @ (points - mean)
    held = np.arange(size).reshape(-1, CHAINS)
    held[0] = rng.choice(size, CHAINS, p=shares)
    for step, slack in enumerate(rng.standard_exponential(held[1:].shape), 1):
        stay = ratios[held[step - 1]] - ratios[held[step]] > slack
        held[step, stay] = held[step - 1, stay]
    return points[held[THIN - 1 :: THIN].T]


def approximate(regression: Regression) -> Approximation:
    """Mean-field variational Bayes, with each Student t as a Normal under a Gamma weight."""
    (centre, terms, width), scales = regression.rows, regression.scales
    terms, tails = terms * scales / width[:, None], regression.line_tails
    target = (regression.truth.clip(*regression.ends) - centre) / width
    shape, prior_rate = PRECISION_SHAPE + len(target) / 2, PRECISION_SHAPE * regression.error**2
    precision, prior_precision = PRECISION_SHAPE / prior_rate, np.ones(len(scales))
    weight, pull, before = np.ones(len(target)), target, np.inf
    # Start as if the line were 6 scales out, or a large shift would pass for noise.
    prior_precision[:2] = (tails + 1) / (tails + 37)
    for _ in range(200):
        information = precision * (terms.T * weight) @ terms + np.diag(prior_precision)
        covariance = np.linalg.inv(information)
        mean = precision * covariance @ (pull @ terms)
        fitted, doubt = terms @ mean, ((terms @ covariance) * terms).sum(axis=1)
        weight, residual, square = _moments(target - fitted, doubt, precision, regression.censored)
        pull, rate = weight * fitted + residual, prior_rate + (square + weight * doubt).sum() / 2
        precision = shape / rate
        prior_precision[:2] = (tails + 1) / (tails + mean**2 + covariance.diagonal())[:2]
        now = np.r_[fitted, np.log(precision), np.log(prior_precision[:2])]
        if np.abs(now - before).max() < 1e-3:
            break
        before = now
    return Approximation(mean * scales, covariance * np.outer(scales, scales), shape, rate)


def _moments(gap: np.ndarray, doubt: np.ndarray, precision: float, side: np.ndarray) -> np.ndarray:
    """E[w], E[w r] and E[w r**2], for a residual r at `gap`, or beyond it if `side` is not 0."""
    weight = (TAILS + 1) / (TAILS + precision * (gap**2 + doubt))
    moments = np.array([weight, weight * gap, weight * gap**2])
    if (cut := side != 0).any():
        variance = 1 / precision + doubt[cut] / TAILS
        edge = side[cut] * gap[cut] / np.sqrt(variance)
        beyond = special.stdtr(TAILS, -edge) * precision * variance
        hazard = student.density(edge) / beyond
        moments[:, cut] = (
            special.stdtr(TAILS + 2, -edge * np.sqrt(1 + 2 / TAILS)) / beyond,
            side[cut] * hazard * np.sqrt(variance),
            1 / precision + edge * hazard * variance,
        )
    return moments
