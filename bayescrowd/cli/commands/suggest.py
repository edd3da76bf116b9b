"""``bayescrowd suggest``."""

from functools import partial
from typing import Annotated

import typer

import bayescrowd as bc
from bayescrowd.cli.choices import STRATEGY_HELP, model_named, strategy_named
from bayescrowd.cli.fitting import Fitting, OneModel, headline
from bayescrowd.cli.ids import listed
from bayescrowd.cli.outputs import TABLE, Out, check_outputs
from bayescrowd.cli.reading import Reading
from bayescrowd.cli.sources import LABELS_HELP, input_paths, labels_from, saved_fit
from bayescrowd.cli.terminal import Terminal

_count = partial(typer.Option, min=1, metavar="N")


def suggest(
    sources: Annotated[list[str], typer.Argument(help=f"{LABELS_HELP}; or a saved fit.")],
    *,
    number: Annotated[int, _count("--number", "-n", help="How many requests.")] = 10,
    strategy: Annotated[str | None, typer.Option(metavar="NAME", help=STRATEGY_HELP)] = None,
    available: Annotated[
        list[str] | None, typer.Option(metavar="A,B,...", help="Who can be asked.")
    ] = None,
    person: Annotated[
        str | None, typer.Option("--for", metavar="ID", help="The best items for one annotator.")
    ] = None,
    max_workload: Annotated[int | None, _count(help="A cap on anyone's labels in all.")] = None,
    max_per_annotator: Annotated[int | None, _count(help="A cap within this batch.")] = None,
    out: Out = None,
    terminal: Terminal,
    model: OneModel = None,
    fitting: Fitting,
    reading: Reading,
) -> None:
    """Choose the next labels to ask for."""
    from bayescrowd.io.ids import matched

    if person is not None and available is not None:
        raise ValueError("Give --for for one person or --available for several, not both.")
    check_outputs({"--out": (out, TABLE)}, input_paths(sources, reading, fitting.known))
    rule = None if strategy is None else strategy_named(strategy)
    chosen = None if model is None else model_named(model)
    try:
        fit = saved_fit(sources, reading)
        data = labels_from(sources, reading) if fit is None else fit.data
    except ValueError as error:
        if reading.annotator and person is None:
            error.add_note("--annotator names a column; --for chooses items for one person.")
        raise
    terminal.note(repr(data))
    if fit is None:
        fit = fitting.fit(chosen, data, reading.truth(fitting.known, data), not terminal.quiet)
    else:
        fitting.refuse_for_saved(chosen)
    terminal.note(headline(fit))

    people = listed(available)
    requests = bc.suggest(
        fit,
        number,
        rule,
        None if people is None else matched(people, data.annotators),
        fitting.seed,
        annotator=None if person is None else matched([person], data.annotators)[0],
        max_workload=max_workload,
        max_per_annotator=max_per_annotator,
    )
    if person is not None and not requests["annotator"].isin(data.annotators).all():
        terminal.note(f"The data has no annotator {person!r}, who counts as a typical newcomer.")
    terminal.deliver(requests, "Labels to ask for", out)
