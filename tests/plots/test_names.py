"""Names in any script, and of any length, can be read in a picture."""

import re
import warnings
from base64 import b64decode
from io import BytesIO
from xml.etree import ElementTree

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib.font_manager import fontManager
from support import annotations

import bayescrowd as bc
from bayescrowd import html
from bayescrowd.abbreviation import abbreviated

HOME, QUERY = "https://example.org/" + "folder/" * 9, "?size=large&" + "option=1&" * 9


def crowd(*people):
    return annotations(*((0, who, label) for who, label in zip(people, "xy", strict=True)))


def test_an_installed_font_draws_what_the_default_lacks(tmp_path, monkeypatch):
    font, glyphs = FontBuilder(1000), [".notdef", "cat"]
    font.setupGlyphOrder(glyphs)
    font.setupCharacterMap({ord("猫"): "cat"})
    font.setupGlyf({name: TTGlyphPen(None).glyph() for name in glyphs})
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "One Letter", "styleName": "Regular"})
    font.setupPost()
    font.save(tmp_path / "font.ttf")
    monkeypatch.setattr(fontManager, "ttflist", list(fontManager.ttflist))
    fontManager.addfont(tmp_path / "font.ttf")
    figure = bc.plots.workload(crowd("猫", "a2"))
    with warnings.catch_warnings(action="error"):
        figure.savefig(BytesIO())
    ticks = figure.axes[0].get_yticklabels()
    assert {tick.get_text(): len(tick.get_fontfamily()) for tick in ticks} == {"猫": 2, "a2": 1}


def test_a_page_leaves_such_letters_to_the_browser():
    with warnings.catch_warnings(action="error"):
        picture = html.picture(bc.plots.workload(crowd("<b>ねこ", "猫\x1b")), "work")
    svg = ElementTree.fromstring(b64decode(re.search('svg\\+xml;base64,(.*)"', picture)[1]))
    assert {"<b>ねこ", r"猫\x1b"} <= set(svg.itertext())


@pytest.mark.parametrize("form", [HOME + "{}", "{}" + QUERY, HOME + "{}" + QUERY])
def test_long_ids_keep_the_part_that_differs(form):
    names = [form.format(f"cat_{number}.jpg") for number in (1, 2)]
    ticks = bc.plots.workload(crowd(*names)).axes[0].get_yticklabels()
    for shown, most in ((abbreviated(names, 24), 24), ([tick.get_text() for tick in ticks], 60)):
        assert ["cat_1" in shown[0], "cat_2" in shown[1]] == [True, True]
        assert max(map(len, shown)) <= most


def test_ids_that_differ_only_in_what_is_cut_are_numbered():
    names = [f"{end}{HOME}{middle}{HOME}{end}" for end in "ab" for middle in "12"]
    assert len(set(abbreviated([*names, "short"], 24))) == 5
    assert abbreviated([*names, "short"], 24)[-1] == "short"
