"""The hard-item model's point fit: each item is judged by matrices learned from the others."""

from collections.abc import Sized

import numpy as np
from numpy import ndarray

from bayescrowd.kernels import compiled, inlined
from bayescrowd.models.hard_items.looks import (
    LEAST_CHANCE,
    Counts,
    Parameters,
    Priors,
    Tallies,
    clear,
    fold,
    hard_looks,
    judge,
)
from bayescrowd.models.hard_items.model import LURE_LIMIT

# The fixed point sets the hard share below its posterior mean, and at 0 where items have few
# labels. So many pseudo-items at the prior's mean make up for that.
PSEUDO_ITEMS = 30
NEGLIGIBLE = 1e-5


@compiled
def expect_items(
    classes: Sized,
    starts: ndarray,
    annotator: ndarray,
    label: ndarray,
    known: ndarray,
    item_prior: ndarray | None,
    now: Parameters,
    counts: Counts,
    tallies: Tallies,
    perceived: ndarray,
    probabilities: ndarray,
    difficulty: ndarray,
    most_labels: int,
) -> tuple[float, float]:
    """As `gibbs.draw_items`, with expectations in place of draws.

    `perceived` holds each label's chances of each perceived class, as `reports` counts them; a new
    label has zeros. Returns the strength's exposure, and the summed change in the probabilities.
    """
    size = len(classes)
    reports, cells, totals = counts.reports.ravel(), counts.cells.ravel(), counts.totals.ravel()
    prevalence, rivals, sway, hard_share = now.prevalence, now.rivals, now.sway, now.hard_share[0]
    in_class, hard, rivalries, right_or_wrong, swayed = tallies
    likelihood, looks, weights = np.empty(size * size), np.empty(size * size), np.empty(size)
    chances = np.empty(most_labels * size)
    strength, exposure, change = now.strength[0], 0.0, 0.0
    for item in range(len(known)):
        start, count = starts[item], starts[item + 1] - starts[item]
        if item_prior is not None:
            prevalence = item_prior[item]
        for at in range(start, start + count):
            who = np.int64(annotator[at])
            for seen in range(size):
                cell = np.uint64((who * size + label[at]) * size + seen)
                own = min(perceived[at, seen], reports[cell])
                reports[cell] -= own
                cells[cell] -= own
                totals[np.uint64(who * size + seen)] -= own
        for look in range(size * size):
            likelihood[look], looks[look] = 1.0, 0.0
        for row in range(count):
            who = np.int64(annotator[start + row])
            cell = (who * size + label[start + row]) * size
            for seen in range(size):
                chance = cells[np.uint64(cell + seen)] / totals[np.uint64(who * size + seen)]
                chances[np.uint64(row * size + seen)] = max(chance, LEAST_CHANCE)
            fold(likelihood, chances, row, LURE_LIMIT * sway[who], size)
        total, difficulty[item] = judge(
            likelihood, known[item], prevalence, hard_share, rivals, weights, size
        )
        for truth in range(size):
            change += abs(weights[truth] / total - probabilities[item, truth])
            probabilities[item, truth] = weights[truth] / total
        if count == 0 and known[item] < 0:
            continue

        hard[0] += difficulty[item]
        hard[1] += 1 - difficulty[item]
        for truth in range(size):
            in_class[truth] += weights[truth] / total
            prior = prevalence[truth] / total if weights[truth] > 0 else 0.0
            easy = truth * size + truth
            looks[easy] += prior * (1 - hard_share) * likelihood[easy]
            for rival in range(size):
                upright, reverse, hidden = hard_looks(likelihood, truth, rival, size)
                weight = prior * hard_share * rivals[truth, rival]
                looks[np.uint64(truth * size + rival)] += weight * upright
                looks[np.uint64(rival * size + truth)] += weight * reverse
                looks[np.uint64(rival * size + rival)] += weight * hidden
                rivalries[truth, rival] += weight * (upright + reverse + hidden)

        for row in range(count):
            at = start + row
            who, given = np.int64(annotator[at]), label[at]
            lured, followed, stayed = LURE_LIMIT * sway[who], 0.0, 0.0
            for seen in range(size):
                weights[seen] = looks[seen * size + seen]
            for front in range(size):
                steady = (1 - lured) * chances[np.uint64(row * size + front)]
                for lure in range(size):
                    if lure != front:
                        drawn_off = lured * chances[np.uint64(row * size + lure)]
                        share = looks[np.uint64(front * size + lure)] / (steady + drawn_off)
                        weights[front] += share * steady
                        weights[lure] += share * drawn_off
                        stayed += share * steady
                        followed += share * drawn_off
            unmoved = stayed * (1 - sway[who]) / (1 - lured)
            swayed[who, 0] += followed + stayed - unmoved
            swayed[who, 1] += unmoved
            for seen in range(size):
                cell, column = np.uint64((who * size + given) * size + seen), who * size + seen
                if weights[seen] > NEGLIGIBLE:
                    credit = weights[seen] * _from_prior(reports[cell], cells[cell])
                    right_or_wrong[who, int(seen != given)] += credit
                    rivalries[seen, given] += credit * (seen != given)
                    others = totals[column] - strength
                    exposure += weights[seen] * _from_prior(others, totals[column]) / strength
                perceived[at, seen] = weights[seen]
                reports[cell] += weights[seen]
                cells[cell] += weights[seen]
                totals[column] += weights[seen]
    return exposure, change


