"""The labels that a replay starts from. They are chosen by who labelled what, never by value."""

import numpy as np

from bayescrowd.annotations import Annotations
from bayescrowd.core.problem import Problem
from bayescrowd.errors import require_whole


def labels_per_item(problem: Problem, count: int, rng: np.random.Generator) -> np.ndarray:
    """The rows of `count` random labels of each item, or of all that it has."""
    shuffled = np.lexsort((rng.random(len(problem.item)), problem.item))
    return shuffled[np.arange(len(shuffled)) - problem.starts[problem.item] < count]


def starting_subset(
    data: Annotations,
    size: int | None = None,
    seed: int = 0,
    *,
    per_item: int = 1,
    per_annotator: int = 2,
    min_annotators: int | None = None,
) -> Annotations:
    """Thin the labels at random, keeping them connected (Kara et al. 2018, algorithm 4).

    Parameters
    ----------
    data, seed
        The labels to thin, and the seed of the order in which they are tried.
    size
        How many to keep; by default two an item. The conditions may leave more.
    per_item, per_annotator
        The fewest labels that an item, and an annotator who stays, may be left with. Everyone
        who shares an item with someone else still does.
    min_annotators
        How many annotators must stay; by default all.
    """
    for name, value in {"size": size, "per_item": per_item, "per_annotator": per_annotator}.items():
        if value is not None:
            require_whole(name, value, 1)
    rng = np.random.default_rng(seed)
    return data.subset(
        eliminate(data.problem(), rng, size, per_item, per_annotator, min_annotators)
    )


def eliminate(
    problem: Problem,
    rng: np.random.Generator,
    size: int | None = None,
    per_item: int = 1,
    per_annotator: int = 2,
    min_annotators: int | None = None,
) -> np.ndarray:
    """The rows that `starting_subset` keeps."""
    item, annotator = problem.item.tolist(), problem.annotator.tolist()
    of_item: list[set[int]] = [set() for _ in range(problem.n_items)]
    of_annotator: list[set[int]] = [set() for _ in range(problem.n_annotators)]
    for row in range(len(item)):
        of_item[item[row]].add(row)
        of_annotator[annotator[row]].add(row)

    def overlaps(who: int, gone: set[int]) -> bool:
        return any(
            annotator[other] != who and other not in gone
            for row in of_annotator[who]
            if row not in gone
            for other in of_item[item[row]]
        )

    def may_go(gone: set[int]) -> bool:
        left = [of_item[item[row]] - gone for row in gone]
        if any(len(rows) < per_item for rows in left):
            return False
        touched = {annotator[row] for rows in (gone, *left) for row in rows}
        return all(
            of_annotator[who] <= gone or overlaps(who, gone) or not overlaps(who, set())
            for who in touched
        )

    kept = np.ones(len(item), bool)
    excess = len(item) - (2 * problem.n_items if size is None else size)
    spare = 0 if min_annotators is None else sum(map(bool, of_annotator)) - min_annotators
    for row in rng.permutation(len(item)).tolist():
        if excess <= 0:
            break
        own = of_annotator[annotator[row]]
        leaves = len(own) <= per_annotator
        gone = set(own) if leaves else {row}
        if kept[row] and (spare > 0 or not leaves) and len(gone) <= excess and may_go(gone):
            own -= gone
            for each in gone:
                of_item[item[each]].remove(each)
                kept[each] = False
            excess -= len(gone)
            spare -= leaves
    return np.flatnonzero(kept)
