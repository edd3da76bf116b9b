"""Confusion matrices, of annotators and of their communities."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from bayescrowd.core.draws import each_draw, thinned
from bayescrowd.errors import counted
from bayescrowd.kinds.categories.belief import ClassBelief, expected_accuracy
from bayescrowd.plots import canvas
from bayescrowd.plots.reading import chosen_annotators, interval
from bayescrowd.result import Fit, require_fit

MOST_NUMBERED_CLASSES, MOST_NAMED_CLASSES = 14, 50


def confusion(fit: Fit, annotators: Any = None) -> Figure:
    """How annotators label each true class, with 90% intervals if the fit was sampled.

    Beside each row stands the expected number of labels behind it. A row with few is mostly prior.
    For a vote, which has no model of annotators, labels are counted against the consensus.

    Parameters
    ----------
    fit
        A fit of categories.
    annotators
        One name or a list. By default the six busiest, or two if there are over six classes.
    """
    require_fit(fit, "confusion")
    belief, problem = fit.belief, fit.problem
    if not isinstance(belief, ClassBelief):
        raise ValueError("Ratings have no confusion matrix. Use bc.plots.response(fit).")
    chosen = chosen_annotators(fit, annotators, 6 if problem.n_classes <= 6 else 2)
    figure, axes = _matrix_panels(len(chosen), problem.classes, problem.annotators[chosen])
    # A link may have counted the labels anew, and the model's draws are then of other matrices.
    is_recounted = belief.confusion is not None and not np.array_equal(
        belief.confusion[chosen], fit.crowd.belief.confusion[chosen]
    )
    ends, table = None if is_recounted else interval(fit, "confusion", chosen), fit.annotators
    for place, (who, panel) in enumerate(zip(chosen, axes, strict=True)):
        rows = problem.annotator == who
        counts = np.zeros((problem.n_classes, problem.n_classes))
        np.add.at(counts.T, problem.label[rows], belief.probabilities[problem.item[rows]])
        behind = counts.sum(axis=1)
        if belief.confusion is None:
            matrix = counts / np.where(behind > 0, behind, np.nan)[:, None]
        elif "confusion" in fit.posterior and not is_recounted:
            matrix = fit.posterior["confusion"].values[:, :, who].mean(axis=(0, 1))
        else:
            matrix = belief.confusion[who]
        _draw_matrix(panel, matrix, None if ends is None else ends[:, place], problem.classes)
        if problem.n_classes <= MOST_NAMED_CLASSES:
            canvas.count_rows(panel, behind)
        facts = counted(int(rows.sum()), "label")
        if np.isfinite(accuracy := table["accuracy"].iloc[who]):
            facts += f", accuracy {accuracy:.0%}"
        name = canvas.shown(problem.annotators[who], problem.annotators)
        canvas.title(panel, f"Annotator {name}\n{facts}")
    is_counted = belief.confusion is None or is_recounted
    source = "counted against the consensus" if is_counted else _source(ends)
    canvas.caption(figure, f"Per cent of each row{_scope(fit)}, {source}.")
    return figure


def _scope(fit: Fit) -> str:
    """A model's matrices leave out hard items if they imply more accuracy than it reports."""
    draw = each_draw(thinned(fit.posterior, 1))[0]
    if not {"prevalence", "confusion", "accuracy"} <= draw.keys() or draw["prevalence"].ndim > 1:
        return ""
    implied = expected_accuracy(draw["prevalence"], draw["confusion"])
    return " on easy items" if (implied - draw["accuracy"]).max() > 1e-4 else ""


