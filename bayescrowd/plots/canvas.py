"""Figures that pyplot does not know of, and users' names drawn as plain text."""

import os
from collections.abc import Collection, Iterable, Sequence
from io import BytesIO
from math import ceil
from pathlib import Path
from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from rich.cells import cell_len

from bayescrowd.abbreviation import abbreviated
from bayescrowd.plots.fonts import add_fallbacks
from bayescrowd.storage.atomic import replacing, require_replaceable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
BLUE, RED, GREEN = COLOURS[:3]
GREY = "#777777"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
LONGEST_NAME = 60


class Picture(Figure):
    """A figure that is saved as our other files are, and that a notebook shows without pyplot."""

    def savefig(self, fname: Any, **options: Any) -> None:
        """As Matplotlib's, but a file is written whole or not at all, and never over a campaign."""
        if not isinstance(fname, str | os.PathLike):
            return super().savefig(fname, **options)
        if not (kind := options.pop("format", None) or Path(fname).suffix[1:]):
            kind = self.canvas.get_default_filetype()
            fname = f"{os.fspath(fname).rstrip('.')}.{kind}"
        if kind == "pgf" or (kind == "svg" and not rcParams["svg.image_inline"]):
            # These put their images in files of their own, and refer to them by path.
            require_replaceable(Path(fname).resolve(), str(fname))
            return super().savefig(fname, format=kind, **options)
        with replacing(fname) as scratch:
            super().savefig(scratch, format=kind, **options)

    def draw(self, renderer: Any) -> None:
        add_fallbacks(self)
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        png = BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()


def panels(count: int, columns: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels in even rows, each of this many inches."""
    rows = ceil(count / columns)
    columns = ceil(count / rows)
    figure = Picture(figsize=(columns * width, rows * height), layout="constrained")
    axes = [figure.add_subplot(rows, columns, at + 1) for at in range(count)]
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.tick_params(labelsize=9)
    return figure, axes


def colour(position: int) -> str:
    """The colour of a series."""
    return COLOURS[position % len(COLOURS)]


def shown(name: object, among: Iterable[object] = ()) -> str:
    """A name on one line. A very long one keeps what tells it from the others."""
    others = among if len(str(name)) > LONGEST_NAME else ()
    return abbreviated([name, *others], LONGEST_NAME)[0]


def room(names: Iterable[object]) -> float:
    """The inches that the longest of these names needs."""
    return 0.08 * max(map(cell_len, abbreviated(names, LONGEST_NAME)), default=0)


def name_ticks(axis: Axis, names: Collection[object], fitting: float = float("inf")) -> None:
    """Put names at 0, 1, 2, ... They are slanted if they need more than `fitting` inches."""
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    style = slant if room(names) > fitting else {}
    axis.set_ticks(range(len(names)), abbreviated(names, LONGEST_NAME), **LITERAL, **style)


def name_rows(axes: Axes, names: Collection[object]) -> None:
    """Name the rows at 0, 1, 2, ... from the top down."""
    name_ticks(axes.yaxis, names)
    axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def draw_intervals(axes: Axes, value: Any, lower: Any, upper: Any, size: float) -> None:
    """A dot and a line in each of the rows 0, 1, 2, ..."""
    rows = range(len(value))
    axes.hlines(rows, lower, upper, color=BLUE, alpha=0.4, lw=size / 2.5)
    axes.plot(value, rows, "o", color=BLUE, ms=size)


def count_rows(axes: Axes, counts: Collection[float]) -> None:
    """Say on the right how many labels stand behind each row."""
    side = axes.secondary_yaxis("right")
    side.set_ticks(range(len(counts)), [f"n={count:,.0f}" for count in counts])
    side.tick_params(length=0, labelsize=8, labelcolor=GREY)
    side.spines["right"].set_visible(False)


def title(axes: Axes, text: str) -> None:
    """Head a panel."""
    axes.set_title(text, fontsize=10, **LITERAL)


def caption(figure: Figure, text: str) -> None:
    """Say under a figure how to read it."""
    figure.supxlabel(text, fontsize=9, color="#555555", wrap=True, **LITERAL)


def legend(figure: Figure, handles: Sequence[Any], names: Collection[object]) -> None:
    """Add a key on the right, widening the figure for it."""
    figure.set_figwidth(figure.get_figwidth() + room(names) + 0.6)
    labels = abbreviated(names, LONGEST_NAME)
    key = figure.legend(handles, labels, loc="outside right upper", frameon=False, fontsize=9)
    for text in key.get_texts():
        text.set(**LITERAL)
