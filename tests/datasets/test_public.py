import hashlib
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import public

import bayescrowd as bc
from bayescrowd.datasets import public as source

CONTENT = b"p,1,0,0\nq,1,1,0\np,2,1,1\n"


@pytest.fixture
def served(tmp_path):
    (tmp_path / "remote.csv").write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/remote.csv"
        server.shutdown()


@pytest.fixture
def publish(tmp_path, monkeypatch):
    def at(url):
        file = {"name": "toy.csv", "sha256": hashlib.sha256(CONTENT).hexdigest(), "url": url}
        entry = {"kind": "categories", "layout": "toolkit", "credit": "simulated", "files": [file]}
        monkeypatch.setattr(source, "_entries", lambda: {"toy": entry})
        monkeypatch.setenv("BAYESCROWD_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        return tmp_path / "cache" / "toy.csv"

    return at


def test_a_set_is_downloaded_once(served, publish, tmp_path):
    path = publish(served)
    assert bc.datasets.load("toy").gold.to_dict() == {1: 0, 2: 1}
    assert path.read_bytes() == CONTENT
    (tmp_path / "remote.csv").unlink()
    assert len(bc.datasets.load("toy")) == 3


def test_a_download_with_another_checksum_is_not_kept(served, publish, tmp_path):
    path = publish(served)
    (tmp_path / "remote.csv").write_bytes(CONTENT + b"r,2,0,1\n")
    with pytest.raises(ValueError, match="does not match"):
        bc.datasets.load("toy")
    assert not path.exists()


def test_a_different_file_of_that_name_is_left_alone(served, publish):
    path = publish(served)
    path.parent.mkdir()
    path.write_text("mine")
    with pytest.raises(ValueError, match="checksum differs"):
        bc.datasets.load("toy")
    assert path.read_text() == "mine"


def test_offline_the_error_names_the_file_its_url_and_the_folder(publish):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/remote.csv"
        path = publish(url)
        with pytest.raises(OSError, match=r"toy\.csv") as caught:
            bc.datasets.load("toy")
    assert url in str(caught.value)
    assert str(path.parent) in str(caught.value)


def test_an_unknown_name_lists_the_known_ones():
    assert len(bc.datasets.names()) == len(bc.datasets.catalogue()) == 21
    with pytest.raises(ValueError, match="ws-amt"):
        bc.datasets.load("ws_amt")


@pytest.mark.parametrize("name", bc.datasets.names())
def test_every_set_loads_with_its_credit(name):
    data, entry = public(name), bc.datasets.catalogue().loc[name]
    assert data.kind == entry["kind"]
    assert entry["credit"] in repr(data)
    assert (data.gold is None) == (name == "caries")


@pytest.mark.parametrize(
    ("name", "labels", "annotators", "items", "classes", "accuracy"),
    [
        ("ws-cf", 1720, 461, 300, 5, 0.766),
        ("ws-amt", 6030, 110, 300, 5, 0.705),
        ("mg", 2945, 44, 700, 10, 0.560),
        ("sp-2013", 27746, 203, 4999, 2, 0.789),
        ("sp-2015", 10000, 143, 500, 2, 0.893),
        ("zc-in", 11205, 25, 2040, 2, 0.678),
        ("zc-us", 12190, 74, 2040, 2, 0.770),
    ],
)
def test_table_1_of_venanzi(name, labels, annotators, items, classes, accuracy):
    """But the paper has 6,000 labels for ws-amt, .704 of them right, and 5,000 sp-2013 items."""
    data = public(name, "keep")
    sizes = len(data), len(data.annotators), len(data.items), len(data.classes)
    assert sizes == (labels, annotators, items, classes)
    right = data.frame["label"] == data.frame["item"].map(data.gold)
    assert right.mean() == pytest.approx(accuracy, abs=0.001)


def test_a_notebook_without_widgets_gets_no_warning():
    script = """
import sys
from types import SimpleNamespace
shell = SimpleNamespace(config={"IPKernelApp": {}})
sys.modules["IPython"] = SimpleNamespace(get_ipython=lambda: shell)
sys.modules["ipywidgets"] = None
import bayescrowd as bc
bc.datasets.example()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_seconds_are_kept_only_on_request():
    assert public("ws-amt").covariates == []
    frame = bc.datasets.load("ws-amt", covariates=["seconds"]).frame
    assert frame.set_index(["item", "annotator"]).at[(81991168, "A2N7I0331X72Z7"), "seconds"] == 14
    public("ws-cf")
    with pytest.raises(ValueError, match="no column 'seconds'"):
        bc.datasets.load("ws-cf", covariates=["seconds"])


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("triviaqa", (32225, 3595, 9, 9)), ("summeval", (38400, 6400, 6, 16))],
)
def test_the_panels_of_judges_are_model_labelled_and_name_their_systems(name, sizes):
    data = public(name)
    systems = data.item_data["system"].nunique()
    assert (len(data), len(data.gold), len(data.annotators), systems) == sizes
    assert "model-labelled" in data.credit
