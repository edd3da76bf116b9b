import pytest
from flaky_server import FAULTS, flaky_catalogue

import bayescrowd as bc
from bayescrowd.datasets import download


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_download_says_why_and_leaves_nothing(monkeypatch, tmp_path, fault):
    with flaky_catalogue(monkeypatch, tmp_path) as server:
        with monkeypatch.context() as hasty:
            if fault in ("silent", "stalled"):
                hasty.setattr(download, "SILENCE_SECONDS", 0.2)
            with pytest.raises((OSError, ValueError), match=FAULTS[fault]) as caught:
                bc.datasets.load(fault)
        assert f"save it as {fault}.csv in {tmp_path}" in str(caught.value)
        assert list(tmp_path.iterdir()) == []
        server.is_mended = True
        assert len(bc.datasets.load(fault)) == 3


def test_a_folder_that_cannot_be_made_is_not_blamed_on_the_server(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    with (
        flaky_catalogue(monkeypatch, tmp_path / "file" / "cache"),
        pytest.raises(OSError, match="Not a directory.*BAYESCROWD_DATA"),
    ):
        bc.datasets.load("missing")
