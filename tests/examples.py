"""Run the examples of the README and the docs: `make test-slow`."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import bayescrowd as bc

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if BLOCK.search(page.read_text("utf-8"))
]


@pytest.mark.filterwarnings("default::bayescrowd.errors.ConvergenceWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_page_s_examples_run(page, tmp_path, monkeypatch):
    """In order, in one namespace and an empty folder."""
    monkeypatch.setenv("BAYESCROWD_DATA", str(bc.datasets.folder().resolve()))
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            subprocess.run([shutil.which("bash"), "-euo", "pipefail", "-c", code], check=True)
