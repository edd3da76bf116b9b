"""Accuracy and calibration on the 11 public sets with gold, beside Crowd-Kit's models."""

from functools import partial

import numpy as np
import pandas as pd
from common import DOCS, WITH_GOLD, for_crowd_kit, load, publish
from crowdkit import aggregation

import bayescrowd as bc
from bayescrowd.kinds.categories.belief import shares

CROWDS = {
    "ordinary": {"crowd": {"ordinary": 1}},
    "mixed": {},
    "40% spammers": {"crowd": {"ordinary": 6, "spammer": 4}},
    "20% adversaries": {"crowd": {"ordinary": 8, "adversary": 2}},
    "one class in ten": {"classes": 2, "prevalence": [9, 1]},
    "20% hard items": {"hard": 0.2},
    "12 classes": {"classes": 12},
}


def with_probabilities(fit: bc.Fit, table: np.ndarray) -> bc.Fit:
    fit.idata["belief"]["probabilities"].values[:] = table
    return fit


def peer(model: type, data: bc.Annotations) -> bc.Fit:
    """A Crowd-Kit model at its defaults, put in a Fit so that the same code scores it."""
    found = model().fit_predict_proba(for_crowd_kit(data))
    table = found.reindex(index=data.items, columns=data.classes).fillna(0).to_numpy(dtype=float)
    votes = bc.VoteDistribution().fit(data)
    return with_probabilities(votes, shares(table))


METHODS = {
    "aggregate": partial(bc.aggregate, progress=False),
    "HardItems fit": bc.HardItems().fit,
    "IBCC fit": bc.IBCC().fit,
    "CBCC fit": bc.CBCC().fit,
    "vote shares": bc.VoteDistribution().fit,
    "CK Dawid-Skene": partial(peer, aggregation.DawidSkene),
    "CK one-coin": partial(peer, aggregation.OneCoinDawidSkene),
}


def pooled(fits: list[bc.Fit]) -> bc.Fit:
    """All the sets' items as one fit, in which class 0 stands for each item's consensus."""
    confidence = pd.concat([f.consensus["confidence"][f.data.gold.index] for f in fits])
    right = pd.concat([f.consensus["label"][f.data.gold.index] == f.data.gold for f in fits])
    classes = range(max(len(fit.data.classes) for fit in fits))
    data = bc.Annotations(
        pd.DataFrame(columns=["item", "annotator", "label"]),
        gold=1 - right.reset_index(drop=True).astype(int),
        classes=classes,
        items=range(len(right)),
    )
    rest = (1 - confidence) / (len(classes) - 1)
    table = pd.concat([confidence, *[rest] * (len(classes) - 1)], axis=1).to_numpy()
    votes = bc.VoteDistribution().fit(data)
    return with_probabilities(votes, table)


def real() -> None:
    fits = {name: [method(load(each)) for each in WITH_GOLD] for name, method in METHODS.items()}
    scores = {name: pd.DataFrame(map(bc.evaluate, own), WITH_GOLD) for name, own in fits.items()}
    for metric in ("accuracy", "log_loss", "ece"):
        table = pd.DataFrame({name: each[metric] for name, each in scores.items()})
        table.loc["**mean**"] = table.mean()
        publish(metric, table)
    shown = ("aggregate", "IBCC fit", "vote shares", "CK Dawid-Skene")
    figure = bc.plots.calibration({name: pooled(fits[name]) for name in shown})
    figure.savefig(DOCS / "images" / "reliability.png", dpi=110)


def simulated() -> None:
    rows = {}
    for name, settings in CROWDS.items():
        sets = [
            bc.datasets.simulate_categories(600, 30, 5, seed=seed, **settings).data
            for seed in range(3)
        ]
        means = {
            method: sum(bc.evaluate(METHODS[method](data)) for data in sets) / len(sets)
            for method in ("aggregate", "HardItems fit", "IBCC fit", "vote shares")
        }
        rows[name] = {
            method: "{accuracy:.3f} / {log_loss:.3f} / {ece:.3f}".format(**mean)
            for method, mean in means.items()
        }
    publish("simulated", pd.DataFrame(rows).T)


if __name__ == "__main__":
    real()
    simulated()
