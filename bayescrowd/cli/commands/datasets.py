"""``bayescrowd datasets``."""

from typing import Annotated

import typer

import bayescrowd as bc
from bayescrowd.cli.outputs import TABLE, Out, check_outputs
from bayescrowd.cli.sources import dataset_files, named
from bayescrowd.cli.terminal import Terminal

ROWS_SHOWN = 10


def datasets(
    name: Annotated[
        str | None, typer.Argument(help="Download this one if need be, and give its labels.")
    ] = None,
    *,
    out: Out = None,
    terminal: Terminal,
) -> None:
    """List the public data sets, or fetch one."""
    check_outputs({"--out": (out, TABLE)}, dataset_files())
    if name is None:
        table = bc.datasets.catalogue()
        terminal.note(f"Downloads are kept in {bc.datasets.folder()}")
        if terminal.is_for_people and not out:
            table = table.drop(columns="terms")
        terminal.deliver(table, "Public data sets", out)
        return
    data = named(name)
    terminal.note(repr(data))
    table = data.frame
    if data.gold is not None:
        # As objects, or whole numbers would turn into floats beside the items that have no gold.
        table["gold"] = data.gold.astype(object).reindex(table["item"]).to_numpy()
    terminal.deliver(table, name, out, ROWS_SHOWN)
