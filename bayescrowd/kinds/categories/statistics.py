"""What predictive checks of categories look at."""

import numpy as np

from bayescrowd.core.peers import Peers
from bayescrowd.core.problem import Problem
from bayescrowd.core.statistics import DEPENDENT, ByAnnotator, ByPair, Statistic

_TRY_HARD_ITEMS = "If the model has no item difficulty, try bc.HardItems()."


def statistics(problem: Problem) -> dict[str, Statistic]:
    peers, size = Peers(problem), problem.n_classes
    counts = np.diff(problem.starts)
    most = int(np.quantile(counts[counts > 0], 0.99, method="higher"))
    item_cells = problem.item.astype(np.int64) * size
    everyone, overlapping = ByAnnotator(problem), ByAnnotator(problem, peers.count)
    pairs = ByPair(problem)

    def votes(label: np.ndarray) -> np.ndarray:
        table = np.bincount(item_cells + label, minlength=len(counts) * size).reshape(-1, size)
        columns = np.minimum(table[counts > 0], most).T
        return np.array([np.bincount(column, minlength=most + 1) for column in columns])

    return {
        "votes_per_item": Statistic(
            "Items with this many votes for the class",
            {"class": problem.classes, "votes": np.arange(most + 1)},
            votes,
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
            lambda label: np.column_stack([everyone.mean(label == at) for at in range(size)]),
            "Annotators favour classes in a way that the model misses, or were given different "
            "kinds of item. Try a model with a full confusion matrix, such as bc.IBCC().",
        ),
    }
