"""Calibration: is a fit right as often as it says that it is?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.special import betaincinv

from bayescrowd.annotations.truth import Truth
from bayescrowd.core.belief import INTERVAL
from bayescrowd.kinds.categories.belief import ClassBelief, reliability_bins
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.plots import canvas
from bayescrowd.plots.reading import by_name, draws
from bayescrowd.result import Fit
from bayescrowd.workflow.metrics import scored_items

LEVELS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])


def calibration(fits: Fit | Mapping[Any, Fit], gold: Truth | None = None) -> Figure:
    """Plot fits' stated confidence against what gold shows, with 90% sampling intervals.

    For categories it is accuracy in ten bins of confidence, and a dot's area grows with the items
    in its bin. For ratings it is the share of gold inside central intervals of each width.

    Parameters
    ----------
    fits
        A fit, or a dict of fits by name.
    gold
        As in `evaluate`.
    """
    named = by_name(fits, Fit, "calibration", "model.fit or model.sample")
    kinds = {fit.data.kind for fit in named.values()}
    if len(kinds) > 1:
        raise ValueError("These fits mix categories and ratings. Draw each kind on its own.")
    figure, (axes,) = canvas.panels(1, 1, 4.8, 4.7)
    axes.plot([0, 1], [0, 1], color=canvas.GREY, ls="--", lw=1)
    lines = []
    for place, fit in enumerate(named.values()):
        at, truth = scored_items(fit.data, fit.known, gold)
        if isinstance(fit.belief, ClassBelief):
            bins = reliability_bins(fit.belief.probabilities[at], truth)
            count, confidence, right = bins[:, bins[0] > 0]
            claimed, areas = confidence / count, 12 + 250 * count / len(truth)
        else:
            right = _covered(fit.belief, draws(fit, "truth", at), at, truth)
            claimed, count, areas = LEVELS, len(truth), 20
        lines.append(_draw_shares(axes, claimed, right, count, areas, canvas.colour(place)))
    if kinds == {"categories"}:
        axes.set(xlabel="confidence", ylabel="accuracy against gold")
    else:
        axes.set(xlabel="probability of the interval", ylabel="gold inside the interval")
    axes.set(xlim=(0, 1.04), ylim=(0, 1.04))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    names = [fit.model.name if name is None else name for name, fit in named.items()]
    canvas.legend(figure, lines, names)
    canvas.caption(figure, "Below the dashed line, a fit is too sure. Bars: 90% intervals.")
    return figure


def _covered(
    belief: RatingBelief, sample: np.ndarray | None, at: np.ndarray, truth: np.ndarray
) -> np.ndarray:
    ends = np.array([1 - LEVELS, 1 + LEVELS]) / 2
    if sample is None:
        lower, upper = (belief.quantiles(each)[:, at] for each in ends)
    else:
        lower, upper = np.quantile(sample, ends, axis=0)
    return ((lower <= truth) & (truth <= upper)).sum(axis=1)


def _draw_shares(
    axes: Axes, claimed: np.ndarray, right: np.ndarray, count: Any, areas: Any, colour: str
) -> Any:
    jeffreys = (betaincinv(right + 0.5, count - right + 0.5, end) for end in INTERVAL)
    lower, upper = jeffreys
    share = right / count
    axes.vlines(claimed, np.minimum(lower, share), np.maximum(upper, share), colour, alpha=0.4)
    axes.scatter(claimed, share, s=areas, color=colour, linewidths=0)
    return axes.plot(claimed, share, color=colour)[0]
