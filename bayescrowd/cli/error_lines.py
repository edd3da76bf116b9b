"""Turn a user's mistake, or a warning, into one line on standard error."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperGroup

from bayescrowd.built_in import MODEL_NAMES
from bayescrowd.cli.terminal import tell


class ReportingGroup(TyperGroup):
    """Typer itself ends quietly on Ctrl-C and on a closed pipe."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _one_line_errors():
            return super().parse_args(ctx, args or ["--help"])

    def invoke(self, ctx: Any) -> Any:
        with _one_line_errors(), warnings.catch_warnings(action="default", category=UserWarning):
            warnings.showwarning = _show_warning
            return super().invoke(ctx)


def for_command_line(message: object) -> str:
    """A message, error, warning or finding, with its advice in what can be typed at a shell."""
    from bayescrowd.errors import Keyword, Message, ModelName, Phrase

    words = []
    for part in Message("{}", message).parts:
        match part:
            case Keyword(name, value):
                words.append(_option(name, value))
            case ModelName(name):
                words += [f"--model {short}" for short, full in MODEL_NAMES.items() if full == name]
            case Phrase(command_line=text) | str(text):
                words.append(text)
    return "".join(words)


def _option(keyword: str, value: Any) -> str:
    name = "covariate" if keyword == "covariates" else keyword.replace("_", "-")
    if value is False:
        return f"--no-{name}"
    if value in (None, [...]):
        return f"--{name}"
    values = (value or [""]) if isinstance(value, list) else [value]
    return " ".join(f"--{name} {each!r}" for each in values)


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except (BrokenPipeError, typer.Exit):
        raise
    except typer.TyperException as error:
        _say("Error", error.format_message())
        sys.exit(2)
    except (ValueError, OSError, ImportError, MemoryError, RuntimeError) as error:
        parts = [str(error) or type(error).__name__, *getattr(error, "__notes__", ())]
        _say("Error", " ".join(map(for_command_line, parts)))
        sys.exit(1)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _say("Warning", for_command_line(message))


def _say(kind: str, message: str) -> None:
    tell(f"{kind}: {' '.join(message.splitlines())}")
