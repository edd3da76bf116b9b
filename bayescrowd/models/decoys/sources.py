"""Find annotators whose labels nearly match another's, even where both go against the vote."""

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.kernels import compiled
from bayescrowd.kinds.categories.belief import row_maxima

LEAST_TOGETHER, LEAST_SHARE = 10, 0.85


def find_sources(problem: Problem) -> np.ndarray:
    """For each annotator, the code of their source, or -1. A source has none of their own.

    Two people qualify if they give the same minority label at least 10 times, and those times are
    at least 85% of the ones when they either do that or differ. Agreeing with the majority counts
    for nothing, since any two good annotators do. The busier is the source, or else the one who
    dissents less.
    """
    votes, size = problem.votes(), problem.n_annotators
    dissents = votes[problem.item, problem.label] < row_maxima(votes)[problem.item]
    dissent_counts = np.bincount(problem.annotator, dissents, size)
    order = np.lexsort((dissent_counts, -problem.workloads))
    suspects = order[dissent_counts[order] >= LEAST_TOGETHER]
    rank = np.full(size, -1)
    rank[suspects] = np.arange(len(suspects))
    rows = np.flatnonzero(rank[problem.annotator] >= 0)
    item, who = problem.item[rows], rank[problem.annotator[rows]]
    found = _closest_earlier(
        _starts(item, problem.n_items),
        item,
        who,
        problem.label[rows],
        dissents[rows],
        np.argsort(who, kind="stable"),
        _starts(who, len(suspects)),
    )
    source = np.full(size, -1)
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


def _starts(codes: np.ndarray, size: int) -> np.ndarray:
    return np.append(0, np.bincount(codes, minlength=size).cumsum())


@compiled
def _closest_earlier(
    starts: np.ndarray,
    item: np.ndarray,
    annotator: np.ndarray,
    label: np.ndarray,
    dissents: np.ndarray,
    by_annotator: np.ndarray,
    own_starts: np.ndarray,
) -> np.ndarray:
    size = len(own_starts) - 1
    source, met = np.full(size, -1), np.empty(size, np.int64)
    together, apart = np.zeros(size), np.zeros(size)
    for who in range(size):
        count = 0
        for own in by_annotator[own_starts[who] : own_starts[who + 1]]:
            for row in range(starts[item[own]], starts[item[own] + 1]):
                other, is_same = annotator[row], label[row] == label[own]
                if other < who and source[other] < 0 and (dissents[own] or not is_same):
                    if together[other] + apart[other] == 0:
                        met[count] = other
                        count += 1
                    together[other] += is_same
                    apart[other] += not is_same
        best = (LEAST_SHARE, -size)
        for other in met[:count]:
            score = (together[other] / (together[other] + apart[other]), -other)
            if together[other] >= LEAST_TOGETHER and score > best:
                source[who], best = other, score
            together[other] = apart[other] = 0
    return source
