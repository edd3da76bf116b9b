"""A belief: the arrays of the trace's `belief` group, which sum up a posterior.

They are conditional on the parameters in a point fit, and averaged over the draws in a sampled
one. Fields about annotators are None for a method that has no model of them.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from bayescrowd.core.problem import Problem
from bayescrowd.errors import Message, Phrase

INTERVAL = (0.05, 0.95)


class Variable(NamedTuple):
    """An array and the names of its dimensions."""

    dims: tuple[str, ...]
    values: np.ndarray


def along(*dims: str, **options: Any) -> Any:
    """Declare a belief's field, with its dimensions."""
    return field(metadata={"dims": dims}, **options)


@dataclass(eq=False, kw_only=True)
class Belief(ABC):
    """What tables, metrics and scores read, whichever model made it."""

    extras: dict[str, Variable] = field(default_factory=dict)
    """A model's own quantities by item or annotator. They become columns of the fit's tables."""

    other_questions: np.ndarray | None = None
    """What the link is told of each item's other questions. Each kind declares its dimensions."""

    skill_name: ClassVar[str]
    """The field that ranks annotators."""
    item_rule: ClassVar[str]
    annotator_rule: ClassVar[str]
    """How the default strategy ranks items, and annotators."""
    typical: ClassVar[Any]
    """The average that makes a typical annotator of many."""
    variances: ClassVar[Mapping[str, str]] = {}
    """The fields that are means, each with the field of its variance."""

    def variables(self) -> dict[str, Variable]:
        """Every array that is present, by name."""
        standard = {
            spec.name: Variable(spec.metadata["dims"], np.asarray(getattr(self, spec.name)))
            for spec in fields(self)
            if spec.metadata and getattr(self, spec.name) is not None
        }
        return self.extras | standard

    @classmethod
    def from_variables(cls, variables: Mapping[str, Variable]) -> Self:
        """The inverse of `variables`."""
        standard = {spec.name for spec in fields(cls) if spec.metadata}
        arrays = {name: each.values[()] for name, each in variables.items() if name in standard}
        extras = {name: each for name, each in variables.items() if name not in standard}
        return cls(**arrays, extras=extras)

    def part(self, dim: str, positions: Any) -> Self:
        """About some of the items or the annotators. A slice shares this belief's arrays."""
        return self.from_variables(
            {
                name: Variable(dims, values[positions] if dims[:1] == (dim,) else values)
                for name, (dims, values) in self.variables().items()
            }
        )

    @property
    def skill(self) -> np.ndarray | None:
        """Each annotator's expected accuracy, or for ratings competence."""
        return getattr(self, self.skill_name)

    @property
    def models_annotators(self) -> bool:
        return self.skill is not None

    def consensus(self, problem: Problem) -> pd.DataFrame:
        """One row an item."""
        columns = self.item_columns(problem) | {"count": np.diff(problem.starts)}
        return pd.DataFrame(self._with_extras("item", columns), index=problem.items.view())

    def annotators(self, problem: Problem) -> pd.DataFrame:
        """One row an annotator."""
        columns = {"count": problem.workloads} | self.annotator_columns(problem)
        return pd.DataFrame(self._with_extras("annotator", columns), problem.annotators.view())

    def _with_extras(self, dim: str, columns: dict[str, Any]) -> dict[str, Any]:
        """Add a model's own quantities. Probabilities over groups give the most likely group."""
        for name, (dims, values) in self.extras.items():
            if dims == (dim,):
                columns.setdefault(name, values)
            elif len(dims) == 2 and dims[0] == dim:
                columns.setdefault(dims[1], values.argmax(axis=1))
        return columns

    def with_draws(self, posterior: Any) -> Self:
        """With whatever only the draws can tell, such as quantiles."""
        return self

    @property
    @abstractmethod
    def estimates(self) -> np.ndarray:
        """By item, the class probabilities or the mean."""

    @abstractmethod
    def item_columns(self, problem: Problem) -> dict[str, Any]:
        """The columns of the consensus that every model of this kind has."""

    @abstractmethod
    def annotator_columns(self, problem: Problem) -> dict[str, Any]:
        """Likewise, of the table of annotators."""

    @abstractmethod
    def scores(self, items: np.ndarray, truth: np.ndarray) -> dict[str, float]:
        """The metrics of `evaluate` on some items, against their coded gold."""

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Coded truth by item and draw, with the items independent."""

    @abstractmethod
    def distance(self, other: Self) -> float:
        """The mean gap between two beliefs about the items: in probability, or in items' sds."""

    @abstractmethod
    def uncertainty(self, items: np.ndarray) -> np.ndarray:
        """The entropy of some items' classes, or the variance of their truth."""

    @abstractmethod
    def information(self, items: np.ndarray, annotators: np.ndarray) -> np.ndarray:
        """For each pair, the mutual information of the truth and the label, in nats."""

    @abstractmethod
    def take_in(self, item: int, annotator: int, label: Any) -> None:
        """Update one item in place by Bayes' rule, with the annotators held as they are."""

    @abstractmethod
    def item_moments(self) -> np.ndarray:
        """One row an item, of the quantities that a mixture of beliefs averages."""

    @abstractmethod
    def about_other_items(self, mean: np.ndarray, variance: np.ndarray) -> Self:
        """This crowd's belief about other items, from the mean and variance of `item_moments`."""


def modelled(values: np.ndarray | None) -> np.ndarray:
    """An array about annotators, or an error if the model has none."""
    if values is None:
        raise ValueError(
            Message(
                "This rule ranks annotators, but the model does not tell them apart. Use {}, or a "
                "model such as {bc.IBCC()} or {bc.MCBS()}.",
                Phrase(
                    "annotator='random' or 'least-loaded'",
                    "a --strategy that ends in +random or +least-loaded",
                ),
            )
        )
    return values


class BeliefAverage:
    """The running average of beliefs, each conditional on one draw."""

    def __init__(self, beliefs: Iterable[Belief] = ()) -> None:
        self._count = 0
        for belief in beliefs:
            self.add(belief)

    def add(self, belief: Belief, draws: int = 1) -> None:
        """Count one more draw, or the average of several."""
        variables = belief.variables()
        if not self._count:
            self._type = type(belief)
            self._sums = {
                name: Variable(each.dims, np.zeros(each.values.shape))
                for name, each in variables.items()
            }
            # Squares are taken about the first mean, or large ratings would cancel.
            self._origins = {name: variables[name].values.copy() for name in belief.variances}
            self._drifts = {name: np.zeros((2, len(at))) for name, at in self._origins.items()}
        self._count += draws
        for name, each in variables.items():
            self._sums[name].values[...] += each.values if draws == 1 else draws * each.values
        for name, origin in self._origins.items():
            drift = variables[name].values - origin
            self._drifts[name] += (draws * drift, draws * drift**2)

    def result(self) -> Belief:
        """The average. A variance includes the spread of the conditional means."""
        means = {name: Variable(dims, at / self._count) for name, (dims, at) in self._sums.items()}
        for name, variance in self._type.variances.items():
            drift, square = self._drifts[name] / self._count
            means[name].values[:] = self._origins[name] + drift
            means[variance].values[:] += np.maximum(square - drift**2, 0)
        return self._type.from_variables(means)
