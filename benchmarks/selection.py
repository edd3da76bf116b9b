"""How few labels each model and strategy needs. The defaults were chosen by these tables."""

import pandas as pd
from common import RATED, VENANZI, load, publish

import bayescrowd as bc

RUNS = 10
ENTROPY = bc.Strategy("entropy", "best")
FOR_CATEGORIES = {
    "**HardItems, discounted-entropy + best** (default)": (None, None),
    "HardItems, entropy + best": (None, ENTROPY),
    "HardItems, information gain": (None, bc.InformationGain()),
    "HardItems, random + random": (None, bc.Strategy("random", "random")),
    "IBCC, entropy + best": (bc.IBCC(), ENTROPY),
}
FOR_RATINGS = {
    "variance + best (default)": (None, None),
    "O-CBS+": (None, bc.OCBSPlus()),
    "information gain": (None, bc.InformationGain()),
    "O-CBS+, MCBS.paper": (bc.MCBS.paper(), bc.OCBSPlus()),
}


def on_one_set(data: bc.Annotations, model: object, strategy: object) -> dict[str, float]:
    """A share that is never reached counts as all the labels."""
    items, votes = len(data.items), bc.evaluate(bc.MajorityVote().fit(data))["accuracy"]
    for budget in (max(3 * items, len(data) // 3), len(data)):
        result = bc.replay(data, model, strategy, RUNS, budget)
        share = bc.labels_to_reach(result, votes - 0.005)["share"]
        if share <= 1:
            break
    means = result.mean("run")
    return {
        "accuracy at 2 labels an item": float(means["accuracy"].sel(annotations=2 * items)),
        "at 3": float(means["accuracy"].sel(annotations=3 * items)),
        "log loss at 2": float(means["log_loss"].sel(annotations=2 * items)),
        "share of labels to match the vote": share if share <= 1 else 1,
    }


def categories() -> None:
    tables = {
        name: pd.DataFrame({each: on_one_set(load(each), *setup) for each in VENANZI}).T
        for name, setup in FOR_CATEGORIES.items()
    }
    publish("strategies", pd.DataFrame({name: each.mean() for name, each in tables.items()}).T)
    publish("default-strategy", next(iter(tables.values())))


def ratings() -> None:
    rows = {}
    for name in RATED:
        data = load(name)
        target = bc.evaluate(bc.Mean().fit(data))["mae"]
        rows[name] = {
            title: bc.labels_to_reach(bc.replay(data, *setup, runs=RUNS // 2), target)["share"]
            for title, setup in FOR_RATINGS.items()
        }
    publish("rating-strategies", pd.DataFrame(rows).T, ".2f")


if __name__ == "__main__":
    categories()
    ratings()
