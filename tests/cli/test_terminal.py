"""What reaches a terminal or a pipe, and how the process ends."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support import table
from typer.testing import CliRunner

import bayescrowd as bc
from bayescrowd.cli import app

VOTE = "--model majority-vote"


def test_users_text_is_neither_markup_nor_escapes_nor_a_formula(run, refused):
    rows = [("[/bold]", "\x1b[2J", ":smile:"), ("=1+1", "a\u202eb", "[red]x")]
    table(*rows).to_csv("odd.csv", index=False)
    result = run(f"aggregate odd.csv {VOTE} --format table --credit '\x1b[31m'")
    for text in ("[/bold]", r"\x1b[2J", ":smile:", "[red]x", r"a\u202eb"):
        assert text in result.stdout
    assert "\x1b" not in result.output
    assert "\n'=1+1," in run(f"aggregate odd.csv {VOTE}").stdout
    Path("\x1b\n.csv").write_text("nothing")
    assert "\x1b" not in refused("aggregate '\x1b\n.csv'")


def test_a_table_says_that_it_is_cut(run):
    assert "(the first 20 of 30)" in run(f"aggregate labels.csv {VOTE} --format table").stdout


def test_a_narrow_terminal_loses_no_figure_and_rounds_no_name(run, monkeypatch):
    table(("i", "a1", 0.12345), ("i", "a2", 0.12345)).to_csv("few.csv", index=False)
    monkeypatch.setenv("COLUMNS", "30")
    text = run(f"aggregate few.csv {VOTE} --classes 0.12345,1 --format table").stdout
    assert max(map(len, text.splitlines())) <= 30
    assert "…" not in text
    assert {"0.12345", "confidence", "1.000", "entropy", "tied"} <= set(text.split())


def test_ctrl_c_ends_quietly(data, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(bc, "aggregate", interrupt)
    result = CliRunner().invoke(app, ["aggregate", "labels.csv", "-q", "-o", "out.csv"])
    assert (result.exit_code, result.output) == (130, "")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    "command", ["", "aggregate", "suggest", "compare", "replay", "datasets", "explore"]
)
def test_each_command_has_help(run, command):
    assert "Usage:" in run(f"{command} --help").stdout


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "bayescrowd", "replay", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"pymc", "numba", "pandas", "numpy", "matplotlib"}


def test_the_installed_command_ends_quietly_on_a_closed_pipe(data):
    reader, writer = os.pipe()
    os.close(reader)
    command = [Path(sysconfig.get_path("scripts")) / "bayescrowd", "aggregate", "labels.csv"]
    command += ["-q", *VOTE.split(), "--out-annotators", "people.csv"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, "")
    assert Path("people.csv").exists()


@pytest.mark.parametrize("redirection", ["2>&- >&- <&-", "2>&1"])
def test_the_output_is_written_though_nobody_reads_standard_error(data, redirection):
    reader, writer = os.pipe()
    os.close(reader)
    line = f'"$0" -m bayescrowd aggregate labels.csv {VOTE} -o out.csv {redirection}'
    done = subprocess.run(["sh", "-c", line, sys.executable], stdout=writer)
    os.close(writer)
    assert done.returncode == 0
    assert len(Path("out.csv").read_text().splitlines()) == 1 + len(data.items)
