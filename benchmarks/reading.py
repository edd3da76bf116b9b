"""Time `bc.read` against `pandas.read_csv` on the same simulated files.

    python benchmarks/reading.py

The targets are 3 times pandas on 1M rows, and 13 times that time on 10M rows.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import publish, timed

import bayescrowd as bc


def simulate(rows: int, ids: str, order: str) -> pd.DataFrame:
    """Five labels an item, by 1,000 annotators, in four classes."""
    random = np.random.default_rng(0)
    item = np.arange(rows) // 5
    frame = pd.DataFrame(
        {
            "item": random.permutation(item) if order == "shuffled" else item,
            "annotator": random.integers(0, 1000, rows),
            "label": random.integers(0, 4, rows),
        }
    )
    if ids == "text":
        frame["item"] = "item-" + frame["item"].astype("str")
        frame["annotator"] = "a" + frame["annotator"].astype("str")
        frame["label"] = pd.Index(["bird", "cat", "dog", "fish"]).take(frame["label"])
    return frame


def main() -> None:
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "labels.csv"
        for ids in ("integer", "text"):
            for order in ("by item", "shuffled"):
                simulate(10**6, ids, order).to_csv(path, index=False)
                peer, small = (timed(job, path, repeats=5)[1] for job in (pd.read_csv, bc.read))
                simulate(10**7, ids, order).to_csv(path, index=False)
                large = timed(bc.read, path, repeats=2)[1]
                results[f"{ids} ids, {order}"] = {
                    "1M rows, s": small,
                    "times `pandas.read_csv`": small / peer,
                    "10M rows, s": large,
                    "times 1M rows": large / small,
                }
    publish("reading", pd.DataFrame(results).T, ".2f")


if __name__ == "__main__":
    main()
