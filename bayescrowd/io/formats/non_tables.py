"""Say so when a file that cannot be read is no table at all, since no keyword would help."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bayescrowd.io.formats import SUFFIXES, UNREAD

_BYTES_SEEN, _TOP_LINES = 20_000, 5
# In prose, a space follows each comma.
_SEPARATOR = re.compile(r"\t|[,;|]\S")


@contextmanager
def naming_non_tables(files: Mapping[str, Path]) -> Iterator[None]:
    """Only a failure is reworded, so a table that looks like prose is still read."""
    try:
        yield
    except ValueError:
        for source, path in files.items():
            is_delimited = path.suffix.lower() not in {*SUFFIXES, *UNREAD} - {".csv", ".tsv"}
            if is_delimited and path.is_file() and (content := _other_content(path)):
                raise ValueError(
                    f"{source}: This is not a table of labels. It looks like {content}. Give a "
                    "CSV, xlsx, Parquet or JSON file with a row for each label, or for each item."
                ) from None
        raise


def _other_content(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(_BYTES_SEEN)
    text = start.decode(json.detect_encoding(start), "replace")
    if "\0" in text.rstrip("\0") or text.startswith("%PDF"):
        return "a picture, a document or other binary data"
    lines = [line for line in text.splitlines() if line.strip()]
    if any(map(_SEPARATOR.search, lines[:_TOP_LINES])):
        return None
    return "prose" if 2 * sum(len(line) for line in lines if _is_prose(line)) > len(text) else None


def _is_prose(line: str) -> bool:
    clauses = len(re.split("[,;|]", line))
    is_wordy = len(line.split()) > 2 * clauses or "\N{IDEOGRAPHIC FULL STOP}" in line
    return is_wordy and not _SEPARATOR.search(line)
