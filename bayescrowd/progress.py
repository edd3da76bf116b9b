"""One progress bar for all long work, on a standard error that may be closed."""

import os
import sys
from typing import Any

from tqdm import tqdm


class _StandardError:
    """The current `sys.stderr`. What it cannot take is dropped, so that the work goes on."""

    def write(self, text: str) -> None:
        try:
            sys.stderr.write(text)
            sys.stderr.flush()
        except (AttributeError, OSError, ValueError):
            # Python would flush it again on exit, and make that the exit status.
            sys.stderr = open(os.devnull, "w", errors="replace")  # noqa: PTH123, SIM115

    def flush(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


standard_error = _StandardError()


def progress_bar(description: str, total: int | None = None, show: bool = True) -> tqdm:
    """A bar on standard error that appears only once the work has taken two seconds."""
    return tqdm(
        desc=description,
        total=total,
        file=standard_error,
        dynamic_ncols=True,
        delay=2,
        mininterval=0.5,
        leave=False,
        # Nested bars share one line: a notebook cannot move the cursor up, and would keep them all.
        position=0,
        disable=not show,
    )
