"""A classifier's out-of-fold scores as evidence, beside cleanlab's CROWDLAB."""

from functools import cache

import corpus
import numpy as np
import pandas as pd
from cleanlab import multiannotator
from common import publish
from link_categories import held_out_prior
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bayescrowd as bc
from bayescrowd.kinds.categories.belief import ClassBelief
from bayescrowd.kinds.categories.link import ClassLink

SETS = {"music": "mg", "leaves6": "leaves6", "income94": "income94"}
"""Each with its name among the sets that the link's prior is from."""
REDUNDANCIES, SEEDS = (0, 0.1, 0.2, 0.3, 0.4), 5
HARMFUL = ("noise", "shuffled items", "rotated classes", "two classes swapped", "40% rotated")


class Case:
    """All of a set's labels or one an item, and logistic regressions on its features."""

    def __init__(self, name: str, is_thinned: bool, seed: int) -> None:
        self.name, self.rng = name, np.random.default_rng(seed)
        self.data = self.for_peer = full = corpus.questions(name, "categories", side_data=True)[
            name
        ]
        if is_thinned:
            rows = full.frame.sample(frac=1, random_state=seed)
            rank = rows.groupby("item").cumcount()
            self.data = full.subset(rows.index[rank == 0])
            # CROWDLAB refuses data in which no item has two labels.
            doubled = rows["item"].isin(full.items.to_series().sample(frac=0.1, random_state=seed))
            self.for_peer = full.subset(rows.index[rank <= doubled])
        self.truth, votes = full.classes.get_indexer(full.gold), self.data.problem().votes()
        self.crowd = bc.Decoys().fit(self.data, progress=False).belief
        model = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=500))
        features, folds = pd.get_dummies(full.item_data), KFold(5, shuffle=True, random_state=seed)
        targets = {
            "votes": (votes + self.rng.random(votes.shape) / 2).argmax(1),
            "gold": self.truth,
        }
        self.scores = {
            source: cross_val_predict(model, features, target, cv=folds, method="predict_proba")
            for source, target in targets.items()
        }
        good, size = self.scores["votes"], votes.shape[1]
        rotated = np.roll(good, 1, axis=1)
        harmful = (
            self.rng.dirichlet(np.full(size, 0.3), len(good)),
            self.rng.permutation(good),
            rotated,
            good[:, [1, 0, *range(2, size)]],
            np.where(self.rng.random((len(good), 1)) < 0.4, rotated, good),
        )
        self.scores |= dict(zip(HARMFUL, harmful, strict=True))
        self.scores["only the top class"] = np.eye(size)[good.argmax(axis=1)]

    def judged(self, probabilities: np.ndarray, known: int = 0) -> np.ndarray:
        """Accuracy and log loss."""
        belief = ClassBelief(probabilities=probabilities, prevalence=probabilities.mean(axis=0))
        rest = np.flatnonzero(~self.data.items.isin(self.known(known).index))
        scores = belief.scores(rest, self.truth[rest])
        return np.array([scores["accuracy"], scores["log_loss"]])

    def known(self, count: int) -> pd.Series:
        return self.data.gold.sample(count, random_state=0)

    def ours(self, source: str | None, redundancy: float = 0, known: int = 0) -> np.ndarray:
        problem = self.data.problem(self.known(known) if known else None)
        prior = held_out_prior(SETS[self.name])
        link = ClassLink(problem, self.crowd, prior, self.scores.get(source), redundancy)
        return self.judged(link.belief({}).probabilities, known)

    def crowdlab(self, source: str) -> np.ndarray:
        """Its consensus gives the accuracy. Only a private function gives its probabilities."""
        problem, scores = self.for_peer.problem(), self.scores[source]
        wide = np.full((problem.n_items, problem.n_annotators), np.nan)
        wide[problem.item, problem.annotator] = problem.label
        wide = wide[:, problem.workloads > 0]
        table = multiannotator.get_label_quality_multiannotator(
            wide, scores, return_detailed_quality=False, return_annotator_stats=False, verbose=False
        )["label_quality"]
        labels, counts, agreement = (
            table[name].to_numpy()
            for name in ("consensus_label", "num_annotations", "annotator_agreement")
        )
        probabilities = multiannotator._get_post_pred_probs_and_weights(
            wide, labels, scores, counts, agreement, verbose=False
        )[0]
        return np.array([np.mean(labels == self.truth), self.judged(probabilities)[1]])


@cache
def cases(name: str, is_thinned: bool) -> list[Case]:
    return [Case(name, is_thinned, seed) for seed in range(SEEDS)]


@cache
def redundancy(without: str | None) -> float:
    """What keeps the log loss lowest in the case that gains least from the votes' classifier."""

    def worst(value: float) -> float:
        return max(
            sum(case.ours("votes", value)[1] - case.ours(None)[1] for case in cases(name, one))
            for name in SETS.keys() - {without}
            for one in (True, False)
        )

    return min(REDUNDANCIES, key=worst)


def main() -> None:
    print("REDUNDANCY:", {without: redundancy(without) for without in (None, *SETS)})
    tables: dict[str, dict] = {"votes": {}, "gold": {}, "harm": {}}
    for name, is_thinned in ((name, one) for name in SETS for one in (True, False)):
        row, found = f"{name}, {'one label' if is_thinned else 'all labels'}", []
        for case, value in ((case, redundancy(name)) for case in cases(name, is_thinned)):
            each = {source: case.ours(source, value) for source in (None, *case.scores)}
            each |= {("peer", source): case.crowdlab(source) for source in ("votes", "gold")}
            each |= {("known", source): case.ours(source, value, 100) for source in (None, "gold")}
            found.append(each)
        mean = {key: np.mean([each[key] for each in found], axis=0) for key in found[0]}
        text = {key: "{:.3f} / {:.2f}".format(*each) for key, each in mean.items()}
        for source in ("votes", "gold"):
            columns = {"no scores": None, "`predictions=`": source, "CROWDLAB": ("peer", source)}
            if source == "gold":
                columns |= {"100 known": ("known", None), "100 known and scores": ("known", source)}
            tables[source][row] = {column: text[key] for column, key in columns.items()}
        tables["harm"][row] = {
            source: 100 * (mean[source][0] - mean[None][0])
            for source in (*HARMFUL, "only the top class")
        }
    for name, rows in tables.items():
        publish(f"predictions, {name}", pd.DataFrame(rows).T, "+.1f")


if __name__ == "__main__":
    main()
