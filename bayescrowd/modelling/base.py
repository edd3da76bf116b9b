"""`Model`: what every way of reaching a consensus can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from bayescrowd.annotations import Annotations
from bayescrowd.annotations.truth import Truth
from bayescrowd.core.finding import Finding
from bayescrowd.core.kind import KindName
from bayescrowd.core.memory import require_memory
from bayescrowd.core.problem import Problem
from bayescrowd.errors import ConvergenceWarning, DataWarning, Message, Phrase, warn
from bayescrowd.inference.convergence import NOT_SETTLED
from bayescrowd.inference.solver import Solver
from bayescrowd.modelling.questions import fits_each_question
from bayescrowd.result import Fit
from bayescrowd.result.tree import PointEstimate

if TYPE_CHECKING:
    from bayescrowd.graphs.graph import Graph

type SolverMaker = Callable[[Problem], Solver]


class Model(ABC):
    """An immutable specification of how to reach a consensus."""

    kind: ClassVar[KindName]
    has_graph: ClassVar[bool] = False
    has_code: ClassVar[bool] = True
    needs_side_data: ClassVar[bool] = False

    @property
    def name(self) -> str:
        """What tables and messages call this model."""
        return type(self).__name__

    @property
    def needs_graph(self) -> bool:
        """Whether even a point fit runs its graph."""
        return False

    @abstractmethod
    def solver(self, problem: Problem) -> Solver:
        """The start of a point fit."""

    def solver_maker(self) -> SolverMaker:
        """`solver`, for many sets of labels of the same items and annotators."""
        return self.solver

    def running_solver_maker(self) -> SolverMaker:
        """The same, for replays and campaigns, whose items may have very few labels."""
        return self.solver_maker()

    def graph(self, problem: Problem) -> "Graph":
        """The graph that says how labels arise, if the model has one."""
        raise ValueError(
            Message(
                "{} has no graph that says how labels arise, so it cannot predict them. Fit a "
                "model that has one, such as {bc.IBCC()} or {bc.MCBS()}. {} scores any fit against "
                "gold.",
                self.name,
                Phrase("bc.evaluate(fit)", "`bayescrowd aggregate`"),
            )
        )

    def priors(self, data: Annotations | None = None) -> dict[str, str]:
        """Each variable's prior, as text."""
        return {}

    def with_fixed_priors(self) -> Self:
        """The same model, with any default prior that adapts to the data at its usual value."""
        return self

    def __repr__(self) -> str:
        return f"{self.name}()"

    def __str__(self) -> str:
        return self.name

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
            self._require_memory(len(data.items), len(data.annotators), len(data.classes))
        return data, truth

    def _require_memory(self, items: int, annotators: int, classes: int) -> None:
        require_memory(
            32 * items * classes,
            f"Probabilities for {items:,} items x {classes:,} classes",
            "Merge rare classes, or fit the items in parts.",
        )

    def for_questions(self, problems: list[Problem]) -> list[Self]:
        """A model for each of several questions, with priors that the other questions teach."""
        return [self] * len(problems)

    @fits_each_question
    def fit(self, data: Annotations, known: Truth | None = None, *, progress: bool = True) -> Fit:
        """Find a point estimate, unless the model states another objective.

        It is the posterior mode; or, for a hierarchical graph, the centre of a variational fit.

        Parameters
        ----------
        data
            The labels.
        known
            True values that the model is given, by item. Those items are held at them.
        progress
            Whether to show a progress bar for long work.
        """
        return self.fit_with(self.solver, data, known, progress)

    def fit_with(
        self, solvers: SolverMaker, data: Annotations, known: Truth | None, progress: bool = True
    ) -> Fit:
        """`fit`, by a given solver."""
        data, truth = self.prepare(data, known)
        problem = data.problem(truth)
        warn_of_thin_data(problem)
        solver = solvers(problem)
        settled = solver.solve(problem, progress)
        estimate = PointEstimate(solver.belief, solver.parameters(), solver.coords(), settled)
        findings = () if settled else (NOT_SETTLED,)
        return self._result(findings, data=data, known=truth, method="map", source=estimate)

    def _result(self, findings: Iterable[Finding], **fields: Any) -> Fit:
        warnings = tuple(map(str, findings))
        for message in warnings:
            warn(message, ConvergenceWarning)
        return Fit(model=self, warnings=warnings, **fields)


def warn_of_thin_data(problem: Problem) -> None:
    """Say so if the labels cannot tell annotators apart at all."""
    reasons = {
        "All the labels are by one annotator": problem.annotator,
        "All the labels are of one item": problem.item,
        "Every label is the same": problem.label,
    }
    for reason, column in reasons.items():
        if len(column) and column[0] == column[-1] and (column == column[0]).all():
            warn(
                f"{reason}, so nothing can be learned about who is reliable. Collect labels "
                "from several annotators on several items.",
                DataWarning,
            )
            return
