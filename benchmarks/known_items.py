"""What `suggest_known` gains over known items that are picked at random."""

import pandas as pd
from common import geometric_mean, publish
from rates import EIGHT, SAMPLES, Task, at_random, classes, followed_rate, large_ratings

import bayescrowd as bc
from bayescrowd.recommended import recommended


def error_of_the_consensus(task: Task, known: pd.Series) -> float:
    """Over all the gold items, with the known ones right."""
    link = task.link(known)
    scores = link.belief(link.enough_draws()).scores(task.at, task.coded)
    return scores["mae"] if "mae" in scores else 1 - scores["accuracy"]


def compare(task: Task) -> dict[str, float]:
    model = recommended(task.data)
    fit, rows = bc.calibrate(model.fit(task.data, progress=False)), []
    # Only an item with gold can be settled here, so a larger sample is cut down to those.
    share = len(task.gold) / task.problem.n_items
    size = 100 if share == 1 else round(110 / share)
    for seed, random in task.samples(100, SAMPLES):
        chosen = bc.suggest_known(fit, size, seed=seed).index
        known = task.gold.reindex(chosen).dropna().astype(task.gold.dtype)[:100]
        errors = {"chosen": known, "random": random}
        errors = {name: error_of_the_consensus(task, each) for name, each in errors.items()}
        rows.append(followed_rate(task, known, seed) | errors)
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
    report("chosen known items for categories", list(map(classes, EIGHT)))
    report("chosen known items for ratings", large_ratings())
