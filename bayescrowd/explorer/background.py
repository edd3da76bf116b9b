"""Slow work off the server's thread, so that the page keeps answering."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any


class Background:
    """Does one job at a time. A newer job replaces one that waits, and outdates one that runs."""

    def __init__(self, failed: Callable[[BaseException], None]) -> None:
        self._failed = failed
        self._waiting: tuple[Callable[[], Any], Callable[[Any], None]] | None = None
        self._running: tuple[Future[Any], Callable[[Any], None]] | None = None

    @property
    def busy(self) -> bool:
        """Whether a result is still to come."""
        return bool(self._waiting or self._running)

    def submit(self, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        """Do `work` on another thread. A later `poll` gives its result to `then`."""
        self._waiting = work, then
        self.poll()

    def abandon(self) -> None:
        """Neither wait for the running job, nor hear its result."""
        self._running = None

    def poll(self) -> None:
        """Hand over a finished job's result, and start the next."""
        if self._running and self._running[0].done():
            (outcome, then), self._running = self._running, None
            if self._waiting:
                pass
            elif error := outcome.exception():
                self._failed(error)
            else:
                then(outcome.result())
        if self._waiting and not self._running:
            (work, then), self._waiting = self._waiting, None
            self._running = Future(), then
            # An executor's thread would hold up Ctrl+C until a download had finished.
            Thread(target=_fulfil, args=(self._running[0], work), daemon=True).start()


def _fulfil(outcome: Future[Any], work: Callable[[], Any]) -> None:
    try:
        outcome.set_result(work())
    except Exception as error:
        outcome.set_exception(error)
