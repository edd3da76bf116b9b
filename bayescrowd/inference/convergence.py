"""The one verdict on inference, which a fit's warnings and `diagnose` both give."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bayescrowd.core.belief import Belief, BeliefAverage, Variable
from bayescrowd.core.draws import SAMPLE_DIMS
from bayescrowd.core.finding import Finding
from bayescrowd.core.kind import Kind
from bayescrowd.core.problem import Problem
from bayescrowd.errors import Message, Phrase, counted

if TYPE_CHECKING:
    import xarray as xr

MAX_RHAT = 1.05
CLOSER_LOOK, BATCHES = 32, 10

type Groups = xr.DataTree | Mapping[str, Any]
"""A trace, or the groups that one will be built from."""


NOT_SETTLED = Finding(
    "not_settled",
    "The point fit had not settled when it stopped, so the labels leave some parameters open.",
    Message("{}, or a firmer prior.", Phrase("Use model.sample(data)", "Leave out --map")),
)


def chain_record(problem: Problem, beliefs: Sequence[Belief]) -> dict[str, Variable]:
    """What only the chains' own beliefs can show, for the trace's `convergence` group."""
    pooled = BeliefAverage(beliefs).result()
    return {
        "mirrored": Variable(("chain",), mirrored(problem, beliefs)),
        "distance": Variable(("chain",), np.array([pooled.distance(each) for each in beliefs])),
    }


def mirrored(problem: Problem, beliefs: Sequence[Belief]) -> np.ndarray:
    """Which beliefs run against the labels, by a permutation or a change of sign.

    Known items can rightly overturn the whole crowd, so with any the first is the reference.
    """
    kind, free = problem.kind, (np.diff(problem.starts) > 0) & ~problem.is_known
    if free.sum() < 2:
        return np.zeros(len(beliefs), bool)
    reference = beliefs[0].estimates if problem.is_known.any() else kind.naive_estimates(problem)
    return np.array([kind.is_mirrored(each.estimates[free], reference[free]) for each in beliefs])


def mirror_finding(kind: Kind, chains: Sequence[int] = ()) -> Finding:
    """The finding for some mirrored chains, or for a point fit."""
    name, how = kind.mirror_finding
    who = f"Chains {list(chains)} sit" if chains else "The fit sits"
    return Finding(
        name,
        f"{who} in a mirrored mode, with {how}, so the consensus is wrong.",
        Message(
            "{} some {known=} items, or use a prior that trusts annotators more.",
            Phrase("Start from model.initial_values(data), give", "Give"),
        ),
        tuple(chains),
    )


def sampling_findings(idata: Groups, kind: Kind, rhats: Mapping[str, float]) -> Iterator[Finding]:
    """What is wrong with a sample, read from its trace. `rhats` is as `worst_rhats` gives it."""
    record: Any = idata["convergence"]
    numbers = idata["posterior"]["chain"].to_numpy()
    if chains := numbers[record["mirrored"].values].tolist():
        yield mirror_finding(kind, chains)
    if high := {name: rhat for name, rhat in rhats.items() if rhat > MAX_RHAT}:
        listed = ", ".join(f"{rhat:.2f} for {name}" for name, rhat in high.items())
        gap = float(record["distance"].values.mean()) if "distance" in record else 0.0
        effect = f" A chain's consensus differs from the pooled one by {gap:.3f} on average."
        yield Finding(
            "r_hat",
            f"The chains have not converged: R-hat is {listed}.{effect * (gap > 0)}",
            Message(
                "Raise {draws=} and {tune=}. If R-hat stays above {}, the posterior has several "
                "modes, and a simpler model or a firmer prior is needed.",
                MAX_RHAT,
            ),
            tuple(high),
        )
    if count := divergences(idata):
        yield Finding(
            "divergences",
            f"NUTS had {counted(count, 'divergence')}, so it may have missed part of the "
            "posterior.",
            Message(
                "{} toward 0.99, or reparameterise the model.",
                Phrase(
                    "Raise target_accept=", "In Python, raise the target_accept of model.sample"
                ),
            ),
        )


def link_findings(posterior: "xr.Dataset | Mapping[str, Variable]") -> Iterator[Finding]:
    """What is wrong with a link's draws."""
    rhats = {str(name): worst_rhat(draws.values) for name, draws in posterior.items()}
    if high := {name: rhat for name, rhat in rhats.items() if rhat > MAX_RHAT}:
        listed = ", ".join(f"{rhat:.2f} for {name}" for name, rhat in high.items())
        yield Finding(
            "link_r_hat",
            f"The link's chains have not converged: R-hat is {listed}.",
            Message("Look for slips in {known=}, give more known items, or try another {seed=}."),
            tuple(high),
        )


