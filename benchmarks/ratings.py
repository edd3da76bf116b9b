"""Accuracy, coverage, mixing and speed of the rating models: python benchmarks/ratings.py

Prints Markdown tables. The public sets come from `bc.datasets`.
"""

import argparse
import resource
import time
import warnings

import numpy as np
import pandas as pd

import bayescrowd as bc
from bayescrowd.inference.convergence import worst_rhat

EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
AFFECT = [f"affect-{emotion}" for emotion in EMOTIONS]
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
        "largest R-hat": max(worst_rhat(each.values) for each in sampled.trace.posterior.values()),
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


def speed() -> str:
    """One million simulated ratings."""
    data = bc.datasets.simulate_ratings(200_000, 2_000).data
    started = time.perf_counter()
    bc.MCBS().fit(data, progress=False)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return f"MCBS().fit on 1M ratings: {seconds:.1f} s; the process peaked at {peak:.2f} GB."


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n\n| | {' | '.join(table.columns)} |\n|{' --- |' * (table.shape[1] + 1)}")
    for name, row in table.iterrows():
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in row)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--repeats", type=int, default=10, help="choices of known items, and crowds"
    )
    repeats = parser.parse_args().repeats
    # R-hat is a column below, and movie-reviews has five answers just off its scale.
    warnings.simplefilter("ignore", bc.ConvergenceWarning)
    warnings.simplefilter("ignore", bc.DataWarning)
    sets = {name: bc.datasets.load(name) for name in [*AFFECT, "movie-reviews"]}

    show("Simulated crowds: MAE as a share of the plain mean's", simulated(repeats))
    print(f"\n{speed()}")
    table = pd.DataFrame({name: accuracy(data) for name, data in sets.items()}).T
    table.loc["mean of the six affect sets"] = table.loc[AFFECT].mean()
    show("Public sets: MAE as a share of the plain mean's", table)
    table = pd.DataFrame({name: with_a_fifth_known(data, repeats) for name, data in sets.items()}).T
    table.loc["mean"] = table.mean()
    show("Public sets with a fifth of gold known: 90% intervals", table)


if __name__ == "__main__":
    main()
