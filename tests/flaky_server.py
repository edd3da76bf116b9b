"""A server on loopback that fails to deliver a public data set, in each way that servers do."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bayescrowd.datasets import public

CONTENT = b"p,1,0,0\nq,1,1,0\np,2,1,1\n"
# Each is also the name of a set, and has what its error should say.
FAULTS = {
    "missing": "the server answered 404 Not Found",
    "broken": "the server answered 503",
    "dropped": "the server could not be reached",
    "silent": "the server sent nothing for",
    "stalled": "the server sent nothing for",
    "short": "it was cut short",
    "short-unmeasured": "does not match the published checksum",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fault = None if self.server.is_mended else self.path[1:]
        if fault in ("missing", "broken"):
            self.send_error(404 if fault == "missing" else 503)
        elif fault not in ("dropped", "silent"):
            self.send_response(200)
            if fault != "short-unmeasured":
                self.send_header("Content-Length", len(CONTENT))
            self.end_headers()
            self.wfile.write(CONTENT[:16] if fault else CONTENT)
        if fault in ("silent", "stalled"):
            self.server.closing.wait()

    def log_message(self, *_):
        pass


@contextmanager
def flaky_catalogue(monkeypatch, folder):
    """Make the catalogue one of these sets, which are downloaded to `folder`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.is_mended, server.closing = False, threading.Event()
        home, sha256 = f"http://127.0.0.1:{server.server_port}", hashlib.sha256(CONTENT).hexdigest()
        entries = {
            name: dict.fromkeys(("about", "credit", "terms"), "simulated")
            | {"kind": "categories", "layout": "toolkit"}
            | {"files": [{"name": f"{name}.csv", "sha256": sha256, "url": f"{home}/{name}"}]}
            for name in FAULTS
        }
        monkeypatch.setattr(public, "_entries", lambda: entries)
        monkeypatch.setenv("BAYESCROWD_DATA", str(folder))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
