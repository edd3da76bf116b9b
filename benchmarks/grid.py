"""Time one grid of simulated data on one local worker and on two.

    python benchmarks/grid.py

The target is 1.7 times as fast with two, the start of the processes included. It needs two idle
cores.
"""

import argparse
import time

import xarray as xr

import bayescrowd as bc

TARGET = 1.7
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
    grids, seconds = [], []
    for workers in (1, 2):
        started = time.perf_counter()
        grids.append(bc.replay_grid(data, STRATEGIES, options.runs, workers=workers))
        seconds.append(time.perf_counter() - started)
        print(f"workers={workers}: {grids[-1]['labels'].size} runs in {seconds[-1]:.1f} s")
    xr.testing.assert_identical(*grids)
    ratio = seconds[0] / seconds[1]
    verdict = "met" if ratio >= TARGET else "missed"
    print(f"The results are identical. Two are {ratio:.2f} times as fast: {TARGET} is {verdict}.")


if __name__ == "__main__":
    main()
