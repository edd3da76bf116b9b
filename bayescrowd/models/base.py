"""What every model can do, and what a model with a graph can do besides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations, Problem
from bayescrowd.annotations.table import Kind
from bayescrowd.annotations.truth import Truth
from bayescrowd.errors import ConvergenceWarning, DataWarning, require_whole, some, warn
from bayescrowd.inference import gibbs
from bayescrowd.inference.convergence import sampling_warnings
from bayescrowd.inference.gibbs import Chain
from bayescrowd.inference.memory import require_draws_fit, require_memory
from bayescrowd.inference.solver import Solver
from bayescrowd.result import Belief, Fit, Trace
from bayescrowd.result.belief import average
from bayescrowd.result.fit import Method

if TYPE_CHECKING:
    import pymc as pm
    import xarray as xr

    from bayescrowd.inference.graph import Graph

type ChainMaker = Callable[[np.random.Generator], Chain]
type SolverMaker = Callable[[Problem], Solver]


class Model(ABC):
    """An immutable specification of how to reach a consensus."""

    kind: ClassVar[Kind]

    @property
    def name(self) -> str:
        """What tables and messages call this model."""
        return type(self).__name__

    @abstractmethod
    def solver(self, problem: Problem) -> Solver:
        """The start of a point fit."""

    def solver_maker(self) -> SolverMaker:
        """`solver`, for many sets of labels of the same items and annotators."""
        return self.solver

    def priors(self) -> dict[str, str]:
        """Each variable's prior, in words."""
        return {}

    def __repr__(self) -> str:
        return f"{self.name}()"

    def __str__(self) -> str:
        return "\n  ".join([self.name, *(f"{name} ~ {p}" for name, p in self.priors().items())])

    def prepare(
        self, data: Annotations, known: Truth | None = None
    ) -> tuple[Annotations, pd.Series | None]:
        """Read the labels as this model's kind, and check `known` against them."""
        if not isinstance(data, Annotations):
            raise TypeError(
                f"A model takes Annotations, not {type(data).__name__}. "
                "Use bc.Annotations(frame) or bc.read(path)."
            )
        data, truth = data.as_kind(self.kind).with_known(known)
        if data.classes is not None:
            items, classes = len(data.items), len(data.classes)
            self._require_memory(items, len(data.annotators), classes)
        return data, truth

    def _require_memory(self, items: int, annotators: int, classes: int) -> None:
        require_memory(
            32 * items * classes,
            f"Probabilities for {items:,} items x {classes:,} classes",
            "Merge rare classes, or fit the items in parts.",
        )

    def fit(self, data: Annotations, known: Truth | None = None, *, progress: bool = True) -> Fit:
        """Find a point estimate: the posterior mode, unless the model states another objective.

        Parameters
        ----------
        data
            The labels.
        known
            True values that the model is given, by item. Those items are held at them.
        progress
            Whether long work shows a bar.
        """
        data, truth = self.prepare(data, known)
        problem = data.problem(truth)
        self._warn_of_thin_data(problem)
        solver = self.solver(problem)
        settled = solver.solve(problem, progress)
        unsettled = (
            f"The fit had not settled after {solver.max_sweeps:,} rounds, so the labels leave "
            "some parameters open. Use sample(), or a firmer prior."
        )
        trace = Trace.of_point(solver.parameters(), solver.coords())
        return self._result(
            data, truth, "map", solver.belief, trace, () if settled else (unsettled,)
        )

    def _warn_of_thin_data(self, problem: Problem) -> None:
        if not len(problem.label):
            return
        reasons = {
            "All the labels are by one annotator": problem.annotator,
            "All the labels are of one item": problem.item,
            "Every label is the same": problem.label,
        }
        for reason, column in reasons.items():
            if column[0] == column[-1] and (column == column[0]).all():
                warn(
                    f"{reason}, so nothing can be learned about who is reliable. Collect labels "
                    "from several annotators on several items.",
                    DataWarning,
                )
                return

    def _result(
        self,
        data: Annotations,
        known: pd.Series | None,
        method: Method,
        belief: Belief,
        trace: Trace,
        warnings: tuple[str, ...],
    ) -> Fit:
        for message in warnings:
            warn(message, ConvergenceWarning)
        return Fit(
            model=self,
            data=data,
            known=known,
            method=method,
            belief=belief,
            trace=trace,
            warnings=warnings,
        )


