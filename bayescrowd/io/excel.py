"""The spreadsheet engine, which is an extra and slow to import."""

from typing import Any


def engine() -> Any:
    """The openpyxl module."""
    try:
        import openpyxl
    except ImportError:
        raise ValueError(
            "xlsx files need openpyxl. Run `pip install openpyxl`, or use CSV."
        ) from None
    return openpyxl
