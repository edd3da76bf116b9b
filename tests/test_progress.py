import sys
from io import StringIO

import pytest

from bayescrowd.progress import progress_bar


def test_nested_bars_stay_on_one_line(capsys):
    with progress_bar("Outer", 2), progress_bar("Inner", 2) as inner:
        inner.refresh()
    drawn = capsys.readouterr().err
    assert "Inner" in drawn
    assert "\n" not in drawn
    assert "\x1b" not in drawn


class BrokenPipe(StringIO):
    def write(self, text):
        raise BrokenPipeError


@pytest.mark.parametrize("stream", [None, BrokenPipe()], ids=["closed", "broken"])
def test_work_goes_on_without_standard_error(monkeypatch, capsys, stream):
    monkeypatch.setattr(sys, "stderr", stream)
    with progress_bar("Work", 2) as bar:
        bar.refresh()
        bar.update(2)
    assert bar.n == 2
    assert capsys.readouterr().out == ""
