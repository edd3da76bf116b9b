"""CBCC without its graph: variational EM, and collapsed Gibbs."""

from dataclasses import replace
from functools import partial

import numpy as np

from bayescrowd.core.belief import Belief, Variable
from bayescrowd.core.problem import Problem
from bayescrowd.kernels.classes import choose_each
from bayescrowd.kinds.categories.belief import draw_dirichlet, shares
from bayescrowd.modelling.confusion import PriorCounts
from bayescrowd.modelling.confusion_solver import ConfusionSolver
from bayescrowd.modelling.graph_model import KERNELS, Kernel
from bayescrowd.models.cbcc import dirichlet
from bayescrowd.models.cbcc.model import CBCC, COMMUNITY_DIMS, best_first
from bayescrowd.models.ibcc.kernel import IBCCChain


class _Communities:
    """The communities' weights and matrices, and who is likely to be in each."""

    def __init__(self, prior: PriorCounts, model: CBCC, counts: np.ndarray) -> None:
        """Start them apart, by splitting the annotators on their agreement with the votes."""
        self._prior, self._strength = prior, float(model.strength)
        size = model.communities
        both = counts + prior.shared / len(prior.shared)
        agreement = (np.einsum("jkk->j", both) / np.einsum("jkg->j", both)).round(9)
        edges = np.quantile(agreement, np.arange(1, size) / size)
        self.membership = np.eye(size)[np.searchsorted(edges, agreement)]
        # Where everyone agrees alike, only a tilt toward the diagonal tells the groups apart.
        tilt = np.arange(size)[:, None, None] * np.eye(len(prior.shared))
        self.update(np.einsum("jm,jkg->mkg", self.membership, counts) + tilt, self.membership)

    @property
    def priors(self) -> np.ndarray:
        """The Dirichlet counts for a member of each community."""
        return np.maximum(self._strength * self.matrices, 1e-12)

    def weigh(self, counts: np.ndarray) -> None:
        """Find each annotator's membership probabilities, with their rows integrated out."""
        evidence = dirichlet.log_evidence(counts, self.priors)
        evidence[self._prior.has_own] = 0
        self.membership = shares(self.weight * np.exp(evidence - evidence.max(1, keepdims=True)))

    def update(
        self, tables: np.ndarray, members: np.ndarray, rng: np.random.Generator | None = None
    ) -> None:
        """Set the weights and matrices to their mode, or with `rng` to a draw. Best comes first."""
        settle = shares if rng is None else partial(draw_dirichlet, rng)
        matrices = settle(self._prior.shared + tables)
        self.order = best_first(matrices)
        self.matrices = matrices[self.order]
        self.weight = settle(1 + ~self._prior.has_own @ members)[self.order]

    def parameters(self) -> dict[str, Variable]:
        return {
            "community_weight": Variable(("community",), self.weight),
            "community_confusion": Variable(COMMUNITY_DIMS, self.matrices),
        }

    def extras(self) -> dict[str, Variable]:
        return {"membership": Variable(("annotator", "community"), self.membership)}


class _CBCCSolver(ConfusionSolver):
    """Variational EM. Classes, memberships and rows are uncertain; the rest is at its mode."""

    model: CBCC

    def begin(self, counts: np.ndarray) -> None:
        self._communities = _Communities(self.prior, self.model, counts)

    def maximise(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        communities, own = self._communities, self.prior.has_own
        communities.weigh(counts)
        members = communities.membership * ~own[:, None]
        confusion, weights, tables = dirichlet.expect_rows(counts, communities.priors, members)
        for who in np.flatnonzero(own):
            alone = counts[[who]], self.prior.confusion[[who]], np.ones((1, 1))
            confusion[[who]], weights[[who]], _ = dirichlet.expect_rows(*alone)
        before = communities.matrices
        communities.update(tables, members)
        communities.membership = communities.membership[:, communities.order]
        self._moved = np.abs(communities.matrices - before).max()
        return confusion, weights

    def sweep(self, problem: Problem) -> bool:
        return super().sweep(problem) and self._moved < self.tolerance

    def extras(self) -> dict[str, Variable]:
        return self._communities.extras()

    def parameters(self) -> dict[str, Variable]:
        return super().parameters() | self._communities.parameters()


class _CBCCChain(IBCCChain):
    """IBCC's collapsed Gibbs, with each annotator's prior drawn from the communities."""

    def __init__(self, model: CBCC, problem: Problem, rng: np.random.Generator) -> None:
        super().__init__(model, problem, rng)
        self._n_labels = len(problem.label)
        self._communities = _Communities(self.prior, model, self.classes.counts)
        self._communities.weigh(self.classes.counts)

    def advance(self) -> None:
        communities, own, rng = self._communities, self.prior.has_own, self.rng
        for _ in range(max(self.sweeps // 2, 2)):
            group = choose_each(communities.membership, rng.random(len(own)))
            tables = dirichlet.draw_tables(
                self.classes.counts,
                communities.priors,
                np.where(own, -1, group),
                rng.random(self._n_labels),
            )
            communities.update(tables, np.eye(len(tables))[group], rng)
            self.matrix_prior = communities.priors[np.argsort(communities.order)[group]]
            self.matrix_prior[own] = self.prior.confusion[own]
            self.classes.resample(self.matrix_prior, 1)
            # Last, so that the memberships are those of the communities in their present order.
            communities.weigh(self.classes.counts)

    def parameters(self) -> dict[str, Variable]:
        return super().parameters() | self._communities.parameters()

    def belief(self) -> Belief:
        return replace(super().belief(), extras=self._communities.extras())


KERNELS[CBCC] = Kernel(_CBCCSolver, lambda *arguments: partial(_CBCCChain, *arguments))
