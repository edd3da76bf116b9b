"""Rates, or their differences, with their intervals."""

import pandas as pd
from matplotlib.figure import Figure

from bayescrowd.errors import Message, Phrase
from bayescrowd.plots import canvas

MOST_ROWS, MOST_PANELS = 80, 16


def rates(table: pd.DataFrame) -> Figure:
    """Means and 90% intervals, the highest first. Groups get a panel a class and question.

    Parameters
    ----------
    table
        What `bc.rate` or `bc.rate_differences` returned, or some of its rows.
    """
    if not isinstance(table, pd.DataFrame) or not {"mean", "lower", "upper"} <= set(table):
        raise TypeError("rates takes the table that bc.rate(fit) or bc.rate_differences returns.")
    levels, parts = table.index.names, _panels(table)
    longest = max(map(len, parts.values()), default=0)
    if not can_draw(table):
        raise ValueError(
            Message(
                "A picture holds 1 to {} rows for each of up to {} classes or questions. {}.",
                MOST_ROWS,
                MOST_PANELS,
                Phrase(
                    "Choose some of the table's rows, with loc, xs or nlargest", "Leave out --plot"
                ),
            )
        )
    are_gaps = "probability" in table
    parts = {name: at.sort_values("mean", ascending=False) for name, at in parts.items()}
    names = {
        name: [" less ".join(map(str, row)) for row in at.index]
        if at.index.nlevels > 1
        else at.index
        for name, at in parts.items()
    }
    width = 4 + max(map(canvas.room, names.values()))
    figure, axes = canvas.panels(len(parts), 3, width, 1.3 + 0.24 * longest)
    for panel, (name, part) in zip(axes, parts.items(), strict=True):
        canvas.draw_intervals(panel, part["mean"], part["lower"], part["upper"], 5)
        canvas.name_rows(panel, names[name])
        panel.grid(axis="x", alpha=0.3)
        panel.locator_params(axis="x", nbins=6)
        what = "share of the items" if "class" in levels else "mean"
        panel.set_xlabel(f"difference in {what}" if are_gaps else what)
        if "class" in levels:
            panel.xaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):g}%")
        if are_gaps:
            panel.axvline(0, color=canvas.GREY, ls="--", lw=1)
        if name is not None:
            canvas.title(panel, name[0].upper() + name[1:])
    canvas.caption(figure, "Posterior means and 90% intervals.")
    return figure


def _title(level: str, name: object) -> str:
    return f"{level} {canvas.shown(name)}"


def can_draw(table: pd.DataFrame) -> bool:
    """Whether a picture has room for the table."""
    parts = _panels(table)
    return len(parts) <= MOST_PANELS and 0 < max(map(len, parts.values()), default=0) <= MOST_ROWS


def _panels(table: pd.DataFrame) -> dict[str | None, pd.DataFrame]:
    """By title. With no groups, the rows are the questions, or else the classes."""
    levels = table.index.names
    apart = [name for name in ("question", "class") if name in levels]
    if apart and "group" in levels and table.index.unique("group").tolist() == ["all"]:
        table, levels = table.droplevel("group"), [name for name in levels if name != "group"]
    if not (apart := apart[len(apart) == len(levels) :]):
        return {None: table}
    return {
        ", ".join(map(_title, apart, names)): rows.droplevel(apart)
        for names, rows in table.groupby(apart, sort=False)
    }
