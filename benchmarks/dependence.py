"""Dependent annotators on public and simulated crowds, and intervals for accuracy."""

import numpy as np
import pandas as pd
from common import publish
from link_categories import SETS, crowd, held_out_prior, link
from rates import classes

import bayescrowd as bc
from bayescrowd.recommended import recommended
from bayescrowd.workflow.dependence import NEAR_COPY

PANELS = ["llmjudge", "llmbar", "triviaqa", "cebab-stars"]
CROWDS = ["zc-us", "bluebird", "ducks", "dog"]
FEWEST_WITH_GOLD = 20
DESIGNS = [(300, 20, 5), (3000, 6, 3), (1000, 10, 10), (100, 40, 40)]


def report_pairs() -> None:
    rows = {}
    for name in [*PANELS, *CROWDS]:
        data = classes(name).data
        fit = bc.Decoys().fit(data, progress=False)
        table = bc.dependence(fit)
        strong = table["correlation"][table["dependent"]]
        rows[name] = {
            "annotators": len(data.annotators),
            "pairs": len(table),
            "dependent": len(strong),
            "near-copies": (strong >= NEAR_COPY).sum(),
            "effective": bc.effective_annotators(fit),
            "effective, on all gold": bc.effective_annotators(
                bc.Decoys().fit(data, data.gold, progress=False), known_only=True
            ),
        }
    table = pd.DataFrame(rows).T
    publish("dependence", table, {name: ".1f" if "eff" in name else ",.0f" for name in table})


def report_false_alarms() -> None:
    rows = {}
    simulators = {
        "categories": bc.datasets.simulate_categories,
        "ratings": bc.datasets.simulate_ratings,
    }
    for kind, simulate in simulators.items():
        found = []
        for data in (simulate(*design, seed=seed).data for design in DESIGNS for seed in range(10)):
            fit = recommended(data).fit(data, progress=False)
            share = bc.effective_annotators(fit) / len(data.annotators)
            found.append((bc.dependence(fit)["dependent"].any(), share))
        alarms, shares = np.transpose(found)
        rows[kind] = [len(found), alarms.sum(), 100 * shares.mean()]
    columns = ["simulated crowds", "with a dependent pair", "effective, per 100 annotators"]
    publish("dependence by chance", pd.DataFrame(rows, columns).T, ".0f")


def report_accuracy() -> None:
    """Against the share of right labels of each annotator who has enough with gold."""
    rows = {}
    for known in (0, 20, 100):
        found = []
        for name, data in SETS.items():
            gold = data.frame["item"].map(data.gold).dropna()
            labels = data.frame.loc[gold.index]
            right = (labels["label"].astype(object) == gold).groupby(labels["annotator"])
            real = right.mean()[right.size() >= FEWEST_WITH_GOLD]
            if real.empty or len(data.gold) < 2.5 * known:
                continue
            belief = crowd(bc.Decoys(), name)
            alone = pd.Series(belief.accuracy, data.annotators)[real.index]
            for seed in range(5 if known else 1):
                some = np.random.default_rng(seed).permutation(len(data.gold))[:known]
                taught = link(name, belief, held_out_prior(name), some)
                draws = taught.sample(np.random.default_rng(0))
                table = taught.belief(draws).annotators(taught.problem).loc[real.index]
                columns = {
                    "error": abs(table["accuracy"] - real),
                    "error without the link": abs(alone - real),
                    "width": table["upper"] - table["lower"],
                    "coverage": real.between(table["lower"], table["upper"]),
                }
                found.append(pd.DataFrame(columns).mean().rename(name))
        by_set = pd.DataFrame(found).groupby(level=0).mean()
        least = by_set["coverage"].min()
        rows[f"{known} known"] = {"sets": len(by_set), **by_set.mean(), "on the worst set": least}
    publish("coverage of accuracy", pd.DataFrame(rows).T, {"sets": ".0f"})


if __name__ == "__main__":
    report_pairs()
    report_false_alarms()
    report_accuracy()
