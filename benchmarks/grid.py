"""Time one grid of simulated data on one local worker and on two.

    python benchmarks/grid.py

The target is 1.7 times as fast with two, the start of the processes included. It needs two idle
cores.
"""

import argparse
from functools import partial

import pandas as pd
import xarray as xr
from common import publish, timed

import bayescrowd as bc

STRATEGIES = {
    "default": (None, None),
    "random": bc.Strategy("random", "random"),
    "information gain": bc.InformationGain(),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--items", type=int, default=500, help="of the smaller data set")
    options = parser.parse_args()
    data = {
        "two classes": bc.datasets.simulate_categories(2 * options.items, 50, 8, classes=2).data,
        "five classes": bc.datasets.simulate_categories(options.items, 30, 8, classes=5).data,
    }
    # Compiles the kernels, which neither timing should pay for.
    bc.replay_grid(bc.datasets.example(), STRATEGIES, runs=1, workers=1)
    (one, alone), (two, shared) = (
        timed(partial(bc.replay_grid, data, STRATEGIES, options.runs, workers=workers))
        for workers in (1, 2)
    )
    xr.testing.assert_identical(one, two)
    row = {"one worker, s": alone, "two workers, s": shared, "ratio": alone / shared}
    publish("grid", pd.DataFrame(row, [f"{one['labels'].size} runs"]), ".2f")


if __name__ == "__main__":
    main()
