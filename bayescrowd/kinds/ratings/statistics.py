"""What predictive checks of ratings look at."""

from collections.abc import Callable

import numpy as np

from bayescrowd.core.peers import Peers
from bayescrowd.core.problem import Problem
from bayescrowd.core.statistics import DEPENDENT, ByAnnotator, ByPair, Statistic

BINS = 12


def statistics(problem: Problem) -> dict[str, Statistic]:
    peers, counts = Peers(problem), np.diff(problem.starts)
    everyone, overlapping = ByAnnotator(problem), ByAnnotator(problem, peers.count)
    pairs = ByPair(problem)

    item, several = problem.item.astype(np.intp), np.flatnonzero(counts > 1)

    def item_sd(label: np.ndarray) -> np.ndarray:
        means = np.bincount(item, label, len(counts)) / np.maximum(counts, 1)
        squares = np.bincount(item, (label - means[item]) ** 2, len(counts))
        return np.sqrt(squares[several] / (counts[several] - 1))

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
            f"{DEPENDENT}.",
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
    edges = np.append((centres[1:] + centres[:-1]) / 2, np.inf)
    return centres, lambda values: np.diff([0, *(np.count_nonzero(values <= at) for at in edges)])
