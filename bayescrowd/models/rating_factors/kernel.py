"""`RatingFactors` without its graph: the Gibbs chain, which starts from the variational fit."""

from copy import deepcopy
from functools import partial

import numpy as np

from bayescrowd.core.belief import Variable
from bayescrowd.core.problem import Problem
from bayescrowd.inference.gibbs import Chain
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.kinds.ratings.line import Line
from bayescrowd.kinds.ratings.line_kernel import steps_of
from bayescrowd.modelling.graph_model import KERNELS, ChainMaker, Kernel
from bayescrowd.models.rating_factors.conditionals import (
    update_annotators,
    update_exposures,
    update_items,
)
from bayescrowd.models.rating_factors.linear_maps import move_jointly
from bayescrowd.models.rating_factors.model import RatingFactors
from bayescrowd.models.rating_factors.noncentred import evidence, move_percepts
from bayescrowd.models.rating_factors.predictive import predictive
from bayescrowd.models.rating_factors.roles import redraw_roles
from bayescrowd.models.rating_factors.solver import FactorSolver
from bayescrowd.models.rating_factors.state import SIZE, State

SWEEPS = 3


class FactorChain(Chain):
    """The point fit keeps it out of the mirror image."""

    def __init__(self, fit: FactorSolver, rng: np.random.Generator) -> None:
        self._fit, self._rng = fit, rng
        self._line_step = steps_of(fit.line) if len(fit.data.known_items) else None
        self._state: State = deepcopy(fit.state)
        self._state.exposure[:, 1] = self._state.expected[:, 1] = 0.0
        self._draw_items_and_annotators()  # The other steps take a draw, and not moments.

    def advance(self) -> None:
        state, data, rng = self._state, self._fit.data, self._rng
        for _ in range(SWEEPS):
            if len(data.rating):
                move_jointly(state, data, True, rng)
            if len(data.isolated):
                redraw_roles(state, data, evidence(state, data)[2], rng)
            update_exposures(state, data, True, rng)
            move_percepts(state, data, self._line_step, rng)
            self._draw_items_and_annotators()

    def _draw_items_and_annotators(self) -> None:
        sums = np.zeros((len(self._state.response), SIZE + 1, SIZE + 1))
        update_items(self._state, self._fit.data, sums, True, self._rng)
        update_annotators(self._state, self._fit.data, sums, True, self._rng)

    def parameters(self) -> dict[str, Variable]:
        return self._fit.results.variables(self._state, self._fit.data, self._rng)

    def belief(self) -> RatingBelief:
        line = Line(*self._state.line) if self._fit.line.leftover else Line()
        return self._fit.results.belief(self._state, self._fit.data, line)


def _chains(model: RatingFactors, problem: Problem) -> ChainMaker:
    start = FactorSolver(model, problem)
    start.solve(problem)
    return partial(FactorChain, start)


KERNELS[RatingFactors] = Kernel(FactorSolver, _chains, predictive=predictive)
