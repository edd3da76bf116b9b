"""Update a page no faster than its browser can draw it."""

from collections.abc import Callable
from typing import ClassVar

import param
from panel.reactive import ReactiveHTML

REST_MILLISECONDS = 250


class Heartbeat(ReactiveHTML):
    """Calls `tick` whenever the browser has caught up with the last one, and rested.

    With a timer on the server, updates would pile up in a slow browser, ahead of every click.
    """

    asked = param.Integer()
    answered = param.Integer()

    _template = "<span></span>"
    _scripts: ClassVar[dict[str, str]] = {
        "render": "self.answered()",
        "answered": f"""
        clearTimeout(state.timer)
        const ask = () => {{ data.asked += 1 }}
        requestAnimationFrame(() => {{ state.timer = setTimeout(ask, {REST_MILLISECONDS}) }})
        """,
    }

    def __init__(self, tick: Callable[[], None]) -> None:
        super().__init__(width=0, height=0, margin=0)
        self._tick = tick
        self.param.watch(self._answer, "asked")

    def _answer(self, _: object) -> None:
        try:
            self._tick()
        finally:
            self.answered = self.asked
