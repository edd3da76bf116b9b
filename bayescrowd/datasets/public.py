"""List, download and load the data sets of the catalogue."""

import os
import tomllib
import warnings
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from tqdm import TqdmWarning

from bayescrowd.annotations import Annotations
from bayescrowd.datasets.layouts import LAYOUTS

# In a notebook, pooch's import asks for ipywidgets, for a bar that is never shown.
with warnings.catch_warnings(action="ignore", category=TqdmWarning):
    import pooch

_PACKAGE = Path(__file__).parents[1]
# A wheel carries data/ inside the package; a checkout has it beside the package.
BUNDLED = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return tomllib.loads((BUNDLED / "catalogue.toml").read_text(encoding="utf-8"))


def names() -> list[str]:
    """The names that `load` takes."""
    return list(_entries())


def catalogue() -> pd.DataFrame:
    """Each public data set's kind, subject, credit and terms, and whether its files are here."""
    table = pd.DataFrame.from_dict(_entries(), orient="index").rename_axis("dataset")
    table["downloaded"] = [
        all((folder() / file["name"]).is_file() for file in files) for files in table["files"]
    ]
    return table[["kind", "about", "credit", "terms", "downloaded"]]


def folder() -> Path:
    """Where the files are kept: the folder that BAYESCROWD_DATA names, or the user's cache."""
    return Path(os.environ.get("BAYESCROWD_DATA") or pooch.os_cache("bayescrowd")).expanduser()


def load(
    name: str,
    repeats: Literal["distinct", "keep"] = "distinct",
    *,
    covariates: str | Iterable[str] | None = None,
) -> Annotations:
    """Load a public data set, with its gold and its credit. The first use downloads it.

    Parameters
    ----------
    name
        One of `names()`.
    repeats
        As in `Annotations`.
    covariates
        Further columns to keep. Some sets, such as ``"ws-amt"``, have ``"seconds"``: the time
        that each label took.
    """
    if name not in _entries():
        raise ValueError(f"There is no data set {name!r}. Choose from {', '.join(names())}.")
    entry = _entries()[name]
    frame, keywords = LAYOUTS[entry["layout"]](*map(_fetch, entry["files"]))
    if entry["kind"] == "categories":
        keywords["classes"] = sorted(frame["label"].unique())
    return Annotations(
        frame, repeats=repeats, covariates=covariates, credit=entry["credit"], **keywords
    )


def example(kind: Literal["categories", "ratings"] = "categories") -> Annotations:
    """A small simulated data set that comes with the package, with its truth as gold."""
    if kind not in ("categories", "ratings"):
        raise ValueError(f"example() takes 'categories' or 'ratings', not {kind!r}.")
    frame = pd.read_csv(BUNDLED / f"simulated-{kind}.csv")
    scale = (0, 100) if kind == "ratings" else None
    return Annotations(frame, gold="gold", scale=scale, credit="simulated")


def _fetch(file: Mapping[str, str]) -> Path:
    path = folder() / file["name"]
    if path.exists():
        # Pooch would replace a file that differs, and this one may be the user's own.
        if pooch.file_hash(path) != file["sha256"]:
            raise ValueError(
                f"{path} is not the published file: its checksum differs. Move it away, and it "
                f"will be downloaded again from {file['url']}."
            )
        return path
    try:
        pooch.retrieve(file["url"], file["sha256"], path.name, path.parent)
    except OSError as error:
        raise OSError(
            f"Could not download {path.name} from {file['url']} ({type(error).__name__}). "
            f"Fetch it another way and save it as {path.name} in {path.parent}, or set "
            "BAYESCROWD_DATA to a folder that has it."
        ) from error
    return path
