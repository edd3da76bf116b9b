"""Accuracy, coverage and mixing for ratings. No task's own family is in the link's prior."""

import corpus
import numpy as np
import pandas as pd
from common import publish
from link_prior_ratings import learn

import bayescrowd as bc
from bayescrowd.inference.convergence import worst_rhats
from bayescrowd.kinds.ratings.link import RatingLink
from bayescrowd.modelling.effort import fit_by_size
from bayescrowd.recommended import RECOMMENDED

REPEATS, MOST_KNOWN = 10, 100
CROWDS = {
    "alike": {"ordinary": 1},
    "a fifth experts": {"expert": 1, "ordinary": 4},
    "all biased": {"biased": 1},
    "30% spammers": {"spammer": 3, "ordinary": 7},
    "30% adversaries": {"adversary": 3, "ordinary": 7},
}
POINT_FITS = {"median": bc.Median(), "M-CBS, paper": bc.MCBS.paper(), "M-CBS": bc.MCBS()}


class Task:
    """One public task, with `aggregate`'s first stage and the prior of the other families."""

    def __init__(self, name: str, data: bc.Annotations) -> None:
        self.data, self.gold, self.prior = data, data.gold, learn(corpus.family(name))
        # `aggregate` itself would ask for a scale where amounts are whole numbers.
        self.crowd = fit_by_size(RECOMMENDED["ratings"], data, None, seed=0, progress=False)
        self.plain = bc.Mean().fit(data)
        self.fifth = min(round(len(self.gold) / 5), MOST_KNOWN)

    def linked(self, known: pd.Series, shift: float = 0, stretch: float = 1) -> dict[str, float]:
        """Scores on the other items, with the truth as ``shift + stretch * gold``."""
        problem, rest = self.data.problem(shift + stretch * known), self.gold.drop(known.index)
        link = RatingLink(problem, self.crowd.belief, self.prior)
        belief = link.belief(link.sample(np.random.default_rng(0)))
        found = belief.scores(problem.items.get_indexer(rest.index), shift + stretch * rest.values)
        plain = abs(stretch) * bc.evaluate(self.plain, rest)["mae"]
        warns = any(True for _ in link.findings())
        return {"share": found["mae"] / plain, "coverage": found["coverage"], "warns": warns}

    def with_known(self, count: int, among: pd.Index | None = None, **line: float) -> pd.Series:
        """Averaged over random choices. `none` is the share on the same items with none known."""
        pool, rows = self.gold if among is None else self.gold[among], []
        link = RatingLink(self.data.problem(), self.crowd.belief, self.prior)
        error = abs(
            pd.Series(link.belief(link.sample(np.random.default_rng(0))).mean, self.data.items)
            - self.gold
        )
        for seed in range(REPEATS):
            known = pool.sample(count, random_state=seed)
            plain = bc.evaluate(self.plain, self.gold.drop(known.index))["mae"]
            rows.append(
                self.linked(known, **line) | {"none": error.drop(known.index).mean() / plain}
            )
        return pd.DataFrame(rows).mean()

    def accuracy(self) -> dict[str, float]:
        plain, fifth = bc.evaluate(self.plain)["mae"], self.with_known(self.fifth)
        fits = {name: model.fit(self.data) for name, model in POINT_FITS.items()}
        shares = {
            n: bc.evaluate(f)["mae"] / plain for n, f in (fits | {"crowd": self.crowd}).items()
        }
        linked = self.linked(self.gold.iloc[:0])
        return shares | {
            "aggregate": linked["share"],
            "coverage": linked["coverage"],
            "a fifth known": fifth["share"],
            "its coverage": fifth["coverage"],
            "largest R-hat": max(worst_rhats(self.crowd.idata).values()),
        }

    def kinds_of_known(self) -> dict[str, pd.Series]:
        """Unrepresentative items are drawn from the most extreme quarter."""
        error, quarter = abs(self.plain.consensus["mean"] - self.gold), -(-len(self.gold) // 4)
        return {f"{count} at random": self.with_known(count) for count in (1, 3, 5, 10)} | {
            "a fifth at random": self.with_known(self.fifth),
            "a fifth, easy": self.with_known(self.fifth, error.nsmallest(quarter).index),
            "a fifth, low": self.with_known(self.fifth, self.gold.nsmallest(quarter).index),
            "a fifth, high": self.with_known(self.fifth, self.gold.nlargest(quarter).index),
            "5, as 500 + 12 x": self.with_known(5, shift=500, stretch=12),
            "a fifth, as 500 + 12 x": self.with_known(self.fifth, shift=500, stretch=12),
            "a fifth, as x / 100": self.with_known(self.fifth, stretch=0.01),
        }


def summed_up(tasks: pd.DataFrame) -> dict[str, float]:
    return {
        "MAE share": tasks["share"].mean(),
        "with none known": tasks["none"].mean(),
        "worst task's ratio": (tasks["share"] / tasks["none"]).max(),
        "coverage": tasks["coverage"].mean(),
        "share that warn": tasks["warns"].mean(),
    }


def with_wild_answers(data: bc.Annotations, seed: int) -> bc.Annotations:
    """The same ratings, but 8% of them drawn evenly from the scale."""
    rng, frame = np.random.default_rng(seed), data.frame.copy()
    wild = rng.random(len(frame)) < 0.08
    frame.loc[wild, "label"] = rng.uniform(*data.scale, wild.sum())
    return bc.Annotations(frame, gold=data.gold, scale=data.scale)


def with_low_truths_and_spammers(data: bc.Annotations, seed: int) -> bc.Annotations:
    """The same ratings on a scale twice as long, from which 30% of annotators pick evenly."""
    frame, scale = data.frame.copy(), (0, 2 * data.scale[1])
    spam = frame["annotator"].isin(data.annotators[: round(0.3 * len(data.annotators))])
    frame.loc[spam, "label"] = np.random.default_rng(seed).uniform(*scale, spam.sum())
    return bc.Annotations(frame, gold=data.gold, scale=scale)


def shares_of_the_mean(data: bc.Annotations) -> dict[str, float]:
    plain, crowd = bc.evaluate(bc.Mean().fit(data))["mae"], bc.RatingFactors().fit(data)
    fits = {name: model.fit(data) for name, model in POINT_FITS.items()}
    fits |= {"RatingFactors": crowd, "with the link": bc.calibrate(crowd)}
    return {name: bc.evaluate(fit)["mae"] / plain for name, fit in fits.items()}


def simulated(crowds: int) -> pd.DataFrame:
    """200 items, 20 annotators and 5 ratings an item, averaged over seeds."""
    made = {
        name: [bc.datasets.simulate_ratings(crowd=crowd, seed=seed).data for seed in range(crowds)]
        for name, crowd in CROWDS.items()
    }
    changes = {
        "8% wild answers": with_wild_answers,
        "30% spammers, low truths": with_low_truths_and_spammers,
    }
    made |= {name: list(map(each, made["alike"], range(crowds))) for name, each in changes.items()}
    return pd.DataFrame(
        {name: pd.DataFrame(map(shares_of_the_mean, sets)).mean() for name, sets in made.items()}
    ).T


def main() -> None:
    publish("ratings-simulated", simulated(REPEATS))
    rows, kinds = {}, {}
    for name, data in corpus.tasks("ratings").items():
        task = Task(name, data)
        rows[name], kinds[name] = task.accuracy(), pd.DataFrame(task.kinds_of_known()).T
    table = pd.DataFrame(rows).T
    table.loc["**mean**"] = table.mean()
    publish("ratings", table)
    by_kind = pd.concat(kinds).groupby(level=1, sort=False)
    publish("ratings-known", pd.DataFrame({name: summed_up(each) for name, each in by_kind}).T)


if __name__ == "__main__":
    main()
