"""Pause the garbage collector while a kernel compiles, where it takes a seventh of the time."""

import gc

from numba.core import event


class CollectorPause(event.Listener):
    """Numba compiles under one lock, so only one thread is ever in here."""

    _paused_for: object = None

    def on_start(self, started: event.Event) -> None:
        kernel = started.data["dispatcher"]
        if gc.isenabled() and kernel.py_func.__module__.startswith("bayescrowd."):
            self._paused_for = kernel
            gc.disable()

    def on_end(self, ended: event.Event) -> None:
        if ended.data["dispatcher"] is self._paused_for:
            self._paused_for = None
            gc.enable()
