"""`diagnose`: whether a fit can be trusted, and what to do if not."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayescrowd.errors import counted, some
from bayescrowd.inference.convergence import MAX_RHAT, mirrored_chains, worst_rhat
from bayescrowd.result import Fit
from bayescrowd.workflow.display import Verdict
from bayescrowd.workflow.draws import graph_with_draws, require_fit, thinned
from bayescrowd.workflow.findings import Finding, design_findings, overturned_findings

LEAST_ESS = 100
CLOSER_LOOK, BATCHES = 32, 10
DRAWS_TO_PLACE_A_CHAIN = 25


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Verdict):
    """What `diagnose` found.

    Attributes
    ----------
    model
        The model's name.
    findings
        Each `Finding` by its kind. It is empty for a healthy fit.
    summary
        By variable, the worst `r_hat`, `ess_bulk` and `ess_tail` among its entries. It has no row
        for a MAP fit.
    divergences
        How many NUTS had.
    """

    model: str
    findings: dict[str, Finding]
    summary: pd.DataFrame
    divergences: int

    @property
    def ok(self) -> bool:
        """Whether nothing was found."""
        return not self.findings

    def _parts(self) -> tuple[str, pd.DataFrame, list[str]]:
        outcome = "no fault found" if self.ok else counted(len(self.findings), "finding")
        notes = [f"{kind}: {each.message} {each.remedy}" for kind, each in self.findings.items()]
        return f"{self.model} fit: {outcome}", self.summary, notes


def diagnose(fit: Fit) -> Diagnosis:
    """Look for what goes wrong in inference, and in crowd models in particular.

    The kinds of finding are ``r_hat``, ``ess``, ``divergences``, ``not_settled``,
    ``permuted_classes``, ``mirrored_sign``, ``isolated_annotators``, ``disconnected_groups``,
    ``prior_only_annotators`` and ``unanimous_overturned``. Each says what to do.
    """
    require_fit(fit, "diagnose")
    draws = fit.trace.posterior if fit.sampled else {}
    summary = pd.DataFrame(
        [(worst_rhat(each.values), *_least_ess(each.values)) for each in draws.values()],
        pd.Index(list(draws), name="variable"),
        ["r_hat", "ess_bulk", "ess_tail"],
        dtype=float,
    )
    diverging = fit.trace.sample_stats.get("diverging")
    divergences = 0 if diverging is None else int(diverging.values.sum())
    findings = [
        *_mirror_findings(fit),
        *_inference_findings(fit, summary, divergences),
        *(design_findings(fit.problem) if fit.belief.models_annotators else ()),
        *overturned_findings(fit.problem, fit.belief),
    ]
    return Diagnosis(fit.model.name, {each.kind: each for each in findings}, summary, divergences)


def _least_ess(draws: np.ndarray) -> tuple[float, float]:
    """ArviZ's bulk and tail ESS, at the entries whose batch means say that they mix worst."""
    from arviz_stats.base import array_stats

    chains, length = draws.shape[:2]
    if length < BATCHES:
        return 0.0, 0.0
    flat = draws.reshape(chains, length, -1)
    batches = [batch for chain in flat for batch in np.array_split(chain, BATCHES)]
    between = np.var([batch.mean(axis=0) for batch in batches], axis=0)
    within = np.mean([batch.var(axis=0) for batch in batches], axis=0)
    varying = np.flatnonzero(flat.max(axis=(0, 1)) > flat.min(axis=(0, 1)))
    if not len(varying):
        return np.nan, np.nan
    stickiness = between[varying] / (between + within + 1e-300)[varying]
    suspects = flat[..., varying[np.argsort(stickiness)[-CLOSER_LOOK:]]]
    bulk = array_stats.ess(suspects, chain_axis=0, draw_axis=1)
    tail = array_stats.ess(suspects, chain_axis=0, draw_axis=1, method="tail", prob=(0.05, 0.95))
    return float(np.fmin.reduce(bulk)), float(np.fmin.reduce(tail))


def _inference_findings(fit: Fit, summary: pd.DataFrame, divergences: int) -> Iterator[Finding]:
    if not fit.sampled and fit.warnings:
        yield Finding(
            "not_settled",
            "The point estimate was still moving when the fit stopped.",
            "Use model.sample(data), or a firmer prior.",
        )
    if len(high := summary["r_hat"][summary["r_hat"] > MAX_RHAT]):
        yield Finding(
            "r_hat",
            f"The chains disagree: R-hat reaches {high.max():.2f}, in {some(high.index)}.",
            f"Raise draws= and tune=. If it stays above {MAX_RHAT}, the posterior has several "
            "modes, and a simpler model or a firmer prior is needed.",
            tuple(high.index),
        )
    ess = summary[["ess_bulk", "ess_tail"]].min(axis=1)
    if len(low := ess[ess < LEAST_ESS]):
        yield Finding(
            "ess",
            f"The effective sample size falls to {low.min():.0f}, in {some(low.index)}, so means "
            "and intervals are rough.",
            f"Raise draws= until it is at least {LEAST_ESS}.",
            tuple(low.index),
        )
    if divergences:
        yield Finding(
            "divergences",
            f"NUTS had {counted(divergences, 'divergence')}, so it may have missed part of the "
            "posterior.",
            "Raise target_accept= toward 0.99, or reparameterise the model.",
        )


def _mirror_findings(fit: Fit) -> Iterator[Finding]:
    beliefs = [fit.belief]
    if graph := graph_with_draws(fit):
        few = thinned(fit.trace, DRAWS_TO_PLACE_A_CHAIN * fit.trace.shape[0])
        beliefs = graph.chain_beliefs(few, progress=False)
    chains = mirrored_chains(fit.problem, beliefs)
    # A fit that kept too few draws to place each chain still has what its sampler saw.
    if chains or any("mirrored mode" in warning for warning in fit.warnings):
        who = f"Chains {chains} have" if graph and chains else "The fit has"
        is_ratings = fit.problem.classes is None
        yield Finding(
            "mirrored_sign" if is_ratings else "permuted_classes",
            f"{who} {'the scale reversed' if is_ratings else 'the classes permuted'}, so the "
            "consensus is wrong.",
            "Start from model.initial_values(data), give some known= items, or use a prior that "
            "trusts annotators more.",
            tuple(chains) if graph else (),
        )
