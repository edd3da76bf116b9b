"""Community-based Bayesian classifier combination."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from bayescrowd.annotations import Problem
from bayescrowd.errors import require_whole
from bayescrowd.inference.solver import Solver
from bayescrowd.kernels import dirichlet
from bayescrowd.kernels.classes import choose_each
from bayescrowd.models.base import ChainMaker
from bayescrowd.models.categorical import Crowd, Tensor
from bayescrowd.models.confusion import (
    ConfusionModel,
    ConfusionSolver,
    PriorCounts,
    draw_dirichlet,
    shares,
)
from bayescrowd.models.ibcc import IBCCChain
from bayescrowd.models.priors import (
    MATRIX_DIMS,
    PAPER_CONFUSION,
    ConfusionLike,
    ConfusionPrior,
    require_positive,
)
from bayescrowd.result import Belief, Trace, Variable

COMMUNITY_DIMS = ("community", "true_class", "given_class")


@dataclass(frozen=True, kw_only=True)
class CBCC(ConfusionModel):
    """Each annotator's confusion matrix lies near that of their community (Venanzi et al. 2014).

    ::

        community_weight          ~ Dirichlet(1)
        community_confusion[m, k] ~ Dirichlet(row k of the confusion prior)
        community[annotator]      ~ Categorical(community_weight)
        confusion[annotator, k]   ~ Dirichlet(strength * community_confusion[community, k])

    Labels follow as in IBCC. Communities are numbered from the most accurate. The joint mode is
    degenerate, so `fit` maximises a variational bound with the annotators' rows integrated out.

    Parameters
    ----------
    communities
        How many there are.
    strength
        How many labels of a class it takes for an annotator's record to weigh as much as their
        community's.
    confusion, prevalence
        As in IBCC, but `confusion` is the prior on a community's matrix, which all its members
        inform. By default it is ten times as firm, or a rare class could take on another meaning.
    annotators
        Confusion priors for some annotators, by name. They stand outside the communities.
    """

    confusion: ConfusionLike = field(default_factory=partial(ConfusionPrior, 60.0, 20.0))
    communities: int = 2
    strength: float = 10.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("communities", self.communities, 2)
        require_positive("strength", self.strength)

    @classmethod
    def paper(cls) -> Self:
        """The setting of Venanzi et al. (2015): two communities, and IBCC's published prior."""
        return cls(confusion=PAPER_CONFUSION)

    def log_response(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        from bayescrowd.models.matrix_mixture import matrix_mixture

        prior = self.counts(crowd)
        pm.modelcontext(None).add_coord("community", range(self.communities))
        weight = pm.Dirichlet("community_weight", np.ones(self.communities), dims="community")
        community = pm.Dirichlet("community_confusion", prior.shared, dims=COMMUNITY_DIMS)
        own = prior.has_own[:, None, None, None]
        counts = pm.math.where(own, prior.confusion[:, None], self.strength * community)
        confusion, membership = matrix_mixture("confusion", weight, counts, MATRIX_DIMS)
        crowd.reported["membership"] = (("annotator", "community"), membership)
        return pm.math.log(confusion)[crowd.annotator]

    def kernel_solver(self, problem: Problem) -> Solver:
        return _CBCCSolver(problem, self.counts(problem), self)

    def kernel_chains(self, problem: Problem) -> ChainMaker:
        return partial(_CBCCChain, problem, self.counts(problem), self)

    def align(self, trace: Trace) -> Trace:
        weight, matrices = (
            trace.posterior[f"community_{x}"].values for x in ("weight", "confusion")
        )
        order = _best_first(matrices)
        ordered = _community_parameters(
            np.take_along_axis(weight, order, axis=2),
            np.take_along_axis(matrices, order[..., None, None], axis=2),
        )
        return replace(trace, posterior={**trace.posterior, **ordered})

    def annotator_priors(self) -> dict[str, str]:
        return {
            "community_weight": f"Dirichlet(1) over {self.communities} communities",
            "community_confusion": f"{self.confusion} for each row",
            "confusion": f"Dirichlet({self.strength:g} x the community's row)",
        }


def _best_first(matrices: np.ndarray) -> np.ndarray:
    return np.argsort(-np.einsum("...kk->...", matrices), axis=-1, kind="stable")


def _community_parameters(weight: np.ndarray, matrices: np.ndarray) -> dict[str, Variable]:
    return {
        "community_weight": Variable(("community",), weight),
        "community_confusion": Variable(COMMUNITY_DIMS, matrices),
    }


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
        self.order = _best_first(matrices)
        self.matrices = matrices[self.order]
        self.weight = settle(1 + ~self._prior.has_own @ members)[self.order]

    def parameters(self) -> dict[str, Variable]:
        return _community_parameters(self.weight, self.matrices)

    def extras(self) -> dict[str, Variable]:
        return {"membership": Variable(("annotator", "community"), self.membership)}


class _CBCCSolver(ConfusionSolver):
    """Variational EM. Classes, memberships and rows are uncertain; the rest is at its mode."""

    def __init__(self, problem: Problem, prior: PriorCounts, model: CBCC) -> None:
        self._model = model
        super().__init__(problem, prior)

    def begin(self, counts: np.ndarray) -> None:
        self._communities = _Communities(self.prior, self._model, counts)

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

    def __init__(
        self, problem: Problem, prior: PriorCounts, model: CBCC, rng: np.random.Generator
    ) -> None:
        super().__init__(problem, prior, rng)
        self._prior, self._n_labels = prior, len(problem.label)
        self._communities = _Communities(prior, model, self.classes.counts)

    def advance(self) -> None:
        communities, own, rng = self._communities, self._prior.has_own, self.rng
        for _ in range(max(self.sweeps // 2, 2)):
            communities.weigh(self.classes.counts)
            group = choose_each(communities.membership, rng.random(len(own)))
            tables = dirichlet.draw_tables(
                self.classes.counts,
                communities.priors,
                np.where(own, -1, group),
                rng.random(self._n_labels),
            )
            communities.update(tables, np.eye(len(tables))[group], rng)
            communities.membership = communities.membership[:, communities.order]
            self.matrix_prior = communities.priors[np.argsort(communities.order)[group]]
            self.matrix_prior[own] = self._prior.confusion[own]
            self.classes.resample(self.class_prior, self.matrix_prior, 1)

    def parameters(self) -> dict[str, Variable]:
        return super().parameters() | self._communities.parameters()

    def belief(self) -> Belief:
        return replace(super().belief(), extras=self._communities.extras())
