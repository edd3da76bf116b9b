"""Is an annotator of ratings honest, a spammer or an adversary?"""

from dataclasses import replace

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from bayescrowd.core.kind import SCREENING_PRIOR
from bayescrowd.core.peers import Peers
from bayescrowd.core.problem import Problem
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.kinds.ratings.units import Units

# For each of the three, in units of the ratings' sd: the slope on the consensus and its sd, the sd
# of the intercept, and the median of the noise and the sd of its log.
LINES = np.array([[1, 0.3, 0.5, 0.5, 0.6], [0, 0.05, 1, 1, 1], [-1, 0.3, 1.5, 0.5, 0.6]])
NOISES = np.geomspace(0.05, 3, 25)


def screen(problem: Problem, belief: RatingBelief, rows: np.ndarray) -> np.ndarray:
    """Weigh three regressions of each annotator's ratings on the others' consensus."""
    problem = replace(problem, label=Units.without_slips(problem.label))
    centre, spread = problem.label.mean(), problem.label.std()
    expected = (_ratings_by_peers(problem, belief, Peers(problem)) - centre) / spread
    rating = (problem.label - centre) / spread
    people, annotator = problem.n_annotators, problem.annotator[rows]
    evidence = _regressions(people, annotator, rating[rows], expected[rows])
    if problem.kind.scale is not None:
        # Half of all spammers are taken to pick evenly from the scale.
        at_random = np.bincount(annotator, _log_even_pick(problem, spread)[rows], people)
        evidence[:, 1] = np.logaddexp(evidence[:, 1], at_random) - np.log(2)
    return softmax(np.log(SCREENING_PRIOR) + evidence, axis=1)


def _log_even_pick(problem: Problem, spread: float) -> np.ndarray:
    """As a Normal, like its rivals. A flat density would beat them on any noisy annotator."""
    (low, high), label = problem.kind.scale, problem.label
    sd = (high - low + (label == label.round()).all()) / np.sqrt(12)
    return -(((label - (low + high) / 2) / sd) ** 2) / 2 - np.log(sd / spread)


def _ratings_by_peers(problem: Problem, belief: RatingBelief, peers: Peers) -> np.ndarray:
    """For each label, what a typical annotator would say, without its own annotator's word."""
    centre, spread = belief.mean.mean(), belief.mean.var() + belief.variance.mean() + 1e-300
    if belief.slope is None or belief.intercept is None or belief.noise is None:
        slope, intercept = np.ones(len(problem.label)), np.zeros(len(problem.label))
        noise = np.full(len(problem.label), 0.7 * problem.label.std())
    else:
        maps = (belief.slope, belief.intercept, belief.noise)
        slope, intercept, noise = (each[problem.annotator] for each in maps)
    at_centre = intercept + slope * centre
    pull = peers.total(slope * (problem.label - at_centre) / noise**2)
    offset = pull / (1 / spread + peers.total((slope / noise) ** 2))
    known = problem.known[problem.item]
    offset = np.where(np.isnan(known), offset, known - centre)
    return np.median(at_centre) + np.median(slope) * offset


def _regressions(
    people: int, annotator: np.ndarray, rating: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """The log evidence of three Normal regressions of rating on expected, over a grid of noise."""

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(annotator, values, people)[:, None]

    count, evidence = total(np.ones(len(rating))), []
    for slope, slope_sd, intercept_sd, noise, noise_sd in LINES:
        error, scaled = rating - slope * expected, slope_sd * expected
        level = 1 + count * intercept_sd**2 / NOISES**2
        tilt = 1 + total(scaled**2) / NOISES**2
        cross = intercept_sd * total(scaled) / NOISES**2
        shift, turn = intercept_sd * total(error) / NOISES**2, total(scaled * error) / NOISES**2
        volume = level * tilt - cross**2
        explained = (tilt * shift**2 - 2 * cross * shift * turn + level * turn**2) / volume
        misfit = total(error**2) / NOISES**2 - explained + np.log(volume)
        prior = log_softmax(-((np.log(NOISES / noise) / noise_sd) ** 2) / 2)
        evidence.append(logsumexp(prior - misfit / 2 - count * np.log(NOISES), axis=1))
    return np.column_stack(evidence)
