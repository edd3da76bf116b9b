"""The public sets outside the catalogue, from the folder that BAYESCROWD_CORPUS names.

Each set is a folder of `labels.csv`, `truth.csv` and sometimes `features.csv`. The folder's
`index.csv` gives each set's `name` and `use`. The docs list their sources.
"""

import os
from functools import cache
from pathlib import Path

import pandas as pd
from common import RATED, WITH_GOLD, load

import bayescrowd as bc

SCALES = {"politifact": (0, 5), "llmjudge": (0, 3), "cebab-stars": (1, 5), "summeval": (1, 5)}
# Sets that share a task, a crowd or a source are left out of any tuning together.
FAMILIES = ("ws", "sp", "zc", "affect", "quiz", "leaves", "snow", "objects", "wrench", "summeval")
PANELS = ("llmbar", "llmjudge", "mtbench", "cebab-stars", "triviaqa")
RELATIVES = {"rte": "snow", "bluebird": "birds", "ducks": "birds"} | dict.fromkeys(PANELS, "panels")


def folder() -> Path:
    if not os.environ.get("BAYESCROWD_CORPUS"):
        raise SystemExit("Set BAYESCROWD_CORPUS to the corpus's folder: see docs/benchmarks.md.")
    return Path(os.environ["BAYESCROWD_CORPUS"])


def names(use: str) -> list[str]:
    index = pd.read_csv(folder() / "index.csv")
    return index["name"][index["use"].str.split().map(lambda uses: use in uses)].tolist()


def family(name: str) -> str:
    return next((each for each in FAMILIES if name.startswith(each)), RELATIVES.get(name, name))


def questions(name: str, kind: str, side_data: bool = False) -> dict[str, bc.Annotations]:
    """A set under its name, or each of its questions under "name-question"."""
    labels, truth = (pd.read_csv(folder() / name / f"{part}.csv") for part in ("labels", "truth"))
    keywords = {}
    if side_data:
        if "time" in labels:
            labels["time"] = pd.to_datetime(labels["time"])
        keywords["covariates"] = [each for each in ("time", "seconds") if each in labels]
        if (features := folder() / name / "features.csv").exists():
            keywords["item_data"] = pd.read_csv(features, index_col="item")
    found = {}
    for question in labels["question"].unique() if "question" in labels else [None]:
        rows, gold = (t[t["question"] == question] if question else t for t in (labels, truth))
        if kind == "categories":
            keywords["classes"] = sorted({*rows["label"], *gold["truth"]})
        else:
            keywords["scale"] = SCALES.get(name)
        data = bc.Annotations(rows, gold=gold.set_index("item")["truth"], **keywords)
        found[f"{name}-{question}" if question else name] = data.as_kind(kind)
    return found


def groups(task: str) -> pd.Series:
    """Each item's group, such as the system that it came from."""
    name = task if (folder() / task).is_dir() else task.rpartition("-")[0]
    return pd.read_csv(folder() / name / "truth.csv").groupby("item")["group"].first()


@cache
def tasks(kind: str) -> dict[str, bc.Annotations]:
    """The 34 sets of categories or the 16 tasks of ratings, the catalogue's first."""
    found = {name: load(name) for name in (WITH_GOLD if kind == "categories" else RATED)}
    for name in names(kind):
        found |= questions(name, kind)
    return found
