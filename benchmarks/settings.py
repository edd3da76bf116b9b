"""Choose the crowd models' constants and the link's terms with each family of sets left out.

For each family, every candidate is scored on the other families alone, and the winner is then
scored on that family. So the result shows what the choice is worth on sets that it has not seen.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import product

import corpus
import link_categories as classes
import link_prior_ratings
import numpy as np
import pandas as pd
from common import publish

import bayescrowd as bc
from bayescrowd.kinds.categories.link.model import LEARNED
from bayescrowd.kinds.ratings.link import RatingLink
from bayescrowd.modelling.base import Model

DECOYS = [
    *(
        bc.Decoys(floor=floor, decoy_pull=pull, hard_share=hard)
        for floor, pull, hard in product((0.1, 0.15, 0.25), (0.2, 0.4, 0.55), (0.01, 0.3))
    ),
    bc.Decoys(hard_share=0.5),
    *(bc.Decoys(skill=counts) for counts in ((1, 1), (4, 2))),
    *(bc.Decoys(habit=count) for count in (2, 12)),
    *(bc.Decoys(exposure=count) for count in (3, 100)),
    bc.Decoys(copiers=False),
]
FACTORS = [
    bc.RatingFactors(),
    *(bc.RatingFactors(bias_sd=sd) for sd in (0.3, 1.2)),
    *(bc.RatingFactors(slope_sd=sd) for sd in (0.03, 0.3)),
    *(bc.RatingFactors(loading_sd=sd) for sd in (0.05, 0.5)),
    *(bc.RatingFactors(tails=tails) for tails in (4, 30)),
]
RATED = corpus.tasks("ratings")

type Candidate = tuple[Model, str | None]
"""A crowd model, and a term that its link goes without."""


def class_scores(candidate: Candidate, family: str) -> pd.DataFrame:
    """On all the sets, under weights that were learned without a family."""
    (model, without), rows = candidate, {}
    others = [name for name in classes.SETS if corpus.family(name) != family]
    weights = classes.learn_weights(model, others, without)
    prior = LEARNED._replace(weights={"dependent": weights})
    for name in classes.SETS:
        if name in others:
            rows[name] = {"log_loss": classes.log_loss(model, [name], np.array(weights))[0]}
        else:
            rows[name] = classes.scores(name, classes.crowd(model, name), prior, np.arange(0))
    return pd.DataFrame(rows).T[["log_loss", "accuracy", "ece"]]


@cache
def _share_of_the_mean(model: Model, name: str) -> float:
    """With no known item, the link's prior moves no estimate, and only sets the intervals."""
    data = RATED[name]
    crowd = model.fit(data, progress=False).belief
    link = RatingLink(data.problem(), crowd, link_prior_ratings.learn(corpus.family(name)))
    found = pd.Series(link.belief(link.sample(np.random.default_rng(0))).mean, data.items)
    return abs(found - data.gold).mean() / bc.evaluate(bc.Mean().fit(data))["mae"]


def rating_scores(candidate: Candidate, family: str) -> pd.DataFrame:
    shares = {name: _share_of_the_mean(candidate[0], name) for name in RATED}
    return pd.Series(shares).to_frame("MAE share")


def left_out(
    names: list[str], candidates: list[Candidate], scores: Callable[..., pd.DataFrame]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By set, the scores of the default and of the winner. The first column decides."""
    families = pd.Series({name: corpus.family(name) for name in names})
    default, chosen, winners = [], [], Counter()
    for family in families.unique():
        tables, own = {each: scores(each, family) for each in candidates}, families == family
        winner = min(tables, key=lambda each: tables[each][~own].iloc[:, 0].mean())
        default.append(tables[type(winner[0])(), None][own])
        chosen.append(tables[winner][own])
        winners[winner] += 1
    print(*(f"{count} families chose {each}" for each, count in winners.items()), sep="\n")
    return pd.concat(default), pd.concat(chosen)


def main() -> None:
    titles = "the defaults", "chosen without the family"
    candidates = [(model, None) for model in DECOYS]
    candidates += [(bc.Decoys(), term) for term in ("votes", "evidence", "rivals")]
    tables = left_out(list(classes.SETS), candidates, class_scores)
    votes = pd.Series(
        {
            n: bc.evaluate(bc.MajorityVote().fit(data))["accuracy"]
            for n, data in classes.SETS.items()
        }
    )
    rows = [
        {
            "accuracy": each["accuracy"].mean(),
            "log loss": each["log_loss"].mean(),
            "ECE": each["ece"].mean(),
            "first 11": each["accuracy"][list(classes.SETS)[:11]].mean(),
            "sets 2 points below the vote": (each["accuracy"] - votes < -0.02).sum(),
            "worst gap": (each["accuracy"] - votes).min(),
        }
        for each in tables
    ]
    publish("class settings", pd.DataFrame(rows, titles), {"sets 2 points below the vote": ".0f"})
    tables = left_out(list(RATED), [(model, None) for model in FACTORS], rating_scores)
    rows = [
        {"mean": each.mean(), "worst task": each.max(), "movie-reviews": each["movie-reviews"]}
        for each in (table["MAE share"] for table in tables)
    ]
    publish("rating settings", pd.DataFrame(rows, titles))


if __name__ == "__main__":
    main()
