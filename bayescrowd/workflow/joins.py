"""How the workflow's results for several questions become one."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.annotations.pairs import ByQuestion
from bayescrowd.core.finding import Finding
from bayescrowd.core.kind import SCREENING_PRIOR
from bayescrowd.errors import joined
from bayescrowd.modelling.pooling import usual_roles
from bayescrowd.result.each_question import about, stacked


def item_reports(fit: Any, reports: ByQuestion[pd.DataFrame]) -> pd.DataFrame:
    """The most doubtful answers first. One with no gold is not disputed."""
    report = fit.data.by_pair(reports)
    if "disputed" in report:
        report["disputed"] = report["disputed"].eq(True)
    doubt = report["doubt"].to_numpy() / fit.units.reindex(report.index.get_level_values(1))
    return report.take(np.argsort(-doubt.to_numpy(), kind="stable"))


def annotator_reports(fit: Any, reports: ByQuestion[pd.DataFrame]) -> pd.DataFrame:
    """The evidence for a role adds up over the questions, and the other columns are averaged."""
    tables = [report.reindex(fit.data.annotators) for report in reports.values()]
    report = fit.over_questions(reports)
    report["workload"] = report["count"] / max(len(fit.data), 1)
    faults = np.array([table[["spammer", "adversary"]] for table in tables])
    roles = np.dstack([(1 - faults.sum(axis=2)).clip(1e-9), faults])
    _, report["spammer"], report["adversary"] = usual_roles(
        roles / SCREENING_PRIOR, SCREENING_PRIOR
    ).T
    skill = next(iter(fit.parts.values())).belief.skill_name
    by, ascending = (skill, False) if skill in report else ("spammer", True)
    return report.sort_values(by, ascending=ascending, kind="stable")


def pairs(fit: Any, tables: ByQuestion[pd.DataFrame]) -> pd.DataFrame:
    """With a first column `question`, and still the strongest first."""
    table = stacked(fit, tables).reset_index("question")
    return table.sort_values("correlation", ascending=False, kind="stable", ignore_index=True)


def diagnoses(fit: Any, each: ByQuestion[Any]) -> Any:
    """A kind of finding is stated for the first questions that have it. `names` has them all."""
    found: dict[str, ByQuestion[Finding]] = {}
    for question, diagnosis in each.items():
        for kind, finding in diagnosis.findings.items():
            found.setdefault(kind, {})[question] = finding
    return replace(
        next(iter(each.values())),
        findings={kind: _finding(own, len(each)) for kind, own in found.items()},
        summary=stacked(fit, {name: at.summary for name, at in each.items()}),
        divergences=sum(at.divergences for at in each.values()),
    )


def _finding(each: ByQuestion[Finding], n_questions: int, most: int = 3) -> Finding:
    concerned: dict[str, list[Any]] = {}
    for question, finding in each.items():
        concerned.setdefault(finding.message, []).append(question)
    parts = [about(names, message, n_questions) for message, names in concerned.items()]
    if rest := [name for names in list(concerned.values())[most:] for name in names]:
        parts[most:] = [about(rest, "the like.", n_questions)]
    names = dict.fromkeys(name for finding in each.values() for name in finding.names)
    return replace(next(iter(each.values())), message=joined(" ", parts), names=tuple(names))


def checks(fit: Any, each: ByQuestion[Any]) -> Any:
    """Each statistic is named "question: statistic"."""
    statistics = {
        f"{question}: {name}": found.assign_attrs(title=f"{question}: {found.attrs['title']}")
        for question, check in each.items()
        for name, found in check.statistics.items()
    }
    return replace(next(iter(each.values())), statistics=statistics)


def pointwise(fit: Any, each: ByQuestion[Any]) -> Any:
    """Values for each label, or for each answered question of an item."""
    from bayescrowd.result.stacking import end_to_end

    return end_to_end(fit.data, each)


def by_question(fit: Any, each: ByQuestion[Any]) -> Any:
    """Arrays with a dimension `question`."""
    from bayescrowd.result.stacking import along_question

    return along_question(fit.data, each)


def elpds(fit: Any, each: ByQuestion[Any]) -> Any:
    """ArviZ's result for all the points together."""
    first = next(iter(each.values()))
    points = {
        field: pointwise(fit, {name: getattr(at, field) for name, at in each.items()})
        for field in ("elpd_i", "pareto_k")
        if getattr(first, field, None) is not None
    }
    elpd = points["elpd_i"].to_numpy()
    return replace(
        first,
        elpd=elpd.sum(),
        se=np.sqrt(len(elpd) * elpd.var(ddof=1)),
        p=sum(at.p for at in each.values()),
        n_data_points=len(elpd),
        warning=any(at.warning for at in each.values()),
        **points,
    )
