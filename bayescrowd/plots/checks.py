"""Predictive checks: the observed statistics over the range of the simulated ones."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bayescrowd.core.belief import INTERVAL
from bayescrowd.errors import some
from bayescrowd.plots import canvas
from bayescrowd.workflow.checks import Check

MOST_CLASSES, MOST_NAMED, MOST_RANKED = 12, 15, 150


def check(result: Check, statistic: str | Sequence[str] | None = None) -> Figure:
    """Each statistic of a predictive check, against the 90% interval of its simulations.

    Parameters
    ----------
    result
        What `bc.check` returned.
    statistic
        Names from `result.statistics`; by default all, with votes pooled over the classes. One
        name gives the detail: a panel for each class, or the names of those who are furthest off.
    """
    if not isinstance(result, Check):
        raise TypeError(f"This draws what bc.check(fit) returns, not {type(result).__name__}.")
    wanted = [statistic] if isinstance(statistic, str) else list(statistic or result.statistics)
    if strangers := [name for name in wanted if name not in result.statistics]:
        raise ValueError(f"This check has no {some(strangers)}: only {some(result.statistics, 9)}.")
    if isinstance(statistic, str):
        figure = _detail(result[statistic])
    else:
        figure, axes = canvas.panels(len(wanted), 2 if len(wanted) <= 4 else 3, 4.3, 3.4)
        for name, panel in zip(wanted, axes, strict=True):
            _draw(panel, result[name])
            _head(panel, name, result[name])
    canvas.caption(
        figure,
        f"{result.model}. Dots: observed, and red outside the 90% {result.group} predictive "
        "interval, as up to one in ten should be.",
    )
    return figure


def _head(axes: Axes, name: str, cells: xr.Dataset) -> None:
    verdict = f"{name}: {cells.attrs['verdict']}, p = {cells.attrs['p_value']:.2g}"
    canvas.title(axes, f"{verdict}\n{fill(cells.attrs['title'], 50)}")
    if cells.attrs["verdict"] == "fail":
        axes.title.set_color(canvas.RED)


def _is_histogram(cells: xr.Dataset) -> bool:
    return not {"annotator", "pair"} & set(cells.dims)


def _draw(axes: Axes, cells: xr.Dataset) -> None:
    if not _is_histogram(cells):
        _draw_each(axes, cells)
        return
    if "class" in cells.dims:
        pooled = cells[["observed", "replicated"]].sum("class")
        lower, upper = pooled["replicated"].quantile(INTERVAL, "replicate").drop_vars("quantile")
        cells = pooled.assign(lower=lower, upper=upper, expected=cells["expected"].sum("class"))
    (dim,) = cells["observed"].dims
    at = cells[dim].to_numpy()
    axes.fill_between(at, cells["lower"], cells["upper"], color=canvas.BLUE, alpha=0.3, lw=0)
    axes.plot(at, cells["expected"], color=canvas.BLUE, lw=1)
    axes.scatter(at, cells["observed"], s=18, c=_colours(cells), zorder=3, clip_on=False)
    # Counts span orders of magnitude, and their noise is even on a square-root scale.
    axes.set_yscale("function", functions=(lambda y: np.sign(y) * np.abs(y) ** 0.5, np.square))
    axes.set(xlabel=str(dim), ylabel="count (square-root scale)", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=at.dtype.kind == "i"))


def _colours(cells: xr.Dataset) -> np.ndarray:
    outside = (cells["observed"] < cells["lower"]) | (cells["observed"] > cells["upper"])
    return np.where(outside.to_numpy().ravel(), canvas.RED, "#222222")


def _flat(cells: xr.Dataset) -> list[np.ndarray]:
    return [cells[name].to_numpy().ravel() for name in ("observed", "expected", "lower", "upper")]


def _draw_each(axes: Axes, cells: xr.Dataset) -> None:
    observed, expected, lower, upper = _flat(cells)
    each = " and ".join(map(str, cells["observed"].dims))
    if len(observed) > MOST_RANKED:
        # So many intervals would merge into one blot.
        outside = _colours(cells) == canvas.RED
        axes.plot(expected[~outside], observed[~outside], ".", color="#222222", ms=3, alpha=0.25)
        axes.plot(expected[outside], observed[outside], ".", color=canvas.RED, ms=5)
        axes.axline((expected.mean(),) * 2, slope=1, color=canvas.BLUE, lw=1)
        axes.set(xlabel=f"expected, for each {each}", ylabel="observed")
        return
    rank = expected.argsort().argsort() + 1
    weight = min(120 / len(rank), 4)
    axes.vlines(rank, lower, upper, color=canvas.BLUE, alpha=0.3, lw=weight)
    axes.scatter(rank, observed, s=5 * weight + 2, c=_colours(cells), linewidths=0, zorder=3)
    axes.set_xlabel(f"each {each}, ranked by expected value")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def _detail(cells: xr.Dataset) -> Figure:
    if not _is_histogram(cells):
        figure = _furthest(cells)
    elif "class" in cells.dims:
        missed = abs(cells["observed"] - cells["expected"]).sum("votes").to_numpy()
        kept = np.sort(np.argsort(-missed, kind="stable")[:MOST_CLASSES])
        names = cells["class"].to_numpy()[kept]
        figure, axes = canvas.panels(len(kept), 4, max(3, canvas.room(names) + 1.5), 2.9)
        for at, name, panel in zip(kept, names, axes, strict=True):
            _draw(panel, cells.isel({"class": at}))
            canvas.title(panel, f"Class {canvas.shown(name, names)}")
    else:
        figure, (panel,) = canvas.panels(1, 1, 6, 4)
        _draw(panel, cells)
    verdict = f"{cells.attrs['verdict']}, p = {cells.attrs['p_value']:.2g}"
    figure.suptitle(f"{cells.attrs['title']}: {verdict}", fontsize=11, wrap=True)
    return figure


def _furthest(cells: xr.Dataset) -> Figure:
    observed, expected, lower, upper = _flat(cells)
    spread = cells["replicated"].std("replicate").to_numpy().ravel()
    gaps = np.abs(observed - expected) / (spread + 1e-12)
    kept = np.lexsort((-gaps, _colours(cells) != canvas.RED))[:MOST_NAMED]
    along = [cells[dim].to_numpy() for dim in cells["observed"].dims]
    places = np.unravel_index(kept, cells["observed"].shape)
    columns = (values[at] for values, at in zip(along, places, strict=True))
    names = [": ".join(map(str, parts)) for parts in zip(*columns, strict=True)]
    figure, (everyone, named) = canvas.panels(2, 2, 4.3 + canvas.room(names) / 2, 4.4)
    _draw_each(everyone, cells)
    rows = np.arange(len(kept))
    named.hlines(
        rows, lower[kept], upper[kept], color=canvas.BLUE, alpha=0.3, lw=5, capstyle="round"
    )
    named.scatter(observed[kept], rows, s=22, c=_colours(cells)[kept], zorder=3)
    canvas.name_rows(named, names)
    canvas.title(named, "Furthest from what was expected")
    return figure