def divergences(idata: Groups) -> int:
    """How many NUTS had."""
    stats: Any = idata.get("sample_stats") or {}
    return int(stats["diverging"].sum()) if "diverging" in stats else 0


def flat_draws(idata: Groups) -> dict[str, np.ndarray]:
    """Each variable's draws, by chain, draw and entry."""
    flat = {}
    for name, draws in idata["posterior"].data_vars.items():
        values = draws.transpose(*SAMPLE_DIMS, ...).to_numpy()
        flat[str(name)] = values.reshape(*values.shape[:2], -1)
    return flat


def worst_rhats(idata: Groups) -> dict[str, float]:
    """The largest R-hat among each variable's entries."""
    return {name: worst_rhat(draws) for name, draws in flat_draws(idata).items()}


def worst_rhat(draws: np.ndarray) -> float:
    """ArviZ's rank R-hat. A single chain is compared with itself, half against half."""
    chains, length = draws.shape[:2]
    if (half := length // 2) < 4:
        return float("inf")
    suspects = _worst_mixed(draws.reshape(chains, length, -1), 2).transpose(2, 0, 1)
    if not suspects.size:
        return 1.0
    for _ in range(1 + (chains == 1)):
        suspects = np.concatenate([suspects[..., :half], suspects[..., -half:]], axis=1)
        half //= 2
    folded = np.abs(suspects - np.median(suspects, axis=(1, 2), keepdims=True))
    scores = _normal_scores(np.concatenate([suspects, folded]))
    within, between = scores.var(axis=2, ddof=1).mean(1), scores.mean(axis=2).var(1, ddof=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.sqrt(np.nanmax(between / within + 1 - 1 / scores.shape[2], initial=1)))


def _normal_scores(draws: np.ndarray) -> np.ndarray:
    """Of each entry's ranks, for all entries at once. ArviZ's loop took longer than sampling."""
    from scipy.special import ndtri

    flat = draws.reshape(len(draws), -1)
    order, size = flat.argsort(axis=1), flat.shape[1]
    order = (order + size * np.arange(len(flat))[:, None]).ravel()
    ordered = flat.take(order)
    is_new = np.append(True, ordered[1:] != ordered[:-1])
    is_new[::size] = True
    (starts,) = is_new.nonzero()
    ties, scores = np.diff(starts, append=flat.size), np.empty(flat.size)
    # Tied draws share their mean rank, which is a whole number or a half.
    table = ndtri((np.arange(2 * size) / 2 + 5 / 8) / (size + 1 / 4))
    scores[order] = table.take(2 * (starts % size) + ties - 1).repeat(ties)
    return scores.reshape(draws.shape)


def least_ess(draws: np.ndarray) -> tuple[float, float]:
    """ArviZ's bulk and tail ESS, at their lowest among a variable's entries."""
    from arviz_stats.base import array_stats

    if draws.shape[1] < BATCHES:
        return 0.0, 0.0
    if not (suspects := _worst_mixed(draws, BATCHES)).size:
        return np.nan, np.nan
    bulk = array_stats.ess(suspects, chain_axis=0, draw_axis=1)
    tail = array_stats.ess(suspects, chain_axis=0, draw_axis=1, method="tail", prob=(0.05, 0.95))
    return float(np.fmin.reduce(bulk)), float(np.fmin.reduce(tail))


def _worst_mixed(draws: np.ndarray, pieces: int) -> np.ndarray:
    """The few entries whose means differ most between pieces of the chains.

    ArviZ takes seconds on ten thousand entries, so this picks the ones that it looks at.
    """
    if draws.shape[2] <= CLOSER_LOOK:
        return draws[..., draws.max(axis=(0, 1)) > draws.min(axis=(0, 1))]
    from bayescrowd.kernels.moments import add_moments

    batches = [batch for chain in draws for batch in np.array_split(chain, pieces)]
    # About one of the draws, or large values would cancel.
    origin, moments = draws[0, 0].astype(float), np.zeros((2, len(batches), draws.shape[2]))
    for batch, means, squares in zip(batches, *moments, strict=True):
        add_moments(np.ascontiguousarray(batch, float), origin, means, squares)
    between, total = moments[0].var(axis=0), moments[1].mean(axis=0) - moments[0].mean(axis=0) ** 2
    varying = np.flatnonzero(total > 0)
    return draws[..., varying[np.argsort(between[varying] / total[varying])[-CLOSER_LOOK:]]]
