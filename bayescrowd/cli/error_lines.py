"""Turn a user's mistake, or a warning, into one line on standard error."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperGroup

from bayescrowd.cli.terminal import tell
from bayescrowd.cli.wording import for_command_line


class ReportingGroup(TyperGroup):
    """Typer itself ends quietly on Ctrl-C and on a closed pipe."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _one_line_errors():
            return super().parse_args(ctx, args or ["--help"])

    def invoke(self, ctx: Any) -> Any:
        with _one_line_errors(), warnings.catch_warnings(action="default", category=UserWarning):
            warnings.showwarning = _show_warning
            return super().invoke(ctx)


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
        _say("Error", for_command_line(" ".join(parts)))
        sys.exit(1)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _say("Warning", for_command_line(str(message)))


def _say(kind: str, message: str) -> None:
    tell(f"{kind}: {' '.join(message.splitlines())}")
