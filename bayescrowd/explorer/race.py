"""Start, pause and stop an experiment, and draw its curves as they grow."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import panel as pn
from bokeh.models import ColumnDataSource, CustomJS, HoverTool

import bayescrowd as bc
from bayescrowd import html
from bayescrowd.explorer import markup
from bayescrowd.explorer.experiment import Experiment
from bayescrowd.explorer.markup import COLOURS, FILL
from bayescrowd.explorer.reading_options import LABELS
from bayescrowd.explorer.tick_box import TickBox

WATCHABLE_SECONDS = 15
_WELCOME = (
    "Choose data and strategies, then press Start. Each strategy buys the recorded labels one at a "
    "time, and its consensus is scored against gold as it goes. While the curves grow, click any "
    "item or annotator to see what the model believes."
)


class Race:
    """The card for the curves. `begin` makes an experiment at a pace, or raises a ValueError."""

    def __init__(self, begin: Callable[[float], Experiment]) -> None:
        self._begin = begin
        self.experiment: Experiment | None = None
        self.subject = ""
        self.colours: dict[str, str] = {}
        self._starts = 0
        self._drawn: object = None
        self._refusal = ""  # Why the last Start failed. It outlives any redrawing of older results.
        button = pn.widgets.Button
        self.start = button(
            label="Start", color="primary", width=76, margin=(5, 0, 5, 10), on_click=self._start
        )
        self.pause = button(label="Pause", width=76, margin=(5, 0, 5, 10), on_click=self._pause)
        self.stop = button(label="Stop", width=76, margin=(5, 0, 5, 10), on_click=self._stop)
        self.hurry = TickBox(words="Full speed", align="center", margin=(5, 10))
        self.metric = pn.widgets.Select(width=140, margin=(5, 0, 5, 10))
        self.download = pn.widgets.FileDownload(
            callback=self._csv, filename="curves.csv", label="Download curves", width=125
        )
        self.status = markup.pane(
            sizing_mode=None, styles={"flex": "1 1 150px"}, css_classes=["live"]
        )
        self.message, self._scores = markup.pane(html.note(_WELCOME)), markup.pane()
        self._plot = markup.chart(280, tools="ypan,box_zoom,reset")
        # A drag ends the axis's own scaling, and only a reset in the browser brings that back.
        self._plot.js_on_change("tags", CustomJS(code="cb_obj.reset.emit()"))
        self._sources = {each: ColumnDataSource({"labels": [], "value": []}) for each in COLOURS}
        for colour, source in self._sources.items():
            self._plot.line("labels", "value", source=source, color=colour, line_width=2.2)
        tips = "@value{0.000} at @labels{0,0} labels"
        self._plot.add_tools(HoverTool(tooltips=tips, mode="vline", visible=False))
        self._chart = pn.pane.Bokeh(self._plot, margin=(0, 10), **FILL)
        controls = self.start, self.pause, self.stop, self.hurry, self.status
        bar = pn.FlexBox(*controls, self.metric, self.download, align_items="center", **FILL)
        self.layout = markup.card(bar, self.message, self._chart, self._scores)
        self.tick()

    @property
    def _least_seconds(self) -> float:
        return 0 if self.hurry.value else WATCHABLE_SECONDS

    def _start(self, _: object) -> None:
        try:
            experiment = self._begin(self._least_seconds)
        except ValueError as error:
            self._refusal = html.problem(error)
            self.message.param.update(object=self._refusal, visible=True)
            return
        self._stop(None)
        self._refusal, self.message.visible = "", False
        self.experiment, self._starts = experiment, self._starts + 1
        self.tick()

    def _pause(self, _: object) -> None:
        if experiment := self.experiment:
            (experiment.resume if experiment.state == "paused" else experiment.pause)()
        self.tick()

    def _stop(self, _: object) -> None:
        if self.experiment:
            self.experiment.stop()

    def _csv(self) -> BytesIO:
        assert self.experiment is not None
        with TemporaryDirectory() as folder:
            bc.write_table(self.experiment.curves(), path := Path(folder, "curves.csv"))
            return BytesIO(path.read_bytes())

    def tick(self) -> None:
        """Catch up with the experiment."""
        experiment = self.experiment
        state = experiment.state if experiment else "ready"
        standings = experiment.standings if experiment else {}
        is_live = state in ("running", "paused")
        self.start.disabled = is_live
        self.pause.disabled = self.stop.disabled = not is_live
        self.pause.label = "Resume" if state == "paused" else "Pause"
        self.download.visible = self.metric.visible = bool(standings)
        self._chart.visible = self._scores.visible = bool(standings)
        if experiment is None:
            return
        experiment.least_seconds = self._least_seconds
        labels = max((len(each.bought) for each in standings.values()), default=0)
        word = "Failed" if len(experiment.failures) == len(experiment.entries) else state.title()
        status = f"{word}: {labels:,} of {experiment.budget:,} labels ({self.subject})"
        begun = len(standings) + len(experiment.failures)
        is_preparing = state == "running" and begun < len(experiment.entries)
        self.status.object = html.note("Preparing the models…" if is_preparing else status)
        points = [len(each.curve) for each in standings.values()]
        now = experiment, points, len(experiment.failures), self.metric.value
        if now != self._drawn:
            self._drawn = now
            self._draw(experiment)

    def _draw(self, experiment: Experiment) -> None:
        notes = [
            html.problem(f"{name}: {html.for_form(error, LABELS)}")
            for name, error in experiment.failures.items()
        ]
        if experiment.data.gold is None:
            notes.append(html.note("With no gold, the curves show only how sure each model is."))
        shown = self._refusal + "".join(notes)
        self.message.param.update(object=shown, visible=bool(shown))
        curves = experiment.curves()
        if curves.empty:
            return
        metrics = {name.replace("_", " "): name for name in curves.columns[2:]}
        if metrics != self.metric.options:
            self.metric.param.update(options=metrics, value=curves.columns[2])
        metric, colours = self.metric.value, curves["strategy"].map(self.colours)
        for colour, source in self._sources.items():
            rows = curves[colours == colour]
            if rows.empty and not len(source.data["labels"]):
                continue
            source.data = {"labels": rows["labels"].to_numpy(), "value": rows[metric].to_numpy()}
        self._plot.yaxis.axis_label = metric.replace("_", " ")
        markup.span(self._plot, curves["labels"].min(), experiment.budget)
        self._plot.tags = [self._starts, metric]
        latest: pd.DataFrame = curves.drop_duplicates("strategy", keep="last")
        self._scores.object = markup.table(latest, colours[latest.index].tolist())
