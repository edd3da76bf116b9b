"""Open a file of any format as a `Table` of text."""

import json
from pathlib import Path

from bayescrowd.errors import Message
from bayescrowd.io import limits
from bayescrowd.io.formats.delimited import read_delimited
from bayescrowd.io.formats.frames import read_parquet
from bayescrowd.io.formats.records import read_json
from bayescrowd.io.formats.workbook import read_workbook
from bayescrowd.io.request import Request
from bayescrowd.io.table import Table

_JSON = (".json", ".jsonl", ".ndjson")
_WORKBOOK = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
UNREAD = (".xls", ".xlsb", ".ods", ".numbers", ".zip", ".gz", ".bz2", ".xz", ".nc", ".db", ".pkl")
SUFFIXES = (".csv", ".tsv", *_JSON, *_WORKBOOK, *_PARQUET)


def open_table(path: Path, source: str, request: Request) -> Table:
    """Read a file in the format that its suffix names. Any other suffix is taken for CSV."""
    suffix = path.suffix.lower()
    try:
        if suffix in UNREAD:
            raise ValueError(
                f"Labels are not read from {suffix} files. Unpack it, or save it as CSV, xlsx, "
                "Parquet or JSON."
            )
        limit = limits.MAX_PARSED_BYTES if suffix in _JSON + _WORKBOOK else limits.MAX_BYTES
        limits.check_bytes(path.stat().st_size, limit)
        if suffix in _WORKBOOK:
            return read_workbook(source, path.read_bytes(), request)
        if suffix in _PARQUET:
            return read_parquet(source, path.read_bytes())
        read_text = read_json if suffix in _JSON else read_delimited
        return read_text(source, _text(path.read_bytes(), request.encoding), request)
    except ValueError as error:
        raise ValueError(Message("{}: {}", source, error)) from None


def _text(content: bytes, encoding: str | None) -> str:
    try:
        # The standard library tells UTF-8, 16 and 32 apart. Anything more would be a guess.
        return content.decode(encoding or json.detect_encoding(content)).removeprefix("\ufeff")
    except LookupError:
        raise ValueError(
            Message("There is no encoding {!r}. Check {encoding=}.", encoding)
        ) from None
    except UnicodeDecodeError as error:
        raise ValueError(
            Message(
                "Line {} is not {} text. Save it as UTF-8, or name its encoding: Excel in Western "
                "Europe and the Americas writes {encoding='cp1252'}.",
                content.count(b"\n", 0, error.start) + 1,
                error.encoding,
            )
        ) from None
