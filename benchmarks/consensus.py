"""Accuracy and calibration on the 34 public sets with gold, beside Crowd-Kit's models.

The link's prior is always the one learned without the scored set's family.
"""

from functools import cache, partial

import corpus
import numpy as np
import pandas as pd
import peers
from common import DOCS, WITH_GOLD, publish
from link_categories import SETS, crowd, gold, held_out_prior, link

import bayescrowd as bc
from bayescrowd.kinds.categories.belief import ClassBelief, credit, row_maxima, shares

CROWDS = {
    "ordinary": {"crowd": {"ordinary": 1}},
    "mixed": {},
    "40% spammers": {"crowd": {"ordinary": 6, "spammer": 4}},
    "20% adversaries": {"crowd": {"ordinary": 8, "adversary": 2}},
    "one class in ten": {"classes": 2, "prevalence": [9, 1]},
    "20% hard items": {"hard": 0.2},
    "12 classes": {"classes": 12},
}
METRICS = ["accuracy", "log_loss", "ece"]
FURTHER = ("chexpert", "ecg", "crowdtruth-medical", "slr-screening")
NONE_KNOWN, ENOUGH_GOLD = np.arange(0), 290
CHOICES = (
    "at random",
    "balanced by class",
    "most agreed on",
    "the vote is right",
    "the vote is right, but for 3",
    "one class",
    "one class, but for 3",
)


@cache
def aggregated(name: str) -> tuple[ClassBelief, tuple[str, ...]]:
    """The first stage's belief, and all the warnings."""
    fit = bc.aggregate(SETS[name], progress=False)
    return fit.crowd.belief, fit.warnings


def linked(name: str) -> np.ndarray:
    held_out = link(name, aggregated(name)[0], held_out_prior(name), NONE_KNOWN)
    return held_out.belief({}).probabilities


def smoothed_votes(name: str) -> np.ndarray:
    return shares(SETS[name].problem().votes() + 0.5 / len(SETS[name].classes))


METHODS = {
    "aggregate": linked,
    "fit.crowd": lambda name: aggregated(name)[0].probabilities,
    "HardItems": lambda name: crowd(bc.HardItems(), name).probabilities,
    "votes": smoothed_votes,
} | {f"CK {peer}": partial(peers.probabilities, peer) for peer in peers.PEERS}


def score(method: str, name: str) -> dict[str, float]:
    if (table := METHODS[method](name)) is None:
        return {}
    return ClassBelief(probabilities=table, prevalence=table.mean(axis=0)).scores(*gold(name))


def real() -> None:
    found = {each: pd.DataFrame([score(each, n) for n in SETS], SETS, METRICS) for each in METHODS}
    rows = {}
    for method, table in found.items():
        gap = (table["accuracy"] - found["votes"]["accuracy"]).dropna()
        rows[method] = {
            "sets": len(gap),
            **table.mean().set_axis(["accuracy", "log loss", "ECE"]),
            "aggregate's accuracy there": found["aggregate"]["accuracy"][gap.index].mean(),
            "first 11": table["accuracy"][WITH_GOLD].mean(skipna=False),
            "sets 2 points below the vote": (gap < -0.02).sum(),
            "worst gap": gap.min(),
        }
    publish(
        "consensus", pd.DataFrame(rows).T, {"sets": ".0f", "sets 2 points below the vote": ".0f"}
    )
    cell = "{accuracy:.3f} / {log_loss:.2f}".format
    by_set = {
        method: {name: cell(**row) for name, row in table.dropna().iterrows()}
        for method, table in found.items()
    }
    publish("consensus by set", pd.DataFrame(by_set))
    warned = {name: each[0].split(". ")[0] for name in SETS if (each := aggregated(name)[1])}
    warned["**sets with a warning**"] = f"{len(warned)} of {len(SETS)}"
    publish("consensus warnings", pd.Series(warned).to_frame("warning"))
    shown = ("aggregate", "fit.crowd", "votes", "CK DawidSkene")
    figure = bc.plots.calibration({method: pooled(method) for method in shown})
    figure.savefig(DOCS / "images" / "reliability.png", dpi=110)


def pooled(method: str) -> bc.Fit:
    """All the sets' items as one fit, in which class 0 stands for each item's consensus."""
    tables = [(METHODS[method](name)[gold(name)[0]], gold(name)[1]) for name in SETS]
    confidence = np.concatenate([row_maxima(table) for table, _ in tables])
    chance = np.concatenate([credit(*each) for each in tables])
    wrong = pd.Series(np.random.default_rng(0).random(len(chance)) >= chance, dtype=int)
    size = max(len(data.classes) for data in SETS.values())
    empty = pd.DataFrame(columns=["item", "annotator", "label"])
    data = bc.Annotations(empty, gold=wrong, classes=range(size), items=wrong.index)
    fit, rest = bc.VoteDistribution().fit(data), (1 - confidence) / (size - 1)
    table = np.column_stack([confidence, *[rest] * (size - 1)])
    fit.idata["belief"]["probabilities"].values[:] = table
    return fit


