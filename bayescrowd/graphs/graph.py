"""A model's PyMC graph, with the means to evaluate it and to give it other labels."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad
from pytensor.graph import ancestors, clone_replace

from bayescrowd.core.belief import Belief, BeliefAverage
from bayescrowd.core.draws import Unit, count_draws, each_draw
from bayescrowd.core.predictive import Filler, OfDraw, Point, Predictive, Weigher
from bayescrowd.core.problem import Problem
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.graphs.space import Space, interpret
from bayescrowd.progress import progress_bar

if TYPE_CHECKING:
    import xarray as xr

FIRST_STEPS, LATER_STEPS = 20, 2


class Graph(Predictive):
    """What inference needs of a graph. Each kind of label has a subclass.

    Attributes
    ----------
    model
        The PyMC model. Its observed variable is `label`.
    declared
        The tensors that the model's hooks returned.
    summary
        The tensors from which `read_belief` makes a belief.
    log_likelihood
        Pointwise, by unit. ``"item"`` is the log probability of all an item's labels;
        ``"annotation"`` is that of one label given the item's others.
    locations
        For each free variable that the log-likelihood integrates out, where the labels put it.
    summed_out
        The dims and the distribution of anything else that a printed model should show.
    """

    declared: list[Tensor]
    summary: dict[str, Tensor]
    log_likelihood: dict[str, Tensor]

    def __init__(self, problem: Problem) -> None:
        coords = {dim: names.tolist() for dim, names in problem.coords.items()}
        # With no parent, or one made inside a user's `with` block would add to their model.
        self.model = pm.Model(coords=coords, model=None)
        self.model.add_coord("annotation", length=len(problem.item))
        with self.model:
            self.crowd = Crowd(problem)
        self._problem, self.load = problem, self.crowd.load
        self.locations: dict[str, Tensor] = {}
        self.summed_out: dict[str, tuple[tuple[str, ...], Tensor]] = {}

    @abstractmethod
    def read_belief(self, summary: Point) -> Belief:
        """Make a belief from the values of the `summary` tensors."""

    @abstractmethod
    def warm_up(self, problem: Problem) -> tuple[Problem, dict[str, np.ndarray]]:
        """Labels to climb on first and values to start from, which keep a fit from mirroring."""

    @abstractmethod
    def replicator(self, by: Unit, seed: int) -> OfDraw:
        """Make a function from a draw to labels, from the distribution that `by` scores."""

    @cached_property
    def space(self) -> Space:
        """The free variables, unconstrained."""
        return Space(self.model)

    @property
    def is_hierarchical(self) -> bool:
        """Whether some variable may be a pooling scale, whose joint mode would be degenerate.

        That is one in another's prior, or one that is shared by the crowd and combined with others.
        """
        free = {each for each in self.model.free_RVs if each.name not in self.locations}
        if any(free.intersection(ancestors(each.owner.inputs)) for each in free):
            return True
        together = [free.intersection(ancestors([tensor])) for tensor in self.declared]
        shared = {each for each in free if not {"item", "annotator"} & set(self.dims(each.name))}
        return any(len(each) > 1 and each & shared for each in together)

    def own_columns(self) -> dict[str, tuple[tuple[str, ...], Tensor]]:
        """What the hooks have declared along the items or the annotators alone, or reported."""
        return {
            each.name: (dims, each)
            for each in self.model.named_vars.values()
            if each not in self.model.data_vars
            and not each.name.startswith("standard_")
            and (dims := self.dims(each.name)) in (("item",), ("annotator",))
        } | self.crowd.reported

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

    @property
    def free(self) -> dict[str, tuple[str, ...]]:
        return {each.name: self.dims(each.name) for each in self.model.free_RVs}

    def scorer(self, by: Unit) -> OfDraw:
        return self._value_of(self.log_likelihood[by])

    def weigher(self) -> Weigher:
        evaluate = self.evaluator({"log_evidence": self.log_likelihood["item"], **self.summary})

        def weigh(draw: Point) -> tuple[np.ndarray, np.ndarray]:
            values = evaluate(draw)
            return self.read_belief(values).item_moments(), values["log_evidence"]

        return weigh

    def simulator(self, seed: int) -> OfDraw:
        return self._value_of(self.model["label"], seed)

    def prior_sampler(self, name: str, seed: int) -> OfDraw:
        variable = self.model[name]
        return self._value_of(variable.owner.clone().outputs[variable.index], seed)

    def skill_draws(self, posterior: "xr.Dataset") -> np.ndarray | None:
        if self.lacking(posterior):
            return None
        return np.array([self.belief(draw).skill for draw in each_draw(posterior)])

    def filler(self, new: Point, seed: int) -> Filler:
        """The graph integrates some variables out itself, but must be told where they lie."""
        from_priors = super().filler(new, seed)
        if not (located := {name: at for name, at in self.locations.items() if new[name].any()}):
            return from_priors
        locate, start = self.evaluator(located), self.warm_up(self._problem)[1]
        guesses, steps = {name: start[name] for name in located}, FIRST_STEPS

        def fill(draw: dict[str, np.ndarray]) -> None:
            nonlocal guesses, steps
            from_priors(draw)
            for _ in range(steps):
                draw |= {name: np.where(new[name], at, draw[name]) for name, at in guesses.items()}
                guesses = locate(draw)
            steps = LATER_STEPS

        return fill

    def _value_of(self, tensor: Tensor, seed: int = 0) -> OfDraw:
        evaluate = self.evaluator({"value": tensor}, seed)
        return lambda draw: evaluate(draw)["value"]

    def prior_draws(self, seed: int, *others: str) -> Iterator[dict[str, np.ndarray]]:
        """Endless draws from the prior: the free variables, their `label`, and any `others`."""
        names = dict.fromkeys([*(each.name for each in self.model.free_RVs), "label", *others])
        function = interpret([], [self.model[name] for name in names], seed)
        while True:
            yield dict(zip(names, function(), strict=True))

    def belief(self, draw: Point) -> Belief:
        """The belief given one draw of the free variables."""
        return self.read_belief(self._summarise(draw))

    def chain_beliefs(self, posterior: "xr.Dataset", progress: bool) -> list[Belief]:
        """Each chain's belief, averaged over its draws."""
        averages = [BeliefAverage() for _ in range(posterior.sizes["chain"])]
        with progress_bar("Summing up", count_draws(posterior), progress) as bar:
            for at, draw in enumerate(each_draw(posterior)):
                averages[at // posterior.sizes["draw"]].add(self.belief(draw))
                bar.update()
        return [each.result() for each in averages]

    def dims(self, name: str) -> tuple[str, ...]:
        """A variable's dimensions, with ArviZ's names for any that it left unnamed."""
        named = self.model.named_vars_to_dims.get(name) or (None,) * self.model[name].ndim
        return tuple(dim or f"{name}_dim_{axis}" for axis, dim in enumerate(named))

    def coords(self) -> dict[str, Any]:
        return {dim: list(names) for dim, names in self.model.coords.items() if names is not None}

    @cached_property
    def _summarise(self) -> Callable[[Point], dict[str, np.ndarray]]:
        return self.evaluator(self.summary)


def log_sum(logs: Tensor, axis: int = -1) -> Tensor:
    """log(sum(exp(logs))), safe from underflow whichever rewrites PyTensor applies."""
    top = disconnected_grad(logs.max(axis=axis, keepdims=True))
    return (top + pt.log(pt.exp(logs - top).sum(axis=axis, keepdims=True))).squeeze(axis)


def choose(logs: np.ndarray, rng: np.random.Generator, axis: int = -1) -> np.ndarray:
    """Draw a position along an axis, by log weights."""
    return (logs + rng.gumbel(size=logs.shape)).argmax(axis=axis)
