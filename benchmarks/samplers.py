"""Simulation-based calibration of every Gibbs sampler.

Run with ``python benchmarks/samplers.py``. It exits with 1 if any sampler fails.
"""

import argparse
import sys

import pandas as pd
from common import publish

import bayescrowd as bc
from bayescrowd.modelling.graph_model import KERNELS

LEVEL = 0.01
# Every kernel, with known items. Without any, a weak prior could not tell a crowd from its mirror
# image, so only the default settings are also tried that way.
KERNEL_MODELS = {name: each for name, each in bc.built_in_models().items() if type(each) in KERNELS}
SAMPLERS = [(name, 6) for name in KERNEL_MODELS]
SAMPLERS += [
    (name, 0)
    for name, each in KERNEL_MODELS.items()
    if each == type(each)() and name != "DawidSkene"
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=300)
    parser.add_argument("--thin", type=int, default=5)
    parser.add_argument("--only", default="", help="run the samplers whose name starts with this")
    options = parser.parse_args()
    rows = {}
    for name, known in sorted(SAMPLERS):
        if name.startswith(options.only):
            ranks = bc.testing.calibration_ranks(
                KERNEL_MODELS[name], options.simulations, known=known, thin=options.thin
            )
            p_values = bc.testing.uniformity(ranks)
            rows[f"{name}, {known} known"] = {
                "quantities": len(p_values),
                "worst": p_values.idxmin(),
                "least p": p_values.min(),
            }
            print(name, p_values.round(3).to_dict(), file=sys.stderr)
    table = pd.DataFrame.from_dict(rows, orient="index")
    if not options.only:
        publish("samplers-calibrated", table, {"quantities": "d", "least p": ".2g"})
    return int(table["least p"].min() < LEVEL / table["quantities"].sum())


if __name__ == "__main__":
    sys.exit(main())
