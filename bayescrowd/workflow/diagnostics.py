"""`diagnose`: whether a fit can be trusted, and what to do if not."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from bayescrowd.core.finding import Finding
from bayescrowd.core.unanimity import overturned_findings
from bayescrowd.errors import Message, counted, some
from bayescrowd.inference import convergence
from bayescrowd.result import Fit, require_fit
from bayescrowd.result.each_question import each_question
from bayescrowd.workflow import joins
from bayescrowd.workflow.dependence import dependence_findings, unasked_dependence
from bayescrowd.workflow.display import Verdict
from bayescrowd.workflow.findings import design_findings

LEAST_ESS = 100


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
        notes = [f"{kind}: {each}" for kind, each in self.findings.items()]
        return f"{self.model} fit: {outcome}", self.summary, notes


@each_question(joins.diagnoses)
def diagnose(fit: Fit) -> Diagnosis:
    """Check a fit for convergence problems, and for weaknesses in the labelling design.

    The kinds of finding are ``r_hat``, ``ess``, ``divergences``, ``not_settled``,
    ``permuted_classes``, ``mirrored_sign``, ``isolated_annotators``, ``disconnected_groups``,
    ``prior_only_annotators``, ``unanimous_overturned`` and ``dependent_annotators``; and for a
    link, ``link_r_hat``, ``known_contradicts_crowd``, ``known_unrepresentative`` and
    ``known_off_scale``. Each says what to do.
    """
    require_fit(fit, "diagnose")
    return diagnosis_of(fit, unasked_dependence(fit))


def diagnosis_of(fit: Fit, pairs: pd.DataFrame | None) -> Diagnosis:
    """`diagnose`, given the table of `unasked_dependence`."""
    crowd, idata = fit.crowd, fit.idata
    draws = convergence.flat_draws(idata) if fit.sampled else {}
    summary = pd.DataFrame(
        [(convergence.worst_rhat(each), *convergence.least_ess(each)) for each in draws.values()],
        pd.Index(list(draws), name="variable"),
        ["r_hat", "ess_bulk", "ess_tail"],
        dtype=float,
    )
    findings = [
        *(_sample_findings(crowd, summary) if fit.sampled else _point_findings(crowd)),
        *(design_findings(crowd.problem) if crowd.belief.models_annotators else ()),
        *overturned_findings(fit.problem, fit.belief, fit.predictions),
        *(() if pairs is None else dependence_findings(pairs)),
    ]
    if fit.linked:
        findings += convergence.link_findings(idata["link_posterior"].to_dataset())
        findings += fit.link_model.findings()
    by_kind = {each.kind: each for each in findings}
    return Diagnosis(fit.model.name, by_kind, summary, convergence.divergences(idata))


def _point_findings(fit: Fit) -> Iterator[Finding]:
    if convergence.mirrored(fit.problem, [fit.belief]).any():
        yield convergence.mirror_finding(fit.problem.kind)
    if not fit.idata["convergence"]["settled"]:
        yield convergence.NOT_SETTLED


def _sample_findings(fit: Fit, summary: pd.DataFrame) -> Iterator[Finding]:
    yield from convergence.sampling_findings(
        fit.idata, fit.problem.kind, summary["r_hat"].to_dict()
    )
    ess = summary[["ess_bulk", "ess_tail"]].min(axis=1)
    if len(low := ess[ess < LEAST_ESS]):
        yield Finding(
            "ess",
            f"The effective sample size falls to {low.min():.0f}, in {some(low.index)}, so means "
            "and intervals are rough.",
            Message("Raise {draws=} until it is at least {}.", LEAST_ESS),
            tuple(low.index),
        )
