"""How annotators turn a true value into a rating."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bayescrowd.errors import counted
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.plots import canvas
from bayescrowd.plots.reading import chosen_annotators
from bayescrowd.result import Fit, require_fit


def response(fit: Fit, annotators: Any = None) -> Figure:
    """The rating that annotators give for each true value, as in figure 1 of Kara et al. (2018).

    The line is the expected rating, and the shade is the annotator's noise about it, drawn as a
    Normal. The dots are their ratings against the consensus: all that a mean or a median shows.

    Parameters
    ----------
    fit
        A fit of ratings.
    annotators
        One name or a list; by default the six busiest.
    """
    require_fit(fit, "response")
    belief, problem = fit.belief, fit.problem
    if not isinstance(belief, RatingBelief):
        raise ValueError("Categories have no response curve. Use bc.plots.confusion(fit).")
    chosen = chosen_annotators(fit, annotators, 6)
    width = max(3.7, canvas.room(problem.annotators[chosen]) + 1.8)
    figure, axes = canvas.panels(len(chosen), 3, width, 3.9)
    # With known= on another scale, the truth and the ratings have different ranges.
    ratings = _span(fit.data.scale or (), problem.label)
    truths = _span(belief.mean, () if fit.known is not None else fit.data.scale or problem.label)
    for who, panel in zip(chosen, axes, strict=True):
        rows = problem.annotator == who
        facts = counted(int(rows.sum()), "rating")
        if belief.slope is not None and belief.intercept is not None and belief.noise is not None:
            line = belief.intercept[who] + belief.slope[who] * truths
            gaps = (ratings[:, None] - line) / max(belief.noise[who], np.ptp(ratings) / 300)
            extent = (truths[0], truths[-1], ratings[0], ratings[-1])
            shade = {"cmap": "Greys", "vmin": 0, "vmax": 2, "origin": "lower", "aspect": "auto"}
            panel.imshow(np.exp(-(gaps**2) / 2), extent=extent, **shade)  # type: ignore[arg-type]
            panel.plot(truths, line, color=canvas.RED, lw=2, zorder=3)
            facts += f", slope {belief.slope[who]:.2f}, noise {belief.noise[who]:.3g}"
        if belief.adversary is not None and belief.adversary[who] >= 0.05:
            facts += f"\nadversary with probability {belief.adversary[who]:.0%}"
        panel.plot(truths, truths, color="#222222", lw=0.8, ls="--")
        dots = belief.mean[problem.item[rows]], problem.label[rows]
        opacity = np.clip(8 / np.sqrt(rows.sum() + 1), 0.15, 0.8)
        panel.scatter(*dots, s=16, color=canvas.BLUE, alpha=opacity, linewidths=0)
        panel.set(xlim=truths[[0, -1]], ylim=ratings[[0, -1]], xlabel="truth", ylabel="rating")
        name = canvas.shown(problem.annotators[who], problem.annotators)
        canvas.title(panel, f"Annotator {name}\n{facts}")
    canvas.caption(figure, "Dots: ratings against the consensus. Dashed: no error.")
    return figure


def _span(*values: Any) -> np.ndarray:
    pooled = np.concatenate(values)
    pooled = pooled[np.isfinite(pooled)]
    low, high = (pooled.min(), pooled.max()) if len(pooled) else (0, 1)
    margin = 0.03 * (high - low) or 1
    return np.linspace(low - margin, high + margin, 200)