class GraphModel(Model):
    """A probabilistic model, defined by its PyMC graph. A kernel is an optional shortcut."""

    @abstractmethod
    def graph(self, problem: Problem) -> "Graph":
        """Build the graph."""

    def kernel_solver(self, problem: Problem) -> Solver | None:
        """A point fit that needs no graph, if the model has one."""
        return None

    def kernel_chains(self, problem: Problem) -> ChainMaker | None:
        """A way to start Gibbs chains that need no graph, if the model has one."""
        return None

    def align(self, trace: Trace) -> Trace:
        """Undo label switching in draws from the graph."""
        return trace

    def __init_subclass__(cls) -> None:
        # A subclass that changes the mathematics must not inherit a kernel for the old ones.
        if any(hook in vars(cls) for hook in cls.hooks):
            for kernel in ("kernel_solver", "kernel_chains"):
                if kernel not in vars(cls):
                    setattr(cls, kernel, getattr(GraphModel, kernel))

    hooks: ClassVar[tuple[str, ...]] = ("graph",)
    """The methods that define the model's mathematics."""

    def solver(self, problem: Problem) -> Solver:
        return self.solver_maker()(problem)

    def solver_maker(self) -> SolverMaker:
        graph = None

        def make(problem: Problem) -> Solver:
            nonlocal graph
            if (solver := self.kernel_solver(problem)) is not None:
                return solver
            from bayescrowd.inference.graph import GraphSolver

            graph = graph or self.graph(problem)
            return GraphSolver(graph, problem)

        return make

    def build(self, data: Annotations, known: Truth | None = None) -> "pm.Model":
        """The model as a plain PyMC graph with named dims. Its observed variable is `label`."""
        data, truth = self.prepare(data, known)
        return self.graph(data.problem(truth)).model

    def initial_values(
        self, data: Annotations, known: Truth | None = None
    ) -> dict[str, np.ndarray]:
        """Values for `pm.sample(initvals=...)` that keep its chains out of mirrored modes."""
        data, truth = self.prepare(data, known)
        problem = data.problem(truth)
        graph = self.graph(problem)
        position = self._start(graph, problem)
        # nutpie refuses a start at which any entry of the gradient is exactly 0.
        draw = graph.draw(np.random.default_rng(0).normal(position, 0.01))
        return {variable.name: draw[variable.name] for variable in graph.model.free_RVs}

    def _start(self, graph: "Graph", problem: Problem) -> np.ndarray:
        if (start_chain := self.kernel_chains(problem)) is None:
            return graph.start(problem)
        chain = start_chain(np.random.default_rng(0))
        for _ in range(50):
            chain.advance()
        # Draws can lie on the edge of a simplex, where NUTS cannot start; their mean does not.
        means: dict[str, np.ndarray] = {}
        for _ in range(50):
            chain.advance()
            for name, (_, values) in chain.parameters().items():
                means[name] = means.get(name, 0) + values / 50
        return graph.position(means)

    def sample(
        self,
        data: Annotations,
        known: Truth | None = None,
        draws: int = 1000,
        chains: int = 4,
        seed: int = 0,
        sampler: Literal["auto", "nuts"] = "auto",
        *,
        tune: int | None = None,
        keep: gibbs.Keep = None,
        target_accept: float = 0.8,
        progress: bool = True,
    ) -> Fit:
        """Sample the posterior.

        Parameters
        ----------
        data, known, progress
            As in `fit`.
        draws, chains, seed
            Draws kept in each chain. Chains run in parallel, and a seed fixes the result.
        sampler
            ``"auto"`` uses the model's Gibbs kernel if it has one; ``"nuts"`` uses its graph.
        tune
            Draws discarded first: by default 300 for Gibbs and 1,000 for NUTS.
        keep
            The variables whose draws are stored, by name or as the most entries that one may have;
            by default all. The tables still average over every draw.
        target_accept
            For NUTS: nearer 1 takes smaller steps.
        """
        for name, value in {"draws": draws, "chains": chains, "tune": tune}.items():
            if value is not None or name != "tune":
                require_whole(name, value, 1)
        require_whole("seed", seed, 0)
        if sampler not in ("auto", "nuts"):
            raise ValueError(f"sampler= takes 'auto' or 'nuts', not {sampler!r}.")
        data, truth = self.prepare(data, known)
        problem = data.problem(truth)
        self._warn_of_thin_data(problem)
        sizes = {"draws": draws, "chains": chains, "seed": seed}
        method: Method
        if sampler == "auto" and (start_chain := self.kernel_chains(problem)):
            method = "gibbs"
            trace, beliefs = gibbs.run_chains(
                start_chain, tune=tune or gibbs.TUNE, keep=keep, progress=progress, **sizes
            )
        else:
            from bayescrowd.inference import nuts

            method, graph = "nuts", self.graph(problem)
            position = self._start(graph, problem)
            entries = {name: np.size(values) for name, values in graph.draw(position).items()}
            kept = gibbs.kept_sizes(entries, keep)
            require_draws_fit(entries, chains, draws)
            trace = nuts.run_nuts(
                graph,
                position,
                tune=tune or nuts.TUNE,
                target_accept=target_accept,
                progress=progress,
                **sizes,
            )
            trace = self.align(trace)
            beliefs = graph.chain_beliefs(trace, progress)
            trace = replace(trace, posterior={name: trace.posterior[name] for name in kept})
        warnings = sampling_warnings(problem, trace, beliefs)
        return self._result(data, truth, method, average(beliefs), trace, warnings)

    def wrap(
        self,
        idata: "xr.DataTree",
        data: Annotations,
        known: Truth | None = None,
        *,
        progress: bool = True,
    ) -> Fit:
        """Make a `Fit` of a trace that you sampled from ``model.build(data, known)``."""
        data, truth = self.prepare(data, known)
        problem = data.problem(truth)
        graph = self.graph(problem)
        if "posterior" not in getattr(idata, "children", ()):
            raise ValueError("wrap() takes the DataTree that pm.sample returns, with a posterior.")
        trace = Trace.of_tree(idata)
        if missing := [v.name for v in graph.model.free_RVs if v.name not in trace.posterior]:
            raise ValueError(
                f"The trace lacks {some(missing)}. Sample it from this model's build(data), and "
                "keep every free variable."
            )
        differ = [
            dim
            for dim, names in problem.coords.items()
            if dim in trace.coords and list(map(str, trace.coords[dim])) != list(map(str, names))
        ]
        if "observed_data" in idata.children and not np.array_equal(
            idata["observed_data"].to_dataset().get("label", ()), problem.label
        ):
            differ.append("label")
        if differ:
            raise ValueError(
                f"The trace was sampled from other data: {some(differ)} differs. Pass the data "
                "that you gave to build()."
            )
        trace = self.align(trace)
        beliefs = graph.chain_beliefs(trace, progress)
        warnings = sampling_warnings(problem, trace, beliefs)
        return self._result(data, truth, "nuts", average(beliefs), trace, warnings)
