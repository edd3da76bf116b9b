"""What `suggest_known` gains over known items that are picked at random."""

from functools import cache
from unittest.mock import patch

import corpus
import numpy as np
import pandas as pd
from common import geometric_mean, publish
from rates import EIGHT, SAMPLES, Task, at_random, classes, followed_rate, large_ratings

import bayescrowd as bc
from bayescrowd.core import doubt
from bayescrowd.recommended import recommended

POWERS, TUNING_SAMPLES = (0.5, 1.0, 2.0), 15


@cache
def first_fit(task: Task) -> bc.Fit:
    return bc.calibrate(recommended(task.data).fit(task.data, progress=False))


def chosen(task: Task, power: float, seed: int) -> pd.Series:
    """Only an item with gold can be settled here, so a larger sample is cut down to those."""
    share = len(task.gold) / task.problem.n_items
    with patch.object(doubt, "POWER", power):
        items = bc.suggest_known(
            first_fit(task), 100 if share == 1 else round(120 / share), seed=seed
        )
    return task.gold.reindex(items.index).dropna().astype(task.gold.dtype)[:100]


def error_of_the_consensus(task: Task, known: pd.Series) -> float:
    """Over all the gold items, with the known ones right."""
    link = task.link(known)
    scores = link.belief(link.enough_draws()).scores(task.at, task.coded)
    return scores["mae"] if "mae" in scores else 1 - scores["accuracy"]


@cache
def tuning_error(task: Task, power: float) -> float:
    samples = (chosen(task, power, SAMPLES + seed) for seed in range(TUNING_SAMPLES))
    return np.log(sum(error_of_the_consensus(task, each) for each in samples))


def power_without(family: str | None) -> float:
    others = [classes(name) for name in EIGHT if corpus.family(name) != family]
    return min(POWERS, key=lambda power: sum(tuning_error(task, power) for task in others))


def compare(task: Task) -> dict[str, float]:
    power, rows = power_without(corpus.family(task.name)), []
    for seed, random in task.samples(100, SAMPLES):
        samples = {"chosen": chosen(task, power, seed), "random": random}
        errors = {name: error_of_the_consensus(task, each) for name, each in samples.items()}
        rows.append(followed_rate(task, samples["chosen"], seed) | errors)
    found, usual = pd.DataFrame(rows).mean(), at_random(task, 100, SAMPLES)
    return {
        "worth": usual["own"] / found["squared error"],
        "gain": usual["squared error"] / found["squared error"],
        "width over random's": found["width"] / usual["width"],
        "consensus error over random's": found["chosen"] / found["random"],
        "coverage": found["coverage"],
    }


def report(name: str, tasks: list[Task]) -> None:
    table = pd.DataFrame({task.name: compare(task) for task in tasks}).T
    table.loc["**mean**"] = geometric_mean(table).mask(table.columns == "coverage", table.mean())
    publish(name, table, ".2f")


if __name__ == "__main__":
    print("POWER:", {at: power_without(at) for at in (None, *map(corpus.family, EIGHT))})
    report("chosen known items for categories", list(map(classes, EIGHT)))
    report("chosen known items for ratings", large_ratings())
