"""What the benchmarks share: the data sets, timing, and putting tables into the docs."""

import re
import time
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import bayescrowd as bc

DOCS = Path(__file__).parents[1] / "docs"
VENANZI = ["ws-cf", "ws-amt", "mg", "sp-2013", "sp-2015", "zc-in", "zc-us"]
WITH_GOLD = [*VENANZI, "bluebird", "dog", "rte", "web"]
AFFECT = [f"affect-{name}" for name in ("anger", "disgust", "fear", "joy", "sadness", "surprise")]
RATED = [*AFFECT, "movie-reviews"]

# Tables report convergence themselves, and movie-reviews has five answers just off its scale.
warnings.simplefilter("ignore", bc.ConvergenceWarning)
warnings.simplefilter("ignore", bc.DataWarning)

load = cache(bc.datasets.load)


def for_crowd_kit(data: bc.Annotations) -> pd.DataFrame:
    return data.frame.rename(columns={"item": "task", "annotator": "worker"})


def timed[T](
    job: Callable[..., T],
    *arguments: object,
    repeats: int = 1,
    clock: Callable[[], float] = time.perf_counter,
) -> tuple[T, float]:
    """A job's result, and its least time by the clock."""
    times = []
    for _ in range(repeats):
        started = clock()
        result = job(*arguments)
        times.append(clock() - started)
    return result, min(times)


def geometric_mean(values: pd.DataFrame) -> pd.Series:
    return np.exp(np.log(values).mean())


def publish(name: str, table: pd.DataFrame, formats: str | dict[str, str] = ".3f") -> None:
    """Print a table, and put it between the marks of that name in docs/."""

    def cell(column: str, value: object) -> str:
        if isinstance(value, str) or pd.isna(value):
            return value if isinstance(value, str) else "-"
        return format(value, formats if isinstance(formats, str) else formats.get(column, ".3f"))

    rows = [["", *map(str, table.columns)], ["---"] * (table.shape[1] + 1)]
    rows += [[str(at), *map(cell, row.index, row)] for at, row in table.iterrows()]
    text = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    print(f"\n{name}\n{text}", flush=True)
    marked = re.compile(f"(<!-- table: {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in DOCS.glob("*.md"):
        new, found = marked.subn(lambda old: f"{old[1]}\n{text}\n{old[2]}", page.read_text("utf-8"))
        if found:
            page.write_text(new, "utf-8")
            return
    raise LookupError(f"No page in docs/ has a place for the table {name!r}.")
