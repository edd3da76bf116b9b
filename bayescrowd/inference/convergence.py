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


def sampling_findings(
    idata: "xr.DataTree", kind: Kind, rhats: Mapping[str, float]
) -> Iterator[Finding]:
    """What is wrong with a sample, read from its trace. `rhats` is as `worst_rhats` gives it."""
    record = idata["convergence"].to_dataset()
    if chains := record["chain"][record["mirrored"]].to_numpy().tolist():
        yield mirror_finding(kind, chains)
    if high := {name: rhat for name, rhat in rhats.items() if rhat > MAX_RHAT}:
        listed = ", ".join(f"{rhat:.2f} for {name}" for name, rhat in high.items())
        gap = float(record["distance"].mean()) if "distance" in record else 0.0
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


def link_findings(posterior: "xr.Dataset") -> Iterator[Finding]:
    """What is wrong with a link's draws."""
    rhats = {str(name): worst_rhat(draws.to_numpy()) for name, draws in posterior.items()}
    if high := {name: rhat for name, rhat in rhats.items() if rhat > MAX_RHAT}:
        listed = ", ".join(f"{rhat:.2f} for {name}" for name, rhat in high.items())
        yield Finding(
            "link_r_hat",
            f"The link's chains have not converged: R-hat is {listed}.",
            Message("Look for slips in {known=}, give more known items, or try another {seed=}."),
            tuple(high),
        )


def divergences(idata: "xr.DataTree") -> int:
    """How many NUTS had."""
    stats: Any = idata.children.get("sample_stats", {})
    return int(stats["diverging"].sum()) if "diverging" in stats else 0


def flat_draws(idata: "xr.DataTree") -> dict[str, np.ndarray]:
    """Each variable's draws, by chain, draw and entry."""
    flat = {}
    for name, draws in idata["posterior"].data_vars.items():
        values = draws.transpose(*SAMPLE_DIMS, ...).to_numpy()
        flat[str(name)] = values.reshape(*values.shape[:2], -1)
    return flat


def worst_rhats(idata: "xr.DataTree") -> dict[str, float]:
    """The largest R-hat among each variable's entries."""
    return {name: worst_rhat(draws) for name, draws in flat_draws(idata).items()}


def worst_rhat(draws: np.ndarray) -> float:
    """ArviZ's rank R-hat. A single chain is compared with itself, half against half."""
    from arviz_stats.base import array_stats

    chains, length = draws.shape[:2]
    if (half := length // 2) < 4:
        return float("inf")
    suspects = _worst_mixed(draws.reshape(chains, length, -1), 2)
    if not suspects.size:
        return 1.0
    if chains == 1:
        suspects = np.concatenate([suspects[:, :half], suspects[:, -half:]])
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.nanmax(array_stats.rhat(suspects, chain_axis=0, draw_axis=1), initial=1))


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
    batches = [batch for chain in draws for batch in np.array_split(chain, pieces)]
    between = np.var([batch.mean(axis=0) for batch in batches], axis=0)
    within = np.mean([batch.var(axis=0) for batch in batches], axis=0)
    varying = np.flatnonzero(draws.max(axis=(0, 1)) > draws.min(axis=(0, 1)))
    stickiness = between[varying] / (between + within + 1e-300)[varying]
    return draws[..., varying[np.argsort(stickiness)[-CLOSER_LOOK:]]]
