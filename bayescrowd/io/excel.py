"""The spreadsheet engine, which is an extra and slow to import, and how a cell holds text."""

import re
from typing import Any

# XML cannot hold these characters, so a workbook spells them as _x001B_ and the like.
_CODE = "x(00[01][0-9A-F]|005F|FFF[EF])"
_NEEDS_ESCAPE = re.compile(rf"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?={_CODE})")
_ESCAPE = re.compile(f"_{_CODE}_")


def engine() -> Any:
    """The openpyxl module."""
    try:
        import openpyxl
    except ImportError:
        raise ValueError(
            "xlsx files need openpyxl. Run `pip install openpyxl`, or use CSV."
        ) from None
    return openpyxl


def escaped(text: str) -> str:
    """Text as a workbook stores it."""
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def unescaped(text: str) -> str:
    """Undo `escaped`."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
