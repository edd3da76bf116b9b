"""Learning curves: how a metric moves as labels are bought."""

from collections.abc import Mapping, Sequence
from typing import Any

import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bayescrowd.experiments.summaries import metric_of
from bayescrowd.plots import canvas
from bayescrowd.plots.reading import by_name

_DASHES = ("-", "--", ":", "-.")


def learning_curves(
    results: xr.Dataset | Mapping[Any, xr.Dataset], metric: str | Sequence[str] | None = None
) -> Figure:
    """The mean of a metric over the runs, in a band of two standard errors.

    Parameters
    ----------
    results
        What `replay` returned, or a dict of such by name. Of a grid, take each `replay_of`.
    metric
        One name or several; by default accuracy or MAE.
    """
    named = by_name(results, xr.Dataset, "learning_curves", "bc.replay")
    metrics: list[Any] = [metric or None] if not metric or isinstance(metric, str) else list(metric)
    figure, axes = canvas.panels(len(metrics), 2, 6 if len(metrics) == 1 else 4.6, 3.9)
    for wanted, panel in zip(metrics, axes, strict=True):
        lines = []
        for place, result in enumerate(named.values()):
            runs = metric_of(result, wanted)
            wanted = str(runs.name)
            if "annotations" not in runs.dims:
                raise ValueError(f"{wanted} is a total, not a curve. See bc.summarise(result).")
            table = runs.to_pandas()
            labels, mean, reach = table.columns, table.mean(), 2 * table.sem()
            colour = canvas.colour(place)
            dashes = _DASHES[place // len(canvas.COLOURS) % len(_DASHES)]
            panel.fill_between(labels, mean - reach, mean + reach, color=colour, alpha=0.2, lw=0)
            marker = "o" if len(labels) == 1 else ""
            lines += panel.plot(labels, mean, color=colour, ls=dashes, marker=marker)
        panel.set(xlabel="labels", ylabel=str(wanted).replace("_", " "))
        panel.xaxis.set(major_locator=MaxNLocator(6, integer=True), major_formatter="{x:,.0f}")
        panel.grid(alpha=0.3)
    names = [_own_name(result) if name is None else name for name, result in named.items()]
    canvas.legend(figure, lines, names)
    if any(result.sizes["run"] > 1 for result in named.values()):
        canvas.caption(figure, "Means over the runs, with two standard errors on each side.")
    return figure


def _own_name(result: xr.Dataset) -> str:
    return ", ".join(str(result.attrs[key]) for key in ("model", "strategy") if key in result.attrs)
