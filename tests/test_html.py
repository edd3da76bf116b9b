import subprocess
import sys

import pandas as pd
import pytest
from matplotlib.figure import Figure

from bayescrowd import html
from bayescrowd.reporting import sections

TEXT = "<q>&amp;\x1b\u202e"
FRAME = pd.DataFrame({TEXT: [TEXT]}, index=[TEXT])
PARTS = {
    "note": lambda: html.note(TEXT),
    "problem": lambda: html.problem(ValueError(TEXT)),
    "table": lambda: html.table([(TEXT, [TEXT], False)] * 2, ["red"]),
    "picture": lambda: html.picture(Figure((1, 1)), TEXT),
    "advice": lambda: html.render("advice", TEXT, TEXT, [TEXT], [TEXT], 3),
    "terms": lambda: html.render("terms", {TEXT: TEXT}),
    "heading": lambda: html.render("heading", TEXT),
    "fit": lambda: html.render("fit", [TEXT, TEXT], {"consensus": FRAME}),
    "verdict": lambda: html.render("verdict", TEXT, FRAME, [TEXT]),
    "report": lambda: html.render("report", TEXT, {"One": [html.warning(TEXT)]}),
}


@pytest.mark.parametrize("part", PARTS)
def test_text_is_escaped_once(part):
    page = PARTS[part]()
    assert type(page) is str
    assert page.count(r"&lt;q&gt;&amp;amp;\x1b\u202e") == page.count("q&") > 0
    assert not any(active in page for active in ("<q>", "\x1b", "\u202e"))


@pytest.mark.parametrize("part", ["fit", "verdict"])
def test_mathjax_leaves_a_notebook_display_alone(part):
    assert PARTS[part]().startswith('<div class="tex2jax_ignore mathjax_ignore">')


def test_the_report_may_load_nothing():
    assert """Content-Security-Policy" content="default-src 'none';""" in PARTS["report"]()


def test_numbers_align_right_and_ids_are_unchanged():
    frame = pd.DataFrame({"item": [2**63 - 1], "label": [" a  b"], "sd": [0.12345]})
    row = '<td>9223372036854775807</td><td> a  b</td><td class="number">0.123</td>'
    assert row in sections.table(frame, {})


def test_jinja_is_imported_only_for_html():
    script = """
import sys, bayescrowd as bc
fit = bc.IBCC().fit(bc.datasets.example())
repr(fit)
assert not {"jinja2", "pymc"} & set(sys.modules)
fit._repr_html_()
assert "jinja2" in sys.modules and "pymc" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
