"""The variational fit of `RatingFactors`, which can be resumed as ratings arrive."""

from functools import cached_property

import numpy as np
from scipy import sparse

from bayescrowd.core.belief import Variable
from bayescrowd.core.problem import Problem
from bayescrowd.inference.solver import Solver
from bayescrowd.kernels import NO_RNG
from bayescrowd.kinds.ratings import line_kernel
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.kinds.ratings.conversion import truth_moments
from bayescrowd.kinds.ratings.line import Line
from bayescrowd.kinds.ratings.units import GRAIN
from bayescrowd.models.rating_factors import conditionals
from bayescrowd.models.rating_factors.linear_maps import move_jointly
from bayescrowd.models.rating_factors.model import (
    FACTORS,
    ITEM_SHAPE,
    PERCEPT_RATE,
    PERCEPT_SHAPE,
    SLOPES,
    RatingFactors,
)
from bayescrowd.models.rating_factors.results import Results
from bayescrowd.models.rating_factors.state import SIZE, Data, State

PLAIN_SWEEPS = 8
"""The factors stay at 0 for this many sweeps, so that they do not take the part of the slopes."""


class FactorSolver(Solver):
    """Coordinate ascent on `bound`. The line of any known items is fitted between sweeps.

    The independent factors are each item's percept with its factor scores, each annotator's role
    with their bias, slope and loadings, each batch's exposure, and each Gamma variable.
    """

    tolerance, sweeps_at_once, restart_rounds = 2e-4, 2, 60

    def __init__(self, model: RatingFactors, problem: Problem) -> None:
        self._model, self._problem, self._sweeps = model, problem, 0
        self.data, self.results, self.line = (
            Data.of(model, problem),
            Results(model, problem),
            Line(),
        )
        self.state = State.blank(self.data)
        # The items' mean ratings point the scale the right way.
        count, ratings = (
            np.diff(problem.starts),
            (self.data.rating - self.data.centre).clip(-10, 10),
        )
        means = np.bincount(problem.item, ratings, len(count)) / np.maximum(count, 1)
        vectors = np.zeros((len(count), SIZE))
        vectors[:, 0], vectors[:, 1] = 1, means + self.data.centre
        self._start_from(vectors)
        self.sweep(problem)

    def sweep(self, problem: Problem) -> bool:
        if problem is not self._problem:
            self._load(problem)
        vars(self).pop("belief", None)
        state, data = self.state, self.data
        before, sums = state.item[:, 0, 1].copy(), np.zeros((len(data.batch), SIZE + 1, SIZE + 1))
        if len(data.rating):
            if self._sweeps == PLAIN_SWEEPS:
                self._start_factors()
            move_jointly(state, data, False, NO_RNG)
        conditionals.update_exposures(state, data, False, NO_RNG)
        conditionals.update_items(state, data, sums, False, NO_RNG)
        conditionals.update_annotators(state, data, sums, False, NO_RNG)
        if (at := problem.is_known).any():
            mean, variance = state.percept[at].T
            anchors = line_kernel.Anchors(data.known[at], mean - data.centre, variance.copy())
            self.line = line_kernel.fit_line(anchors)
            state.line[:] = self.line[:3]
        self._sweeps += 1
        change = state.item[:, 0, 1] - before
        return bool(
            self._sweeps > 2 * PLAIN_SWEEPS and change @ change <= self.tolerance**2 * len(change)
        )

    def _load(self, problem: Problem) -> None:
        """The units drift a little as ratings arrive, but the old state is still a good start."""
        old, data = self.data, Data.of(self._model, problem)
        exposure = np.empty((len(data.members), 2))
        exposure[data.batch] = self.state.exposure[old.batch]
        self.state = self.state._replace(exposure=exposure, weight=np.ones(len(data.rating)))
        gaps = exposure[data.batch[data.annotator], 0] - data.centre
        count = np.maximum(np.diff(data.starts), 1)
        self.state.expected[:, 0] = (
            data.centre + np.bincount(problem.item, gaps, len(count)) / count
        )
        self.data, self.results, self._problem = data, Results(self._model, problem), problem

    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        state, here, units, belief = (
            self.state,
            slice(item, item + 1),
            self.results.units,
            self.belief,
        )
        exposure = state.exposure[self.data.batch[annotators]].mean(axis=0)
        state.expected[item] = exposure[0], exposure[1] / len(labels)
        of_item = ("item", "percept", "item_precision", "expected")
        of_people = ("response", "response_square", "precision")
        alone = state._replace(
            weight=np.ones(len(labels)),
            **{name: getattr(state, name)[here] for name in of_item},
            **{name: getattr(state, name)[annotators] for name in of_people},
        )
        data = self.data._replace(
            starts=np.array([0, len(labels)]),
            annotator=np.arange(len(labels), dtype=np.uint32),
            rating=units.to_standard(labels) - units.pivot - self.data.lean[annotators],
            known=self.data.known[here],
        )
        sums = np.zeros((len(labels), SIZE + 1, SIZE + 1))
        for _ in range(5):  # The weights depend on where the item lies.
            conditionals.update_items(alone, data, sums, False, NO_RNG)
        mean, variance = state.percept[item]
        belief.mean[item], belief.variance[item] = truth_moments(
            (mean + units.pivot, variance), self.line, self._problem.known[item], units
        )

    @cached_property
    def belief(self) -> RatingBelief:  # type: ignore[override]
        return self.results.belief(self.state, self.data, self.line)

    def parameters(self) -> dict[str, Variable]:
        return self.results.variables(self.state, self.data, None)

    def bound(self) -> float:
        """The evidence lower bound after a sweep, with no known item, up to a constant."""
        state, data, i, j = self.state, self.data, self._problem.item, self.data.annotator
        rated, y, percept_precision = np.diff(data.starts) > 0, data.rating, state.percept_precision
        error = y**2 - 2 * y * (state.response[j] * state.item[i, 0]).sum(axis=1) + GRAIN**2
        error += np.einsum("nab,nab->n", state.response_square[j], state.item[i])
        precision = state.precision[j] * state.item_precision[i]
        ratings = np.log(precision) - (data.tails + 1) * np.log1p(precision * error / data.tails)

        item, item_precision = state.item[rated], state.item_precision[rated]
        expected, doubt = state.expected[rated].T
        gap = item[:, 1, 1] - 2 * item[:, 0, 1] * expected + expected**2 + doubt
        items = np.linalg.slogdet(item)[1] + np.log(
            percept_precision * item_precision ** (SIZE - 1)
        )
        items -= item_precision * (percept_precision * gap + np.einsum("ikk->i", item[:, 2:, 2:]))

        people = 2 * (state.entropy + np.vecdot(state.role, data.log_roles))
        people -= np.einsum("jkk,k->j", state.response_square, data.prior_precision)
        people += data.prior_precision[1] * (2 * state.role_response[:, 1] - state.role @ SLOPES**2)
        exposure, doubt = state.exposure.T
        exposures = np.log(doubt) - data.members * (doubt + (exposure - data.centre) ** 2)
        gammas = (
            (item_precision, ITEM_SHAPE, ITEM_SHAPE),
            (state.precision, data.precision_shape, data.precision_rate),
            (percept_precision, PERCEPT_SHAPE, PERCEPT_RATE),
        )
        return (ratings.sum() + items.sum() + people.sum() + exposures.sum()) / 2 + sum(
            (shape * np.log(value) - rate * value).sum() for value, shape, rate in gammas
        )

    def _start_from(self, vectors: np.ndarray) -> None:
        """Hold the items at these vectors, and fit the annotators to them."""
        state, data, item = self.state, self.data, self._problem.item
        state.item[:] = vectors[:, :, None] * vectors[:, None]
        rows, weight = np.c_[vectors[item], data.rating.clip(-12, 12)].T, state.item_precision[item]
        sums = np.empty((len(data.batch), SIZE + 1, SIZE + 1))
        for a, b in zip(*np.triu_indices(SIZE + 1), strict=True):
            total = np.bincount(data.annotator, weight * rows[a] * rows[b], len(sums))
            sums[:, a, b] = sums[:, b, a] = total
        conditionals.update_annotators(state, data, sums, False, NO_RNG)
        within = self._model.within_sd(self._problem)
        state.item[:, 1:, 1:] += np.diag([within**2 / 100] + [1] * FACTORS)

    def _start_factors(self) -> None:
        """Zero is a saddle point, so start them at the residuals' principal components."""
        state, data, item = self.state, self.data, self._problem.item
        vectors, who = state.item[:, 0].copy(), data.annotator
        residual = data.rating - (state.response[who, :2] * vectors[item, :2]).sum(axis=1)
        limit, shape = 3 * self._model.within_sd(self._problem), (len(vectors), len(data.batch))
        residual = sparse.csr_array((residual.clip(-limit, limit), (item, who)), shape)
        loadings = np.random.default_rng(0).normal(size=(shape[1], FACTORS))
        for _ in range(10):
            scores = np.linalg.qr(residual @ loadings)[0]
            loadings = residual.T @ scores
        vectors[:, 2 : 2 + scores.shape[1]] = scores * np.sqrt(len(scores))
        self._start_from(vectors)