def choose(name: str, how: str, count: int, seed: int) -> np.ndarray:
    """Positions among the gold items."""
    order = np.random.default_rng(seed).permutation(len(gold(name)[0]))
    at, truth = (each[order] for each in gold(name))
    votes = smoothed_votes(name)[at]
    rank = np.zeros(len(at))
    if how == "balanced by class":
        rank = pd.Series(truth).groupby(truth).cumcount().to_numpy()
    elif how == "most agreed on":
        rank = -row_maxima(votes)
    elif how != "at random":
        odd = truth != truth[0] if how.startswith("one class") else credit(votes, truth) < 1
        rank = np.where(odd & (odd.cumsum() <= 3 * how.endswith("for 3")), -1, odd)
        count = min(count, (~odd).sum() // 2)
    return order[np.argsort(rank, kind="stable")[:count]]


def with_known(how: str, count: int, repeats: int, least_gold: int = ENOUGH_GOLD) -> dict:
    """Scores on the other gold items, and their changes from having none known."""
    rows = []
    for name in (name for name in SETS if len(gold(name)[0]) >= least_gold):
        model = name, aggregated(name)[0], held_out_prior(name)
        plain = link(*model, NONE_KNOWN).belief({})
        for seed in range(repeats):
            some = choose(name, how, count, seed)
            taught, rest = link(*model, some), [np.delete(each, some) for each in gold(name)]
            after, before = (pd.Series(b.scores(*rest)) for b in (taught.belief({}), plain))
            change = (after - before).add_suffix(" change")
            rows.append({"set": name, **after, **change, "warns": any(taught.findings())})
    by_set = pd.DataFrame(rows).groupby("set").mean()
    means = by_set.mean().rename(lambda name: name.replace("_", " ").replace("ece", "ECE"))
    return {
        "sets": len(by_set),
        **means[["accuracy", "log loss", "ECE", "accuracy change", "log loss change"]],
        "worst set's accuracy change": by_set["accuracy change"].min(),
        "share with a finding": means["warns"],
    }


def known_items() -> None:
    curve = {n: with_known("at random", n, 10 if n == 100 else 3) for n in (0, 10, 30, 100, 200)}
    curve[300] = with_known("at random", 300, 3, least_gold=400)
    publish("known items", pd.DataFrame(curve).T, {"sets": ".0f"})
    chosen = pd.DataFrame({how: with_known(how, 100, 3) for how in CHOICES}).T
    publish("chosen known items", chosen.iloc[:, 4:])


def further() -> None:
    """Sets that are not among the 34. Each question is fitted alone."""
    rows = {}
    for name in FURTHER:
        found = []
        for data in corpus.questions(name, "categories").values():
            fits = bc.aggregate(data, progress=False), bc.calibrate(bc.MajorityVote().fit(data))
            found.append(pd.concat([bc.evaluate(fit)[METRICS] for fit in fits]).to_numpy())
        rows[name] = [len(found), *np.mean(found, axis=0)]
    titles = ["accuracy", "log loss", "ECE"]
    columns = ["questions", *titles, *(f"linked votes: {each}" for each in titles)]
    publish("further sets", pd.DataFrame(rows, columns).T, {"questions": ".0f"})


def simulated() -> None:
    def fits(data: bc.Annotations) -> dict[str, bc.Fit]:
        fit = bc.aggregate(data, progress=False)
        others = {"IBCC": bc.IBCC().fit(data), "vote shares": bc.VoteDistribution().fit(data)}
        return {"aggregate": fit, "fit.crowd": fit.crowd} | others

    rows, cell = {}, "{accuracy:.3f} / {log_loss:.3f} / {ece:.3f}".format
    for name, settings in CROWDS.items():
        simulate = partial(bc.datasets.simulate_categories, 600, 30, 5, **settings)
        runs = [fits(simulate(seed=seed).data) for seed in range(3)]
        rows[name] = {
            method: cell(**sum(bc.evaluate(run[method]) for run in runs) / len(runs))
            for method in runs[0]
        }
    publish("simulated", pd.DataFrame(rows).T)


if __name__ == "__main__":
    real()
    further()
    known_items()
    simulated()
