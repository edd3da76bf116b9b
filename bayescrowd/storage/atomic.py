"""Write a file whole or not at all, and never over a campaign."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

CAMPAIGN_APPLICATION_ID = int.from_bytes(b"BCrd")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a scratch path to write to, which takes the place of `path` only if all goes well."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {target.parent}. Make it, or choose another.")
    require_replaceable(target, str(path))
    try:
        # Beside the target, since a rename is atomic only within one file system.
        with TemporaryDirectory(prefix=".writing-", dir=target.parent) as folder:
            scratch = Path(folder) / target.name
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                # A campaign may have started there during a long write.
                require_replaceable(target, str(path))
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(
            error.errno,
            f"Could not write {path} ({error.strerror}). Nothing was changed. Check that the disk "
            "has room, and that the folder can be written to.",
        ) from error


def require_replaceable(target: Path, said: str) -> None:
    """Refuse a resolved path at which there is something other than a file that may be lost."""
    if not target.exists():
        return
    if not target.is_file():
        raise OSError(f"{said} is a folder or a device. Give the name of a file.")
    if not os.access(target, os.R_OK):
        raise PermissionError(f"{said} exists and cannot be read. Choose another name.")
    if _is_campaign(target):
        raise FileExistsError(
            f"{said} is a campaign, whose labels would be lost. Choose another name."
        )


def _is_campaign(file: Path) -> bool:
    # Closing a plain `open` of it would drop the locks of this process's other threads.
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as database:
            (found,) = database.execute("PRAGMA application_id").fetchone()
    except sqlite3.DatabaseError as error:
        # The labels of a damaged campaign may still be recovered.
        return error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT
    return found == CAMPAIGN_APPLICATION_ID
