"""Open the explorer in a notebook, or serve it to a browser."""

import asyncio
import secrets
import socket
import threading
import time
import webbrowser
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import bayescrowd as bc

LOOPBACK = "127.0.0.1"
type Subject = bc.Annotations | bc.Fit | None


class Explorer:
    """A running explorer, which a notebook shows in a frame.

    Attributes
    ----------
    url
        Where it is. Open this to give it a browser tab of its own.
    """

    def __init__(
        self, subject: Subject, models: Mapping[str, Any], address: str, port: int, path: str
    ) -> None:
        if find_spec("panel") is None:
            raise ImportError("The explorer needs Panel: pip install panel")
        if not (subject is None or isinstance(subject, bc.Annotations | bc.Fit)):
            raise TypeError(
                f"The explorer takes Annotations, a Fit or nothing, not {type(subject).__name__}."
                " Use bc.Annotations(frame), bc.read(path) or bc.load(path)."
            )
        if not isinstance(port, int) or not 0 <= port < 2**16:
            raise ValueError(f"The port is from 1 to 65535, or 0 for any free one, not {port!r}.")
        from bayescrowd.explorer.choices import checked_models

        started: Future[str] = Future()
        arguments = (subject, checked_models(models), address, _free_port(address, port), path)
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve(started, *arguments)), daemon=True
        )
        self._thread.start()
        self.url = started.result()

    async def _serve(
        self,
        started: Future[str],
        subject: Subject,
        models: Any,
        address: str,
        port: int,
        path: str,
    ) -> None:
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        try:
            from bayescrowd.explorer.server import listen, stop

            server = listen(subject, models, address, port, path, _hosts(address))
        except Exception as error:
            started.set_exception(error)
            return
        started.set_result(f"http://{_hosts(address)[0]}:{server.port}{path}")
        await self._closing.wait()
        await stop(server)

    def close(self) -> None:
        """Stop the server and its experiments."""
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()

    def __repr__(self) -> str:
        return f"The explorer is at {self.url}"

    def _repr_html_(self) -> str:
        return (
            f'<iframe src="{self.url}" title="bayescrowd explorer" '
            'style="width: 100%; height: 860px; border: 0"></iframe>'
            f'<a href="{self.url}" target="_blank">Open in a tab</a>'
        )


def _free_port(address: str, port: int) -> int:
    """The server must know its port before it starts, to tell its own pages from strangers'."""
    try:
        with socket.create_server((address, port)) as trial:
            return trial.getsockname()[1]
    except OSError as error:
        raise OSError(
            f"The explorer cannot listen there: {error.strerror}. Choose another port, or 0 for "
            "any free one, and an IPv4 address of this machine."
        ) from None


def _hosts(address: str) -> list[str]:
    """The names by which a browser may reach this address, the usual one first."""
    named = [socket.gethostname().lower()] if address == "0.0.0.0" else [address]
    return [*named, "localhost", LOOPBACK]


def explore(
    data_or_fit: Subject = None, *, models: Mapping[str, Any] | None = None, port: int = 0
) -> Explorer:
    """Open the explorer in a notebook. The kernel stays free while it runs.

    It listens on loopback, at a secret path, since a machine's other users can reach its ports.

    Parameters
    ----------
    data_or_fit
        Labels to try strategies on, or a fit to look into. By default, choose on the page.
    models
        Models to offer beside the built-in ones, by name.
    port
        By default any free one. For a kernel on another machine, fix one and forward it.
    """
    return Explorer(data_or_fit, models or {}, LOOPBACK, port, f"/{secrets.token_hex(16)}")


def serve(
    data_or_fit: Subject = None,
    port: int = 5006,
    address: str = LOOPBACK,
    open_browser: bool = True,
) -> None:
    """Serve the explorer and print its address. It runs until it is interrupted.

    Parameters
    ----------
    data_or_fit
        As in `explore`.
    port
        0 takes any free one.
    address
        Where to listen. There is no login: whoever can reach the address sees the data.
    open_browser
        Whether to open the page.
    """
    explorer = Explorer(data_or_fit, {}, address or LOOPBACK, port, "/")
    with suppress(KeyboardInterrupt):
        print(f"{explorer!r}\nPress Ctrl+C to stop it.", flush=True)
        if open_browser:
            webbrowser.open(explorer.url)
        while True:
            time.sleep(3600)
    explorer.close()
