"""Dependent annotators on public and simulated crowds, and intervals for accuracy."""

import numpy as np
import pandas as pd
from common import publish
from rates import classes

import bayescrowd as bc
from bayescrowd.core.belief import INTERVAL
from bayescrowd.recommended import recommended
from bayescrowd.workflow.dependence import NEAR_COPY

PANELS = ["llmjudge", "llmbar", "triviaqa", "cebab-stars"]
CROWDS = ["zc-us", "bluebird", "ducks", "dog"]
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
    """Against each annotator's share of right labels, over 10 samples of known items."""
    rows = {}
    for task in map(classes, [*PANELS, *CROWDS]):
        labels = task.data.frame.assign(gold=lambda at, task=task: at["item"].map(task.gold))
        labels = labels.dropna()
        truth = (labels["label"] == labels["gold"]).groupby(labels["annotator"]).mean()
        truth, found = truth.reindex(task.data.annotators), []
        for size in (20, 100):
            for seed, known in task.samples(size, 10):
                link = task.link(known)
                counted = link.belief(link.sample(np.random.default_rng(0))).annotators(
                    link.problem
                )
                drawn = link.draw_skill(200, np.random.default_rng(seed))
                ends = counted["lower"], counted["upper"]
                if size == 100:
                    found.append(("`fit.annotators`, 100 known", truth.between(*ends).mean()))
                ends = ends if drawn is None else np.quantile(drawn, INTERVAL, axis=0)
                found.append((f"report, {size} known", truth.between(*ends).mean()))
        rows[task.name] = pd.DataFrame(found).groupby(0)[1].mean()
    publish("coverage of accuracy", pd.DataFrame(rows).T, ".2f")


if __name__ == "__main__":
    report_pairs()
    report_false_alarms()
    report_accuracy()
