"""Venanzi et al. (2015): table 1, and figures 4 and 5."""

import argparse
from itertools import product

import pandas as pd
import xarray as xr
from common import DOCS, VENANZI, load, publish
from matplotlib.figure import Figure

import bayescrowd as bc

RUNS = 10
MODELS = {
    "majority vote": bc.MajorityVote(),
    "vote distribution": bc.VoteDistribution(),
    "Dawid-Skene": bc.DawidSkene(),
    "IBCC": bc.IBCC.paper(),
    "CBCC": bc.CBCC.paper(),
}
ITEM_RULES = ("entropy", "random")
ANNOTATOR_RULES = {"random": "random", "best": "max-diagonal"}
METRICS = ("accuracy", "average_recall")
# The votes have no model of annotators, so no best one.
STRATEGIES = [
    (model, item, annotator)
    for model, item, annotator in product(MODELS, ITEM_RULES, ANNOTATOR_RULES)
    if annotator == "random" or "vote" not in model
]


def table_1() -> None:
    rows = {}
    for name in VENANZI:
        data = load(name, "keep")
        sizes = len(data), len(data.annotators), len(data.items), len(data.classes)
        right = (data.frame["label"] == data.frame["item"].map(data.gold)).mean()
        rows[name] = [*(f"{n:,}" for n in sizes), right, sizes[0] / sizes[2], sizes[0] / sizes[1]]
    columns = ["labels", "annotators", "items", "classes", "right", "per item", "per annotator"]
    publish("venanzi-table-1", pd.DataFrame(rows, columns).T)


def draw(results: dict[tuple, xr.Dataset], item_rule: str) -> None:
    figure = Figure(figsize=(13, 11), layout="constrained")
    panels = figure.subplots(4, 4).ravel()
    for panel, (name, metric) in zip(panels, product(VENANZI, METRICS), strict=False):
        for model, item, annotator in STRATEGIES:
            if item == item_rule:
                runs = results[name, model, item, annotator][metric].to_pandas()
                mean, error, colour = runs.mean(), runs.sem(), f"C{list(MODELS).index(model)}"
                dashes, label = (
                    "-" if annotator == "best" else "--",
                    f"{model}, {annotator} annotator",
                )
                panel.plot(mean, dashes, color=colour, lw=1.2, label=label)
                panel.fill_between(
                    mean.index, mean - error, mean + error, color=colour, alpha=0.2, lw=0
                )
        panel.set(title=f"{name}: {metric.replace('_', ' ')}", xlabel="labels")
        panel.locator_params(axis="x", nbins=4)
    for panel in panels[-2:]:
        panel.set_axis_off()
    panels[-2].legend(*panels[0].get_legend_handles_labels(), loc="center", frameon=False)
    figure.savefig(DOCS / "images" / f"venanzi-{item_rule}.png", dpi=80)


def conclusions(results: dict[tuple, xr.Dataset]) -> None:
    """Each claim as paired differences in the height of a curve, averaged along it."""
    heights = pd.DataFrame(
        {
            key: {
                metric: float(result[metric].mean("run").integrate("annotations"))
                / float(result["annotations"][-1] - result["annotations"][0])
                for metric in METRICS
            }
            for key, result in results.items()
        }
    ).T.rename_axis(["set", "model", "item", "annotator"])
    means = heights.groupby(["model", "item", "annotator"], sort=False).mean()
    early = {
        key: float(result["accuracy"].sel(annotations=2 * result.attrs["items"]).mean())
        for key, result in results.items()
    }
    means["accuracy at 2 labels an item"] = pd.Series(early).groupby(level=[1, 2, 3]).mean()
    publish("venanzi-strategies", means.set_axis(map(", ".join, means.index)))
    claims = [("item", "entropy", "random"), ("annotator", "best", "random")]
    claims += product(
        ["model"], ["IBCC", "CBCC"], ["majority vote", "vote distribution", "Dawid-Skene"]
    )
    rows = {}
    for level, better, worse in claims:
        gains = (heights.xs(better, level=level) - heights.xs(worse, level=level)).dropna()
        by_set = gains.groupby("set").mean()
        rows[f"{level}: {better} over {worse}"] = {
            metric: f"{by_set[metric].mean():+.3f}; on {(by_set[metric] > 0).sum()} of 7 sets"
            for metric in METRICS
        }
    publish("venanzi-claims", pd.DataFrame(rows).T)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, help="by default one a core")
    parser.add_argument("--store", help="a folder of finished runs, to resume from")
    options = parser.parse_args()
    table_1()
    setups = {
        ", ".join((model, item, who)): (MODELS[model], bc.Strategy(item, ANNOTATOR_RULES[who]))
        for model, item, who in STRATEGIES
    }
    sets = {name: load(name, "keep") for name in VENANZI}
    played = bc.replay_grid(sets, setups, RUNS, workers=options.workers, store=options.store)
    results = {
        (name, *strategy): bc.replay_of(played, name, ", ".join(strategy))
        for name, strategy in product(VENANZI, STRATEGIES)
    }
    for item_rule in ITEM_RULES:
        draw(results, item_rule)
    conclusions(results)


if __name__ == "__main__":
    main()
