"""The web server, which gives each browser tab a page of its own."""

import asyncio
from contextlib import suppress
from typing import Any

import panel as pn
from panel.io.server import get_server
from tornado.ioloop import IOLoop

from bayescrowd.explorer.heartbeat import Heartbeat
from bayescrowd.explorer.page import Page
from bayescrowd.explorer.upload import MAX_BYTES


def listen(
    subject: Any, models: dict[str, Any], address: str, port: int, path: str, hosts: list[str]
) -> Any:
    """Start a server on the running event loop. Only pages from `hosts` may connect to it."""

    def open_page() -> pn.viewable.Viewable:
        page = Page(subject, models)
        page.layout.append(Heartbeat(page.tick))
        pn.state.on_session_destroyed(lambda _: page.close())
        return page.layout

    server = get_server(
        {path: open_page},
        port=port,
        address=address,
        loop=IOLoop.current(),
        title="bayescrowd explorer",
        location=False,
        websocket_origin=[f"{host}:{port}" for host in hosts],
        # An upload travels as base 64.
        websocket_max_message_size=2 * MAX_BYTES,
        # Either would give the path away.
        use_index=False,
        redirect_root=False,
    )
    server.start()
    return server


async def stop(server: Any) -> None:
    """Hang up on open tabs first, or Bokeh prints a traceback for each."""
    connections = server._tornado._clients
    for each in list(connections):
        each._socket.close()
    # Tornado cuts off a browser that has not answered in five seconds.
    with suppress(TimeoutError):
        async with asyncio.timeout(6):
            while connections:
                await asyncio.sleep(0.01)
    await server.stop_async()
