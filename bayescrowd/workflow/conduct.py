"""Is an annotator honest, a spammer or an adversary?

Each is judged against what the others' labels say of the same items. The fitted model's prior on
annotators is not used for the verdict, since most such priors all but rule the last two out.
"""

import numpy as np
from scipy.special import gammaln, log_softmax, logsumexp, softmax

from bayescrowd.annotations import Problem
from bayescrowd.kernels.classes import choose_each
from bayescrowd.models.confusion import draw_dirichlet
from bayescrowd.result import Belief, ClassBelief, RatingBelief
from bayescrowd.workflow.agreement import Peers

# Everything here comes in the order honest, spammer, adversary.
PRIOR = np.array([0.85, 0.1, 0.05])
WARM_UP, SWEEPS = 20, 150
# In units of the ratings' sd: the slope on the consensus and its sd, the sd of the intercept, and
# the median of the noise and the sd of its log.
LINES = np.array([[1, 0.3, 0.5, 0.5, 0.6], [0, 0.05, 1, 1, 1], [-1, 0.3, 1.5, 0.5, 0.6]])
NOISES = np.geomspace(0.05, 3, 25)


def conduct(problem: Problem, belief: Belief, seed: int) -> np.ndarray:
    """By annotator, the probabilities of being honest, a spammer and an adversary."""
    peers = Peers(problem)
    checkable = (peers.count > 0) | problem.is_known[problem.item]
    if not checkable.any() or np.ptp(problem.label) == 0:
        return np.tile(PRIOR, (problem.n_annotators, 1))
    rows = problem.n_annotators, problem.annotator[checkable]
    if isinstance(belief, ClassBelief):
        classes = _classes_by_peers(problem, belief, peers)[checkable]
        return _of_categories(*rows, problem.label[checkable], classes, seed)
    centre, spread = problem.label.mean(), problem.label.std()
    expected = (_ratings_by_peers(problem, belief, peers) - centre) / spread
    return _of_ratings(*rows, (problem.label[checkable] - centre) / spread, expected[checkable])


def _classes_by_peers(problem: Problem, belief: ClassBelief, peers: Peers) -> np.ndarray:
    """For each label, the probabilities of its item's class without its annotator's word."""
    size = problem.n_classes
    if belief.confusion is None:
        chances = (0.5 * np.eye(size) + 0.5 / size)[problem.label]
    else:
        chances = belief.confusion[problem.annotator, :, problem.label]
    logs = np.column_stack([peers.total(column) for column in np.log(chances + 1e-3).T])
    probabilities = softmax(logs + np.log(belief.prevalence + 1e-6), axis=1)
    known = problem.known[problem.item]
    probabilities[known >= 0] = np.eye(size)[known[known >= 0]]
    return probabilities


def _of_categories(
    people: int, annotator: np.ndarray, label: np.ndarray, classes: np.ndarray, seed: int
) -> np.ndarray:
    """Gibbs sampling of each annotator's conduct, their matrix and the classes of their items.

    An honest row expects three right answers to one wrong, and an adversary's three wrong ones to
    1 / (classes - 1) right. A spammer has one flat row for every class.
    """
    rng, size = np.random.default_rng(seed), classes.shape[1]
    right, rare = np.eye(size, dtype=bool), 1 / (size - 1)
    honest, adverse = np.where(right, 3, rare), np.where(right, rare, 3 * rare)
    weights, total = classes, np.zeros((people, 3))
    for sweep in range(-WARM_UP, SWEEPS):
        truth = choose_each(weights, rng.random(len(label)))
        cells = (annotator.astype(np.int64) * size + truth) * size + label
        counts = np.bincount(cells, minlength=people * size**2).reshape(people, size, size)
        pooled = counts.sum(axis=1, keepdims=True)
        cases = ((counts, honest), (pooled, np.ones((1, size))), (counts, adverse))
        evidence = np.column_stack([_log_evidence(*case) for case in cases])
        chances = softmax(np.log(PRIOR) + evidence, axis=1)
        total += chances * (sweep >= 0)
        kind = choose_each(chances, rng.random(people))[:, None, None]
        matrices = draw_dirichlet(rng, counts + np.where(kind == 0, honest, adverse))
        # A spammer's label says nothing of the class, whatever their habit is.
        weights = classes * np.where(kind == 1, 1, matrices)[annotator, :, label]
        weights /= (weights @ np.ones(size))[:, None]
    return total / SWEEPS


def _log_evidence(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    cells = (gammaln(counts + prior) - gammaln(prior)).sum(axis=(1, 2))
    sizes = prior.sum(axis=1)
    return cells - (gammaln(counts.sum(axis=2) + sizes) - gammaln(sizes)).sum(axis=1)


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


def _of_ratings(
    people: int, annotator: np.ndarray, rating: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """The evidence of three Normal regressions of rating on expected, over a grid of noise."""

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
    return softmax(np.log(PRIOR) + np.column_stack(evidence), axis=1)
