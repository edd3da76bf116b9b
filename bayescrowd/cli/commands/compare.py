"""``bayescrowd compare``."""

from typing import Annotated, Any, Literal

import typer

import bayescrowd as bc
from bayescrowd.cli.choices import MODEL_HELP, model_named
from bayescrowd.cli.fitting import Fitting, headline
from bayescrowd.cli.groups import refuse_given
from bayescrowd.cli.outputs import TABLE, Out, check_outputs
from bayescrowd.cli.reading import Reading
from bayescrowd.cli.sources import LABELS_HELP, input_paths, labels_from, saved_fits
from bayescrowd.cli.terminal import Terminal

USUAL = {
    "categories": ["decoys", "hard-items", "ibcc", "one-coin"],
    "ratings": ["rating-factors", "mcbs", "mcbs:paper"],
}


def compare(
    sources: Annotated[list[str], typer.Argument(help=f"{LABELS_HELP}; or saved fits.")],
    *,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"Repeat for each. {MODEL_HELP}")
    ] = None,
    method: Annotated[
        Literal["loo", "kfold"] | None,
        typer.Option(help="By default loo for sampled fits, and kfold for point estimates."),
    ] = None,
    by: Annotated[
        Literal["annotation", "item"], typer.Option(help="What is left out and predicted.")
    ] = "annotation",
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="For kfold.")] = 5,
    out: Out = None,
    terminal: Terminal,
    fitting: Fitting,
    reading: Reading,
) -> None:
    """Rank models by how well they predict labels that were left out."""
    if fitting.map and method == "loo":
        raise ValueError("Leave-one-out needs draws. Leave out --map, or use --method kfold.")
    check_outputs({"--out": (out, TABLE)}, input_paths(sources, reading, fitting.known))
    if saved := saved_fits(sources, reading):
        if model:
            raise ValueError("Saved fits are not fitted again. Leave out --model.")
        refuse_given(fitting, "Saved fits are not fitted again.", but=["seed"])
        fits = dict(zip(sources, saved, strict=True))
    else:
        data = labels_from(sources, reading)
        known = reading.truth(fitting.known, data)
        models, fits = _comparable(model, data), {}
        terminal.note(repr(data))
        for name, each in models.items():
            fits[name] = fitting.fit(each, data, known, not terminal.quiet)
            terminal.note(headline(fits[name]))
    method = method or ("loo" if all(fit.sampled for fit in fits.values()) else "kfold")
    table = bc.compare(
        fits, by, method, folds=folds, seed=fitting.seed, progress=not terminal.quiet
    )
    terminal.deliver(table, f"Models, the best first ({method} by {by})", out)


def _comparable(names: list[str] | None, data: "bc.Annotations") -> dict[str, Any]:
    """Refuse now what `compare` would refuse after all the fitting."""
    from bayescrowd.recommended import recommended

    models = {name: model_named(name) for name in names or USUAL[recommended(data).kind]}
    for name, model in models.items():
        if not model.has_graph:
            raise ValueError(
                f"{name} does not say how labels arise, so it cannot predict them. Leave it out; "
                "`bayescrowd aggregate` scores any model against gold."
            )
    if len({model.kind for model in models.values()}) > 1:
        raise ValueError("Models of categories cannot be compared with models of ratings.")
    return models
