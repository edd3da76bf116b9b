"""Gibbs steps for the hard-item model's parameters, given what everyone perceived."""

from math import lgamma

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
    clear,
)

# Counts so large that a label more or less does not move the matrix that they stand for.
FIXED = 1e12


@compiled
def draw_strength(now: Parameters, prior: Priors, reports: ndarray, rng: Generator) -> None:
    """A Metropolis step whose size is itself random, so that it needs no tuning."""
    old, rivals, skill = now.strength[0], now.rivals, now.skill
    new = old * np.exp(rng.normal() * 10 ** rng.uniform(-1.2, -0.2))
    if new < prior.least_strength:
        return
    gain = np.log(new / old) - prior.strength_rate * (new - old)
    for who in range(len(reports)):
        for seen in range(len(rivals)):
            total = 0.0
            for given in range(len(rivals)):
                count = reports[who, given, seen]
                if count:
                    share = skill[who] if given == seen else (1 - skill[who]) * rivals[seen, given]
                    gain += _log_rising_ratio(new * share, old * share, count)
                    total += count
            if total:
                gain -= _log_rising_ratio(new, old, total)
    if gain > -rng.standard_exponential():
        now.strength[0] = new


@compiled
def _log_rising_ratio(new: float, old: float, count: float) -> float:
    """log of new (new + 1) ... over old (old + 1) ..., each with `count` factors."""
    if count > 16:
        return lgamma(new + count) - lgamma(new) - lgamma(old + count) + lgamma(old)
    ratio = 1.0
    for step in range(int(count)):
        ratio *= (new + step) / (old + step)
    return np.log(ratio)


@compiled
def draw_tables(now: Parameters, reports: ndarray, tallies: Tallies, rng: Generator) -> None:
    """Count the reports that are credited to the prior (Teh et al. 2006).

    Given these, the skills and the rivals have conjugate posteriors.
    """
    strength, rivals, skill = now.strength[0], now.rivals, now.skill
    right_or_wrong, rivalries = tallies.skill, tallies.rivals
    for who in range(len(reports)):
        for given in range(len(rivals)):
            for seen in range(len(rivals)):
                if reports[who, given, seen]:
                    share = skill[who] if given == seen else (1 - skill[who]) * rivals[seen, given]
                    prior, tables = strength * share, 1
                    for seated in range(1, int(reports[who, given, seen])):
                        tables += rng.random() * (prior + seated) < prior
                    right_or_wrong[who, int(given != seen)] += tables
                    rivalries[seen, given] += tables * (given != seen)


@compiled
def draw_parameters(now: Parameters, prior: Priors, tallies: Tallies, rng: Generator) -> None:
    """Draw all but the strength, and clear the tallies."""
    prevalence, hard_share, rivals, _, skill, sway = now
    for shares, counts, extra in (
        (skill, tallies.skill, prior.skill),
        (sway, tallies.sway, prior.sway),
    ):
        for who in range(len(shares)):
            shares[who] = rng.beta(counts[who, 0] + extra[who, 0], counts[who, 1] + extra[who, 1])
            shares[who] = min(max(shares[who], LEAST_CHANCE), 1 - LEAST_CHANCE)
    hard, easy = tallies.hard
    hard_share[0] = _slice(hard_share[0], prior.most_hard, hard, easy, rng)
    _draw_shares(prevalence, prior.classes, tallies.classes, rng)
    for truth in range(len(rivals)):
        _draw_shares(rivals[truth], prior.rivals[truth], tallies.rivals[truth], rng)
    clear(tallies)


@compiled
def _slice(share: float, most: float, yes: float, no: float, rng: Generator) -> float:
    """A slice step (Neal 2003) for a share that is uniform up to `most`, given two counts."""
    low, high, depth = 0.0, most, rng.standard_exponential()
    while True:
        tried = low + (high - low) * (1 - rng.random())
        if yes * np.log(tried / share) + no * np.log((1 - tried) / (1 - share)) >= -depth:
            return tried
        low, high = (tried, high) if tried < share else (low, tried)


@compiled
def _draw_shares(shares: ndarray, prior: ndarray, counts: ndarray, rng: Generator) -> None:
    """A Dirichlet draw. An entry with no prior stays at 0."""
    drawn = 0.0
    for k in range(len(shares)):
        shares[k] = max(rng.standard_gamma(prior[k] + counts[k]), 1e-100) if prior[k] else 0.0
        drawn += shares[k]
    for k in range(len(shares)):
        shares[k] /= max(drawn, 1e-300)


@compiled
def fix_matrices(whose: ndarray, counts: Counts, rng: Generator) -> None:
    """Draw some annotators' matrices, and hold them through the next pass.

    It is for those who label an item twice: with the matrix integrated out, such labels would
    depend on each other, and `draw_items` takes an item's labels to be independent given its look.
    """
    _, cells, totals = counts
    for who in whose:
        for seen in range(totals.shape[1]):
            drawn = 0.0
            for given in range(totals.shape[1]):
                cells[who, given, seen] = max(rng.standard_gamma(cells[who, given, seen]), 1e-100)
                drawn += cells[who, given, seen]
            for given in range(totals.shape[1]):
                cells[who, given, seen] *= FIXED / drawn
            totals[who, seen] = FIXED
