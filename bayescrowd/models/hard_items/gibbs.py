"""Gibbs steps for the hard-item model, with the confusion matrices integrated out."""

from collections.abc import Sized

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from bayescrowd.kernels import compiled
from bayescrowd.models.hard_items.looks import (
    LEAST_CHANCE,
    Counts,
    Parameters,
    Priors,
    Tallies,
    add_prior,
    fold,
    hard_looks,
    judge,
)
from bayescrowd.models.hard_items.model import LURE_LIMIT
from bayescrowd.models.hard_items.parameters import (
    draw_parameters,
    draw_strength,
    draw_tables,
    fix_matrices,
)


@compiled
def sweep(
    times: int,
    classes: Sized,
    starts: ndarray,
    annotator: ndarray,
    label: ndarray,
    known: ndarray,
    item_prior: ndarray | None,
    prior: Priors,
    now: Parameters,
    counts: Counts,
    tallies: Tallies,
    perceptions: ndarray,
    repeaters: ndarray,
    probabilities: ndarray,
    difficulty: ndarray,
    most_labels: int,
    rng: Generator,
) -> None:
    """Whole sweeps. It leaves `probabilities` and `difficulty` averaged over them."""
    probabilities.fill(0.0)
    difficulty.fill(0.0)
    for _ in range(times):
        fix_matrices(repeaters, counts, rng)
        draw_items(
            classes,
            starts,
            annotator,
            label,
            known,
            item_prior,
            now,
            counts,
            tallies,
            perceptions,
            probabilities,
            difficulty,
            1 / times,
            most_labels,
            rng,
        )
        draw_strength(now, prior, counts.reports, rng)
        draw_tables(now, counts.reports, tallies, rng)
        draw_parameters(now, prior, tallies, rng)
        add_prior(now, counts)


@compiled
def draw_items(
    classes: Sized,
    starts: ndarray,
    annotator: ndarray,
    label: ndarray,
    known: ndarray,
    item_prior: ndarray | None,
    now: Parameters,
    counts: Counts,
    tallies: Tallies,
    perceptions: ndarray,
    probabilities: ndarray,
    difficulty: ndarray,
    share: float,
    most_labels: int,
    rng: Generator,
) -> None:
    """Draw each item's class, look and perceptions as one block. Adds a share of its posterior."""
    reports, cells, totals = counts.reports.ravel(), counts.cells.ravel(), counts.totals.ravel()
    size = len(classes)
    prevalence, rivals, sway, hard_share = now.prevalence, now.rivals, now.sway, now.hard_share[0]
    in_class, hard, rivalries, _, swayed = tallies
    likelihood, weights = np.empty(size * size), np.empty(size)
    chances = np.empty(most_labels * size)
    for item in range(len(known)):
        start, count = starts[item], starts[item + 1] - starts[item]
        if item_prior is not None:
            prevalence = item_prior[item]
        for look in range(size * size):
            likelihood[look] = 1.0
        for row in range(count):
            at = np.uint64(start + row)
            who, before = np.int64(annotator[at]), perceptions[at]
            cell = (who * size + label[at]) * size
            for seen in range(size):
                own = seen == before
                chance = cells[np.uint64(cell + seen)] - own
                chance /= totals[np.uint64(who * size + seen)] - own
                chances[np.uint64(row * size + seen)] = max(chance, LEAST_CHANCE)
            fold(likelihood, chances, row, LURE_LIMIT * sway[np.uint64(who)], size)
        total, hardness = judge(
            likelihood, known[item], prevalence, hard_share, rivals, weights, size
        )
        difficulty[item] += share * hardness
        for truth in range(size):
            probabilities[item, truth] += weights[truth] * (share / total)
        if count == 0 and known[item] < 0:
            continue

        # One uniform draw picks the class, and what is left of it picks the look.
        truth, left = 0, rng.random() * total
        while truth < size - 1 and left >= weights[truth]:
            left -= weights[truth]
            truth += 1
        left = left / prevalence[truth] - (1 - hard_share) * likelihood[truth * size + truth]
        front = lure = truth
        rival = 0
        in_class[truth] += 1
        hard[int(left < 0)] += 1
        while left >= 0 and rival < size:
            upright, reverse, hidden = hard_looks(likelihood, truth, rival, size)
            weight = hard_share * rivals[truth, rival]
            if left < weight * (upright + reverse + hidden):
                rivalries[truth, rival] += 1
                front = truth if left < weight * upright else rival
                is_reversed = weight * upright <= left < weight * (upright + reverse)
                lure = truth if is_reversed else rival
            left -= weight * (upright + reverse + hidden)
            rival += 1

        for row in range(count):
            at = np.uint64(start + row)
            who, before, after = np.int64(annotator[at]), np.int64(perceptions[at]), front
            if front != lure:
                followed = sway[who] * LURE_LIMIT * chances[row * size + lure]
                resisted = sway[who] * (1 - LURE_LIMIT) * chances[row * size + front]
                unmoved = (1 - sway[who]) * chances[row * size + front]
                left = rng.random() * (followed + resisted + unmoved)
                swayed[who, int(left >= followed + resisted)] += 1
                after = lure if left < followed else front
            if after != before:
                perceptions[at] = after
                for moved, change in ((before, -1.0), (np.int64(after), 1.0)):
                    cell = (who * size + label[at]) * size + moved
                    reports[cell] += change
                    cells[cell] += change
                    totals[who * size + moved] += change
