"""List and load the data sets of the catalogue."""

import os
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from bayescrowd.annotations import Annotations
from bayescrowd.datasets.download import cache_folder, fetch
from bayescrowd.datasets.layouts import LAYOUTS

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
    return Path(os.environ.get("BAYESCROWD_DATA") or cache_folder()).expanduser()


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
    files = [fetch(file["url"], file["sha256"], folder() / file["name"]) for file in entry["files"]]
    frame, keywords = LAYOUTS[entry["layout"]](*files)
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
