"""Point fits of a model that has no kernel: L-BFGS on its graph, which is compiled once."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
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
        self.graph = graph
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
        self.graph.load(problem)
        settled = self._climb()
        self._read()
        return settled

    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        self.belief.take_in(item, annotators[-1], labels[-1])

    def parameters(self) -> dict[str, Variable]:
        return {name: Variable(self.graph.dims(name), at) for name, at in self._draw.items()}

    def coords(self) -> dict[str, Any]:
        return self.graph.coords()

    def _read(self) -> None:
        self._draw = self.graph.space.draw(self.position)
        self.belief = self.graph.belief(self._draw)

    def maximise(self, objective: Objective, start: np.ndarray) -> OptimizeResult:
        """One sweep's steps on a function that returns its value and its gradient."""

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
        found = self.maximise(self.graph.space.log_density, self.position)
        stuck, self.position = np.array_equal(found.x, self.position), found.x
        return bool(stuck or np.abs(found.jac).max() < 1e-3)
