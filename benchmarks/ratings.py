"""Accuracy, coverage and mixing of the rating models."""

import numpy as np
import pandas as pd
from common import AFFECT, RATED, load, publish

import bayescrowd as bc
from bayescrowd.inference.convergence import worst_rhat

REPEATS = 10
CROWDS = {
    "alike": {"ordinary": 1},
    "a fifth experts": {"expert": 1, "ordinary": 4},
    "all biased": {"biased": 1},
    "30% spammers": {"spammer": 3, "ordinary": 7},
    "30% adversaries": {"adversary": 3, "ordinary": 7},
}
POINT_FITS = {
    "median": bc.Median(),
    "paper": bc.MCBS.paper(),
    "Normal noise": bc.MCBS(tails=None),
    "fit": bc.MCBS(),
}


def mae(fit: bc.Fit) -> float:
    return bc.evaluate(fit)["mae"]


def shares_of_the_mean(data: bc.Annotations) -> dict[str, float]:
    """The plain mean's MAE, and each model's as a share of it."""
    plain = mae(bc.Mean().fit(data))
    shares = {name: mae(model.fit(data)) / plain for name, model in POINT_FITS.items()}
    return {"MAE of the mean": plain} | shares


def accuracy(data: bc.Annotations) -> dict[str, float]:
    """Without known items."""
    row, sampled = shares_of_the_mean(data), bc.MCBS().sample(data, progress=False)
    return row | {
        "sample": mae(sampled) / row["MAE of the mean"],
        "coverage": bc.evaluate(sampled)["coverage"],
        "largest R-hat": max(worst_rhat(each.values) for each in sampled.posterior.values()),
    }


def with_a_fifth_known(data: bc.Annotations, splits: int) -> pd.Series:
    """Scores on the other items, averaged over random choices of the known ones."""
    rows, model = [], bc.MCBS()
    for seed in range(splits):
        known = data.gold.sample(frac=0.2, random_state=seed)
        plain = mae(bc.Mean().fit(data, known))
        fitted = bc.evaluate(model.fit(data, known))
        sampled = bc.evaluate(model.sample(data, known, draws=300, chains=2, progress=False))
        moved = bc.evaluate(model.fit(data, 500 + 12 * known), 500 + 12 * data.gold)
        rows.append(
            {
                "MAE share, fit": fitted["mae"] / plain,
                "MAE share, sample": sampled["mae"] / plain,
                "coverage, fit": fitted["coverage"],
                "coverage, sample": sampled["coverage"],
                "coverage, fit, gold as 500 + 12 x": moved["coverage"],
            }
        )
    return pd.DataFrame(rows).mean()


def with_wild_answers(data: bc.Annotations, seed: int) -> bc.Annotations:
    """The same ratings, but 8% of them drawn evenly from the scale."""
    rng, frame = np.random.default_rng(seed), data.frame.copy()
    wild = rng.random(len(frame)) < 0.08
    frame.loc[wild, "label"] = rng.uniform(*data.scale, wild.sum())
    return bc.Annotations(frame, gold=data.gold, scale=data.scale)


def simulated(crowds: int) -> pd.DataFrame:
    """200 items, 20 annotators and 5 ratings an item, averaged over seeds."""
    made = {
        name: [bc.datasets.simulate_ratings(crowd=crowd, seed=seed).data for seed in range(crowds)]
        for name, crowd in CROWDS.items()
    }
    made["8% wild answers"] = list(map(with_wild_answers, made["alike"], range(crowds)))
    return pd.DataFrame(
        {name: pd.DataFrame(map(shares_of_the_mean, sets)).mean() for name, sets in made.items()}
    ).T


def main() -> None:
    publish("ratings-simulated", simulated(REPEATS))
    table = pd.DataFrame({name: accuracy(load(name)) for name in RATED}).T
    table.loc["**mean of the affect sets**"] = table.loc[AFFECT].mean()
    publish("ratings", table)
    table = pd.DataFrame({name: with_a_fifth_known(load(name), REPEATS) for name in RATED}).T
    table.loc["**mean**"] = table.mean()
    publish("ratings-known", table)


if __name__ == "__main__":
    main()
