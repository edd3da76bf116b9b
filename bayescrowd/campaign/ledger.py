"""Read and write a campaign's rows, inside one transaction."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import replace
from time import time
from typing import Any
from uuid import uuid4

import numpy as np

from bayescrowd.campaign.file import CampaignFile
from bayescrowd.campaign.members import Members, Role, written_id
from bayescrowd.campaign.settings import NAMES, Settings
from bayescrowd.campaign.setup import Setup
from bayescrowd.storage import specs
from bayescrowd.storage.tagged import untag

_PAIR = [("item", np.int64), ("annotator", np.int64)]
REQUEST = np.dtype([*_PAIR, ("cost", float), ("time", float)])
ANSWER = np.dtype([*REQUEST.descr, ("label", float), ("corrects", bool)])
_ABOUT_PAIR = """SELECT
    (SELECT label FROM answers WHERE item = :item AND annotator = :annotator ORDER BY id DESC),
    (SELECT cost FROM requests WHERE item = :item AND annotator = :annotator)"""

# A user's own model, strategy or rule, by setting: how it is written, and the object itself.
type OwnObjects = Mapping[str, list[tuple[str, Any]]]


class Ledger:
    """The file's tables. Members are given by number."""

    def __init__(self, file: CampaignFile, connection: sqlite3.Connection) -> None:
        self._file, self._run, self._run_many = file, connection.execute, connection.executemany
        self._now = time()
        state = self._run("SELECT revision, spent, asked FROM state").fetchone()
        if state is None:
            raise file.damaged("its totals are missing")
        self.revision, self.spent, self.asked = state

    def written_settings(self) -> dict[str, str]:
        """Each setting as it is stored."""
        # Format 1 lacks `link`, and its default leaves those campaigns as they were.
        return {"link": specs.written(None)} | dict(self._run("SELECT name, value FROM settings"))

    def setup(self, own: OwnObjects, before: Setup | None = None) -> Setup:
        """The settings and the members. Items that have not changed are not read again."""
        stored, of_items = self.written_settings(), _of_items(self.revision)
        if before is not None and _of_items(before.revision) != of_items:
            before = None
        try:
            settings = Settings(**{name: specs.restored(stored[name]) for name in NAMES})
            members = before.items if before else self._members("item"), self._members("annotator")
        except (LookupError, ValueError, TypeError, AttributeError) as error:
            raise self._file.damaged(f"its settings or members cannot be read: {error}") from error
        passed = {
            name: value
            for name, meanings in own.items()
            for text, value in meanings
            if specs.same(text, stored[name])
        }
        return Setup(self.revision, replace(settings, **passed), *members)

    def _members(self, role: Role) -> Members:
        rows = self._run(f"SELECT id, name, active FROM {role}s ORDER BY id").fetchall()
        names = untag(json.loads(f"[{','.join(row[1] for row in rows)}]"))
        if len(set(names)) != (rows[-1][0] + 1 if rows else 0):
            raise ValueError(f"some {role}s are missing")
        return Members(role, names, np.array([row[2] for row in rows], bool))

    def store(self, settings: Settings, names: Iterable[str]) -> None:
        """Write some of the settings."""
        rows = [(name, specs.written(getattr(settings, name))) for name in names]
        self._run_many("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)
        self._revise()

    def join(self, members: Members, names: list[Any]) -> None:
        """Add members, or bring back some who left."""
        new = members.newcomers(names)
        self._run_many(
            f"INSERT INTO {members.role}s VALUES (?, ?, 1)",
            enumerate(map(written_id, new), len(members.names)),
        )
        self._activate(members, [name for name in names if name in members.numbers], True)

    def leave(self, members: Members, names: list[Any]) -> None:
        """Mark members as gone, and withdraw their requests."""
        self._activate(members, names, False)
        gone = f"SELECT id FROM {members.role}s WHERE NOT active"
        self._run(f"DELETE FROM requests WHERE {members.role} IN ({gone})")

    def _activate(self, members: Members, names: list[Any], active: bool) -> None:
        rows = [(active, members.number(name)) for name in names]
        self._run_many(f"UPDATE {members.role}s SET active = ? WHERE id = ?", rows)
        self._revise(of_items=members.role == "item")

    def _revise(self, of_items: bool = False) -> None:
        self.revision = f"{uuid4().hex if of_items else _of_items(self.revision)} {uuid4().hex}"
        self._run("UPDATE state SET revision = ?", (self.revision,))

    def requests(self, setup: Setup) -> np.ndarray:
        """The requests that are open now."""
        since = self._now - setup.settings.expiry
        return self._rows(REQUEST, "requests WHERE time > ? ORDER BY rowid", since, setup)

    def request(self, setup: Setup, pairs: list[tuple[int, int]]) -> None:
        """Open some requests, and forget those that have expired."""
        self._run("DELETE FROM requests WHERE time <= ?", (self._now - setup.settings.expiry,))
        rows = [(item, annotator, setup.price(annotator), self._now) for item, annotator in pairs]
        self._run_many("INSERT INTO requests VALUES (?, ?, ?, ?)", rows)
        if rows:
            self._run("UPDATE state SET asked = asked + ?", (len(rows),))

    def withdraw(self, item: int, annotator: int) -> None:
        """Close a request, if there is one."""
        self._run("DELETE FROM requests WHERE item = ? AND annotator = ?", (item, annotator))

    @property
    def last_answer(self) -> int:
        """Answers are numbered from 1 and never deleted, so this says how far the file has got."""
        return self._run("SELECT coalesce(max(id), 0) FROM answers").fetchone()[0]

    def answers(self, setup: Setup, after: int = 0) -> np.ndarray:
        """Every answer past a number, in the order told."""
        rows = self._rows(ANSWER, "answers WHERE id > ? ORDER BY id", after, setup)
        if not setup.settings.kind.are_codes(rows["label"]):
            raise self._file.damaged("it holds a label that cannot be")
        return rows

    def _rows(self, kind: np.dtype, source: str, bound: float, setup: Setup) -> np.ndarray:
        """Compiled code trusts the numbers unchecked, so a file's are checked here."""
        found = self._run(f"SELECT {', '.join(kind.names or ())} FROM {source}", (bound,))
        try:
            rows = np.fromiter(found, kind)
        except (ValueError, TypeError) as error:
            raise self._file.damaged(error) from error
        for members in (setup.items, setup.annotators):
            numbers = rows[members.role]
            if ((numbers < 0) | (numbers >= len(members.names))).any():
                raise self._file.damaged(f"a row names an {members.role} that it lacks")
        return rows

    def record(self, setup: Setup, labels: Mapping[tuple[int, int], float]) -> None:
        """Record labels by item and annotator, but for those that stand. A correction is free."""
        rows = []
        for (item, annotator), label in labels.items():
            before, agreed = self._run(
                _ABOUT_PAIR, {"item": item, "annotator": annotator}
            ).fetchone()
            if before != label:
                cost = 0.0 if before is not None else agreed or setup.price(annotator)
                rows.append((item, annotator, label, cost, self._now, before is not None))
                self.spent += cost
            if agreed:
                self.withdraw(item, annotator)
        if rows:
            self._run_many("INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)
            self._run("UPDATE state SET spent = ?", (self.spent,))


def _of_items(revision: str) -> str:
    """Its first word changes only with the items."""
    return revision.partition(" ")[0]


def standing(item: np.ndarray, annotator: np.ndarray) -> np.ndarray:
    """The rows that no later one corrects, sorted by item and annotator."""
    pairs = item.astype(np.int64) << 32 | annotator
    order = pairs.argsort(kind="stable")
    return order[np.diff(pairs[order], append=-1) != 0]
