"""A short tour: `python -m bayescrowd.demo [dataset]`."""

import argparse
import warnings

import pandas as pd

import bayescrowd as bc


def show(title: str, table: pd.DataFrame, note: str = "") -> None:
    print(f"\n{title}{note and f' ({note})'}")
    print(table.to_string(float_format="{:.3f}".format) if len(table) else "none")


def tour(title: str, data: bc.Annotations) -> None:
    """Fit one data set, and print its consensus, its annotators and the next requests."""
    print(f"== {title}\n{data!r}\n", flush=True)
    fit = bc.aggregate(data)
    print(repr(fit).splitlines()[0])
    is_rated = data.kind == "ratings"
    doubtful = fit.consensus.nlargest(5, "sd" if is_rated else "entropy")
    show("Consensus", pd.concat([fit.consensus.head(), doubtful]), "first five, five most doubtful")
    ranked = fit.annotators.sort_values("competence" if is_rated else "accuracy", ascending=False)
    ends = pd.concat([ranked.head(4), ranked[4:].tail(4)])
    show("Annotators", ends, "best and worst")
    show("Next requests", bc.suggest(fit, n=10))
    if data.gold is not None:
        plain = bc.Mean() if is_rated else bc.VoteDistribution()
        show("Against gold", pd.DataFrame([bc.evaluate(fit), bc.evaluate(plain.fit(data))]))
    print()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bayescrowd.demo", description=__doc__)
    parser.add_argument(
        "dataset", nargs="?", help="a public set; by default the simulated examples"
    )
    name = parser.parse_args().dataset
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    if name is None:
        tour("simulated categories", bc.datasets.example("categories"))
        tour("simulated ratings", bc.datasets.example("ratings"))
        return
    try:
        data = bc.datasets.load(name)
    except (ValueError, OSError) as error:
        parser.exit(1, f"{error}\n")
    tour(name, data)


if __name__ == "__main__":
    main()
