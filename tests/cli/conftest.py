import re
import shlex
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import bayescrowd as bc
from bayescrowd.cli import app, error_lines

# Quoted text is the user's, and so is a file's name. A model's settings are typed with "=".
NOT_OURS = re.compile(r"""(?<!\w)('.*?'|".*?")|\S+=[^,]*?\.csv|[\w-]+:\w+=\S+""")
PYTHON = re.compile(r"\w=|\bbc\.\w")


@pytest.fixture(autouse=True)
def no_message_speaks_python(monkeypatch):
    """Every error and warning that any of these tests prints has to name options."""
    lines, tell = [], error_lines.tell
    monkeypatch.setattr(error_lines, "tell", lambda line: (lines.append(line), tell(line)))
    yield
    assert [line for line in lines if PYTHON.search(NOT_OURS.sub("", line))] == []


@pytest.fixture
def data(tmp_path, monkeypatch):
    """Simulated labels with whole-number ids, in labels.csv of an empty working folder."""
    monkeypatch.chdir(tmp_path)
    simulated = bc.datasets.example()
    frame = simulated.frame.assign(gold=lambda rows: rows["item"].map(simulated.gold)).head(150)
    for role in ("item", "annotator"):
        frame[role] = frame[role].str[1:].astype(int)
    frame.to_csv("labels.csv", index=False)
    return bc.read("labels.csv")


@pytest.fixture
def run(data):
    """Run a command line that has to succeed."""

    def succeed(line):
        result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result

    return succeed


@pytest.fixture
def piped(run):
    """The CSV that a command line prints."""
    return lambda line, **keywords: pd.read_csv(StringIO(run(line).stdout), **keywords)


@pytest.fixture
def refused(data):
    """The one line of a command that has to fail, and to leave every file as it was."""

    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def fail(line):
        before = files()
        result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert result.exit_code in (1, 2)
        assert result.stdout == ""
        assert files() == before
        (message,) = result.stderr.splitlines()
        assert message.startswith("Error: ")
        return message

    return fail
