"""How each family of published files is laid out: a long table and its `Annotations` keywords."""

import json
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


def _triviaqa(path: Path) -> Table:
    wide = pd.read_csv(path).rename_axis(index="item", columns="annotator")
    # Two of the columns among the judges' are rules that match strings.
    judges = wide.loc[:, "Mistral-7B":"JudgeLM"].drop(columns="EM")
    verdicts = {True: "correct", False: "incorrect"}
    labels = judges.stack().dropna().map(verdicts).reset_index(name="label")
    about = wide[["model", "question"]].rename(columns={"model": "system"})
    gold = wide["HumanJudgement"].map(verdicts)[labels["item"].unique()]
    return labels, {"gold": gold, "item_data": about.rename_axis(columns=None)}


def _summeval(judges: Path, experts: Path) -> Table:
    def ratings(path: Path) -> pd.DataFrame:
        wide = pd.DataFrame(json.loads(path.read_text("utf-8")))
        wide.index = wide.index.str.rsplit("__", n=1, expand=True)
        return wide.rename_axis(index=["item", "question"], columns="annotator")

    wide = ratings(judges)
    about = wide.index.unique("item").to_series().str.extract("(?P<document>.*)__(?P<system>.*)")
    keywords = {"gold": ratings(experts).mean(axis=1), "item_data": about, "scale": (1, 5)}
    return wide.stack().reset_index(name="label"), keywords | {"question": "question"}


LAYOUTS: dict[str, Callable[..., Table]] = {
    "toolkit": _toolkit,
    "paired": _paired,
    "affect": _affect,
    "matrix": _matrix,
    "dentists": _dentists,
    "triviaqa": _triviaqa,
    "summeval": _summeval,
}