@compiled
def judge_item(
    annotator: ndarray,
    label: ndarray,
    known: int,
    perceived: ndarray,
    cells: ndarray,
    totals: ndarray,
    sway: ndarray,
    prevalence: ndarray,
    hard_share: float,
    rivals: ndarray,
    probabilities: ndarray,
) -> float:
    """Fill in one item's class probabilities and return its difficulty, changing no count.

    `perceived` has a row for each of its first labels, the ones that the counts hold already.
    """
    size = len(prevalence)
    likelihood, chances = np.ones(size * size), np.empty(len(label) * size)
    for row, who in enumerate(annotator):
        for seen in range(size):
            own = perceived[row, seen] if row < len(perceived) else 0.0
            chance = (cells[who, label[row], seen] - own) / (totals[who, seen] - own)
            chances[row * size + seen] = max(chance, LEAST_CHANCE)
        fold(likelihood, chances, row, LURE_LIMIT * sway[who], size)
    total, difficulty = judge(
        likelihood, known, prevalence, hard_share, rivals, probabilities, size
    )
    for truth in range(size):
        probabilities[truth] /= total
    return difficulty


@compiled
def expect_parameters(now: Parameters, prior: Priors, tallies: Tallies, exposure: float) -> None:
    """Set each to its mean given the tallies, within its limits, and clear the tallies."""
    prevalence, hard_share, rivals, strength, skill, sway = now
    strength[0] = (1 + tallies.skill.sum()) / (prior.strength_rate + exposure)
    strength[0] = max(strength[0], prior.least_strength)
    for shares, counts, extra in (
        (skill, tallies.skill, prior.skill),
        (sway, tallies.sway, prior.sway),
    ):
        for who in range(len(shares)):
            yes, no = counts[who, 0] + extra[who, 0], counts[who, 1] + extra[who, 1]
            shares[who] = yes / (yes + no)
    hard, easy = tallies.hard
    hard_share[0] = min(
        (hard + PSEUDO_ITEMS * prior.most_hard / 2) / (hard + easy + PSEUDO_ITEMS), prior.most_hard
    )
    _set_shares(prevalence, prior.classes, tallies.classes)
    for truth in range(len(rivals)):
        _set_shares(rivals[truth], prior.rivals[truth], tallies.rivals[truth])
    clear(tallies)


@inlined
def _from_prior(others: float, with_prior: float) -> float:
    """The chance that a report is credited to the prior, wherever it comes among the others.

    It depends on their ratio alone, so counts that only echo the prior leave the prior as it is.
    """
    ratio = max(others, 1e-100) / max(with_prior - others, 1e-100)
    return np.log1p(ratio) / ratio


@compiled
def _set_shares(shares: ndarray, prior: ndarray, counts: ndarray) -> None:
    total = max(prior.sum() + counts.sum(), 1e-300)
    for k in range(len(shares)):
        shares[k] = (prior[k] + counts[k]) / total
