"""The CPU seconds of every call on a default fit, by the size and the shape of the data.

python benchmarks/calls.py                    measures everything, and publishes it
python benchmarks/calls.py 10000 [name ...]   prints sizes up to that one, for some kinds or calls

Compiling and imports are left out, except from the commands, which each start a process.
"""

import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import chdir
from functools import cached_property, partial
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd
from common import publish

import bayescrowd as bc

PATIENCE = 25
"""A call is not run where its time on an earlier shape foretells more seconds than this."""
KNOWN = 100
SIMULATORS = {
    "categories": partial(bc.datasets.simulate_categories, classes=5),
    "ratings": bc.datasets.simulate_ratings,
}


class Shape(NamedTuple):
    labels: int
    annotators: int
    labels_per_item: int = 5
    classes: int | None = None
    judged_by: str | None = None
    growth: float = 3
    """About how many times as long a call takes as on that other shape."""


WARM_UP = Shape(1000, 20)
SHAPES = {
    "10k": Shape(10**4, 100),
    "100k": Shape(10**5, 500, judged_by="10k", growth=5),
    "1M": Shape(10**6, 2000, judged_by="100k", growth=10),
    "100k, 20k annotators": Shape(10**5, 20_000, judged_by="100k"),
    "100k, 100 classes": Shape(10**5, 500, classes=100, judged_by="100k"),
    "100k, panel of 50": Shape(10**5, 50, 50, judged_by="100k"),
}


class Case:
    """A simulated crowd, with its files in the current folder."""

    def __init__(self, kind: str, shape: Shape) -> None:
        labels, annotators, each, classes = shape[:4]
        options = {} if classes is None else {"classes": classes}
        self.data = data = SIMULATORS[kind](labels // each, annotators, each, **options).data
        self.known = data.gold.sample(KNOWN, random_state=0)
        self.declared = {"scale": data.scale} if kind == "ratings" else {"classes": data.classes}
        self.options = ["--scale", *map(str, data.scale)] if kind == "ratings" else []
        data.frame.to_csv("labels.csv", index=False)

    @cached_property
    def fit(self) -> bc.Fit:
        return bc.aggregate(self.data, self.known, progress=False)

    def command(self, *words: str) -> None:
        line = [sys.executable, "-m", "bayescrowd", *words]
        subprocess.run(line, check=True, capture_output=True)


QUIET = {"progress": False}
CALLS: dict[str, Callable[[Case], object]] = {
    "read": lambda at: bc.read("labels.csv", **at.declared),
    "Annotations": lambda at: bc.Annotations(at.data.frame, **at.declared),
    "krippendorff_alpha": lambda at: bc.krippendorff_alpha(at.data),
    "aggregate": lambda at: at.fit,
    "calibrate": lambda at: bc.calibrate(at.fit.crowd, at.known),
    "consensus, annotators": lambda at: (at.fit.consensus, at.fit.annotators),
    "evaluate": lambda at: bc.evaluate(at.fit),
    "draw_truth": lambda at: at.fit.draw_truth(**QUIET),
    "rate": lambda at: bc.rate(at.fit, **QUIET),
    "diagnose": lambda at: bc.diagnose(at.fit),
    "check": lambda at: bc.check(at.fit, **QUIET),
    "loo": lambda at: bc.loo(at.fit, **QUIET),
    "kfold": lambda at: bc.kfold(at.fit, **QUIET),
    "compare": lambda at: bc.compare({"linked": at.fit, "crowd": at.fit.crowd}, **QUIET),
    "predict": lambda at: bc.predict(at.fit, at.data, **QUIET),
    "annotator_report": lambda at: bc.annotator_report(at.fit),
    "item_report": lambda at: bc.item_report(at.fit),
    "dependence": lambda at: bc.dependence(at.fit, **QUIET),
    "suggest": lambda at: bc.suggest(at.fit, 100),
    "suggest_known": lambda at: bc.suggest_known(at.fit),
    "plan": lambda at: bc.plan(at.fit),
    "report": lambda at: bc.report(at.fit).html,
    "effective_annotators": lambda at: bc.effective_annotators(at.fit, **QUIET),
    "save": lambda at: bc.save(at.fit, "fit.nc"),
    "load": lambda at: bc.load("fit.nc"),
}
COMMANDS: dict[str, Callable[[Case], object]] = {
    "bayescrowd aggregate": lambda at: at.command("aggregate", "labels.csv", *at.options),
    "bayescrowd suggest": lambda at: at.command("suggest", "fit.nc"),
    "bayescrowd rate": lambda at: at.command("rate", "fit.nc"),
    "bayescrowd compare": lambda at: at.command("compare", "fit.nc", "fit.nc"),
}
NEEDED = ("aggregate", "save")
"""Later calls use what these make."""


def cpu_seconds() -> float:
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


def seconds_of(call: Callable[[Case], object], case: Case) -> float | str:
    started = cpu_seconds()
    try:
        call(case)
    except (ValueError, MemoryError, subprocess.CalledProcessError) as error:
        print(getattr(error, "stderr", error), file=sys.stderr)
        # Such as leave-one-out, where the data is so large that the default is a point fit.
        return "refused"
    return cpu_seconds() - started


def measure(kind: str, largest: int, wanted: set[str]) -> pd.DataFrame:
    calls = {
        name: call
        for name, call in (CALLS | COMMANDS).items()
        if not wanted or name in wanted or name in NEEDED
    }
    case = Case(kind, WARM_UP)
    # K-fold is slow at any size, and compiles nothing of its own.
    for name in calls:
        if name in CALLS and name != "kfold":
            seconds_of(calls[name], case)
    columns: dict[str, dict[str, float | str]] = {}
    for title, shape in SHAPES.items():
        if shape.labels > largest or (shape.classes and kind == "ratings"):
            continue
        case, column = Case(kind, shape), columns.setdefault(title, {})
        before = columns.get(shape.judged_by, {})
        for name, call in calls.items():
            # Times on a sampled fit foretell nothing of those on a point fit.
            is_new = (before.get("fit"), column.get("fit")) == ("sampled", "point")
            is_run = name in NEEDED or is_new or _is_bearable(before.get(name, 0), shape.growth)
            column[name] = seconds_of(call, case) if is_run else "not run"
            print(kind, title, name, column[name], sep="; ", file=sys.stderr)
            if name == "aggregate":
                column["fit"] = "sampled" if case.fit.sampled else "point"
    return pd.DataFrame(columns)


def _is_bearable(before: float | str, growth: float) -> bool:
    return before == "refused" if isinstance(before, str) else before * growth <= PATIENCE


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    largest, names = (int(sys.argv[1]), set(sys.argv[2:])) if sys.argv[1:] else (10**6, set())
    for kind in [each for each in SIMULATORS if each in names] or SIMULATORS:
        with TemporaryDirectory() as folder, chdir(folder):
            table = measure(kind, largest, names - set(SIMULATORS))
        if sys.argv[1:]:
            print(kind, table.to_string(float_format="{:.2f}".format), sep="\n")
        else:
            publish(f"calls, {kind}", table, ".2f")
