"""Simulation-based calibration of every Gibbs sampler.

Run with ``python benchmarks/calibration.py``. It exits with 1 if any sampler fails.
"""

import argparse
import sys

import pandas as pd

import bayescrowd as bc

LEVEL = 0.01
# A prior that cannot tell a crowd from its mirror image needs known items.
SAMPLERS = {
    "IBCC()": (bc.IBCC(), 0),
    "IBCC.paper()": (bc.IBCC.paper(), 6),
    "DawidSkene()": (bc.DawidSkene(), 6),
    "OneCoin()": (bc.OneCoin(), 0),
    "CBCC()": (bc.CBCC(), 0),
    "CBCC.paper()": (bc.CBCC.paper(), 6),
    "HardItems()": (bc.HardItems(), 6),
    "MCBS()": (bc.MCBS(), 0),
    "MCBS(), with known items": (bc.MCBS(), 6),
    "MCBS.paper()": (bc.MCBS.paper(), 6),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=300)
    parser.add_argument("--thin", type=int, default=5)
    parser.add_argument("--only", default="", help="run the samplers whose name starts with this")
    options = parser.parse_args()
    rows = {}
    for name, (model, known) in SAMPLERS.items():
        if name.startswith(options.only):
            ranks = bc.testing.calibration_ranks(
                model, options.simulations, known=known, thin=options.thin
            )
            p_values = bc.testing.uniformity(ranks)
            rows[name] = {
                "known": known,
                "quantities": len(p_values),
                "worst": p_values.idxmin(),
                "least p": p_values.min(),
            }
            print(name, p_values.round(3).to_dict(), file=sys.stderr)
    table = pd.DataFrame.from_dict(rows, orient="index")
    table["passed"] = table["least p"] > LEVEL / table["quantities"].sum()
    print(table.to_string(float_format="{:.3g}".format))
    return int(not table["passed"].all())


if __name__ == "__main__":
    sys.exit(main())
