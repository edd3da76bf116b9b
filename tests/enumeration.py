"""Exact posteriors of tiny problems, by listing every assignment of true classes."""

from itertools import product

import numpy as np
from scipy.special import gammaln, logsumexp
from support import annotations

# Three classes, a repeated answer, a person who answers twice, and an item with no label.
TINY = annotations(
    *[(0, "p", "a"), (0, "q", "a"), (0, "r", "b"), (1, "p", "b"), (1, "p", "b"), (1, "q", "c")],
    *[(2, "q", "c"), (2, "r", "a"), (2, "r", "c"), (3, "p", "a"), (3, "r", "b"), (4, "q", "b")],
    items=[5],
    repeats="keep",
)


def log_polya(counts, prior):
    """log P(a sequence with these counts) under a Dirichlet, along the last axis."""
    cells = (gammaln(prior + counts) - gammaln(prior)).sum(axis=-1)
    return cells + gammaln(prior.sum(axis=-1)) - gammaln((prior + counts).sum(axis=-1))


def class_probabilities(problem, class_prior, log_evidence):
    """`log_evidence` maps counts by (annotator, true, given) to the labels' log probability."""
    size = problem.n_classes
    choices = [range(size) if known < 0 else [known] for known in problem.known]
    truths = np.array(list(product(*choices)))
    logs = []
    for truth in truths:
        counts = np.zeros((problem.n_annotators, size, size))
        np.add.at(counts, (problem.annotator, truth[problem.item], problem.label), 1)
        logs.append(
            log_polya(np.bincount(truth, minlength=size), class_prior) + log_evidence(counts)
        )
    weights = np.exp(logs - logsumexp(logs))
    return np.einsum("s,sik->ik", weights, np.eye(size)[truths])
