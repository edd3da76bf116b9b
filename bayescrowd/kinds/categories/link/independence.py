"""Whether the annotators err independently, in which case the crowd model needs no correction.

Under Dawid and Skene's model, whether one label of an item is right says nothing of whether
another is. The score test for a random effect by item measures how far the labels depart from that.
"""

import numpy as np
from numpy import ndarray
from scipy import special

from bayescrowd.core.problem import Problem
from bayescrowd.kernels import in_place
from bayescrowd.kinds.categories.belief import ClassBelief, shares
from bayescrowd.kinds.categories.link.predictors import MOST_CLASSES, Predictors
from bayescrowd.kinds.categories.link.track_record import confusion_counts

USUAL_EFFECT, USUAL_SD = 1.7, 0.7
"""About the mean and sd of `item_effect` over the families of public sets that show any."""
PRIOR_CHANCE, NEGLIGIBLE = 0.1, 0.15
"""Of independence, and the sd of an `item_effect` that still counts as none."""
ITEMS_PER_CLASS, EM_STEPS = 10, 3
FEWEST_OTHERS = 2.5
"""Three labels an item fit independent annotators equally well, whether they are or not."""
CLEARLY_ADAPTIVE = 3.0
"""In standard errors."""


def independence(problem: Problem, crowd: ClassBelief, weights: list[float]) -> float:
    """How far to take a crowd model as it is, from 0 to 1, and not the link with these weights.

    Known items can lower it. They cannot raise it, since easy ones would.
    """
    if not crowd.models_annotators or problem.n_classes > MOST_CLASSES:
        return 0.0
    weight = _from_labels(problem, crowd.probabilities)
    weight = weight and weight * _fixed_design(problem)
    if not (weight and (at := problem.is_known & (np.diff(problem.starts) > 0)).any()):
        return weight
    plain, wary = (
        np.log(Predictors(problem, crowd, each).before[at, problem.known[at]]).sum()
        for each in (np.append(np.zeros_like(weights), 1.0), np.append(weights, 0))
    )
    return float(special.expit(special.logit(weight) + min(plain - wary, 0)))


def _from_labels(problem: Problem, chances: ndarray) -> float:
    """The rise in the probability of independence, as a share of the most that it could rise."""
    if (found := item_effect(problem, chances)) is None:
        return 0.0
    estimate, error = max(found[0], 0), np.hypot(found[1], NEGLIGIBLE)
    spread = np.hypot(USUAL_SD, found[1])
    squares = ((estimate - USUAL_EFFECT) / spread) ** 2 - (estimate / error) ** 2
    chance = special.expit(special.logit(PRIOR_CHANCE) + squares / 2 + np.log(spread / error))
    return max(float(chance - PRIOR_CHANCE) / (1 - PRIOR_CHANCE), 0.0)


def _fixed_design(problem: Problem) -> float:
    """From 1 down to 0, as items with more labels clearly agree less.

    Labels that were bought where the crowd disagreed lack the long runs of agreement that reveal an
    item effect, so any crowd would pass the test.
    """
    count = np.diff(problem.starts)
    votes, count = problem.votes()[count > 1], count[count > 1]
    agreement = np.vecdot(votes, votes - 1) / (count * (count - 1))
    products = (count - count.mean()) * (agreement - agreement.mean())
    z = products.sum() / np.sqrt(products @ products + 1e-12)
    return float(np.clip(CLEARLY_ADAPTIVE + z, 0, 1))


def item_effect(problem: Problem, chances: ndarray) -> tuple[float, float] | None:
    """The variance of the items' effect on the log odds of being right, times a label's others.

    It is a one-step estimate from 0, with its standard error; or None if the labels are too few.
    `chances` are the items' probabilities under any model, for EM to start from.
    """
    size, count = problem.n_classes, np.diff(problem.starts)
    others = count @ (count - 1) / max(count.sum(), 1)
    if others <= FEWEST_OTHERS or np.count_nonzero(count > 1) < ITEMS_PER_CLASS * size:
        return None
    chances = np.array(chances, order="C")
    sums, squares, room = np.empty_like(chances), np.empty_like(chances), np.empty(size)
    labels = problem.starts, problem.annotator, problem.label
    for _ in range(EM_STEPS):
        counts = confusion_counts(problem, chances)
        counts = np.ascontiguousarray(counts + size * shares(counts.sum(axis=0) + 1 / size))
        prevalence = shares(np.sign(count) @ chances + 1)
        _expect(*labels, counts, counts.sum(axis=2), prevalence, room, chances, sums, squares)
    score = np.vecdot(chances, sums**2 - squares) / 2
    # What a change of the accuracies or the prevalence would explain is no evidence.
    nuisance = np.hstack([chances * sums, (chances - prevalence) * np.sign(count)[:, None]])
    score -= nuisance @ np.linalg.lstsq(nuisance.T @ nuisance, score @ nuisance)[0]
    information = score @ score + 1e-9
    return others * score.sum() / information, others / np.sqrt(information)


@in_place
def _expect(
    starts: ndarray,
    annotator: ndarray,
    label: ndarray,
    counts: ndarray,
    totals: ndarray,
    prevalence: ndarray,
    odds: ndarray,
    chances: ndarray,
    sums: ndarray,
    squares: ndarray,
) -> None:
    """Update `chances` by matrices that leave the item out.

    By item and true class, also sum the labels' residuals of being right, and their squares.
    """
    size = len(prevalence)
    for item in range(len(chances)):
        total = 1.0
        for k in range(size):
            odds[k], sums[item, k], squares[item, k] = prevalence[k], 0.0, 0.0
        for row in range(starts[item], starts[item + 1]):
            who, given, scale, total = annotator[row], label[row], 1 / total, 0.0
            for k in range(size):
                own, is_right = chances[item, k], given == k
                part = 1 / (totals[who, k] - own)
                odds[k] *= (counts[who, k, given] - own) * part * scale
                total += odds[k]
                residual = is_right - (counts[who, k, k] - own * is_right) * part
                sums[item, k] += residual
                squares[item, k] += residual * residual
        for k in range(size):
            chances[item, k] = odds[k] / total
