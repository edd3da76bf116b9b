"""A campaign's SQLite file: its format, and transactions on it."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bayescrowd.storage.atomic import CAMPAIGN_APPLICATION_ID

FORMAT_VERSION = 2
PATIENCE_SECONDS, RETRY_SECONDS = 120, 0.005

# Names and settings are JSON, which keeps their types. A label is a rating or a class's position.
# Times are seconds since 1970. `revision` changes with the settings and the members.
_TABLES = (
    "state (revision TEXT NOT NULL, spent REAL NOT NULL, asked INTEGER NOT NULL)",
    "settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "items (id INTEGER PRIMARY KEY, name TEXT NOT NULL, active INTEGER NOT NULL)",
    "annotators (id INTEGER PRIMARY KEY, name TEXT NOT NULL, active INTEGER NOT NULL)",
    """requests (item INTEGER NOT NULL, annotator INTEGER NOT NULL, cost REAL NOT NULL,
        time REAL NOT NULL, PRIMARY KEY (item, annotator))""",
    """answers (id INTEGER PRIMARY KEY, item INTEGER NOT NULL, annotator INTEGER NOT NULL,
        label NUMERIC NOT NULL, cost REAL NOT NULL, time REAL NOT NULL,
        corrects INTEGER NOT NULL)""",
)


class CampaignFile:
    """Each transaction has a connection of its own, so threads and forks need no care."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        if self.path.exists() and not self.path.is_file():
            raise OSError(f"{path} is a folder or a device. Give the name of a file.")

    @property
    def is_blank(self) -> bool:
        """Whether nothing is there, or only what a start that was cut short leaves."""
        if not self.path.exists():
            return True
        with self._connection("BEGIN"):
            return not self.path.stat().st_size

    @contextmanager
    def creating(self) -> Iterator[sqlite3.Connection | None]:
        """A transaction on new, empty tables; or None if another process has got there first."""
        if not self.path.parent.is_dir():
            raise FileNotFoundError(
                f"There is no folder {self.path.parent}. Make it, or choose another."
            )
        with self._connection("BEGIN IMMEDIATE", mode="rwc") as connection:
            if self.path.stat().st_size:
                yield None
                return
            connection.execute(f"PRAGMA application_id = {CAMPAIGN_APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            for table in _TABLES:
                connection.execute(f"CREATE TABLE {table}")
            connection.execute("CREATE INDEX answers_by_pair ON answers (item, annotator)")
            connection.execute("INSERT INTO state VALUES ('', 0, 0)")
            yield connection

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All of it is on disk at the end, or none of it. One process writes at a time."""
        if not self.path.exists():
            raise FileNotFoundError(f"{self.path} has been moved or deleted. Put it back.")
        with self._connection("BEGIN IMMEDIATE" if write else "BEGIN") as connection:
            self._check_format(connection)
            yield connection

    def check(self) -> None:
        """Read every page, so that damage is found before anything is written."""
        with self.transaction() as connection:
            (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise self.damaged(verdict)

    def damaged(self, reason: object) -> ValueError:
        """The error for a file that cannot be trusted."""
        return ValueError(
            f"{self.path} is cut short or damaged ({reason}). It is left as it is. Restore a "
            "copy, or try the .recover command of sqlite3."
        )

    def _foreign(self) -> ValueError:
        return ValueError(
            f"{self.path} is not a bayescrowd campaign, and is left as it is. Choose another "
            "path; to read labels, use bc.read(path)."
        )

    def _check_format(self, connection: sqlite3.Connection) -> None:
        if connection.execute("PRAGMA application_id").fetchone()[0] != CAMPAIGN_APPLICATION_ID:
            raise self._foreign()
        (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found > FORMAT_VERSION:
            raise ValueError(
                f"{self.path} has format {found}, from a newer bayescrowd, and this release reads "
                f"up to format {FORMAT_VERSION}. Upgrade bayescrowd."
            )

    @contextmanager
    def _connection(self, begin: str, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        address = f"{self.path.as_uri()}?mode={mode}"
        try:
            connection = sqlite3.connect(address, timeout=0, isolation_level=None, uri=True)
            # Closing rolls back whatever has not been committed.
            with closing(connection):
                # A commit deletes the journal, and EXTRA waits until the folder shows that.
                _when_unlocked(connection, "PRAGMA synchronous = EXTRA")
                # On macOS, a plain fsync leaves the data in the drive's cache.
                _when_unlocked(connection, "PRAGMA fullfsync = ON")
                _when_unlocked(connection, begin)
                # This takes a reader's lock, and rolls back what a killed process half wrote.
                _when_unlocked(connection, "PRAGMA schema_version")
                yield connection
                _when_unlocked(connection, "COMMIT")
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        match getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF:
            case sqlite3.SQLITE_NOTADB:
                return self._foreign()
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_ERROR:
                return self.damaged(error)
            case sqlite3.SQLITE_BUSY:
                return TimeoutError(
                    f"Another program has kept {self.path} locked for {PATIENCE_SECONDS} s. "
                    "Nothing was changed. Close it, and try again."
                )
        return OSError(
            f"Could not use {self.path} ({error}). Nothing was changed. Check that the file and "
            "its folder can be written to, and that the disk has room."
        )


def _when_unlocked(connection: sqlite3.Connection, statement: str) -> None:
    """Wait for a lock in Python, since Ctrl-C cannot end SQLite's own wait."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            connection.execute(statement)
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(RETRY_SECONDS)
