"""Rates on the public sets, beside ppi-python. Every prior is learned without the set's family."""

from collections.abc import Iterator
from functools import cache

import corpus
import link_categories
import link_prior_ratings
import numpy as np
import pandas as pd
import ppi_py
from common import geometric_mean, publish

import bayescrowd as bc
from bayescrowd.annotations.groups import groups_of
from bayescrowd.core.belief import INTERVAL
from bayescrowd.core.joint import Groups
from bayescrowd.core.link import Link
from bayescrowd.kinds.categories.link import ClassLink
from bayescrowd.kinds.ratings.link import RatingLink

EIGHT = ["triviaqa", "llmbar", "llmjudge", "cebab-stars", "eastpolitics", "zc-us", "sp-2013", "rte"]
SHARED_ERRORS = np.arange(0.3, 0.81, 0.05).round(2)
DRAWS, SAMPLES, GROUP_SAMPLES = 500, 60, 30


class Task:
    """A set, its point fit, and the rates of the items that have gold."""

    def __init__(self, kind: str, name: str) -> None:
        self.name, self.data = name, corpus.tasks(kind)[name]
        self.gold, self.problem = self.data.gold, self.data.problem()
        self.at = self.data.items.get_indexer(self.gold.index)
        self.coded = self.problem.kind.encode(self.gold)

    def link(self, known: pd.Series | None) -> Link:
        raise NotImplementedError

    def options(self) -> dict[str, float]:
        return {}

    def rates(self, truth: np.ndarray, groups: Groups) -> np.ndarray:
        """By draw, group and class, from the gold items' truth by item and draw."""
        scored = groups._replace(codes=groups.codes[self.at])
        totals = np.atleast_3d(self.problem.kind.totals(truth, scored))
        return totals / np.bincount(scored.codes)[:, None]

    def truth(self, by: pd.Series | None = None) -> np.ndarray:
        return self.rates(self.coded[:, None], groups_of(self.problem, by))[0]

    def draws(
        self, known: pd.Series | None, by: pd.Series | None = None, seed: int = 0, **options: float
    ) -> np.ndarray:
        groups = groups_of(self.problem, by)
        joint = self.link(known).joint(groups, **options or self.options())
        blocks = joint.truths(DRAWS, np.random.default_rng(seed))
        return np.concatenate([self.rates(each[self.at], groups) for each in blocks])

    def samples(self, size: int, count: int) -> Iterator[tuple[int, pd.Series]]:
        return ((seed, self.gold.sample(size, random_state=seed)) for seed in range(count))


class Classes(Task):
    def __init__(self, name: str) -> None:
        super().__init__("categories", name)
        self.crowd = link_categories.crowd(bc.Decoys(), name)
        self.followed = 0 if name == "llmjudge" else self.problem.n_classes - 1

    def link(self, known: pd.Series | None) -> Link:
        prior = link_categories.held_out_prior(self.name)
        return ClassLink(self.data.problem(known), self.crowd, prior)

    def options(self) -> dict[str, float]:
        return {"shared_error": shared_error(corpus.family(self.name))}


class Ratings(Task):
    followed = 0

    def __init__(self, name: str) -> None:
        super().__init__("ratings", name)
        self.crowd = bc.RatingFactors().fit(self.data, progress=False).belief

    def link(self, known: pd.Series | None) -> Link:
        prior = link_prior_ratings.learn(corpus.family(self.name))
        return RatingLink(self.data.problem(known), self.crowd, prior)


classes, ratings = cache(Classes), cache(Ratings)


