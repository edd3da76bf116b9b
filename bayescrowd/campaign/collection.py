"""`Campaign`: ask for labels and tell their answers, from any number of processes."""

import os
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.active.state import Costs, prices
from bayescrowd.active.stopping import StoppingRule
from bayescrowd.active.strategies import BaseStrategy
from bayescrowd.annotations import Annotations
from bayescrowd.annotations.truth import Truth
from bayescrowd.campaign import tables
from bayescrowd.campaign.cache import CampaignCache
from bayescrowd.campaign.members import listed
from bayescrowd.campaign.settings import CODE, FIXED, NAMES, Settings
from bayescrowd.campaign.snapshot import funds, rehearse
from bayescrowd.campaign.status import Status
from bayescrowd.errors import DataWarning, counted, require_whole, some, warn
from bayescrowd.modelling.base import Model
from bayescrowd.modelling.linking import calibrate
from bayescrowd.result import Fit
from bayescrowd.storage.specs import OwnCode


class Campaign:
    """Live collection, kept in one SQLite file. ``Campaign(path)`` reopens it, settings and all.

    Parameters
    ----------
    path
        The file. It is made only if `items`, and `classes` or `scale`, are given.
    items, annotators
        Their ids. More can join later.
    classes, scale
        The categories, or the range ``(low, high)`` of the ratings.
    model, strategy
        By default the model of `aggregate`, as a point fit, and the strategy of `suggest`. Your
        own class or function has to be passed again on reopening.
    link
        Whether the link follows the model. By default it does after `Decoys` and `RatingFactors`.
    cost
        The price of a label, for all or by annotator; by default the strategy's, or else 1.
    budget
        The most to spend, in the units of `cost`. Open requests count as spent.
    stop
        A stopping rule. An item that meets it, or that it gives up on, is not asked about.
    known
        Truth that the link is given, or else the model. Those items are not asked about.
    expiry
        How long a request stays open, in seconds or as a timedelta; by default an hour.
    max_workload
        Nobody's labels and open requests go above this.
    seed
        Breaks ties, and drives random rules; by default 0.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        items: Iterable[Any] | None = None,
        annotators: Iterable[Any] | None = None,
        classes: Iterable[Any] | None = None,
        scale: tuple[float, float] | None = None,
        *,
        model: Model | None = None,
        link: bool | None = None,
        strategy: BaseStrategy | None = None,
        cost: Costs | None = None,
        budget: float | None = None,
        stop: StoppingRule | None = None,
        known: Truth | None = None,
        expiry: float | timedelta | None = None,
        max_workload: int | None = None,
        seed: int | None = None,
    ) -> None:
        given = {name: v for name, v in locals().items() if name in NAMES and v is not None}
        self._cache = CampaignCache(path, items, annotators, given)
        self._fit: tuple[tuple[str, int], Fit] | None = None

    def ask(
        self,
        n: int = 5,
        annotator: Any = None,
        *,
        available: Iterable[Any] | None = None,
        max_per_annotator: int | None = None,
    ) -> pd.DataFrame:
        """Open up to `n` requests, and return them. The arguments and frame are as in `suggest`.

        There are fewer, or none, if the budget, the stopping rule or the people allow no more.
        """
        require_whole("n", n, 1)
        if annotator is not None and available is not None:
            raise ValueError("Give annotator= for one person or available= for several, not both.")
        people = [annotator] if annotator is not None else available
        names = None if people is None else listed(people, "annotator")
        with self._cache.lock:
            # The slow work comes first, while other processes can still write.
            snapshot = self._cache.snapshot()
            if snapshot.setup.settings.stop is not None:
                snapshot.status()
            with self._cache.transaction(write=True) as (ledger, setup):
                requests = self._cache.snapshot((ledger, setup)).batch(
                    n,
                    np.random.default_rng([setup.settings.seed, ledger.asked]),
                    (
                        setup.annotators.active
                        if names is None
                        else setup.among(names, annotator is not None)
                    ),
                    annotator is not None,
                    max_per_annotator,
                )
                items = map(setup.items.number, requests["item"])
                annotators = map(setup.annotators.number, requests["annotator"])
                ledger.request(setup, list(zip(items, annotators, strict=True)))
        return requests

    def tell(self, item: Any, annotator: Any, label: Any) -> None:
        """Record a label, asked for or not. It is on disk when this returns.

        The same label again changes nothing. Another one is a correction: it costs nothing, and
        the earlier answer stays in `history`. A bad label is refused, and changes nothing.
        """
        self._record([(item, annotator, label)])

    def tell_many(self, labels: pd.DataFrame | Annotations) -> None:
        """`tell` each row of a frame of item, annotator and label: all of them, or none."""
        self._record(tables.rows_of(labels))

    def _record(self, rows: Iterable[tuple[Any, Any, Any]]) -> None:
        with self._cache.transaction(write=True) as (ledger, setup):
            before, budget = ledger.spent, setup.settings.budget
            ledger.record(setup, tables.coded(rows, setup))
        if ledger.spent > before and funds(budget, ledger.spent) < 0:
            warn(
                f"Labels that came late or unasked have taken the spend to {ledger.spent:,.10g}, "
                f"past the budget of {budget:,.10g}. They are recorded.",
                DataWarning,
            )

    def cancel(self, item: Any, annotator: Any) -> None:
        """Close a request before it expires, and free its part of the budget."""
        with self._cache.transaction(write=True) as (ledger, setup):
            ledger.withdraw(setup.items.number(item), setup.annotators.number(annotator))

    def add_items(self, items: Iterable[Any]) -> None:
        """Let items join, or come back."""
        with self._cache.transaction(write=True) as (ledger, setup):
            ledger.join(setup.items, listed(items, "item"))

    def add_annotators(self, annotators: Iterable[Any], cost: Costs | None = None) -> None:
        """Let annotators join, or come back. Give their `cost` if prices go by annotator."""
        names = listed(annotators, "annotator")
        with self._cache.transaction(write=True) as (ledger, setup):
            ledger.join(setup.annotators, names)
            ledger.store(setup.priced(names, cost), ["cost"])

    def remove_items(self, items: Iterable[Any]) -> None:
        """Ask no more about some items. Their labels stay, and their open requests close."""
        with self._cache.transaction(write=True) as (ledger, setup):
            ledger.leave(setup.items, listed(items, "item"))

    def remove_annotators(self, annotators: Iterable[Any]) -> None:
        """Ask some annotators no more. Their labels stay, and their open requests close."""
        with self._cache.transaction(write=True) as (ledger, setup):
            ledger.leave(setup.annotators, listed(annotators, "annotator"))

    def update(self, **settings: Any) -> None:
        """Change any setting but `classes` and `scale`, for every process. None is the default."""
        changeable = [name for name in NAMES if name not in FIXED]
        if others := [name for name in settings if name not in changeable]:
            raise ValueError(f"update() changes {some(changeable, 10)}, not {some(others)}.")
        with self._cache.transaction(write=True) as (ledger, setup):
            changed = setup.settings.changed(settings, setup.blank)
            prices(changed.cost, setup.blank.annotators)
            if settings.keys() & CODE:
                rehearse(replace(setup, settings=changed))
            ledger.store(changed, {*settings, "cost"})
        self._cache.hold_code(settings)

    @property
    def path(self) -> Path:
        """The file."""
        return self._cache.file.path

    @property
    def settings(self) -> Settings:
        """The settings, each an attribute."""
        with self._cache.transaction() as (_, setup):
            return setup.settings

    @property
    def items(self) -> pd.Index:
        """The items that have not left."""
        with self._cache.transaction() as (_, setup):
            return setup.items.present

    @property
    def annotators(self) -> pd.Index:
        """The annotators who have not left."""
        with self._cache.transaction() as (_, setup):
            return setup.annotators.present

    @property
    def open_requests(self) -> pd.DataFrame:
        """The requests that await an answer: item, annotator, cost, and the time of asking."""
        with self._cache.transaction() as (ledger, setup):
            return tables.dated(ledger.requests(setup), setup)

    @property
    def history(self) -> pd.DataFrame:
        """Every answer in the order told: item, annotator, label, cost, time and `current`."""
        with self._cache.transaction() as (ledger, setup):
            answers = ledger.answers(setup)
        return tables.history(answers, setup)

    @property
    def data(self) -> Annotations:
        """The labels that stand, with every item and annotator that has ever joined."""
        with self._cache.transaction() as (ledger, setup):
            answers = ledger.answers(setup)
        return tables.data(answers, setup)

    @property
    def fit(self) -> Fit:
        """The point fit of `data`, with any link, made afresh whenever the file has changed."""
        with self._cache.transaction() as (ledger, setup):
            version = ledger.revision, ledger.last_answer
            if self._fit is not None and self._fit[0] == version:
                return self._fit[1]
            answers = ledger.answers(setup)
        model, data = setup.settings.code("model"), tables.data(answers, setup)
        if setup.settings.linked:
            fit = calibrate(model.fit_with(model.running_solver_maker(), data, None), setup.known)
        else:
            fit = model.fit_with(model.running_solver_maker(), data, setup.known)
        self._fit = version, fit
        return fit

    @property
    def spent(self) -> float:
        """What the labels have cost."""
        with self._cache.transaction() as (ledger, _):
            return ledger.spent

    @property
    def status(self) -> Status:
        """Spend, progress toward the stopping rule, and whether and why the campaign is done."""
        with self._cache.lock:
            return self._cache.snapshot().status()

    @property
    def given_up(self) -> pd.Index:
        """The items that more labels are unlikely to settle. An expert can, through `known`."""
        with self._cache.lock:
            return self._cache.snapshot().given_up()

    @property
    def done(self) -> bool:
        """Whether there is nothing left to ask for or to wait for. `status` says why."""
        return self.status.done

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process opens the file for itself.
        own = {name: getattr(self.settings, name) for name in CODE}
        code = {name: value for name, value in own.items() if not isinstance(value, OwnCode)}
        return partial(Campaign, **code), (self.path,)

    def __repr__(self) -> str:
        with self._cache.transaction() as (ledger, setup):
            sizes = [
                counted(each.active.sum(), each.role) for each in (setup.items, setup.annotators)
            ]
            sizes.append(counted(ledger.last_answer, "answer"))
        return f"Campaign({self.path.name!r}): {', '.join(sizes)}"
