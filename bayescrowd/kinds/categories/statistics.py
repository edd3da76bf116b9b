"""What predictive checks of categories look at."""

import numpy as np

from bayescrowd.core.peers import Peers
from bayescrowd.core.problem import Problem
from bayescrowd.core.statistics import DEPENDENT, ByAnnotator, ByPair, Statistic
from bayescrowd.kernels import compiled

_TRY_HARD_ITEMS = "If the model has no item difficulty, try bc.HardItems()."


def statistics(problem: Problem) -> dict[str, Statistic]:
    peers, size = Peers(problem), problem.n_classes
    counts = np.diff(problem.starts)
    most = int(np.quantile(counts[counts > 0], 0.99, method="higher"))
    everyone, overlapping = ByAnnotator(problem), ByAnnotator(problem, peers.count)
    pairs = ByPair(problem)

    return {
        "votes_per_item": Statistic(
            "Items with this many votes for the class",
            {"class": problem.classes, "votes": np.arange(most + 1)},
            lambda label: _votes(problem.starts, label.astype(np.int32, copy=False), size, most),
            "Items differ in how hard they are in a way that the model misses, so its "
            "probabilities may be too sure. If the model has no item difficulty, compare it with "
            "bc.HardItems() or bc.GLAD().",
        ),
        "pairwise_agreement": Statistic(
            "Share of their common items on which two annotators agree",
            pairs.coords,
            lambda label: pairs.mean(label[pairs.first] == label[pairs.second]),
            f"{DEPENDENT}. {_TRY_HARD_ITEMS}",
        ),
        "annotator_agreement": Statistic(
            "Share of others' labels that agree with the annotator's",
            overlapping.coords,
            lambda label: overlapping.mean(peers.matches(label)),
            "The model misjudges how often annotators agree with the rest. Try a prior that lets "
            f"them differ more. {_TRY_HARD_ITEMS}",
        ),
        "label_use": Statistic(
            "Share of the annotator's labels in the class",
            everyone.coords | {"class": problem.classes},
            lambda label: everyone.shares(label, size),
            "Annotators favour classes in a way that the model misses, or were given different "
            "kinds of item. Try a model with a full confusion matrix, such as bc.IBCC().",
        ),
    }


@compiled
def _votes(starts: np.ndarray, label: np.ndarray, size: int, most: int) -> np.ndarray:
    """How many labelled items have each number of votes, by class."""
    table, votes, items = np.zeros((size, most + 1), np.int64), np.zeros(size, np.int64), 0
    for i in range(len(starts) - 1):
        items += starts[i + 1] > starts[i]
        for n in range(starts[i], starts[i + 1]):
            votes[label[n]] += 1
        # A class is counted at its first label. Its others fall in column 0, which is set below.
        for n in range(starts[i], starts[i + 1]):
            table[label[n], min(votes[label[n]], most)] += 1
            votes[label[n]] = 0
    for k in range(size):
        table[k, 0] = items - table[k, 1:].sum()
    return table
