"""Chart how the belief in one item moved as labels were bought."""

import pandas as pd
import panel as pn
from bokeh.models import ColumnDataSource

from bayescrowd import html
from bayescrowd.explorer import markup
from bayescrowd.explorer.markup import COLOURS, FILL


class Movement:
    """Class probabilities, or a rating's mean in its interval, and a mark at each of its labels."""

    def __init__(self) -> None:
        self._lines = ColumnDataSource({"xs": [], "ys": [], "colour": []})
        self._band = ColumnDataSource({"labels": [], "lower": [], "upper": []})
        self._arrivals = ColumnDataSource({"labels": []})
        self._plot = plot = markup.chart(190, toolbar_location=None, tools="")
        plot.xgrid.visible = False
        plot.varea("labels", "lower", "upper", source=self._band, color=COLOURS[0], alpha=0.2)
        plot.vspan("labels", source=self._arrivals, color="#888888", line_dash="dotted")
        plot.multi_line("xs", "ys", source=self._lines, color="colour", line_width=2)
        self._key = markup.pane()
        self.layout = pn.Column(self._key, pn.pane.Bokeh(plot, **FILL), visible=False, **FILL)

    def show(self, beliefs: pd.DataFrame, arrivals: list[int], is_rating: bool) -> None:
        """Draw an item's beliefs. Of many classes, those that were ever most probable."""
        labels = beliefs.index.to_numpy()
        band = beliefs if is_rating else pd.DataFrame(columns=["lower", "upper"], dtype=float)
        self._band.data = {
            "labels": band.index.to_numpy(float),
            **{end: band[end].to_numpy() for end in ("lower", "upper")},
        }
        likeliest = sorted(beliefs.max().to_numpy().argsort()[-len(COLOURS) :])
        lines = beliefs[["mean"]] if is_rating else beliefs.iloc[:, likeliest]
        self._lines.data = {
            "xs": [labels] * lines.shape[1],
            "ys": list(lines.to_numpy().T.copy()),
            "colour": COLOURS[: lines.shape[1]],
        }
        self._arrivals.data = {"labels": [each for each in arrivals if each > labels[0]]}
        self._plot.yaxis.axis_label = "rating" if is_rating else "probability"
        markup.span(self._plot, labels[0], labels[-1])
        names = ["mean, in its 90% interval"] if is_rating else lines.columns
        heading = html.note("How the belief moved. Dotted lines mark this item's new labels.")
        self._key.object = heading + markup.key(names, COLOURS)
        self.layout.visible = True
