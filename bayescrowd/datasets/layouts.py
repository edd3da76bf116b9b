"""How each family of published files is laid out: a long table and its `Annotations` keywords."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

type Table = tuple[pd.DataFrame, dict[str, Any]]


def _toolkit(path: Path) -> Table:
    columns = ["annotator", "item", "label", "gold", "seconds"]
    # Only some of the files have the fifth column.
    frame = pd.read_csv(path, header=None).rename(columns=dict(enumerate(columns)))
    return frame, {"gold": "gold"}


def _paired(labels: Path, truth: Path) -> Table:
    gold = pd.read_csv(truth, index_col="item")["truth"]
    return pd.read_csv(labels), {"annotator": "worker", "gold": gold}


def _affect(path: Path) -> Table:
    columns = {"item": "orig_id", "annotator": "!amt_worker_ids", "label": "response"}
    return pd.read_csv(path, sep="\t"), {**columns, "gold": "gold", "scale": (0, 100)}


def _matrix(answers: Path, truth: Path) -> Table:
    wide = pd.read_csv(answers, sep=r"\s+", header=None, na_values=[999999999])
    long = wide.rename_axis(index="item", columns="annotator").stack().dropna()
    gold = pd.read_csv(truth, header=None)[0]
    return long.reset_index(name="label"), {"gold": gold, "scale": (0, 1)}


def _dentists(path: Path) -> Table:
    frame = pd.read_csv(path, comment="#")
    return frame.rename(columns={"rater": "annotator", "rating": "label"}), {}


LAYOUTS: dict[str, Callable[..., Table]] = {
    "toolkit": _toolkit,
    "paired": _paired,
    "affect": _affect,
    "matrix": _matrix,
    "dentists": _dentists,
}
