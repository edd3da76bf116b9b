"""Find annotators whose labels nearly match another's, even where both go against the vote."""

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.kernels import in_place
from bayescrowd.kinds.categories.belief import leaders

LEAST_TOGETHER, LEAST_SHARE = 10, 0.85
# A label's echo: how it compares with its source's label.
NO_SOURCE, DIFFERS, SAME = range(3)


def find_sources(problem: Problem) -> np.ndarray:
    """For each annotator, the code of their source, or -1. A source has none of their own.

    Two people qualify if they give the same minority label at least 10 times, and those times are
    at least 85% of the ones when they either do that or differ. Agreeing with the majority counts
    for nothing, since any two good annotators do. The busier is the source, or else the one who
    dissents less.
    """
    votes, size = problem.votes(), problem.n_annotators
    cell = problem.item.astype(np.int64) * votes.shape[1] + problem.label
    is_minority = ~leaders(votes)
    dissents, is_shared = is_minority.take(cell), (is_minority & (votes > 1)).take(cell)
    dissent_counts = np.bincount(problem.annotator, dissents, size)
    order = np.lexsort((dissent_counts, -problem.workloads))
    suspects = order[dissent_counts[order] >= LEAST_TOGETHER]
    rank, source = np.full(size, len(suspects), np.int32), np.full(size, -1)
    if len(suspects) < 2:
        return source
    rank[suspects] = np.arange(len(suspects))
    who = rank.take(problem.annotator)
    # Each suspect's rows, shared dissents first. Sorting numbers is far faster than `argsort`.
    by_annotator = np.sort((2 * who + ~is_shared).astype(np.int64) << 32 | np.arange(len(who)))
    own_starts = by_annotator.searchsorted(np.arange(len(suspects) + 1) << 33)
    found, met = np.full((2, len(suspects)), -1)
    labels = problem.starts, problem.item, who, problem.label, is_shared
    own_rows = by_annotator.astype(np.uint32)
    _closest_earlier(*labels, own_rows, own_starts, np.zeros((len(suspects), 2)), met, found)
    source[suspects[found >= 0]] = suspects[found[found >= 0]]
    return source


def source_rows(problem: Problem, source: np.ndarray) -> np.ndarray:
    """For each label, the row of its source's one label of the same item, or -1.

    Annotators past the end of `source` have none.
    """
    rows = np.full(len(problem.item), -1)
    if (source >= 0).any():
        size = problem.n_annotators
        source = np.append(source, np.full(size - len(source), -1))[problem.annotator]
        item, copies = problem.item.astype(np.int64) * size, np.flatnonzero(source >= 0)
        pairs, first, count = np.unique(
            item + problem.annotator, return_index=True, return_counts=True
        )
        wanted = (item + source)[copies]
        at = np.minimum(np.searchsorted(pairs, wanted), len(pairs) - 1)
        rows[copies] = np.where((pairs[at] == wanted) & (count[at] == 1), first[at], -1)
    return rows


def echoes(problem: Problem, rows: np.ndarray) -> np.ndarray:
    """Each label's echo, from its `source_rows`."""
    compared = np.where(problem.label[rows] == problem.label, SAME, DIFFERS)
    return np.where(rows < 0, NO_SOURCE, compared)


@in_place
def _closest_earlier(
    starts: np.ndarray,
    item: np.ndarray,
    annotator: np.ndarray,
    label: np.ndarray,
    is_shared: np.ndarray,
    own_rows: np.ndarray,
    own_starts: np.ndarray,
    counts: np.ndarray,
    met: np.ndarray,
    source: np.ndarray,
) -> None:
    """`counts` has the times that each other suspect was apart from this one, and together."""
    for who in range(len(source)):
        count, has_candidate = 0, False
        for at in range(own_starts[who], own_starts[who + 1]):
            own = own_rows[at]
            if not (is_shared[own] or has_candidate):
                break
            for row in range(starts[item[own]], starts[item[own] + 1]):
                other, is_same = annotator[row], label[row] == label[own]
                if other < who and source[other] < 0 and (is_shared[own] or not is_same):
                    if counts[other, 0] + counts[other, 1] == 0:
                        met[count] = other
                        count += 1
                    counts[other, int(is_same)] += 1
                    has_candidate |= counts[other, 1] >= LEAST_TOGETHER
        best = LEAST_SHARE
        for at in range(count):
            other = met[at]
            score = counts[other, 1] / (counts[other, 0] + counts[other, 1])
            is_best = score > best or (score == best and not 0 <= source[who] < other)
            if counts[other, 1] >= LEAST_TOGETHER and is_best:
                source[who], best = other, score
            counts[other, 0] = counts[other, 1] = 0
