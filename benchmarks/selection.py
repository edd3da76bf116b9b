"""How few labels each strategy needs, and whether items that are settled are right.

For each family of sets, the candidate with the best accuracy at two and three labels an item on the
other families is scored on that family. This shows what choosing a default is worth on new sets.
"""

import sys
from dataclasses import dataclass

import corpus
import numpy as np
import pandas as pd
from common import VENANZI, publish

import bayescrowd as bc
from bayescrowd.active.pools import Pool
from bayescrowd.kinds.categories.belief import credit, row_maxima
from bayescrowd.workflow.metrics import scored_items

FOURTEEN = [
    *("leaves6", "leaves9", "income94", "snow-temp", "ducks", "eastpolitics", "duchenne"),
    *("objects-sketch", "objects-stylized", "llmbar", "dog", "rte", "web", "bluebird"),
]
RANDOM = bc.Strategy("random", "random")


@dataclass(frozen=True)
class MildDiscount(bc.Strategy):
    def item_scores(self, state: bc.State, pool: Pool, items: np.ndarray) -> np.ndarray:
        return super().item_scores(state, pool, items) / (1 + state.counts[items] / 10)


DEFAULT = "discounted-entropy + informative (default)"
CANDIDATES = {
    DEFAULT: None,
    "entropy / (1 + labels / 10) + informative": MildDiscount("entropy", "informative"),
    "discounted-entropy + best": bc.Strategy("discounted-entropy", "best"),
    "information gain": bc.InformationGain(),
    "random + random": RANDOM,
}


def runs_for(data: bc.Annotations) -> int:
    """Small sets are noisier, and cheaper."""
    return int(np.clip(4000 / len(data.items), 2, 20))


def on_one_set(data: bc.Annotations, strategy: object, to_the_vote: bool) -> dict[str, float]:
    """A share that is never reached counts as all the labels."""
    items, votes = len(data.items), bc.evaluate(bc.MajorityVote().fit(data))["accuracy"]
    for budget in (3 * items, min(6 * items, len(data))):
        result = bc.replay(data, None, strategy, runs_for(data), budget, progress=False)
        share = bc.labels_to_reach(result, votes - 0.005)["share"]
        if share <= 1 or not to_the_vote:
            break
    accuracy = result["accuracy"].mean("run")
    found = {f"at {n}": float(accuracy.sel(annotations=n * items)) for n in (2, 3)}
    return found | {"vote on all": votes, "share to match it": share if share <= 1 else 1}


def categories() -> None:
    sets = corpus.tasks("categories")
    tables = {
        title: pd.DataFrame(
            {
                name: on_one_set(sets[name], strategy, title == DEFAULT and name in VENANZI)
                for name in (*VENANZI, *FOURTEEN)
            }
        ).T
        for title, strategy in CANDIDATES.items()
    }
    merit = pd.DataFrame({title: at["at 2"] + at["at 3"] for title, at in tables.items()})
    families = merit.index.map(corpus.family)
    winners = {n: merit[families != corpus.family(n)].mean().idxmax() for n in merit.index}
    print(pd.Series(winners).value_counts())
    chosen = pd.DataFrame({name: tables[title].loc[name] for name, title in winners.items()}).T
    blind = tables["random + random"]
    rows = {
        title: {
            "the seven, at 2": table.loc[VENANZI, "at 2"].mean(),
            "the seven, at 3": table.loc[VENANZI, "at 3"].mean(),
            "the 14, at 2": table.loc[FOURTEEN, "at 2"].mean(),
            "the 14, at 3": table.loc[FOURTEEN, "at 3"].mean(),
            "worst gap to random, at 3": (table - blind)["at 3"].min(),
        }
        for title, table in (tables | {"**chosen without the family**": chosen}).items()
    }
    publish("strategies", pd.DataFrame(rows).T)
    table = tables[DEFAULT]
    table.insert(2, "random at 3", blind["at 3"])
    table.loc[FOURTEEN, "share to match it"] = np.nan
    means = {"**the seven**": table.loc[VENANZI].mean(), "**the 14**": table.loc[FOURTEEN].mean()}
    publish("default-strategy", pd.concat([table, pd.DataFrame(means).T]))


def ratings() -> None:
    """The runs are paired, since with one seed both strategies start from the same labels."""
    rows, model = {}, bc.RatingFactors()
    for name, data in corpus.tasks("ratings").items():
        items = len(data.items)
        ours, blind = (
            bc.replay(data, model, each, runs_for(data), 3 * items, every=items, progress=False)
            for each in (None, RANDOM)
        )
        rows[name] = {}
        for n in (2, 3):
            mae, base = (each["mae"].sel(annotations=n * items) for each in (ours, blind))
            ratio = (mae / base.mean()).to_series()
            error = (ratio - (base / base.mean()).to_series()).sem()
            rows[name] |= {f"at {n}": ratio.mean(), f"its error at {n}": error}
    table = pd.DataFrame(rows).T
    table.loc["**mean**"] = table[["at 2", "at 3"]].mean()
    publish("rating-strategies", table)


def settled(data: bc.Annotations) -> dict[str, float]:
    run = bc.ReplayRun(data, stop=(stop := bc.MinConfidence(0.95)))
    run.advance(len(data))
    items, truth = scored_items(data, None)
    chances, met = run.state.belief.probabilities[items], stop.met(run.state, items)
    return {
        "labels used": run.labels / len(data),
        "settled": met.mean(),
        "given up": (~met & ~stop.wants(run.state, items)).mean(),
        "settled and right": credit(chances, truth) @ met / len(met),
        "confidence": row_maxima(chances) @ met / len(met),
    }


def stopping() -> None:
    """Each set counts the same, so a set counts among the settled by the share that it settles."""
    sets = corpus.tasks("categories")
    table = pd.DataFrame({name: settled(data) for name, data in sets.items()}).T
    table.loc["**all**"] = table.mean()
    table["right when settled"] = table.pop("settled and right") / table["settled"]
    table["their confidence"] = table.pop("confidence") / table["settled"]
    print("Mean over the sets:", table["right when settled"][:-1].mean())
    publish("stopping", table)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("categories", "ratings", "stopping"):
        globals()[part]()
