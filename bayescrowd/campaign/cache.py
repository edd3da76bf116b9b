"""One process's hold on a campaign's file: what it keeps in memory, and how that stays current."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from threading import RLock
from typing import Any

import numpy as np

from bayescrowd.campaign.file import CampaignFile
from bayescrowd.campaign.ledger import Ledger
from bayescrowd.campaign.live import LiveFit
from bayescrowd.campaign.members import Members, listed, written_id
from bayescrowd.campaign.settings import (
    CODE,
    NAMES,
    Settings,
    label_kind,
    meanings,
    refuse_contradictions,
)
from bayescrowd.campaign.setup import Setup
from bayescrowd.campaign.snapshot import Snapshot, rehearse
from bayescrowd.errors import some
from bayescrowd.storage import specs


class CampaignCache:
    """Opens a campaign, or starts one, and follows what any process writes to it."""

    def __init__(
        self, path: str | os.PathLike[str], items: Any, annotators: Any, given: Mapping[str, Any]
    ) -> None:
        self.file = CampaignFile(path)
        self.lock = RLock()
        self._own: dict[str, list[tuple[str, Any]]] = {}
        self._setup: Setup | None = None
        self._live: LiveFit | None = None
        item_names = [] if items is None else listed(items, "item")
        annotator_names = [] if annotators is None else listed(annotators, "annotator")
        given = {**given, **label_kind(given)}
        if not (self.file.is_blank and self._start(item_names, annotator_names, given)):
            self._reopen(item_names, annotator_names, given)
        self.hold_code(given)

    def _start(self, items: list[Any], annotators: list[Any], given: Mapping[str, Any]) -> bool:
        """Make the file, once everything is known to be right. False if another process did."""
        kind = label_kind(given)
        if not items or not kind:
            raise (ValueError if items or kind else FileNotFoundError)(
                f"There is no campaign at {self.file.path}. Check the path; or, to start one, give "
                "items=, annotators=, and classes= or scale=."
            )
        written_id([items, annotators])
        settings = Settings(**kind)
        settings = settings.changed({"model": None, **given}, settings.declaring(items, annotators))
        members = (
            Members("item", items, np.ones(len(items), bool)),
            Members("annotator", annotators, np.ones(len(annotators), bool)),
        )
        rehearse(Setup("", settings, *members))
        with self.file.creating() as connection:
            if connection is None:
                return False
            ledger = Ledger(self.file, connection)
            ledger.store(settings, NAMES)
            for each in members:
                ledger.join(Members(each.role, [], each.active[:0]), each.names)
        return True

    def _reopen(self, items: list[Any], annotators: list[Any], given: Mapping[str, Any]) -> None:
        self.file.check()
        with self.transaction() as (ledger, setup):
            stored = ledger.written_settings()
        for members, names in ((setup.items, items), (setup.annotators, annotators)):
            if new := members.newcomers(names):
                raise ValueError(
                    f"This campaign exists, without the {members.role} {some(new)}. Leave "
                    f"{members.role}s= out to reopen it, and use add_{members.role}s()."
                )
        if given:
            refuse_contradictions(given, stored, setup.blank)

    def hold_code(self, given: Mapping[str, Any]) -> None:
        """Keep the user's own objects among some settings, since the file cannot."""
        for name in CODE:
            if isinstance(specs.restored(specs.written(given.get(name))), specs.OwnCode):
                self._own[name], self._setup = meanings(name, given[name]), None

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[tuple[Ledger, Setup]]:
        """The file's rows, and its setup, which is read again only if it has changed."""
        with self.lock, self.file.transaction(write) as connection:
            ledger = Ledger(self.file, connection)
            if self._setup is None or self._setup.revision != ledger.revision:
                self._setup = ledger.setup(self._own, self._setup)
            yield ledger, self._setup

    def snapshot(self, held: tuple[Ledger, Setup] | None = None) -> Snapshot:
        """Bring the fit up to date. Unless a transaction is `held`, others may write meanwhile."""
        with self.lock:
            with self.transaction() if held is None else nullcontext(held) as (ledger, setup):
                live, last = self._live, ledger.last_answer
                if live is None or live.seen > last or not live.serves(setup):
                    live = LiveFit(setup)
                answers, requests = ledger.answers(setup, live.seen), ledger.requests(setup)
            # A fit that is interrupted half way must not be used again.
            self._live, live.setup = None, setup
            live.take_in(answers, last)
            self._live = live
            return Snapshot(live, requests, ledger.spent)
