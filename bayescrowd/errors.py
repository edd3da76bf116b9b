"""The package's warnings, and the helpers that word its messages."""

import warnings
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np


class ConvergenceWarning(UserWarning):
    """Inference stopped short of the posterior, so the result should not be trusted as it is."""


class DataWarning(UserWarning):
    """The labels were accepted, but something about them limits the result."""


def warn(message: str, category: type[Warning]) -> None:
    """Warn, pointing at the user's line and not at the package's."""
    warnings.warn(message, category, skip_file_prefixes=(str(Path(__file__).parent),))


def plain(value: object) -> object:
    """Turn a NumPy scalar into the Python value that it stands for."""
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def some(values: Iterable[object], most: int = 5) -> str:
    """Quote the first few values, for a message."""
    first = [repr(plain(value))[:60] for value in islice(values, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def counted(number: int, noun: str) -> str:
    """Write a number with its noun: "1 label", "1,200 labels"."""
    plural = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{plural}"


def require_whole(name: str, value: object, least: int) -> None:
    """Refuse an argument that is not a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
