"""Learn the prior of `bc.plan`, write it into the package, and check plans against real labels.

A pilot is two random labels of each item. Its plan is set beside the score that more of the set's
own labels really give. Each set is judged under a prior that was learned without its family.
"""

import json
from dataclasses import replace
from functools import cache

import corpus
import numpy as np
import pandas as pd
from common import publish
from scipy import optimize, stats

from bayescrowd.active.planning import PRIOR_FILE, Pilot, Prior, forecast
from bayescrowd.core.belief import Belief
from bayescrowd.core.problem import Problem
from bayescrowd.experiments.starts import labels_per_item
from bayescrowd.recommended import RECOMMENDED
from bayescrowd.workflow.metrics import scored_items

PILOT, SIZES, DRAWS = 2, (2, 3, 5, 10), 3
KNOWN = {"categories": 100, "ratings": 20}
METRICS = {"categories": "accuracy", "ratings": "mae"}


@cache
def crowd(kind: str, name: str, size: int, draw: int) -> tuple[Problem, Belief]:
    """With one draw, a larger size holds the labels of a smaller one."""
    whole = corpus.tasks(kind)[name].problem()
    problem = whole.take(labels_per_item(whole, size, np.random.default_rng(draw)))
    solver = RECOMMENDED[kind].solver(problem)
    solver.solve(problem)
    return problem, solver.belief


@cache
def trial(kind: str, name: str, draw: int, known: int, pilot: int) -> tuple:
    """The pilot, and the real score at each size that most of the set's items can fill."""
    data, rows = corpus.tasks(kind)[name], {}
    given = data.gold.sample(known, random_state=draw) if known else None
    whole, gold = data.problem(given), scored_items(data, given)
    for size in (n for n in SIZES if n <= np.median(np.diff(whole.starts))):
        problem, perceived = crowd(kind, name, size, draw)
        link = whole.kind.link(replace(problem, known=whole.known), perceived)
        belief = link.belief(link.enough_draws())
        # Items with fewer labels pull the mean below the size.
        labels = np.diff(problem.starts)[~whole.is_known].mean()
        rows[size] = {"labels": labels, "score": belief.scores(*gold)[METRICS[kind]]}
        if size == pilot:
            found = Pilot.of(link, belief, np.random.default_rng(0))
    return found, pd.DataFrame(rows).T


def names(kind: str, least: int = 3) -> list[str]:
    sets = corpus.tasks(kind).items()
    return [name for name, data in sets if np.median(np.diff(data.problem().starts)) >= least]


def designs(kind: str) -> list[tuple[list[str], int, int]]:
    """The sets, known items and labels per item of each kind of pilot."""
    large = [n for n in names(kind) if len(corpus.tasks(kind)[n].gold) >= 2.9 * KNOWN[kind]]
    return [(names(kind), 0, PILOT), (large, KNOWN[kind], PILOT), (names(kind, 5), 0, 5)]


@cache
def departures(kind: str, name: str, known: int, size: int) -> pd.DataFrame:
    """By pilot and other size: what it expects, and what the mean of the draws really gives."""
    pilots, scores = zip(*(trial(kind, name, at, known, size) for at in range(DRAWS)), strict=True)
    mean = sum(scores) / DRAWS
    loss = 1 - mean["score"] if pilots[0].losses.is_error_rate else mean["score"]
    # The fall that, slowed as in a plan, would be the real one.
    real = (loss[size] * np.log(loss / loss[size])).where(loss < loss[size], loss - loss[size])
    labels = mean["labels"].to_numpy()
    return pd.concat(
        pd.DataFrame(
            {
                "level": (loss[size] - each.losses.mean) / each.losses.variance**0.5,
                "real": real,
                "expected": each.changes(labels),
                "reach": each.reach(labels),
            }
        ).drop(size)
        for each in pilots
    )


@cache
def prior_without(kind: str, family: str | None) -> Prior:
    """By maximum likelihood. The level is learned from the pilots of the first design alone."""
    tables = [
        pd.concat(departures(kind, n, *design) for n in sets if corpus.family(n) != family)
        for sets, *design in designs(kind)
    ]
    _, real, expected, reach = pd.concat(tables).to_numpy().T

    def misfit(point: np.ndarray) -> float:
        sd = np.hypot(point[1] * expected, point[2] * reach)
        return -stats.norm.logpdf(real, point[0] * expected, sd).sum()

    gains = optimize.minimize(misfit, [1, 0.5, 0.3], bounds=[(0.05, None)] * 3).x
    return Prior(*np.round([(tables[0]["level"] ** 2).mean() ** 0.5, *gains], 3).tolist())


def checked(kind: str, sets: list[str], known: int, pilot: int) -> pd.DataFrame:
    """By size. For ratings, errors and widths are shares of the real MAE of the pilot."""
    rows = []
    for name in sets:
        prior = prior_without(kind, corpus.family(name))
        trials = [trial(kind, name, draw, known, pilot) for draw in range(DRAWS)]
        usual = sum(real["score"] for _, real in trials) / DRAWS
        for each, real in trials:
            sizes = real["labels"].round(2).to_numpy()
            table = forecast(each, sizes, prior, np.random.default_rng(0)).loc[sizes]
            table, change = table.set_axis(real.index), usual - usual[pilot]
            unit = 1 if each.losses.is_error_rate else usual[pilot]
            columns = {
                "error": (table["mean"] - real["score"]).abs() / unit,
                "width": (table["upper"] - table["lower"]) / unit,
                "coverage": real["score"].between(table["lower"], table["upper"]),
                "real change": change / unit,
                "its error": (table["change"] - change).abs() / unit,
                "its coverage": change.between(table["change_lower"], table["change_upper"]),
            }
            rows.append(pd.DataFrame(columns).astype(float))
    by_size = pd.concat(rows).groupby(level=0)
    table = by_size.mean()
    table.loc[pilot, "real change":] = np.nan
    table.insert(0, "sets", by_size.size() // DRAWS)
    return table.rename(lambda n: f"pilot of {pilot}{f', {known} known' * bool(known)}: at {n}")


def main() -> None:
    priors = {metric: prior_without(kind, None)._asdict() for kind, metric in METRICS.items()}
    PRIOR_FILE.write_text(json.dumps(priors, indent=2) + "\n", "utf-8")
    for kind in METRICS:
        table = pd.concat(checked(kind, *design) for design in designs(kind))
        publish(f"plan {kind}", table, {"sets": ".0f"})


if __name__ == "__main__":
    main()
