"""`GraphModel`: a model that its PyMC graph defines, with a kernel as an optional shortcut."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from inspect import getattr_static
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations
from bayescrowd.annotations.truth import Truth
from bayescrowd.core.belief import Belief, BeliefAverage
from bayescrowd.core.draws import SAMPLE_DIMS, group, variables_of
from bayescrowd.core.memory import require_draws_fit
from bayescrowd.core.predictive import Predictive
from bayescrowd.core.problem import Problem
from bayescrowd.core.side_data import AnySideData
from bayescrowd.errors import counted, require_whole, some
from bayescrowd.inference import convergence, gibbs
from bayescrowd.inference.solver import Solver
from bayescrowd.modelling.base import Model, SolverMaker, warn_of_thin_data
from bayescrowd.modelling.questions import fits_each_question
from bayescrowd.result import Fit
from bayescrowd.result.tree import SampledEstimate

if TYPE_CHECKING:
    import pymc as pm
    import xarray as xr

    from bayescrowd.graphs.graph import Graph
    from bayescrowd.inference.graph_solver import GraphSolver

type ChainMaker = Callable[[np.random.Generator], gibbs.Chain]


class Kernel(NamedTuple):
    """Inference for one class of model that needs no graph. Each takes the model and a problem."""

    solver: Callable[[Any, Problem], Solver]
    chains: Callable[[Any, Problem], ChainMaker]
    running: Callable[[Any, Problem], Solver] | None = None
    """For replays and campaigns, where that is not `solver`."""
    predictive: Callable[[Any, Problem], Predictive | None] | None = None
    """For checks, comparisons and predictions. Where it gives None, they use the graph."""


KERNELS: dict[type, Kernel] = {}
"""A model's `kernel.py` enters itself here, so that the model's own file knows nothing of it."""


class GraphModel(Model):
    """A probabilistic model. Printing it shows the priors of its graph."""

    has_graph = True
    hooks: ClassVar[tuple[str, ...]]
    """The methods that define the model's mathematics."""
    about_assignment: ClassVar[tuple[str, ...]] = ()
    """Variables by annotator that tell which items they were given, and so say nothing of new
    ones. `predict` uses their mean over the annotators of an old item, taken at random."""

    def graph(self, problem: Problem) -> "Graph":
        return problem.kind.graph(self, problem)

    def _kernel(self) -> Kernel | None:
        """A subclass keeps its parent's kernel only while every hook is still the parent's."""
        owner = next((each for each in type(self).__mro__ if each in KERNELS), None)
        if owner and all(getattr_static(self, h) is getattr_static(owner, h) for h in self.hooks):
            return KERNELS[owner]
        return None

    @property
    def needs_graph(self) -> bool:
        return self._kernel() is None

    def kernel_solver(self, problem: Problem) -> Solver | None:
        """A point fit that needs no graph, if the model has one."""
        return None if (kernel := self._kernel()) is None else kernel.solver(self, problem)

    def kernel_chains(self, problem: Problem) -> ChainMaker | None:
        """A way to start Gibbs chains that need no graph, if the model has one."""
        return None if (kernel := self._kernel()) is None else kernel.chains(self, problem)

    def kernel_predictive(self, problem: Problem) -> Predictive | None:
        """A way to score and simulate labels that needs no graph, if the model has one."""
        make = None if (kernel := self._kernel()) is None else kernel.predictive
        return None if make is None else make(self, problem)

    def align(self, posterior: "xr.Dataset") -> "xr.Dataset":
        """Undo label switching in draws from the graph."""
        return posterior

    def solver(self, problem: Problem) -> Solver:
        return self.solver_maker()(problem)

    def running_solver_maker(self) -> SolverMaker:
        running = None if (kernel := self._kernel()) is None else kernel.running
        return self.solver_maker() if running is None else partial(running, self)

    def solver_maker(self) -> SolverMaker:
        graph: Graph | None = None

        def make(problem: Problem) -> Solver:
            nonlocal graph
            if (solver := self.kernel_solver(problem)) is not None:
                return solver
            if graph is None or not graph.crowd.suits(problem):
                graph = self.graph(problem)
            return _graph_solver(graph, problem)

        return make

    @abstractmethod
    def _example_labels(self) -> dict[str, Any]:
        """The `classes` or `scale` for which the model is printed."""

    def priors(self, data: Annotations | None = None) -> dict[str, str]:
        """Each variable's prior, read from the graph for some data, or else for a small example."""
        from bayescrowd.graphs.printing import prior_texts

        if data is not None:
            return prior_texts(self.graph(self.prepare(data)[0].problem()))
        named = getattr(self, "annotators", ())
        named = (
            [each[0] for each in named if isinstance(each, tuple)]
            if isinstance(named, tuple)
            else []
        )
        # With one size for everything, a column of side data fits along any dimension.
        people = [*named, *(f"any {at}" for at in range(len(named) + 7))]
        declared = self._example_labels()
        label = next(iter(declared.values()))[0]
        frame = pd.DataFrame(
            {"item": range(len(people)), "annotator": people, "label": [label] * len(people)}
        )
        problem = Annotations(frame, **declared).problem()
        side, no_labels = AnySideData(size=len(people)), problem.take(np.arange(0))
        return prior_texts(self.graph(replace(problem, side=side, reference=no_labels)))

    def __str__(self) -> str:
        classes = self._example_labels().get("classes")
        title = self.name + (f", with {counted(len(classes), 'class')}" if classes else "")
        try:
            lines = [f"{name} ~ {text}" for name, text in self.priors().items()]
        except Exception as error:
            # A hook can do anything with the user's names, and printing must not raise.
            return f"{self.name}\n  Its graph needs your data ({error!r}). Use model.priors(data)."
        return "\n  ".join([title, *lines])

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
        # nutpie refuses a start at which any entry of the gradient is exactly 0.
        draw = graph.space.draw(np.random.default_rng(0).normal(self._start(graph, problem), 0.01))
        return {variable.name: draw[variable.name] for variable in graph.model.free_RVs}

    def _start(self, graph: "Graph", problem: Problem) -> np.ndarray:
        if (start_chain := self.kernel_chains(problem)) is None:
            return _graph_solver(graph, problem).position
        # Draws can lie on the edge of a simplex, where NUTS cannot start; their mean does not.
        short = {"draws": 50, "tune": 50, "chains": 1, "seed": 0}
        posterior = gibbs.run_chains(start_chain, {}, keep=None, progress=False, **short).posterior
        means = variables_of(posterior.mean(SAMPLE_DIMS))
        return graph.space.position({name: each.values for name, each in means.items()})

    @fits_each_question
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
        max_thin: int = 1,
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
        max_thin
            For Gibbs: while an R-hat is high, the chains double in length and drop every other
            draw, until they keep one step in this many.
        target_accept
            For NUTS: nearer 1 takes smaller steps.
        """
        for name, value in {
            "draws": draws,
            "chains": chains,
            "tune": tune,
            "max_thin": max_thin,
        }.items():
            if value is not None or name != "tune":
                require_whole(name, value, 1)
        require_whole("seed", seed, 0)
        if sampler not in ("auto", "nuts"):
            raise ValueError(f"sampler= takes 'auto' or 'nuts', not {sampler!r}.")
        data, truth = self.prepare(data, known)
        problem = data.problem(truth)
        warn_of_thin_data(problem)
        sizes = {"draws": draws, "chains": chains, "seed": seed}
        if sampler == "auto" and (start := self.kernel_chains(problem)):
            posterior, beliefs, rhats = gibbs.run_chains(
                start,
                problem.coords,
                tune=tune or gibbs.TUNE,
                labels=len(problem.label),
                keep=keep,
                max_thin=max_thin,
                progress=progress,
                **sizes,
            )
            return self._sampled(data, truth, "gibbs", beliefs, {}, rhats, posterior=posterior)

        from bayescrowd.inference import nuts

        graph = self.graph(problem)
        position = self._start(graph, problem)
        entries = {name: np.size(values) for name, values in graph.space.draw(position).items()}
        kept = gibbs.kept_sizes(entries, keep)
        require_draws_fit(entries, chains, draws)
        tree = nuts.run_nuts(
            graph,
            position,
            tune=tune or nuts.TUNE,
            target_accept=target_accept,
            progress=progress,
            **sizes,
        )
        return self._from_graph(tree, graph, data, truth, list(kept), progress)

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
        posterior = idata["posterior"].to_dataset()
        if missing := graph.lacking(posterior):
            raise ValueError(
                f"The trace lacks {some(missing)}. Sample it from this model's build(data), and "
                "keep every free variable."
            )
        differ = [
            dim
            for dim, names in problem.coords.items()
            if list(map(str, posterior.indexes.get(dim, names))) != list(map(str, names))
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
        return self._from_graph(idata, graph, data, truth, list(map(str, posterior)), progress)

    def _from_graph(
        self,
        tree: "xr.DataTree",
        graph: "Graph",
        data: Annotations,
        known: pd.Series | None,
        kept: list[str],
        progress: bool,
    ) -> Fit:
        """Samplers may change the types of names, so their draws get the user's own again."""
        coords = graph.coords() | data.problem().coords
        draws = {
            name: group(variables_of(tree[name].to_dataset().transpose(*SAMPLE_DIMS, ...)), coords)
            for name in ("posterior", "sample_stats")
            if name in tree.children
        }
        posterior = self.align(draws["posterior"])
        beliefs = graph.chain_beliefs(posterior, progress)
        return self._sampled(
            data, known, "nuts", beliefs, coords, None, **draws | {"posterior": posterior[kept]}
        )

    def _sampled(
        self,
        data: Annotations,
        known: pd.Series | None,
        method: str,
        beliefs: Sequence[Belief],
        coords: dict[str, Any],
        rhats: dict[str, float] | None,
        **draws: "xr.Dataset",
    ) -> Fit:
        problem = data.problem(known)
        belief = BeliefAverage(beliefs).result().with_draws(draws["posterior"])
        record = convergence.chain_record(problem, beliefs)
        rhats = rhats or convergence.worst_rhats(draws)
        findings = convergence.sampling_findings(
            draws | {"convergence": record}, problem.kind, rhats
        )
        source = SampledEstimate(belief, record, coords, draws)
        return self._result(findings, data=data, known=known, method=method, source=source)


def _graph_solver(graph: "Graph", problem: Problem) -> "GraphSolver":
    """The mode, unless the graph is one whose mode would be degenerate."""
    from bayescrowd.inference.graph_solver import ModeSolver
    from bayescrowd.inference.variational import VariationalSolver

    return (VariationalSolver if graph.is_hierarchical else ModeSolver)(graph, problem)
