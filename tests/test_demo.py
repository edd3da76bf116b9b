import pytest
from support import public

from bayescrowd import demo


def test_the_demo_prints_consensus_annotators_and_requests(monkeypatch, capsys):
    public("bluebird")
    monkeypatch.setattr("sys.argv", ["demo", "bluebird"])
    with pytest.warns(UserWarning, match="Only 0 of the 10"):
        demo.main()
    printed = capsys.readouterr().out
    for part in ("4,212 labels", "Welinder", "Consensus", "Annotators", "Next requests\nnone"):
        assert part in printed


def test_an_unknown_set_gets_one_line(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["demo", "ws_amt"])
    with pytest.raises(SystemExit, match="1"):
        demo.main()
    assert capsys.readouterr().err.startswith("There is no data set 'ws_amt'. Choose from ws-cf")
