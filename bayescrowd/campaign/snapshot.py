"""What a campaign can still ask for, given its belief, its open requests and its money."""

import numpy as np
import pandas as pd

from bayescrowd.active.pools import OpenPool, room_left
from bayescrowd.active.selector import SPREAD, Selector
from bayescrowd.active.state import State
from bayescrowd.active.strategies import resolve
from bayescrowd.campaign.ledger import ANSWER, REQUEST
from bayescrowd.campaign.live import LiveFit
from bayescrowd.campaign.setup import Setup
from bayescrowd.campaign.status import Status
from bayescrowd.core.problem import Problem


def funds(budget: float | None, spent: float) -> float:
    """What is left. Rounding error must not keep 0.3 from buying three labels at 0.1."""
    return np.inf if budget is None else budget * (1 + 1e-10) - spent


class FundedPool(OpenPool):
    """Nobody has room whose price is more than the money that is left."""

    def __init__(self, problem: Problem, room: np.ndarray, costs: np.ndarray, money: float) -> None:
        super().__init__(problem, np.where(costs <= money, room, 0))
        self._costs, self._money = costs, money

    def take(self, item: int, annotator: int) -> None:
        super().take(item, annotator)
        self._money -= self._costs[annotator]
        self._room[self._costs > self._money] = 0


class Snapshot:
    """One moment of a campaign."""

    def __init__(self, live: LiveFit, requests: np.ndarray, spent: float) -> None:
        self._live, self._spent = live, spent
        self.setup = setup = live.setup
        self._settings = setup.settings
        self._items = setup.items.positions[requests["item"]]
        self._annotators = requests["annotator"]
        self._reserved = float(requests["cost"].sum())
        self._money = funds(setup.settings.budget, spent + self._reserved)

    def batch(
        self,
        n: int,
        rng: np.random.Generator,
        available: np.ndarray,
        for_one: bool = False,
        max_per_annotator: int | None = None,
    ) -> pd.DataFrame:
        """Up to `n` requests, as `suggest` would choose them."""
        setup, settings, state = self.setup, self._settings, self._live.state()
        held = np.bincount(self._annotators, minlength=len(state.annotators))
        can = available & (state.costs <= self._money)
        room = room_left(state.workloads + held, can, settings.max_workload, max_per_annotator)
        # Reserving the open requests takes their room and their money again.
        room, money = np.where(room >= 1, room + held, 0), self._money + held @ state.costs
        pool = FundedPool(self._live.problem, room, state.costs, money)
        strategy = resolve(settings.code("strategy"), state.belief, for_one)
        selector = Selector(strategy, state, pool, ~setup.wanted, rng, settings.code("stop"))
        for item, annotator in zip(self._items.tolist(), self._annotators.tolist(), strict=True):
            selector.reserve(item, annotator)
        return selector.batch(n, SPREAD if max_per_annotator is None else 1)

    def status(self) -> Status:
        """Spend and progress. Only a fresh fit may end a campaign by its stopping rule."""
        status = self._status()
        if status.done and (status.settled or status.given_up) and not self._live.is_fresh:
            self._live.refit()
            return self._status()
        return status

    def given_up(self) -> pd.Index:
        """The items that the stopping rule does not expect more labels to settle."""
        state = self._live.state()
        return state.items[self._sorted_out(state)[1]]

    def _sorted_out(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        """The items that still want labels, and those that are given up."""
        (wanted,), stop = self.setup.wanted.nonzero(), self._settings.code("stop")
        if stop is None:
            return wanted, wanted[:0]
        wants = stop.wants(state, wanted)
        return wanted[wants], wanted[~wants & ~stop.met(state, wanted)]

    def _status(self) -> Status:
        setup, state, stop = self.setup, self._live.state(), self._settings.code("stop")
        (wanted,), (unsettled, given_up) = setup.wanted.nonzero(), self._sorted_out(state)
        room = room_left(state.workloads, setup.annotators.active, self._settings.max_workload)

        def can_ask(money: float) -> bool:
            return FundedPool(self._live.problem, room, state.costs, money).sizes()[unsettled].any()

        if len(self._items) or can_ask(self._money):
            reason = None
        elif not len(wanted):
            reason = "no item is left"
        elif not len(unsettled):
            reason = "every item meets the stopping rule" + " or is given up" * bool(len(given_up))
        elif can_ask(np.inf) or self._money < state.costs.min(initial=np.inf) < np.inf:
            reason = "the budget is spent"
        else:
            reason = "nobody is left who can be asked"
        return Status(
            labels=int(state.counts.sum()),
            open_requests=len(self._items),
            spent=self._spent,
            reserved=self._reserved,
            budget=self._settings.budget,
            items=len(wanted),
            settled=None if stop is None else len(wanted) - len(unsettled) - len(given_up),
            given_up=len(given_up),
            reason=reason,
        )


def rehearse(setup: Setup) -> None:
    """Raise now what the first `ask` would: a model, strategy and rule that do not go together."""
    live = LiveFit(setup)
    live.take_in(np.empty(0, ANSWER), 0)
    snapshot = Snapshot(live, np.empty(0, REQUEST), 0)
    snapshot.batch(1, np.random.default_rng(0), setup.annotators.active)
