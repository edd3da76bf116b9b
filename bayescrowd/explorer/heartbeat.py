"""Update a page no faster than its browser can draw it, and say when its server has gone."""

from collections.abc import Callable
from typing import ClassVar

import param
from panel.io import with_lock
from panel.reactive import ReactiveHTML

REST_MILLISECONDS = 250


class Heartbeat(ReactiveHTML):
    """Calls `tick` whenever the browser has caught up with the last one, and rested.

    With a timer on the server, updates would pile up in a slow browser, ahead of every click.
    """

    asked = param.Integer()
    answered = param.Integer()

    _template = """
        <p id="gone" role="alert" hidden style="position: fixed; inset: 0 0 auto; z-index: 1000;
            margin: 0; padding: 13px 17px; background: #a93226; color: white; font-size: 15px">
        The explorer has ended, or cannot be reached. Start it again, and open its address.</p>
    """
    _scripts: ClassVar[dict[str, str]] = {
        "render": """
        model.document.on_event("connection_lost", () => {
            gone.hidden = false
            document.body.style.setProperty("--while-connected", "none")
        })
        self.answered()
        """,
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

    # When a click overtakes a change, Panel calls a plain watcher without the document's lock.
    @with_lock
    async def _answer(self, _: object) -> None:
        try:
            self._tick()
        finally:
            self.answered = self.asked
