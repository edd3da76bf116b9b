"""The whole crowd at a glance: who is good, and who did the work."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bayescrowd.annotations import Annotations
from bayescrowd.errors import counted, some
from bayescrowd.plots import canvas
from bayescrowd.plots.reading import chosen_annotators, interval
from bayescrowd.result import Fit, require_fit
from bayescrowd.workflow.reports import annotator_report

MOST_NAMED, EACH_END = 40, 12


def forest(fit: Fit, column: str | None = None, annotators: Any = None) -> Figure:
    """Annotators in order of a quantity, with its 90% interval if the fit has draws of it.

    Of more than 40 annotators, all are drawn, and the twelve at each end are named.

    Parameters
    ----------
    fit
        Any fit.
    column
        A column of `fit.annotators`; by default accuracy or competence. For a mean or a median of
        ratings, it is the mean distance from the consensus.
    annotators
        Names to show, however many; by default everyone who has given a label.
    """
    require_fit(fit, "forest")
    return forest_of(fit, column, annotators, None)


def forest_of(fit: Fit, column: str | None, annotators: Any, report: pd.DataFrame | None) -> Figure:
    """`forest`, given the fit's `annotator_report` if that is at hand."""
    column, table = _estimates(fit, column, report)
    if annotators is not None:
        table = table.iloc[chosen_annotators(fit, annotators, 0)]
    elif table["count"].any():
        table = table[table["count"] > 0]
    table = table.sort_values("value", ascending=False, kind="stable")
    is_crowded = annotators is None and len(table) > MOST_NAMED
    ends = [table.head(EACH_END), table.tail(EACH_END)]
    named = pd.concat(ends) if is_crowded else table
    width = 4.6 + canvas.room(named.index) / (1 + is_crowded)
    figure, axes = canvas.panels(1 + is_crowded, 2, width, 1.4 + 0.21 * len(named))
    canvas.draw_intervals(axes[-1], named["value"], named["lower"], named["upper"], 5)
    canvas.name_rows(axes[-1], named.index)
    canvas.count_rows(axes[-1], named["count"])
    if is_crowded:
        canvas.draw_intervals(axes[0], table["value"], table["lower"], table["upper"], 2)
        axes[0].set(ylim=(1.01 * len(table), -0.01 * len(table)), ylabel="rank")
        axes[1].axhline(EACH_END - 0.5, color=canvas.GREY, ls=":", lw=1)
        axes[1].sharex(axes[0])
        canvas.title(axes[1], f"The {EACH_END} highest and the {EACH_END} lowest")
    canvas.title(axes[0], counted(len(table), "annotator"))
    for panel in axes:
        panel.set_xlabel(column, **canvas.LITERAL)
        panel.grid(axis="x", alpha=0.3)
    kind = "Means and 90% intervals" if table["lower"].notna().any() else "Point estimates"
    canvas.caption(figure, f"{kind}. n: labels given.")
    return figure


def _estimates(
    fit: Fit, column: str | None, report: pd.DataFrame | None
) -> tuple[str, pd.DataFrame]:
    table = fit.annotators
    if fit.data.kind == "ratings":
        total = sum(map(_summed_distances, fit.parts.values()))
        table["distance"] = total / table["count"].where(table["count"] > 0)
    skill = next(name for name in ("accuracy", "competence", "distance") if name in table)
    column = skill if column is None else column
    if column not in table:
        raise ValueError(f"column= takes {some(table.columns, 20)}, not {column!r}.")
    has_own = column == skill and "lower" in table
    ends = None if has_own or fit.questions is not None else interval(fit, column)
    if has_own or (ends is None and fit.sampled and column == skill):
        report = annotator_report(fit) if report is None else report
        report = report.reindex(table.index, columns=[column, "lower", "upper"])
        table[column], ends = report[column], report[["lower", "upper"]].to_numpy().T
    lower, upper = (np.nan, np.nan) if ends is None else ends
    columns = {"value": table[column], "lower": lower, "upper": upper, "count": table["count"]}
    return column, pd.DataFrame(columns)


def _summed_distances(fit: Fit) -> np.ndarray:
    problem = fit.problem
    gaps = np.abs(problem.label - fit.belief.mean[problem.item])
    return np.bincount(problem.annotator, gaps, problem.n_annotators)


def workload(labels: Fit | Annotations) -> Figure:
    """The labels that the 25 busiest annotators gave, and how the work is spread over everyone.

    Parameters
    ----------
    labels
        The data, or a fit of it.
    """
    data = labels.data if isinstance(labels, Fit) else labels
    if not isinstance(data, Annotations):
        raise TypeError(f"workload takes a Fit or Annotations, not {type(data).__name__}.")
    if not len(data):
        raise ValueError("The data has no labels, so nobody has a workload. Collect some first.")
    counts = sum(part.problem().workloads for part in data.parts.values())
    ranked = pd.Series(counts, data.annotators).sort_values(ascending=False, kind="stable")
    busiest = ranked.head(25)
    size = 4.4 + canvas.room(busiest.index) / 2, max(3.2, 1 + 0.19 * len(busiest))
    figure, (bars, spread) = canvas.panels(2, 2, *size)
    bars.barh(range(len(busiest)), busiest, color=canvas.BLUE)
    bars.set_xlabel("labels given")
    canvas.name_rows(bars, busiest.index)
    canvas.title(bars, f"The {len(busiest)} busiest" if len(ranked) > len(busiest) else "Everyone")
    shares = np.append(0, ranked.cumsum()) / len(data)
    spread.plot(shares, color=canvas.BLUE, lw=2)
    spread.plot([0, len(ranked)], [0, 1], color=canvas.GREY, ls="--", lw=1, label="equal workloads")
    spread.legend(frameon=False, fontsize=9, loc="lower right")
    spread.set(xlabel="annotators, the busiest first", ylabel="share of all labels")
    spread.xaxis.set_major_locator(MaxNLocator(integer=True))
    spread.yaxis.set_major_formatter(PercentFormatter(1))
    half = int(np.searchsorted(shares, 0.5))
    canvas.title(spread, f"Half the labels are by {half:,} of {counted(len(ranked), 'annotator')}")
    return figure
