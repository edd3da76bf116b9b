"""``bayescrowd explore``."""

from typing import Annotated

import typer

from bayescrowd.cli.groups import refuse_given
from bayescrowd.cli.reading import Reading
from bayescrowd.cli.sources import LABELS_HELP, labels_from, saved_fit
from bayescrowd.cli.terminal import tell

_LOOPBACK = "127.0.0.1"


def explore(
    sources: Annotated[
        list[str] | None,
        typer.Argument(help=f"{LABELS_HELP}; or a saved fit. With none, choose on the page."),
    ] = None,
    *,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")
    ] = 5006,
    address: Annotated[
        str, typer.Option(metavar="IP", help="Where to listen. There is no login.")
    ] = _LOOPBACK,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    reading: Reading,
) -> None:
    """Race strategies and look into items and annotators, in a browser."""
    from bayescrowd.explorer import serve

    if not sources:
        refuse_given(reading, "No file was given.")
    subject = (saved_fit(sources, reading) or labels_from(sources, reading)) if sources else None
    if address not in (_LOOPBACK, "localhost", ""):
        tell(f"Warning: There is no login, so whoever can reach {address} can see the labels.")
    serve(subject, port, address, browser)
