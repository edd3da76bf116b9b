"""Time `bc.read` against `pandas.read_csv` on the same simulated files.

    python benchmarks/reading.py

The targets are 3 times pandas on 1M rows, and 13 times that time on 10M rows.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import bayescrowd as bc

PANDAS_TARGET, GROWTH_TARGET = 3, 13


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


def best(job: Callable[[Any], object], given: object, clock: Callable[[], float]) -> float:
    times = []
    for _ in range(4):
        start = clock()
        job(given)
        times.append(clock() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="the smaller file's rows")
    parser.add_argument("--wall", action="store_true", help="time by the clock, not by the CPU")
    options = parser.parse_args()
    clock = time.perf_counter if options.wall else time.process_time
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "labels.csv"
        for ids in ("integer", "text"):
            for order in ("by item", "shuffled"):
                simulate(options.rows, ids, order).to_csv(path, index=False)
                peer, small = best(pd.read_csv, path, clock), best(bc.read, path, clock)
                checking = best(bc.Annotations, pd.read_csv(path), clock)
                simulate(10 * options.rows, ids, order).to_csv(path, index=False)
                large = best(bc.read, path, clock)
                results[ids, order] = {
                    "pandas, s": peer,
                    "bc.read, s": small,
                    f"ratio (<= {PANDAS_TARGET})": small / peer,
                    "Annotations alone": checking / peer,
                    "10x the rows, s": large,
                    f"growth (<= {GROWTH_TARGET})": large / small,
                }
    print(pd.DataFrame(results).T.round(2).to_string())


if __name__ == "__main__":
    main()
