"""``bayescrowd replay``."""

from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import bayescrowd as bc
from bayescrowd.cli.choices import MODEL_HELP, STRATEGY_HELP, model_named, strategy_named
from bayescrowd.cli.fitting import Known, Seed
from bayescrowd.cli.outputs import SAVED, TABLE, Out, check_outputs
from bayescrowd.cli.reading import Reading
from bayescrowd.cli.sources import LABELS_HELP, input_paths, is_named, labels_from
from bayescrowd.cli.terminal import Terminal

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

_count = partial(typer.Option, min=1, metavar="N")
_names = partial(typer.Option, metavar="NAME")
_file = partial(typer.Option, metavar="FILE")
_stop = partial(typer.Option, metavar="X")
_work = partial(typer.Option, rich_help_panel="Spreading the work")


def replay(
    sources: Annotated[list[str], typer.Argument(help=f"{LABELS_HELP}. Each is one data set.")],
    *,
    join: Annotated[bool, typer.Option("--join", help="Read the files as one data set.")] = False,
    model: Annotated[list[str] | None, _names(help=f"May be repeated. {MODEL_HELP}")] = None,
    strategy: Annotated[list[str] | None, _names(help=f"May be repeated. {STRATEGY_HELP}")] = None,
    runs: Annotated[int, _count(help="Runs of each.")] = 10,
    budget: Annotated[int | None, _count(help="The most labels to use; by default all.")] = None,
    start: Annotated[
        str | None, typer.Option(metavar="N|subset", help="Labels an item to start from.")
    ] = None,
    min_confidence: Annotated[float | None, _stop(help="Stop at this, for categories.")] = None,
    min_precision: Annotated[float | None, _stop(help="Stop at this, for ratings.")] = None,
    every: Annotated[int | None, _count(help="Labels between points of the curves.")] = None,
    at: Annotated[int | None, _count(help="Sum up at so many labels, not at the end.")] = None,
    out: Out = None,
    out_curves: Annotated[Path | None, _file(help="Write every point of every run.")] = None,
    save: Annotated[Path | None, _file(help="Save the grid as .nc.")] = None,
    terminal: Terminal,
    workers: Annotated[
        int | None, _work(min=1, metavar="N", help="Local processes; by default one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, _work(metavar="ADDRESS", help="A Dask scheduler, in their place.")
    ] = None,
    store: Annotated[
        Path | None, _work(metavar="FOLDER", help="Keep each run as it ends, and resume from them.")
    ] = None,
    known: Known = None,
    seed: Seed = 0,
    reading: Reading,
) -> None:
    """Try strategies on recorded labels: every data set, model and strategy, run after run."""
    if workers is not None and scheduler is not None:
        raise ValueError("Give --workers for local processes or --scheduler for Dask, not both.")
    if scheduler == "":
        raise ValueError("--scheduler takes an address, such as tcp://127.0.0.1:8786.")
    outputs = {"--out": (out, TABLE), "--out-curves": (out_curves, TABLE), "--save": (save, SAVED)}
    check_outputs(outputs, input_paths(sources, reading, known), store)
    strategies, stop = _strategies(model, strategy), _stopping(min_confidence, min_precision)
    first = _start(start)
    data = {"labels": labels_from(sources, reading)} if join else _each_alone(sources, reading)
    truth: Any = known and {name: reading.truth(known, each) for name, each in data.items()}
    for name, each in data.items():
        terminal.note(f"{name}: {each!r}")
    grid = bc.replay_grid(
        data,
        strategies,
        runs=runs,
        budget=budget,
        stop=stop,
        seed=seed,
        start=first,
        known=truth,
        every=every,
        workers=workers,
        client=scheduler,
        store=store,
        progress=not terminal.quiet,
    )
    if save:
        bc.save(grid, save)
    if out_curves:
        bc.write_table(_curves(grid), out_curves)
    where = "the end" if at is None else f"{at:,} labels"
    terminal.deliver(_summary(grid, at), f"Mean and standard error over the runs, at {where}", out)


def _each_alone(sources: list[str], reading: Reading) -> "dict[str, bc.Annotations]":
    """Beside files, the options for reading are theirs, and named data sets do without."""
    for_named = reading if all(map(is_named, sources)) else Reading(repeats=reading.repeats)
    return {each: labels_from([each], for_named if is_named(each) else reading) for each in sources}


def _strategies(models: list[str] | None, rules: list[str] | None) -> dict[str, Any]:
    by_model = {name: model_named(name) for name in models or ()} or {"": None}
    by_rule = {name: strategy_named(name) for name in rules or ()} or {"": None}
    return {
        f"{model} {rule}".strip() or "default": (by_model[model], by_rule[rule])
        for model, rule in product(by_model, by_rule)
    }


def _stopping(confidence: float | None, precision: float | None) -> Any:
    if confidence is None:
        return None if precision is None else bc.MinPrecision(precision)
    if precision is not None:
        raise ValueError("Give --min-confidence or --min-precision, not both.")
    return bc.MinConfidence(confidence)


def _start(text: str | None) -> Any:
    if text is None or text == "subset":
        return text
    if not text.isdecimal():
        raise ValueError(f"--start takes a number of labels an item, or subset, not {text!r}.")
    return int(text)


def _summary(grid: "xr.Dataset", at: int | None) -> "pd.DataFrame":
    """Without the metrics that are for the other kind of label."""
    from bayescrowd.errors import DataWarning, some, warn

    table = bc.summarise(grid, at)
    measured = bc.summarise(grid)["mean"].dropna().index
    table = table[table.index.isin(measured)]
    counts = table["mean"].groupby(["dataset", "strategy"]).count()
    if len(short := counts.index[counts == 0]):
        warn(f"--at {at} lies outside the curves of {some(short)}. Choose another.", DataWarning)
    return table


def _curves(grid: "xr.Dataset") -> "pd.DataFrame":
    import pandas as pd

    tables = {}
    for cell in product(grid["dataset"].values.tolist(), grid["strategy"].values.tolist()):
        one = bc.replay_of(grid, *cell)
        curves = [name for name in one.data_vars if "annotations" in one[name].dims]
        tables[cell] = one[curves].to_dataframe(["run", "annotations"])
    return pd.concat(tables, names=["dataset", "strategy"])
