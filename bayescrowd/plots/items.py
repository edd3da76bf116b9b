"""One item: what is believed of it, beside what the annotators said."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bayescrowd.core.ids import positions
from bayescrowd.errors import counted
from bayescrowd.kinds.categories.belief import ClassBelief
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.plots import canvas
from bayescrowd.plots.reading import draws
from bayescrowd.result import Fit, require_fit

MOST_CLASSES, MOST_NAMED = 15, 30


def item(fit: Fit, item: Any) -> Figure:
    """The belief in one item, its labels, and its gold if it has any.

    Of more than 15 classes, the most probable are shown.

    Parameters
    ----------
    fit
        Any fit.
    item
        The item's name.
    """
    require_fit(fit, "item")
    problem, gold = fit.problem, fit.data.gold
    (at,) = positions(problem.items, [item], "item=")
    rows = slice(problem.starts[at], problem.starts[at + 1])
    labels = pd.Series(problem.label[rows], problem.annotators[problem.annotator[rows]])
    truth = None if gold is None or item not in gold.index else gold.loc[[item]].iloc[0]
    if isinstance(fit.belief, ClassBelief):
        figure = _of_classes(fit.probabilities.iloc[at], labels, truth)
    else:
        figure = _of_ratings(fit, at, labels, truth)
    facts = [counted(len(labels), "label")]
    if problem.is_known[at]:
        facts.append("known")
    if truth is not None:
        facts.append(
            f"gold {truth:.4g}" if problem.classes is None else f"gold {canvas.shown(truth)}"
        )
    facts += [
        f"{name} {values[at]:.2g}"
        for name, (dims, values) in fit.belief.extras.items()
        if dims == ("item",)
    ]
    heading = f"Item {canvas.shown(item, problem.items)}\n{', '.join(facts)}"
    figure.suptitle(heading, fontsize=11, **canvas.LITERAL)
    return figure


def _of_classes(chances: pd.Series, labels: pd.Series, truth: Any) -> Figure:
    votes = np.bincount(labels, minlength=len(chances))
    kept = np.sort(np.lexsort((-votes, -chances.to_numpy()))[:MOST_CLASSES])
    names, rows = chances.index[kept], np.arange(len(kept))
    size = 3.2 + canvas.room(names) / 2, 1.5 + 0.3 * len(kept)
    figure, (believed, voted) = canvas.panels(2, 2, *size)
    colours = [canvas.GREEN if name == truth else canvas.BLUE for name in names]
    bars = believed.barh(rows, chances.iloc[kept], color=colours)
    believed.bar_label(bars, [_per_cent(each) for each in chances.iloc[kept]], padding=3, size=9)
    believed.set(xlim=(0, 1.2), xticks=np.linspace(0, 1, 5), xlabel="probability")
    believed.xaxis.set_major_formatter(PercentFormatter(1))
    canvas.name_rows(believed, names)
    voted.bar_label(voted.barh(rows, votes[kept], color="#aaaaaa"), padding=3, size=9)
    voted.set(xlim=(0, 1.15 * votes.max(initial=1)), xlabel="votes")
    voted.set(ylim=believed.get_ylim(), yticks=[])
    voted.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return figure


def _per_cent(chance: float) -> str:
    """Rounding must not turn doubt into certainty."""
    return "<1%" if 0 < chance < 0.01 else ">99%" if 0.99 < chance < 1 else f"{chance:.0%}"


def _of_ratings(fit: Fit, at: int, labels: pd.Series, truth: Any) -> Figure:
    row = fit.consensus.iloc[at]
    labels, is_named = labels.sort_values(kind="stable"), len(labels) <= MOST_NAMED
    size = 5.5 + is_named * canvas.room(labels.index), 1.6 + 0.09 * min(len(labels), MOST_NAMED)
    figure, (believed, rated) = canvas.panels(2, 1, *size)
    rated.sharex(believed)
    _draw_density(believed, fit.belief, at, draws(fit, "truth", at))
    canvas.title(
        believed, f"Mean {row['mean']:.4g}, 90% interval {row['lower']:.4g} to {row['upper']:.4g}"
    )
    rated.plot(labels.to_numpy(), range(len(labels)), "o", color="#555555", ms=5)
    rated.set_xlabel("rating")
    canvas.name_rows(rated, labels.index if is_named else [])
    rated.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    rated.grid(axis="y", alpha=0.3)
    for panel in (rated, believed):
        panel.axvline(row["mean"], color=canvas.BLUE, label="mean")
        if truth is not None:
            panel.axvline(truth, color=canvas.GREEN, ls="--", label="gold")
    believed.legend(frameon=False, fontsize=9)
    return figure


def _draw_density(axes: Axes, belief: RatingBelief, at: int, sample: np.ndarray | None) -> None:
    axes.set(yticks=[], ylabel="belief")
    if not belief.variance[at] > 0:
        return
    if sample is not None:
        axes.hist(sample, bins=30, density=True, color=canvas.BLUE, alpha=0.35)
        return
    axes.fill_between(*belief.density(at), color=canvas.BLUE, alpha=0.35, lw=0)
    axes.set_ylim(bottom=0)
