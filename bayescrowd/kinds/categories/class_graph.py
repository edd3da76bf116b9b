"""What every graph of categories shares, however it sums out its items' states."""

from dataclasses import replace

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayescrowd.core.belief import Belief, Variable
from bayescrowd.core.predictive import Point
from bayescrowd.core.problem import Problem
from bayescrowd.errors import Message
from bayescrowd.graphs.crowd import Tensor
from bayescrowd.graphs.graph import Graph
from bayescrowd.kinds.categories.belief import MATRIX_DIMS, ClassBelief, leaders


class ClassGraph(Graph):
    """A subclass sets `class_prior`, declares the labels, and calls `sum_up`."""

    class_prior: Tensor

    def __init__(self, problem: Problem) -> None:
        if problem.n_classes < 2:
            raise ValueError(
                Message("A graph needs at least two classes. Declare them with {classes=}.")
            )
        super().__init__(problem)
        with self.model:
            self.label = self.crowd.follow("label_code", lambda each: each.label, "annotation")
            known = self.crowd.follow("known_code", lambda each: each.known, "item")[:, None]
        self.is_possible = (known < 0) | pt.eq(known, np.arange(problem.n_classes))

    def log_prior(self) -> Tensor:
        """By item and class. A known class rules the others out, and log(0) has no gradient."""
        return pt.log(self.class_prior + 1e-300) + pt.where(self.is_possible, 0.0, -np.inf)

    def name_standard_terms(self, confusion: Tensor) -> dict[str, Tensor]:
        """Add to the trace those that the hooks have not named."""
        prevalence = pt.atleast_2d(self.class_prior).mean(axis=0)
        accuracy = (confusion * np.eye(self.crowd.n_classes)).sum(axis=-1) @ prevalence
        terms = {"prevalence": prevalence, "confusion": confusion, "accuracy": accuracy}
        for name, dims in zip(terms, ("class", MATRIX_DIMS, "annotator"), strict=True):
            if name not in self.model.named_vars:
                pm.Deterministic(name, terms[name], dims=dims)
        return terms

    def sum_up(
        self, probabilities: Tensor, standard: dict[str, Tensor], /, **extras: tuple[tuple, Tensor]
    ) -> None:
        """Say what a belief holds. Each of the model's own quantities comes with its dims."""
        self._extra_dims = {name: dims for name, (dims, _) in extras.items()}
        self.summary = {name: tensor for name, (_, tensor) in extras.items()}
        self.summary |= {"probabilities": probabilities, **standard}

    def read_belief(self, summary: Point) -> Belief:
        standard = ("probabilities", "prevalence", "confusion", "accuracy")
        extras = {name: Variable(dims, summary[name]) for name, dims in self._extra_dims.items()}
        return ClassBelief(**{name: summary[name] for name in standard}, extras=extras)

    def warm_up(self, problem: Problem) -> tuple[Problem, dict[str, np.ndarray]]:
        """Take every clear majority to be right."""
        top = leaders(problem.votes())
        majority = np.where(top.sum(axis=1) == 1, top.argmax(axis=1), -1)
        return replace(problem, known=np.where(problem.is_known, problem.known, majority)), {}
