"""One run of a strategy against recorded labels, a step at a time."""

from collections import deque
from collections.abc import Iterable
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.active.pools import RecordedPool
from bayescrowd.active.selector import Selector
from bayescrowd.active.state import Costs, State
from bayescrowd.active.stopping import StoppingRule
from bayescrowd.active.strategies import BaseStrategy, Request, Start, resolve
from bayescrowd.annotations import Annotations
from bayescrowd.annotations.truth import Truth
from bayescrowd.core.problem import Problem
from bayescrowd.errors import DataWarning, Message, require_whole, some, warn
from bayescrowd.experiments import starts
from bayescrowd.inference.online import LinkedOnlineFit, OnlineFit
from bayescrowd.modelling.base import Model, SolverMaker
from bayescrowd.modelling.linking import with_link
from bayescrowd.recommended import model_for, uses_link
from bayescrowd.result import Fit
from bayescrowd.result.tree import PointEstimate
from bayescrowd.workflow.metrics import scored_items


class ReplayRun:
    """One run of `replay`, which takes the same arguments, to be stepped through and looked into.

    The model and the strategy are shown a label only once it has been asked for, and never gold.
    From the start they know the classes or the scale, and who can be asked about which item.

    Parameters
    ----------
    run
        Which of the runs of ``replay(..., seed=seed)`` this is.

    Examples
    --------
    >>> import bayescrowd as bc
    >>> run = bc.ReplayRun(bc.datasets.example(), bc.IBCC())
    >>> run.advance(to=200)
    >>> len(run.fit.data), len(run.history)
    (200, 200)
    """

    def __init__(
        self,
        data: Annotations,
        model: Model | None = None,
        strategy: BaseStrategy | None = None,
        budget: int | None = None,
        stop: StoppingRule | None = None,
        seed: int = 0,
        *,
        run: int = 0,
        start: Start | None = None,
        cost: Costs | None = None,
        known: Truth | None = None,
        classes: Iterable[Any] | None = None,
        link: bool | None = None,
        _solvers: SolverMaker | None = None,
    ) -> None:
        require_whole("seed", seed, 0)
        if classes is not None and isinstance(data, Annotations):
            data = data.with_classes(classes)
        self.model = model_for(data, model)
        self.linked = uses_link(self.model, link)
        self._data, self._known = self.model.prepare(data, known)
        self._recorded = recorded = self._data.problem(self._known)
        # Streams of their own, so that strategies with one seed start from the same labels.
        start_rng, pool_rng, rng = np.random.default_rng([seed, run]).spawn(3)
        rows = self._starting_rows(
            getattr(strategy, "start", 1) if start is None else start, start_rng
        )
        self.budget = self._checked_budget(budget, len(rows))
        self._pool = RecordedPool(recorded.item, recorded.annotator, recorded.starts, pool_rng)
        for row in rows.tolist():
            self._pool.take_row(row)
        seen = recorded.take(rows)
        self._warn_of_unseen_classes(seen)
        solvers = _solvers or self.model.running_solver_maker()
        online = LinkedOnlineFit if self.linked else OnlineFit
        self._online = online(solvers, seen, recorded.covariates)
        self.strategy = resolve(strategy, self._online.belief)
        prices = self.strategy.costs if cost is None else cost
        self.state = State.of(self._online.belief, seen, prices)
        self._selector = Selector(self.strategy, self.state, self._pool, seen.is_known, rng, stop)
        self._queue: deque[Request] = deque()
        self._nothing_left = False

    def _starting_rows(self, start: Start, rng: np.random.Generator) -> np.ndarray:
        if start == "subset":
            return starts.eliminate(self._recorded, rng)
        require_whole("start, unless it is 'subset',", start, 0)
        return starts.labels_per_item(self._recorded, int(start), rng)

    def _warn_of_unseen_classes(self, seen: Problem) -> None:
        if seen.classes is None or self._data.declared:
            return
        given = np.append(seen.label, seen.known[seen.is_known])
        if len(unseen := seen.classes.delete(np.unique(given))):
            warn(
                Message(
                    "The replay is told of the class {}, which is only in labels that it has not "
                    "bought. State the classes that a campaign would start from with {classes=}.",
                    some(unseen),
                ),
                DataWarning,
            )

    def _checked_budget(self, budget: int | None, starting: int) -> int:
        if budget is None:
            return len(self._data)
        require_whole("budget", budget, 1)
        if budget < starting:
            raise ValueError(
                Message(
                    "The budget counts every label, and this replay starts with {:,}. Raise "
                    "{budget=} from {:,}, or start from none with {start=0}.",
                    starting,
                    budget,
                )
            )
        return min(budget, len(self._data))

    @property
    def classes(self) -> pd.Index | None:
        """The classes that the model is told of."""
        return self._data.classes

    @property
    def labels(self) -> int:
        """How many labels have been bought, the starting ones included."""
        return len(self._pool.taken)

    @property
    def cost(self) -> float:
        """What they cost."""
        return float(self.state.workloads @ self.state.costs)

    @property
    def done(self) -> bool:
        """Whether the budget is spent, or the strategy has found nothing left to ask."""
        return self._nothing_left or self.labels >= self.budget

    def step(self) -> bool:
        """Buy one label and update the fit. False if the run is over."""
        if self.done:
            return False
        if not self._queue:
            self._queue.extend(self._selector.choose())
        if not self._queue:
            self._nothing_left = True
            return False
        item, annotator, _ = self._queue.popleft()
        self._selector.take(item, annotator)
        self.state.counts[item] += 1
        row = self._pool.taken[-1]
        swept = self._online.add(item, annotator, self._recorded.label.item(row), row)
        if self.labels == len(self._recorded.label):
            self._online.restart()
        self.state.belief = self._online.belief
        self._selector.rescore(None if swept else item)
        return True

    def advance(self, to: int) -> None:
        """Step until `to` labels have been bought in all, or the run is over."""
        while self.labels < to and self.step():
            pass

    def scores(self) -> dict[str, float]:
        """The metrics of `evaluate`, as things stand."""
        return self.state.belief.scores(*self._gold)

    @cached_property
    def _gold(self) -> tuple[np.ndarray, np.ndarray]:
        return scored_items(self._data, self._known)

    @property
    def history(self) -> pd.DataFrame:
        """The labels bought, in order: item, annotator, label and any covariates."""
        return self._data.frame.iloc[self._pool.taken].reset_index(drop=True)

    @property
    def fit(self) -> Fit:
        """A snapshot of the incremental fit, on the labels bought so far."""
        solver = self._online.solver
        fit = Fit(
            model=self.model,
            data=self._data.subset(np.array(self._pool.taken, dtype=int)),
            known=None if self.linked else self._known,
            method="map",
            source=deepcopy(PointEstimate(solver.belief, solver.parameters(), solver.coords())),
        )
        return with_link(fit, self._known, 0, deepcopy(self.state.belief)) if self.linked else fit
