"""The package's warnings, and the helpers that word its messages."""

import ast
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from string import Formatter
from typing import Any, Self

import numpy as np


class ConvergenceWarning(UserWarning):
    """Inference stopped short of the posterior, so the result should not be trusted as it is."""


class DataWarning(UserWarning):
    """The labels were accepted, but something about them limits the result."""


@dataclass(frozen=True)
class Keyword:
    """A keyword that a message names, with the value that it advises, if any."""

    name: str
    value: Any = None

    def __str__(self) -> str:
        shown = "" if self.value is None else "[...]" if self.value == [...] else repr(self.value)
        return f"{self.name}={shown}"


@dataclass(frozen=True)
class ModelName:
    """A built-in model that a message names, by its class."""

    name: str

    def __str__(self) -> str:
        return f"bc.{self.name}()"


@dataclass(frozen=True)
class Phrase:
    """Advice that is worded otherwise on the command line."""

    python: str
    command_line: str

    def __str__(self) -> str:
        return self.python


type Part = str | Keyword | ModelName | Phrase


class Message(str):
    """Text for Python's users, which keeps its `parts` so that a front end can respell them.

    The template is that of `str.format`, with unnumbered fields. It marks a keyword as
    ``{label=}`` or ``{header=False}``, and a model as ``{bc.IBCC()}``. Users' text goes among the
    values, which are never parsed. A value may be a part, or a message, an error or a finding,
    whose parts are kept. An f-string would lose them.

    >>> Message("There is no column {!r}. Choose one with {label=}.", "tag").parts
    ('There is no column ', "'tag'", '. Choose one with ', Keyword(name='label', value=None), '.')
    """

    parts: tuple[Part, ...]

    def __new__(cls, template: str, *values: object) -> Self:
        parts: list[Part] = []
        unused = list(values)
        for text, field, spec, conversion in Formatter().parse(template):
            parts += [text] if text else []
            if field:
                parts.append(_marked(field))
            elif field is not None:
                value = repr(unused.pop(0)) if conversion else unused.pop(0)
                parts += _parts(format(value, spec) if spec else value)
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(parts)
        return message

    def __str__(self) -> str:
        # So `str` of an error or a warning gives the message that it was made with.
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, ("{}" * len(self.parts), *self.parts)


def joined(separator: str, values: Iterable[object]) -> Message:
    """`str.join` for messages, errors and parts."""
    spaced = [each for value in values for each in (separator, value)][1:]
    return Message("{}" * len(spaced), *spaced)


def _marked(field: str) -> Part:
    name, is_keyword, value = field.partition("=")
    if is_keyword:
        return Keyword(name, ast.literal_eval(value or "None"))
    return ModelName(name.removeprefix("bc.").removesuffix("()"))


def _parts(value: object) -> tuple[Part, ...]:
    if isinstance(value, Keyword | ModelName | Phrase):
        return (value,)
    text = str(getattr(value, "worded", value))
    return text.parts if isinstance(text, Message) else (text,)


def warn(message: str, category: type[Warning]) -> None:
    """Warn, pointing at the user's line and not at the package's."""
    # Its argument is plain text, since tools such as pytest-xdist cannot send a subclass of str.
    warning = category("".join(message))
    vars(warning)["worded"] = message
    warnings.warn(warning, skip_file_prefixes=(str(Path(__file__).parent),))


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
        raise ValueError(
            Message("{} must be a whole number of at least {}, not {!r}.", name, least, value)
        )
