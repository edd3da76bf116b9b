from bayescrowd.progress import progress_bar


def test_nested_bars_stay_on_one_line(capsys):
    with progress_bar("Outer", 2), progress_bar("Inner", 2) as inner:
        inner.refresh()
    drawn = capsys.readouterr().err
    assert "Inner" in drawn
    assert "\n" not in drawn
    assert "\x1b" not in drawn
