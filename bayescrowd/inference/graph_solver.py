"""Point fits of a model that has no kernel: L-BFGS on its graph, which is compiled once."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import hadamard
from scipy.optimize import OptimizeResult, minimize

from bayescrowd.core.belief import Variable
from bayescrowd.core.problem import Problem
from bayescrowd.graphs.graph import Graph
from bayescrowd.inference.solver import Solver

type Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]


class GraphSolver(Solver):
    """Starts from the graph's warm-up. `position` is the estimate, unconstrained."""

    max_sweeps = 100
    sweep_every = 0.2
    steps_per_sweep = 25
    warm_up_sweeps = 4

    def __init__(self, graph: Graph, problem: Problem) -> None:
        self._graph = graph
        graph.load(problem)
        easier, values = graph.warm_up(problem)
        self.position = graph.space.position(values)
        graph.load(easier)
        any(self._climb() for _ in range(self.warm_up_sweeps))
        graph.load(problem)
        self._read()

    @abstractmethod
    def _climb(self) -> bool:
        """Take some steps uphill. True if it is at the top."""

    def sweep(self, problem: Problem) -> bool:
        self._graph.load(problem)
        settled = self._climb()
        self._read()
        return settled

    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        self.belief.take_in(item, annotators[-1], labels[-1])

    def parameters(self) -> dict[str, Variable]:
        return {name: Variable(self._graph.dims(name), at) for name, at in self._draw.items()}

    def coords(self) -> dict[str, Any]:
        return self._graph.coords()

    def _read(self) -> None:
        self._draw = self._graph.space.draw(self.position)
        self.belief = self._graph.belief(self._draw)

    def _maximise(self, objective: Objective, start: np.ndarray) -> OptimizeResult:
        def descent(at: np.ndarray) -> tuple[float, np.ndarray]:
            with np.errstate(all="ignore"):
                value, gradient = objective(at)
            if np.isfinite(value) and np.isfinite(gradient).all():
                return -value, -gradient
            if np.array_equal(at, start):
                raise ValueError(
                    "The model's log probability or its gradient is not finite at the starting "
                    "point. Look for a log of zero; model.build(data).debug() can help."
                )
            # A line search backs away from a large value, but gives up at an infinite one.
            return 1e30, np.zeros_like(at)

        options = {"maxiter": self.steps_per_sweep, "ftol": 1e-13, "gtol": 1e-4, "maxcor": 20}
        return minimize(descent, start, jac=True, method="L-BFGS-B", options=options)


class ModeSolver(GraphSolver):
    """The posterior mode, in the unconstrained space."""

    def _climb(self) -> bool:
        found = self._maximise(self._graph.space.log_density, self.position)
        stuck, self.position = np.array_equal(found.x, self.position), found.x
        return bool(stuck or np.abs(found.jac).max() < 1e-3)


class VariationalSolver(GraphSolver):
    """The centre of the independent Normals that maximise the evidence lower bound.

    The bound counts the volume of each variable's posterior. That keeps a pooling scale from
    running to 0 or to infinity, however the model is parameterised. Its expectation is taken over
    a fixed design, so the result has no randomness.
    """

    warm_up_sweeps = 1
    points = 16
    tolerance = 0.02

    def __init__(self, graph: Graph, problem: Problem) -> None:
        self._design = _design(graph.space.shapes, self.points)
        self._sd = np.full(self._design.shape[1], 0.1)
        super().__init__(graph, problem)

    def _climb(self) -> bool:
        # Steps are measured in the present sds, which spares L-BFGS most of the ill conditioning.
        def unpacked(step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            shift, widening = step.reshape(2, -1)
            return self.position + self._sd * shift, self._sd * np.exp(widening / 2)

        def bound(step: np.ndarray) -> tuple[float, np.ndarray]:
            mean, sd = unpacked(step)
            densities, slopes = zip(*map(log_density, mean + sd * self._design), strict=True)
            by_shift = self._sd * np.mean(slopes, axis=0)
            by_widening = (1 + sd * np.mean(slopes * self._design, axis=0)) / 2
            return np.mean(densities) + np.log(sd).sum(), np.append(by_shift, by_widening)

        log_density, still = self._graph.space.log_density, np.zeros(2 * len(self._sd))
        found = self._maximise(bound, still)
        self.position, self._sd = unpacked(found.x)
        return bool(np.abs(found.x).max() < 0.1 or np.abs(found.jac).max() < self.tolerance)


def _design(shapes: list[tuple[int, ...]], points: int) -> np.ndarray:
    """Signs by point and coordinate, from the orthogonal columns of a Hadamard matrix.

    The bound is exact for a Normal posterior wherever coordinates that interact have different
    columns. So the smallest variables, which act on all others, get one each.
    """
    columns = hadamard(points)[:, 1:]
    sizes = np.array([np.prod(shape, dtype=int) for shape in shapes])
    order = np.argsort(sizes.repeat(sizes), kind="stable").argsort()
    own = min(int((sizes == 1).sum()), points // 3)
    column = np.where(order < own, order, own + (order - own) % (points - 1 - own))
    return columns[:, column] * np.random.default_rng(0).choice([-1.0, 1.0], len(column))


def graph_solver(graph: Graph, problem: Problem) -> GraphSolver:
    """The mode, unless the graph is one whose mode would be degenerate."""
    return (VariationalSolver if graph.is_hierarchical else ModeSolver)(graph, problem)
