"""The page's look: its panes, cards, charts and small tables."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import panel as pn
from bokeh.models import NumeralTickFormatter, Range1d
from bokeh.plotting import figure
from matplotlib.figure import Figure

from bayescrowd import html

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222", "#8B5A2B")
FILL: dict[str, Any] = {"sizing_mode": "stretch_width"}

_STYLE = """
:host { color: #1c2733; overflow-wrap: anywhere; }
h2 { font-size: 15px; margin: 0; }
p { margin: 0; line-height: 1.45; white-space: pre-line; }
/* What is true only while there is a server. The heartbeat sets the variable. */
:host(.live) .note { display: var(--while-connected, block); }
.note { color: #566573; }
.problem { background: #fdecea; border-left: 3px solid #c0392b; padding: 8px 10px; }
.chip { display: inline-block; width: 14px; height: 4px; margin: 0 6px 3px 0; }
.key { margin-right: 14px; }
.rows { max-height: 260px; overflow: auto; }
img { max-width: 100%; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 8px; text-align: left; border-bottom: 1px solid #e6eaee; }
th { color: #566573; font-weight: 500; }
th, td { overflow-wrap: break-word; max-width: 20em; }
.number { text-align: right; }
"""


def pane(content: str = "", **options: Any) -> pn.pane.HTML:
    """A place for HTML."""
    return pn.pane.HTML(content, stylesheets=[_STYLE], disable_math=True, **(FILL | options))


def card(*parts: Any, heading: str | None = None) -> pn.Column:
    """A white box. It takes its width from the page, or a chart in it could never shrink."""
    head = [pane(html.render("heading", heading))] if heading else []
    styles = {"background": "white", "border": "1px solid #dde3e9", "border-radius": "8px"}
    styles |= {"padding": "8px 4px", "contain": "inline-size"}
    return pn.Column(*head, *parts, styles=styles, margin=6, **FILL)


def side_by_side(*parts: tuple[Any, str]) -> pn.Row:
    """Parts with their CSS `flex`. They wrap on a narrow page."""
    columns = [
        pn.Column(part, styles={"flex": flex, "contain": "inline-size"}) for part, flex in parts
    ]
    return pn.Row(*columns, styles={"flex-wrap": "wrap"}, **FILL)


def chart(height: int, **options: Any) -> Any:
    """An empty chart over the number of labels bought."""
    plot = figure(
        height=height, x_range=Range1d(start=0, end=1), x_axis_label="labels", **FILL, **options
    )
    plot.toolbar.logo = None
    plot.outline_line_color = None
    plot.axis.axis_label_text_font_style = "normal"
    plot.axis.minor_tick_line_color = None
    plot.xaxis.formatter = NumeralTickFormatter(format="0,0")
    return plot


def span(plot: Any, first: int, last: int) -> None:
    """Set the labels that a chart spans. A zoom stays until they change."""
    ends = int(first), int(max(last, first + 1))
    if ends != (plot.x_range.reset_start, plot.x_range.reset_end):
        plot.x_range.update(start=ends[0], end=ends[1], reset_start=ends[0], reset_end=ends[1])


def key(names: Iterable[object], colours: Iterable[str]) -> str:
    """Names, each after a stroke of its colour."""
    return " ".join(html.render("key", *pair) for pair in zip(names, colours, strict=False))


def table(frame: pd.DataFrame, colours: Sequence[str] = ()) -> str:
    """A small table. With colours, its first column is a key."""
    columns = []
    for place, (name, values) in enumerate(frame.items()):
        cells = [f"{each:.3f}" if isinstance(each, float) else str(each) for each in values]
        columns.append((str(name).replace("_", " "), cells, place > 0))
    return html.table(columns, colours)


def picture(drawn: Figure, description: str) -> str:
    """A figure, sharp on a dense screen."""
    return html.picture(drawn, description, dpi=150)