def judged(draws: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """The interval score is the width plus 20 times any miss, which is proper for 90%."""
    lower, upper = np.quantile(draws, INTERVAL, axis=0)
    miss = np.maximum(np.maximum(lower - truth, truth - upper), 0)
    return {
        "squared error": np.mean((draws.mean(axis=0) - truth) ** 2),
        "coverage": np.mean(miss < 1e-12),
        "width": np.mean(upper - lower),
        "interval score": np.mean(upper - lower + 20 * miss),
    }


@cache
def with_none_known() -> pd.DataFrame:
    """By set and sd of the shared error."""
    rows = {}
    for task in map(classes, link_categories.SETS):
        for sd in SHARED_ERRORS:
            rows[task.name, sd] = judged(task.draws(None, shared_error=sd), task.truth())
    return pd.DataFrame(rows).T


@cache
def shared_error(without: str | None) -> float:
    scores = with_none_known()["interval score"].unstack()
    return scores[scores.index.map(corpus.family) != without].mean().idxmin()


def report_none_known() -> None:
    sds = {name: shared_error(corpus.family(name)) for name in link_categories.SETS}
    print(f"SHARED_ERROR: {shared_error(None)}, from {min(sds.values())} to {max(sds.values())}")
    rng, rated = np.random.default_rng(0), list(map(ratings, corpus.tasks("ratings")))

    def alone(task: Task) -> dict[str, float]:
        drawn = task.crowd.draw(DRAWS, rng)[task.at]
        return judged(task.rates(drawn, Groups.whole(task.problem.n_items)), task.truth())

    tables = {
        "34 sets of categories, crowd model alone": [alone(classes(name)) for name in sds],
        "34 sets of categories, `rate`": with_none_known().loc[list(sds.items())],
        "16 tasks of ratings, crowd model alone": list(map(alone, rated)),
        "16 tasks of ratings, `rate`": [judged(each.draws(None), each.truth()) for each in rated],
    }
    table = {}
    for name, rows in tables.items():
        rows = pd.DataFrame(rows)
        if "ratings" in name:
            rows["width"] /= [each.gold.std() for each in rated]
        table[name] = rows[["coverage", "width"]].mean()
    publish("rates with none known", pd.DataFrame(table).T, ".2f")


def peer(task: Task, known: pd.Series) -> dict[str, float]:
    """The known items' own rate, and PPI++ on the vote shares or the mean ratings."""
    is_known, truth = task.gold.index.isin(known.index), task.truth()[0, task.followed]
    votes = task.problem.kind.naive_estimates(task.problem).reshape(task.problem.n_items, -1)
    votes, values = votes[task.at, task.followed], task.coded[is_known]
    values = 1.0 * (values == task.followed if isinstance(task, Classes) else values)
    given = values, votes[is_known], votes[~is_known]
    lower, upper = np.ravel(ppi_py.ppi_mean_ci(*given, alpha=0.1))
    return {
        "own": (values.mean() - truth) ** 2,
        "PPI++": (np.ravel(ppi_py.ppi_mean_pointestimate(*given))[0] - truth) ** 2,
        "PPI++ coverage": lower <= truth <= upper,
        "PPI++ width": upper - lower,
    }


def followed_rate(task: Task, known: pd.Series, seed: int) -> dict[str, float]:
    return judged(task.draws(known, seed=seed)[:, 0, task.followed], task.truth()[0, task.followed])


@cache
def at_random(task: Task, size: int, count: int) -> pd.Series:
    rows = (followed_rate(task, k, seed) | peer(task, k) for seed, k in task.samples(size, count))
    return pd.DataFrame(rows).mean()


def large_ratings() -> list[Task]:
    return [
        ratings(name) for name, data in corpus.tasks("ratings").items() if len(data.gold) >= 500
    ]


def report_worth(name: str, tasks: list[Task], count: int) -> None:
    found = pd.DataFrame({task.name: at_random(task, 100, count) for task in tasks}).T
    table = pd.DataFrame(
        {
            "worth": found["own"] / found["squared error"],
            "worth, PPI++": found["own"] / found["PPI++"],
            "coverage": found["coverage"],
            "coverage, PPI++": found["PPI++ coverage"],
            "width over PPI++'s": found["width"] / found["PPI++ width"],
        }
    )
    table.loc["**mean**"] = geometric_mean(table).mask(table.columns.str[0] == "c", table.mean())
    publish(name, table, ".2f")


def report_groups() -> None:
    summeval = [ratings(name) for name in corpus.tasks("ratings") if name.startswith("summeval")]
    cases = [(classes("triviaqa"), 300), (classes("triviaqa"), 0), (classes("llmbar"), 100)]
    rows = {}
    for task, size in [*cases, *((task, size) for size in (100, 0) for task in summeval)]:
        by, found = corpus.groups(task.name), []
        truth = task.truth(by)[:, task.followed]
        first, second = np.nonzero(truth[:, None] > truth)
        for seed, known in task.samples(size, GROUP_SAMPLES) if size else [(0, None)]:
            draws = task.draws(known, by, seed)[..., task.followed]
            gaps, each = draws[:, first] - draws[:, second], judged(draws, truth)
            each["differences"] = judged(gaps, truth[first] - truth[second])["coverage"]
            found.append(each | {"order": np.mean(gaps.mean(axis=0) > 0)})
        naive = task.problem.kind.naive_estimates(task.problem).reshape(task.problem.n_items, -1)
        naive = pd.Series(naive[:, task.followed], task.data.items).groupby(by).mean().to_numpy()
        found = pd.DataFrame(found).mean()
        rows[f"{task.name}, {size} known"] = {
            "coverage": found["coverage"],
            "width": found["width"],
            "coverage of differences": found["differences"],
            "pairs in order": found["order"],
            "pairs in order, by votes": np.mean(naive[first] > naive[second]),
        }
    publish("rates by group", pd.DataFrame(rows).T, ".2f")


if __name__ == "__main__":
    report_none_known()
    report_worth("worth for categories", list(map(classes, EIGHT)), SAMPLES)
    report_worth("worth for ratings", large_ratings(), SAMPLES)
    report_groups()