def communities(fit: Fit) -> Figure:
    """Each community's confusion matrix, and its members by workload and accuracy.

    Parameters
    ----------
    fit
        A fit of a model that groups its annotators, such as `CBCC`.
    """
    require_fit(fit, "communities")
    belief, table = fit.belief, fit.annotators
    groups = [v for dims, v in belief.extras.values() if dims == ("annotator", "community")]
    if not groups or not isinstance(belief, ClassBelief) or belief.confusion is None:
        raise ValueError(
            f"This {fit.model.name} fit has no communities. Fit a model that has, such as "
            "bc.CBCC(communities=2)."
        )
    membership = groups[0]
    if "community_confusion" in fit.posterior:
        matrices = fit.posterior["community_confusion"].values.mean(axis=(0, 1))
    else:
        weights = membership + 1e-12
        matrices = np.einsum("jm,jkg->mkg", weights / weights.sum(axis=0), belief.confusion)
    ends = interval(fit, "community_confusion")
    figure, (*axes, crowd) = _matrix_panels(len(matrices) + 1, fit.data.classes)
    for group, panel in enumerate(axes):
        _draw_matrix(
            panel, matrices[group], None if ends is None else ends[:, group], fit.data.classes
        )
        members = table[membership.argmax(axis=1) == group]
        share = members["count"].sum() / max(len(fit.data), 1)
        facts = f"{counted(len(members), 'annotator')}, {share:.0%} of the labels"
        canvas.title(panel, f"Community {group}\n{facts}")
        panel.title.set_color(canvas.colour(group))
        style: dict[str, Any] = {"color": canvas.colour(group), "alpha": 0.6, "linewidths": 0}
        crowd.scatter(members["count"], members["accuracy"], s=22, **style)
    if table["count"].max() > 30 * max(table["count"].min(), 1):
        crowd.set_xscale("symlog", linthresh=1, linscale=0.3)
        if table["count"].max() < 300 * table["count"].min():
            # Powers of ten alone could leave a single tick.
            crowd.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        crowd.xaxis.set(major_formatter="{x:,.0f}", minor_formatter=NullFormatter())
    crowd.yaxis.set_major_formatter(PercentFormatter(1))
    crowd.set(xlabel="labels given", ylabel="accuracy")
    canvas.title(crowd, "Annotators, by their\nmost probable community")
    canvas.caption(figure, f"Per cent of each row, {_source(ends)}.")
    return figure


def _source(ends: np.ndarray | None) -> str:
    return "as a point estimate" if ends is None else "with its 90% interval"


def _side(classes: Any) -> float:
    """A matrix's width in inches."""
    return np.clip(0.47 * len(classes), 2, 7)


def _matrix_panels(count: int, classes: Any, headings: Any = ()) -> tuple[Figure, list[Axes]]:
    side, names = _side(classes), canvas.room(classes)
    columns = 3 if len(classes) <= 6 else 2
    width = max(side, canvas.room(headings) + 0.6) + names + 1.1
    return canvas.panels(count, columns, width, side + 0.7 * names + 1.2)


def _draw_matrix(
    axes: Axes, matrix: np.ndarray, ends: np.ndarray | None, classes: pd.Index | None
) -> None:
    assert classes is not None
    image = axes.imshow(100 * matrix, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    axes.set(xlabel="given class", ylabel="true class")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    axes.grid(False)
    if len(classes) <= MOST_NAMED_CLASSES:
        canvas.name_ticks(axes.xaxis, classes, fitting=_side(classes) / len(classes))
        canvas.name_ticks(axes.yaxis, classes)
    else:
        axes.set(xticks=[], yticks=[])
    if len(classes) > MOST_NUMBERED_CLASSES:
        axes.figure.colorbar(image, shrink=0.5)
        return
    for (row, column), chance in np.ndenumerate(100 * matrix):
        if np.isnan(chance):
            continue
        style: dict[str, Any] = {"ha": "center", "color": "white" if chance > 55 else "#222222"}
        if ends is None:
            axes.text(column, row, f"{chance:.0f}", va="center", size=10, **style)
            continue
        lower, upper = 100 * ends[:, row, column]
        axes.text(column, row + 0.03, f"{chance:.0f}", va="bottom", size=10, **style)
        span = f"{lower:.0f}\N{EN DASH}{upper:.0f}"
        axes.text(column, row + 0.07, span, va="top", size=7, alpha=0.85, **style)
