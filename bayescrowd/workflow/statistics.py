"""What predictive checks look at: summaries of a set of labels, for one design of who saw what."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bayescrowd.annotations import Problem
from bayescrowd.workflow.agreement import Peers

BUSIEST, PAIRS, LEAST_SHARED = 100, 45, 10
BINS = 12

_DEPENDENT = (
    "Some annotators agree more, or less, than the model allows. Look for copying or a shared "
    "misreading among the cells outside their intervals"
)
_TRY_HARD_ITEMS = "If the model has no item difficulty, try bc.HardItems()."


class Statistic(NamedTuple):
    """A summary of the labels, the names along its axes, and what to do if a model misses it."""

    title: str
    coords: dict[str, Any]
    compute: Callable[[np.ndarray], np.ndarray]
    advice: str


def statistics_for(problem: Problem) -> dict[str, Statistic]:
    """Every statistic that these labels have at least one cell of."""
    found = _of_ratings(problem) if problem.classes is None else _of_categories(problem)
    return {
        name: each for name, each in found.items() if all(len(at) for at in each.coords.values())
    }


def _of_categories(problem: Problem) -> dict[str, Statistic]:
    peers, size = Peers(problem), problem.n_classes
    counts = np.diff(problem.starts)
    most = int(np.quantile(counts[counts > 0], 0.99, method="higher"))
    item_cells = problem.item.astype(np.int64) * size
    everyone, overlapping = _ByAnnotator(problem), _ByAnnotator(problem, peers.count)
    pairs = _ByPair(problem)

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
            f"{_DEPENDENT}. {_TRY_HARD_ITEMS}",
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


def _of_ratings(problem: Problem) -> dict[str, Statistic]:
    peers, counts = Peers(problem), np.diff(problem.starts)
    everyone, overlapping = _ByAnnotator(problem), _ByAnnotator(problem, peers.count)
    pairs = _ByPair(problem)

    def item_sd(label: np.ndarray) -> np.ndarray:
        means = np.bincount(problem.item, label, len(counts)) / np.maximum(counts, 1)
        squares = np.bincount(problem.item, (label - means[problem.item]) ** 2, len(counts))
        return np.sqrt(squares[counts > 1] / (counts[counts > 1] - 1))

    def annotator_sd(label: np.ndarray) -> np.ndarray:
        return np.sqrt(everyone.mean((label - everyone.mean(label)[everyone.place]) ** 2))

    ratings, count_ratings = _histogram(problem.label)
    spreads, count_spreads = _histogram(item_sd(problem.label))
    own_map = "Try a model that gives each annotator a scale and a bias, such as bc.MCBS()."
    return {
        "ratings": Statistic(
            "Ratings near this value",
            {"rating": ratings},
            count_ratings,
            "The ratings pile up on some values, or are skewed, and the model's are not. Doubt "
            "its intervals, and transform the ratings or fit a few distinct values as classes "
            "with bc.Ordinal().",
        ),
        "spread_per_item": Statistic(
            "Items whose ratings have about this sd",
            {"sd": spreads},
            lambda label: count_spreads(item_sd(label)),
            "Items differ in how far annotators disagree on them, so the intervals are too wide "
            "for some and too narrow for others. Try heavy-tailed noise, or transform the ratings.",
        ),
        "pairwise_agreement": Statistic(
            "Mean gap between two annotators' ratings of their common items",
            pairs.coords,
            lambda label: pairs.mean(np.abs(label[pairs.first] - label[pairs.second])),
            f"{_DEPENDENT}.",
        ),
        "annotator_agreement": Statistic(
            "Root mean square gap between others' ratings and the annotator's",
            overlapping.coords,
            lambda label: np.sqrt(overlapping.mean(peers.squared_gaps(label))),
            f"The model misjudges how far annotators stand from the rest. {own_map}",
        ),
        "annotator_mean": Statistic(
            "The annotator's mean rating",
            everyone.coords,
            everyone.mean,
            f"Annotators lean high or low more than the model allows. {own_map}",
        ),
        "annotator_sd": Statistic(
            "The sd of the annotator's ratings",
            everyone.coords,
            annotator_sd,
            f"Annotators use more or less of the scale than the model allows. {own_map}",
        ),
    }


def _histogram(observed: np.ndarray) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """Centres, and a function that counts the values nearest to each. The end bins are open."""
    centres = np.unique(observed)
    if len(centres) > BINS:
        inner = np.quantile(observed, [0.005, 0.995])
        centres = np.unique(np.linspace(inner[0], inner[1], BINS))
    edges = (centres[1:] + centres[:-1]) / 2
    return centres, lambda values: np.bincount(edges.searchsorted(values), minlength=len(centres))


class _ByAnnotator:
    """Sums over each annotator's labels, divided by their weight. Those with none are left out."""

    def __init__(self, problem: Problem, weight: np.ndarray | None = None) -> None:
        self._annotator = problem.annotator
        totals = np.bincount(problem.annotator, weight)
        self._present = np.flatnonzero(totals)
        self._totals = totals[self._present]
        self.place = self._present.searchsorted(problem.annotator)
        self.coords = {"annotator": problem.annotators[self._present]}

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._annotator, values)[self._present] / self._totals


class _ByPair:
    """The pairs of busy annotators who share most items. `first` and `second` are their rows."""

    def __init__(self, problem: Problem) -> None:
        busiest = np.sort(np.argsort(-np.bincount(problem.annotator), kind="stable")[:BUSIEST])
        rows = [np.flatnonzero(problem.annotator == who) for who in busiest]
        shape = (problem.n_annotators, problem.n_items)
        cells = (np.ones(len(problem.item)), (problem.annotator, problem.item))
        seen = sparse.csr_array(cells, shape)[busiest].sign()
        shared = np.triu((seen @ seen.T).toarray(), 1)
        best = np.argsort(-shared, axis=None, kind="stable")[:PAIRS]
        best = np.sort(best[shared.ravel()[best] >= LEAST_SHARED])
        names, matched = [], [np.empty((3, 0), int)]
        for pair, (one, other) in enumerate(zip(*np.divmod(best, len(busiest)), strict=True)):
            items = problem.item[rows[one]], problem.item[rows[other]]
            _, first, second = np.intersect1d(*items, return_indices=True)
            matched.append(np.stack([rows[one][first], rows[other][second], 0 * first + pair]))
            names.append(" & ".join(map(str, problem.annotators[busiest[[one, other]]])))
        self.first, self.second, self._pair = np.hstack(matched)
        self.coords = {"pair": names}

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._pair, values) / np.bincount(self._pair)
