"""The checks that every sampled fit gets: R-hat, divergences and mirrored modes."""

from collections.abc import Sequence

import numpy as np

from bayescrowd.annotations import Problem
from bayescrowd.errors import counted
from bayescrowd.result import Belief, ClassBelief, RatingBelief, Trace

MAX_RHAT = 1.05
_CLOSER_LOOK = 32


def sampling_warnings(problem: Problem, trace: Trace, beliefs: Sequence[Belief]) -> tuple[str, ...]:
    """Say what is wrong with a sample, and what to do. `beliefs` has one entry a chain."""
    found = []
    if mirrored := mirrored_chains(problem, beliefs):
        how = "classes permuted" if problem.classes is not None else "the scale reversed"
        found.append(
            f"Chains {mirrored} sit in a mirrored mode, with {how}, so the consensus is wrong. "
            "Start from model.initial_values(data), give some known= items, or use a prior that "
            "trusts annotators more."
        )
    rhats = {name: worst_rhat(each.values) for name, each in trace.posterior.items()}
    if high := {name: rhat for name, rhat in rhats.items() if rhat > MAX_RHAT}:
        listed = ", ".join(f"{rhat:.2f} for {name}" for name, rhat in high.items())
        found.append(
            f"The chains have not converged: R-hat is {listed}. {_spread_of_chains(beliefs)}Run "
            f"model.sample with more draws= and tune=; if R-hat stays above {MAX_RHAT}, the "
            "posterior has several modes, and a simpler model or a firmer prior is needed."
        )
    diverging = trace.sample_stats.get("diverging")
    if diverging is not None and diverging.values.any():
        found.append(
            f"NUTS had {counted(int(diverging.values.sum()), 'divergence')}, so it may have missed "
            "part of the posterior. Raise target_accept=, or reparameterise the model."
        )
    return tuple(found)


def _spread_of_chains(beliefs: Sequence[Belief]) -> str:
    """How much the chains' disagreement matters to the consensus."""
    if len(beliefs) < 2:
        return ""
    estimates = np.array([_estimates(belief) for belief in beliefs])
    gaps = np.abs(estimates - estimates.mean(axis=0))
    if isinstance(beliefs[0], ClassBelief):
        gap = gaps.sum(axis=-1).mean() / 2
        return (
            f"A chain's class probabilities differ from the pooled ones by {gap:.3f} on average. "
        )
    return f"A chain's item means differ from the pooled ones by {gaps.mean():.2g} on average. "


def worst_rhat(draws: np.ndarray) -> float:
    """The largest R-hat among a variable's entries.

    ArviZ's rank R-hat takes seconds on ten thousand entries, so the plain split R-hat picks the
    ones that it looks at. A single chain is compared with itself, half against half.
    """
    from arviz_stats.base import array_stats

    chains, length = draws.shape[:2]
    half = length // 2
    if half < 4:
        return float("inf")
    flat = draws.reshape(chains, length, -1)
    halves = [chain[start : start + half] for chain in flat for start in (0, length - half)]
    within = np.mean([each.var(axis=0, ddof=1) for each in halves], axis=0)
    between = np.var([each.mean(axis=0) for each in halves], axis=0, ddof=1)
    varying = np.flatnonzero(flat.max(axis=(0, 1)) > flat.min(axis=(0, 1)))
    if not len(varying):
        return 1.0
    with np.errstate(divide="ignore", invalid="ignore"):
        suspects = varying[np.argsort(between[varying] / within[varying])[-_CLOSER_LOOK:]]
        looked_at = flat[..., suspects] if chains > 1 else np.stack(halves)[..., suspects]
        return float(np.nanmax(array_stats.rhat(looked_at, chain_axis=0, draw_axis=1), initial=1))


def mirrored_chains(problem: Problem, beliefs: Sequence[Belief]) -> list[int]:
    """The chains whose items run against the labels, by a permutation or a change of sign.

    Known items can rightly overturn the whole crowd, so with any the first chain is the reference.
    """
    free = (np.diff(problem.starts) > 0) & ~problem.is_known
    if free.sum() < 2:
        return []
    estimates = [_estimates(belief)[free] for belief in beliefs]
    reference = estimates[0] if problem.is_known.any() else _raw_estimates(problem, free)
    differs = _reversed if isinstance(beliefs[0], RatingBelief) else _permuted
    return [chain for chain, each in enumerate(estimates) if differs(each, reference)]


def _estimates(belief: Belief) -> np.ndarray:
    return belief.probabilities if isinstance(belief, ClassBelief) else belief.mean


def _raw_estimates(problem: Problem, items: np.ndarray) -> np.ndarray:
    counts = np.diff(problem.starts)[items]
    if problem.classes is None:
        return np.bincount(problem.item, problem.label, problem.n_items)[items] / counts
    return problem.votes()[items] / counts[:, None]


def _reversed(means: np.ndarray, reference: np.ndarray) -> bool:
    """By ranks, so that one wild rating cannot decide it, and by more than chance would give."""
    from scipy.stats import spearmanr

    if any(np.ptp(each) <= 1e-9 * np.abs(each).max() for each in (means, reference)):
        return False
    return bool(spearmanr(means, reference).statistic < -max(0.3, 2 / np.sqrt(len(means))))


def _permuted(probabilities: np.ndarray, reference: np.ndarray) -> bool:
    """Whether renaming the classes would agree better with the reference on 5% of the items."""
    from scipy.optimize import linear_sum_assignment

    overlap = probabilities.T @ reference
    best = overlap[linear_sum_assignment(overlap, maximize=True)].sum()
    return bool(best - overlap.trace() > 0.05 * len(reference))
