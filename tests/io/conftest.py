import pytest


@pytest.fixture
def file(tmp_path):
    """Write text to a new file, and give its path."""

    def write(text, name="labels.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture(scope="session")
def rows():
    """The labels of an `Annotations`, as a list of tuples."""
    return lambda data: list(data.frame.itertuples(index=False, name=None))
