"""A model's PyMC graph, with the means to evaluate it, climb it and give it other labels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pytensor.compile.mode import Mode
from pytensor.graph import clone_replace
from pytensor.link.vm import VMLinker
from scipy.optimize import minimize

from bayescrowd.annotations import Problem
from bayescrowd.inference.solver import Solver
from bayescrowd.progress import progress_bar
from bayescrowd.result import Belief, Trace, Variable
from bayescrowd.result.belief import BeliefAverage

type Tensor = Any
type Point = Mapping[str, np.ndarray]

# Runs a graph as NumPy calls. That is ready in a second or two, where Numba takes most of a
# minute, which only a sampler's millions of evaluations win back.
INTERPRETED = Mode(VMLinker(use_cloop=False, c_thunks=False), "fast_run").excluding(
    "fusion", "inplace", "cxx_only", "BlasOpt"
)


def empty_model(problem: Problem) -> pm.Model:
    """A model with the standard dimensions. The number of annotations can change later."""
    coords = {dim: names.tolist() for dim, names in problem.coords.items()}
    # With no parent, or one made inside a user's `with` block would add to their model.
    model = pm.Model(coords=coords, model=None)
    model.add_coord("annotation", length=len(problem.item))
    return model


class Graph(ABC):
    """What inference needs of a graph. Categories and ratings each have a subclass.

    Attributes
    ----------
    model
        The PyMC model. Its observed variable is `label`.
    summary
        The tensors from which `read_belief` makes a belief.
    log_likelihood
        Pointwise, by unit. ``"item"`` is the log probability of all an item's labels;
        ``"annotation"`` is that of one label given the item's others.
    """

    model: pm.Model
    summary: dict[str, Tensor]
    log_likelihood: dict[str, Tensor]

    @abstractmethod
    def data(self, problem: Problem) -> dict[str, np.ndarray]:
        """The value of each `pm.Data` for these labels."""

    @abstractmethod
    def read_belief(self, summary: Point) -> Belief:
        """Make a belief from the values of the `summary` tensors."""

    @abstractmethod
    def start(self, problem: Problem) -> np.ndarray:
        """A position in the mode that agrees with the labels, and not in a mirror image of it."""

    @abstractmethod
    def update_item(
        self, belief: Belief, item: int, annotators: np.ndarray, labels: np.ndarray
    ) -> None:
        """As `Solver.update_item`, with the parameters held where they are."""

    def load(self, problem: Problem) -> None:
        """Put other labels of the same items and annotators in the graph, without compiling."""
        self.model.dim_lengths["annotation"].set_value(len(problem.item))
        for name, values in self.data(problem).items():
            self.model[name].set_value(np.asarray(values, dtype=self.model[name].dtype))

    def evaluator(
        self, outputs: Mapping[str, Tensor], seed: int = 0
    ) -> Callable[[Point], dict[str, np.ndarray]]:
        """Make a function from one draw of the free variables to the values of some tensors.

        Any other random variable among them, such as `label`, is simulated afresh at each call.
        """
        free = self.model.free_RVs
        inputs = [variable.type() for variable in free]
        tensors = clone_replace(list(outputs.values()), dict(zip(free, inputs, strict=True)))
        function = interpret(inputs, tensors, seed)

        def evaluate(draw: Point) -> dict[str, np.ndarray]:
            values = function(*(draw[variable.name] for variable in free))
            return dict(zip(outputs, values, strict=True))

        return evaluate

    def prior_draws(self, seed: int) -> Iterator[dict[str, np.ndarray]]:
        """Endless draws from the prior: every free variable, and the `label` that they give."""
        variables = [*self.model.free_RVs, self.model["label"]]
        function = interpret([], variables, seed)
        while True:
            yield {each.name: at for each, at in zip(variables, function(), strict=True)}

    def belief(self, draw: Point) -> Belief:
        """The belief given one draw of the free variables."""
        return self.read_belief(self._summarise(draw))

    def chain_beliefs(self, trace: Trace, progress: bool) -> list[Belief]:
        """Each chain's belief, averaged over its draws."""
        chains, draws = trace.shape
        averages = [BeliefAverage() for _ in range(chains)]
        with progress_bar("Summing up", chains * draws, progress) as bar:
            for chain, draw in np.ndindex(chains, draws):
                averages[chain].add(self.belief(trace.draw(chain, draw)))
                bar.update()
        return [each.result() for each in averages]

    def dims(self, name: str) -> tuple[str, ...]:
        """A variable's dimensions, with ArviZ's names for any that it left unnamed."""
        named = self.model.named_vars_to_dims.get(name) or (None,) * self.model[name].ndim
        return tuple(dim or f"{name}_dim_{axis}" for axis, dim in enumerate(named))

    def coords(self) -> dict[str, Any]:
        """The names along each dimension that has them."""
        return {dim: names for dim, names in self.model.coords.items() if names is not None}

    # A position is all the free variables, unconstrained, in one vector.

    def position(self, draw: Point) -> np.ndarray:
        """The position of a draw. Variables that it lacks take PyMC's initial values."""
        given = {each: draw[each.name] for each in self.model.free_RVs if each.name in draw}
        point = pm.initial_point.make_initial_point_fn(model=self.model, overrides=given)(0)
        return np.concatenate([point[value.name].ravel() for value in self.model.value_vars])

    def draw(self, position: np.ndarray) -> dict[str, np.ndarray]:
        """Every free and deterministic variable at a position."""
        names = [each.name for each in self.model.free_RVs + self.model.deterministics]
        return dict(zip(names, self._constrain(*self._split(position)), strict=True))

    def log_density(self, position: np.ndarray) -> tuple[float, np.ndarray]:
        """The log posterior and its gradient. The Jacobian keeps its mode off the boundary."""
        density, *gradients = self.density_function(*self._split(position))
        return float(density), np.concatenate([gradient.ravel() for gradient in gradients])

    def climb(self, position: np.ndarray, steps: int) -> tuple[np.ndarray, bool]:
        """Take up to `steps` steps toward the mode. Also returns whether it is there."""

        def descent(at: np.ndarray) -> tuple[float, np.ndarray]:
            with np.errstate(all="ignore"):
                density, gradient = self.log_density(at)
            if np.isfinite(density) and np.isfinite(gradient).all():
                return -density, -gradient
            if np.array_equal(at, position):
                raise ValueError(
                    "The model's log probability or its gradient is not finite at the starting "
                    "point. Look for a log of zero; model.build(data).debug() can help."
                )
            # A line search backs away from a large value, but gives up at an infinite one.
            return 1e30, np.zeros_like(at)

        options = {"maxiter": steps, "ftol": 1e-13, "gtol": 1e-4, "maxcor": 20}
        found = minimize(descent, position, jac=True, method="L-BFGS-B", options=options)
        return found.x, bool(np.abs(found.jac).max() < 1e-3 or np.array_equal(found.x, position))

    def _split(self, position: np.ndarray) -> list[np.ndarray]:
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in self._shapes])
        parts = np.split(position, ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    @cached_property
    def _shapes(self) -> list[tuple[int, ...]]:
        if discrete := self.model.discrete_value_vars:
            raise ValueError(
                f"The model has the discrete variable {discrete[0].name!r}. Sum it out by hand, "
                "as MAP and NUTS need gradients."
            )
        point = self.model.initial_point(0)
        return [point[value.name].shape for value in self.model.value_vars]

    @cached_property
    def _summarise(self) -> Callable[[Point], dict[str, np.ndarray]]:
        return self.evaluator(self.summary)

    @cached_property
    def density_function(self) -> Any:
        density = pm.pytensorf.rewrite_pregrad(self.model.logp())
        gradients = pytensor.grad(density, self.model.value_vars, disconnected_inputs="ignore")
        return interpret(self.model.value_vars, [density, *gradients])

    @cached_property
    def _constrain(self) -> Any:
        named = self.model.replace_rvs_by_values(self.model.free_RVs + self.model.deterministics)
        return interpret(self.model.value_vars, named)


def interpret(inputs: list[Tensor], outputs: list[Tensor], seed: int = 0) -> Any:
    return pm.pytensorf.compile(
        inputs, outputs, seed, mode=INTERPRETED, on_unused_input="ignore", allow_input_downcast=True
    )


class GraphSolver(Solver):
    """MAP for a model with no kernel: L-BFGS on its graph, which is compiled once."""

    max_sweeps = 100
    steps_per_sweep = 25
    sweep_every = 0.2

    def __init__(self, graph: Graph, problem: Problem) -> None:
        self._graph = graph
        self._position = graph.start(problem)
        graph.load(problem)
        self._read()

    def sweep(self, problem: Problem) -> bool:
        self._graph.load(problem)
        self._position, settled = self._graph.climb(self._position, self.steps_per_sweep)
        self._read()
        return settled

    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        self._graph.update_item(self.belief, item, annotators, labels)

    def parameters(self) -> dict[str, Variable]:
        return {name: Variable(self._graph.dims(name), at) for name, at in self._draw.items()}

    def coords(self) -> dict[str, Any]:
        return self._graph.coords()

    def _read(self) -> None:
        self._draw = self._graph.draw(self._position)
        self.belief = self._graph.belief(self._draw)
