"""Check, before the long work, that every output can be written and that none destroys a file."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

TABLE, SAVED, PAGE = (".csv", ".tsv", ".xlsx"), (".nc",), (".html", ".htm")
PICTURE = (".png", ".svg", ".pdf")

Out = Annotated[
    Path | None,
    typer.Option("--out", "-o", metavar="FILE", help="Write the table: .csv, .tsv or .xlsx."),
]
type Outputs = Mapping[str, tuple[Path | None, tuple[str, ...]]]


def check_outputs(outputs: Outputs, inputs: Iterable[Path], store: Path | None = None) -> None:
    """`outputs` gives each option's path, if it has one, and the suffixes that it may end in."""
    read = [path for path in inputs if path.exists()]
    taken = {str(store.expanduser().resolve()).casefold(): "--store"} if store else {}
    for option, (given, suffixes) in outputs.items():
        if given is None:
            continue
        target, said = given.expanduser().resolve(), f"{option} {given}"
        _refuse_input(target, read, said)
        # Many file systems ignore letter case, and a file that is not there yet cannot be asked.
        if (other := taken.setdefault(str(target).casefold(), option)) != option:
            raise ValueError(f"{other} and {option} both name {given}. Give each its own file.")
        if given.suffix.lower() not in suffixes:
            raise ValueError(f"{said} must end in {' or '.join(suffixes)}.")
        _require_writable(target, said)
    if store and store.expanduser().is_dir():
        _require_open_folder(store.expanduser(), f"--store {store}")


def _refuse_input(target: Path, read: list[Path], said: str) -> None:
    from bayescrowd.io.formats import SUFFIXES

    for path in read:
        files = [path]
        if path.is_dir():
            files = [f for f in path.iterdir() if f.suffix.lower() in SUFFIXES and f.exists()]
        if target.exists() and any(map(target.samefile, files)):
            raise ValueError(f"{said} would overwrite an input. Choose another name.")
        is_inside = target.parent.exists() and target.parent.samefile(path)
        if is_inside and target.suffix.lower() in SUFFIXES:
            raise ValueError(
                f"{said} is in the folder of labels, and would be read as labels next time. "
                "Choose another folder."
            )


def _require_writable(target: Path, said: str) -> None:
    from bayescrowd.io import excel
    from bayescrowd.storage.atomic import require_replaceable

    require_replaceable(target, said)
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(f"{said} is read-only. Choose another name.")
    _require_open_folder(target.parent, said)
    if target.suffix.lower() == ".xlsx":
        excel.engine()


def _require_open_folder(folder: Path, said: str) -> None:
    try:
        TemporaryDirectory(prefix=".writing-", dir=folder).cleanup()
    except OSError as error:
        raise OSError(f"{said}: {error.strerror}. Make the folder, or choose another.") from None
