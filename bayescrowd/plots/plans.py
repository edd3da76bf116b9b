"""What more labels an item would give."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bayescrowd.plots import canvas


def plan(table: pd.DataFrame) -> Figure:
    """The accuracy or MAE to expect, and its change from now, by labels an item.

    Parameters
    ----------
    table
        What `bc.plan` returned.
    """
    if not isinstance(table, pd.DataFrame) or "change_lower" not in table:
        raise TypeError("plots.plan takes the table that bc.plan(fit) returns.")
    metric = "MAE" if table.columns.name == "mae" else "accuracy"
    figure, axes = canvas.panels(2, 2, 4.6, 3.7)
    views = {
        metric: ["mean", "lower", "upper"],
        f"change in {metric} from now": ["change", "change_lower", "change_upper"],
    }
    for panel, (name, columns) in zip(axes, views.items(), strict=True):
        mean, lower, upper = (table[column] for column in columns)
        panel.fill_between(table.index, lower, upper, color=canvas.BLUE, alpha=0.2, lw=0)
        panel.vlines(table.index, lower, upper, color=canvas.BLUE, alpha=0.5)
        panel.plot(mean, "o-", color=canvas.BLUE)
        panel.plot(mean[table["now"]], "o", color=canvas.RED, ms=8)
        panel.set(xlabel="labels an item", ylabel=name)
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        panel.grid(alpha=0.3)
    canvas.caption(figure, "Means and 90% intervals. The red point is the pilot as it is.")
    return figure
