import ast
import socket
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

import bayescrowd as bc
from bayescrowd.explorer import launch

fetch = build_opener(ProxyHandler({})).open


def listening(port):
    sockets = psutil.Process().net_connections()
    return [
        each.laddr.ip for each in sockets if each.status == "LISTEN" and each.laddr.port == port
    ]


def test_a_notebook_frames_a_secret_page_on_loopback():
    explorer = bc.explore()
    port = urlsplit(explorer.url).port
    try:
        assert listening(port) == ["127.0.0.1"]
        assert f'<iframe src="{explorer.url}"' in explorer._repr_html_()
        with pytest.raises(HTTPError, match="404"):
            fetch(f"http://127.0.0.1:{port}/")
    finally:
        explorer.close()
    assert listening(port) == []


def test_serve_opens_the_page_and_ends_on_an_interrupt(monkeypatch, capsys):
    seen = {}

    def visit(url):
        seen.update(url=url, page=fetch(url).read(), addresses=listening(urlsplit(url).port))
        raise KeyboardInterrupt

    monkeypatch.setattr(launch.webbrowser, "open", visit)
    launch.serve(port=0)
    assert seen["url"] in capsys.readouterr().out
    assert b"<title>bayescrowd explorer</title>" in seen["page"]
    assert seen["addresses"] == ["127.0.0.1"]
    assert listening(urlsplit(seen["url"]).port) == []


def test_errors_name_the_remedy(monkeypatch, small):
    taken = socket.create_server(("127.0.0.1", 0))
    with taken, pytest.raises(OSError, match="Choose another port"):
        bc.explore(port=taken.getsockname()[1])
    with pytest.raises(TypeError, match="bc.Annotations"):
        bc.explore(small.frame)
    with pytest.raises(TypeError, match="models by name"):
        bc.explore(models={"no brackets": bc.IBCC})
    monkeypatch.setattr(launch, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match="pip install panel"):
        bc.explore()


def test_the_explorer_uses_only_the_public_api():
    for file in Path(launch.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("bayescrowd"):
                is_html = ast.unparse(node) == "from bayescrowd import html"
                assert is_html or node.module.startswith("bayescrowd.explorer"), file
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "bc":
                assert node.attr in bc.__all__, file
