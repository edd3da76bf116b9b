"""Whose errors agree with whose."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from bayescrowd.plots import canvas

MOST_SHOWN = 50


def dependence(table: pd.DataFrame) -> Figure:
    """The correlations of annotators' errors, with those who err alike side by side.

    Of more than 50 annotators, it shows those in the strongest pairs, the dependent ones first.

    Parameters
    ----------
    table
        What `bc.dependence` returned.
    """
    if not isinstance(table, pd.DataFrame) or not {"first", "second", "dependent"} <= set(table):
        raise TypeError("dependence takes the table that bc.dependence(fit) returns.")
    if not len(table):
        raise ValueError("No two annotators share enough items to compare. Lower min_overlap=.")
    table = table.sort_values(["dependent", "correlation"], ascending=False)
    codes, everyone = pd.factorize(table[["first", "second"]].to_numpy(object).ravel())
    pairs, size = codes.reshape(-1, 2), min(len(everyone), MOST_SHOWN)
    shown = pairs.max(axis=1) < size
    (first, second), cells = pairs[shown].T, np.full((2, size, size), np.nan)
    values = table.loc[shown, ["correlation", "dependent"]].to_numpy(float).T
    cells[:, first, second] = cells[:, second, first] = values
    distances = 1 - np.nan_to_num(cells[0])[np.triu_indices(size, 1)]
    order = hierarchy.leaves_list(hierarchy.linkage(distances, "average", optimal_ordering=True))
    (correlation, dependent), names = cells[:, order][:, :, order], everyone[order]

    side = 2.6 + 0.16 * size + canvas.room(names)
    figure, (axes,) = canvas.panels(1, 1, side + 1, side)
    colours = colormaps["RdBu_r"].with_extremes(bad="#CCCCCC")
    image = axes.imshow(correlation, cmap=colours, vmin=-1, vmax=1)
    axes.plot(*np.nonzero(dependent == 1), ".", color="black", ms=3)
    canvas.name_ticks(axes.xaxis, names, 0.2)
    canvas.name_ticks(axes.yaxis, names)
    figure.colorbar(image, shrink=0.6, label="correlation of errors")
    canvas.title(axes, f"{size} of {len(everyone):,} annotators" if size < len(everyone) else "")
    canvas.caption(figure, "A dot marks a dependent pair. Grey pairs share too few items.")
    return figure
