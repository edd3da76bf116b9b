"""``bayescrowd aggregate``."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import bayescrowd as bc
from bayescrowd.cli.choices import model_named
from bayescrowd.cli.error_lines import for_command_line
from bayescrowd.cli.fitting import Fitting, OneModel, headline
from bayescrowd.cli.outputs import PAGE, SAVED, TABLE, check_outputs
from bayescrowd.cli.reading import Reading
from bayescrowd.cli.sources import LABELS_HELP, input_paths, labels_from
from bayescrowd.cli.terminal import Terminal

ROWS_SHOWN = 20
_file = partial(typer.Option, metavar="FILE")


def aggregate(
    sources: Annotated[list[str], typer.Argument(help=f"{LABELS_HELP}.")],
    *,
    out: Annotated[
        Path | None, _file("--out", "-o", help="Write the consensus: .csv, .tsv or .xlsx.")
    ] = None,
    out_annotators: Annotated[Path | None, _file(help="Write the annotators' table.")] = None,
    save: Annotated[Path | None, _file(help="Save the fit as .nc.")] = None,
    report: Annotated[Path | None, _file(help="Write one self-contained .html page.")] = None,
    terminal: Terminal,
    model: OneModel = None,
    fitting: Fitting,
    reading: Reading,
) -> None:
    """Reach a consensus on each item, and rate the annotators."""
    from bayescrowd.workflow.metrics import evaluate_if_possible

    outputs = {
        "--out": (out, TABLE),
        "--out-annotators": (out_annotators, TABLE),
        "--save": (save, SAVED),
        "--report": (report, PAGE),
    }
    check_outputs(outputs, input_paths(sources, reading, fitting.known))
    chosen = None if model is None else model_named(model)
    data = labels_from(sources, reading)
    known = reading.truth(fitting.known, data)
    terminal.note(repr(data))
    fit = fitting.fit(chosen, data, known, not terminal.quiet)
    terminal.note(headline(fit))
    if (metrics := evaluate_if_possible(fit)) is not None:
        terminal.note("  against gold: " + ", ".join(f"{n} {v:.3f}" for n, v in metrics.items()))

    # Files come first, so that a closed pipe loses none.
    if save:
        fit.save(save)
    if out:
        bc.write_table(fit.consensus, out)
    if out_annotators:
        bc.write_table(fit.annotators, out_annotators)
    if report:
        terminal.note("Writing the report")
        others = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
        title = f"Consensus of {Path(sources[0]).absolute().name}{others}"
        bc.report(fit, title, wording=for_command_line).save(report)
    if not out:
        terminal.show(fit.consensus, "Consensus", ROWS_SHOWN)
    if terminal.is_for_people and not out_annotators:
        terminal.show(fit.annotators, "Annotators", ROWS_SHOWN)
