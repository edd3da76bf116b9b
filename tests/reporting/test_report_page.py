import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

import bayescrowd as bc
from bayescrowd import html
from bayescrowd.reporting import advice, glossary, sections


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    """They take most of the time, and the command line's tests draw them."""
    for name in bc.plots.__all__:
        monkeypatch.setattr(bc.plots, name, lambda *_: None)
    monkeypatch.setattr(html, "picture", lambda *_: "")


def crowd(kind):
    """Seven careful annotators and two bad ones. One item splits them, and one has wrong gold."""
    rng, truth = np.random.default_rng(0), np.arange(80) % 2
    wide = pd.DataFrame({f"a{n}": truth for n in range(7)})
    wide = wide.assign(constant=1, reversed=1 - truth).astype(float)
    wide.loc[0] = [0, 1, *[np.nan] * 7]
    gold = pd.Series(truth).mask(lambda values: values.index == 5, 0)
    frame = wide.rename_axis(index="item", columns="annotator").stack().dropna()
    frame = frame.rename("label").reset_index()
    if kind == "ratings":
        frame["label"] = 2 + 6 * frame["label"] + rng.normal(0, 0.3, len(frame))
        return bc.Annotations(frame, gold=2.0 + 6 * gold, scale=(0, 10))
    return bc.Annotations(frame.astype({"label": int}), gold=gold)


def summary(fit):
    """The names under each heading."""
    parts = "".join(bc.report(fit).sections["Summary"]).split("<h3>")[1:]
    return {part.split("</h3>")[0]: re.findall("<li>(.*?):", part) for part in parts}


@pytest.mark.parametrize(
    "model", [bc.IBCC(), bc.MajorityVote(), bc.RatingFactors()], ids=lambda model: model.name
)
def test_the_summary_names_whom_to_drop_and_what_to_check(model):
    found = summary(model.fit(crowd(model.kind)))
    assert sorted(found["Drop 2 annotators"]) == ["constant", "reversed"]
    assert found["Check the gold of 1 item"] == ["5"]
    (doubtful,) = (names for heading, names in found.items() if heading.endswith("again"))
    assert doubtful[0] == "0"


def test_a_sound_crowd_and_known_items_need_nothing():
    data = crowd("categories")
    careful = bc.Annotations(data.frame[data.frame["annotator"].str.startswith("a")])
    found = summary(bc.MajorityVote().fit(careful, known={0: 1}))
    assert found == {"Drop nobody": [], "No item stands out as doubtful": []}


def test_a_long_list_is_folded_and_then_cut(monkeypatch):
    monkeypatch.setattr(advice, "MOST_NAMED", 12)
    data = bc.Annotations(crowd("categories").frame, items=range(150))
    page = bc.report(bc.IBCC().fit(data)).html
    assert "These are the worst of 71 with" in page
    assert "<summary>2 more, of 15 in all</summary>" in page
    assert "no label yet" in page


@pytest.mark.parametrize("name", ["Decoys", "HardItems", "CBCC", "RatingFactors", "MCBS", "Mean"])
def test_every_column_is_explained(name):
    model = bc.built_in_models()[name]
    page = bc.report(model.fit(crowd(model.kind))).html
    assert re.findall("<th(?: [^>]*)?>(.*?)</th>", page) == re.findall("<dt>(.*?)</dt>", page) != []
    assert glossary.OF_THE_MODEL not in unescape(page)


def test_rates_and_dependence_are_shown_where_they_apply():
    data = bc.datasets.example()
    assert not {"Rates", "Dependence"} & set(bc.report(bc.IBCC().fit(data)).sections)
    copy = data.frame.query("annotator == 'a04'").assign(annotator="copier")
    fit = bc.calibrate(bc.Decoys().fit(bc.Annotations(pd.concat([data.frame, copy]))))
    halves = pd.Series(np.repeat(["early", "late"], 75), data.items)
    report = bc.report(fit, by=halves)
    rates, pairs = ("".join(report.sections[name]) for name in ("Rates", "Dependence"))
    assert re.search("late.*dog.*" + f"{bc.rate(fit, halves)['mean'].iloc[-1]:.3f}", rates, re.S)
    assert re.search("a04.*copier", pairs, re.S)
    assert glossary.OF_THE_MODEL not in unescape(report.html)


def test_a_notebook_shows_what_is_saved(tmp_path, monkeypatch):
    monkeypatch.setitem(sections.SECTIONS, "Empty", lambda _: iter(()))
    report = bc.report(bc.IBCC().fit(crowd("categories")), 'A "<title>"')
    report.save(tmp_path / "report.html")
    saved = (tmp_path / "report.html").read_text("utf-8")
    framed = re.fullmatch('<iframe sandbox .*? srcdoc="([^"<]*)" .*', report._repr_html_())
    assert unescape(framed[1]).replace('<base href="about:srcdoc">', "") == saved
    assert "<h1>A &#34;&lt;title&gt;&#34;</h1>" in saved
    assert "Empty" not in saved
    with pytest.raises(TypeError, match="report"):
        bc.report(crowd("categories"))
