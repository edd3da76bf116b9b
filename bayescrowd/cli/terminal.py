"""Tables for people, CSV for pipes, and notes on standard error."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

import bayescrowd as bc
from bayescrowd.columns import Column, columns_of
from bayescrowd.inert import inert
from bayescrowd.progress import standard_error

if TYPE_CHECKING:
    import pandas as pd

_WRAPS_TO, _PADDING = 16, 2


@dataclass(frozen=True)
class Terminal:
    """The options that say what is printed."""

    format: Annotated[
        Literal["auto", "table", "csv"],
        typer.Option(help="auto is a table on a terminal, and CSV in a pipe."),
    ] = "auto"
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="No summary or progress. Warnings stay.")
    ] = False

    @property
    def is_for_people(self) -> bool:
        """Whether standard output gets tables."""
        return self.format == "table" or (self.format == "auto" and sys.stdout.isatty())

    def note(self, text: str) -> None:
        """Say what is going on."""
        if not self.quiet:
            tell(text)

    def deliver(
        self, table: "pd.DataFrame", title: str, out: Path | None, most: int | None = None
    ) -> None:
        """Write a result to its file, or print it if it has none."""
        if out:
            bc.write_table(table, out)
        else:
            self.show(table, title, most)

    def show(self, table: "pd.DataFrame", title: str, most: int | None = None) -> None:
        """Print a result. People get the first `most` rows, and a pipe gets them all."""
        if not self.is_for_people:
            _print_csv(table)
            return
        shown = table.iloc[:most]
        if len(shown) < len(table):
            title += f" (the first {len(shown):,} of {len(table):,})"
        console = Console(markup=False, emoji=False, highlight=False)
        console.print(_literal(title, console), style="bold")
        for part in _fitting(columns_of(shown), console.width):
            console.print(_drawn(part, console))
            console.line()


def tell(text: str) -> None:
    """Write to standard error."""
    standard_error.write(f"{inert(text)}\n")


def open_closed_streams() -> None:
    """Give each closed stream the null device, or the next file to open would take its place."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            null = Path(os.devnull).open(mode, errors="replace")  # noqa: SIM115
            os.set_inheritable(null.fileno(), True)
            setattr(sys, name, null)


def _print_csv(table: "pd.DataFrame") -> None:
    from bayescrowd.io.spreadsheet import csv_text

    text = csv_text(table)
    sys.stdout.buffer.write((inert(text) if sys.stdout.isatty() else text).encode())
    sys.stdout.buffer.flush()


def _literal(text: str, console: Console) -> Text:
    return Text(inert(text).encode(console.encoding, "backslashreplace").decode(console.encoding))


def _fitting(columns: list[Column], width: int) -> Iterator[list[Column]]:
    """Split a table that is too wide into several, each with the columns that name the rows."""

    def needed(column: Column) -> int:
        longest = max(map(cell_len, [column.name, *column.cells]))
        return _PADDING + (longest if column.is_number else min(longest, _WRAPS_TO))

    keys = [column for column in columns if column.is_key]
    part = list(keys)
    for column in columns[len(keys) :]:
        if len(part) > len(keys) and sum(map(needed, [*part, column])) > width:
            yield part
            part = list(keys)
        part.append(column)
    yield part


def _drawn(columns: list[Column], console: Console) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        is_short = max(map(cell_len, column.cells), default=0) <= _WRAPS_TO
        table.add_column(
            _literal(column.name, console),
            justify="right" if column.is_number else "left",
            no_wrap=column.is_number or is_short,
            overflow="fold",
        )
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*(_literal(cell, console) for cell in row))
    return table
