"""What a command works on: files, a data set by name, or a saved fit."""

from pathlib import Path
from typing import Literal

import bayescrowd as bc
from bayescrowd.cli.groups import refuse_given
from bayescrowd.cli.reading import Reading

EXAMPLES: dict[str, Literal["categories", "ratings"]] = {
    "example": "categories",
    "example-ratings": "ratings",
}
LABELS_HELP = "Files or a folder of labels, a name from `bayescrowd datasets`, or `example`"


def is_named(source: str) -> bool:
    """Whether this is a data set's name. A file or folder of that name comes first."""
    return not Path(source).exists() and (source in EXAMPLES or source in bc.datasets.names())


def is_saved(source: str) -> bool:
    """Whether this is a file that `save` might have written."""
    import h5py

    path = Path(source).expanduser()
    return path.is_file() and (path.suffix.lower() == ".nc" or h5py.is_hdf5(path))


def named(
    name: str,
    repeats: Literal["distinct", "keep"] = "distinct",
    covariates: list[str] | None = None,
) -> "bc.Annotations":
    """A simulated example, or a data set of the catalogue."""
    if name in EXAMPLES:
        return bc.datasets.example(EXAMPLES[name])
    return bc.datasets.load(name, repeats, covariates=covariates)


def labels_from(sources: list[str], reading: Reading) -> "bc.Annotations":
    """All the sources as one table of labels."""
    for source in sources:
        if is_saved(source):
            raise ValueError(
                f"{source} is a saved result, and labels are needed here. Give a saved fit alone, "
                "to rate, suggest or explore."
            )
        if is_named(source):
            if len(sources) > 1:
                raise ValueError(
                    f"The data set {source} cannot be joined to others. Give it alone."
                )
            allowed = ["repeats"] if source in EXAMPLES else ["repeats", "covariates"]
            refuse_given(reading, f"The data set {source} is read as it is.", but=allowed)
            return named(source, reading.repeats, reading.covariates)
        if not source or not Path(source).expanduser().exists():
            raise FileNotFoundError(
                f"There is no file or data set {source!r}. Check the path, or see the names with "
                "`bayescrowd datasets`."
            )
    return reading.read([Path(source) for source in sources])


def saved_fits(sources: list[str], reading: Reading) -> "list[bc.Fit]":
    """The fits, if every source is a saved file, and otherwise none."""
    if not all(map(is_saved, sources)):
        return []
    refuse_given(reading, "A saved fit has its labels already.")
    fits = [bc.load(source) for source in sources]
    for source, fit in zip(sources, fits, strict=True):
        if not isinstance(fit, bc.Fit):
            raise ValueError(f"{source} holds replays. Save a fit with `aggregate --save`.")
    return fits


def saved_fit(sources: list[str], reading: Reading) -> "bc.Fit | None":
    """The fit, if the only source is a saved file."""
    fits = saved_fits(sources, reading) if len(sources) == 1 else []
    return fits[0] if fits else None


def input_paths(sources: list[str], reading: Reading, known: Path | None = None) -> list[Path]:
    """Every file and folder that a command may read."""
    given = *sources, reading.gold, reading.item_data, reading.annotator_data, known
    paths = [Path(each).expanduser() for each in given if each]
    return paths + dataset_files() if any(map(is_named, sources)) else paths


def dataset_files() -> list[Path]:
    """The files behind the named data sets."""
    from bayescrowd.datasets.public import BUNDLED

    return [
        path for path in (*BUNDLED.iterdir(), *bc.datasets.folder().glob("*")) if path.is_file()
    ]
