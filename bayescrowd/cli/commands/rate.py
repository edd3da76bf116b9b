"""``bayescrowd rate``."""

from pathlib import Path
from typing import Annotated

import typer

import bayescrowd as bc
from bayescrowd.cli.choices import model_named
from bayescrowd.cli.fitting import Fitting, OneModel, headline
from bayescrowd.cli.outputs import PICTURE, TABLE, Out, check_outputs
from bayescrowd.cli.reading import Reading
from bayescrowd.cli.sources import LABELS_HELP, input_paths, labels_from, saved_fit
from bayescrowd.cli.terminal import Terminal


def rate(
    sources: Annotated[list[str], typer.Argument(help=f"{LABELS_HELP}; or a saved fit.")],
    *,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The groups: a column of --item-data.")
    ] = None,
    differences: Annotated[
        bool, typer.Option("--differences", help="Compare the groups in pairs.")
    ] = False,
    ignorable: Annotated[
        bool, typer.Option("--ignorable", help="The known items were not picked by their truth.")
    ] = False,
    out: Out = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the table: .png, .svg or .pdf.")
    ] = None,
    terminal: Terminal,
    model: OneModel = None,
    fitting: Fitting,
    reading: Reading,
) -> None:
    """Estimate each class's share of the items, or their mean rating, overall or by group."""
    from bayescrowd.annotations.groups import groups_of

    if differences and by is None:
        raise ValueError("--differences compares groups. Name their column with --by.")
    outputs = {"--out": (out, TABLE), "--plot": (plot, PICTURE)}
    check_outputs(outputs, input_paths(sources, reading, fitting.known))
    chosen = None if model is None else model_named(model)
    fit = saved_fit(sources, reading)
    data = labels_from(sources, reading) if fit is None else fit.data
    for part in data.parts.values():
        groups_of(part.problem(), by)  # So that a fault in them shows before the wait.
    data, known = data.with_known(reading.truth(fitting.known, data))
    terminal.note(repr(data))
    if fit is None:
        fit = fitting.fit(chosen, data, None, not terminal.quiet)
    else:
        fitting.refuse_for_saved(chosen, but=("known",))
    # A rate is only as good as its link, so here a named model gets one too.
    if known is not None or not (fit.linked or fit.known is not None):
        fit = bc.calibrate(fit, known, fitting.seed)
    terminal.note(headline(fit))

    estimate = bc.rate_differences if differences else bc.rate
    table = estimate(fit, by, seed=fitting.seed, ignorable=ignorable, progress=not terminal.quiet)
    if plot:
        bc.plots.rates(table).savefig(plot, format=plot.suffix[1:].lower())
    terminal.deliver(table, "Differences" if differences else "Rates", out)
