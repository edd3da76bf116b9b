from base64 import b64decode
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pandas as pd

import bayescrowd as bc
from bayescrowd.reporting import sections as report

PNG, SVG = "data:image/png;base64,", "data:image/svg+xml;base64,"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.texts = [], [], []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_the_report_stands_alone_and_keeps_text_as_text(run):
    item, person, label = "<script>alert(1)</script>", '"><iframe src=x>', r"<b>$\nope$ 猫 &amp;"
    frame = pd.read_csv("labels.csv", dtype=str).replace("cat", label)
    frame.replace({"item": {"1": item}, "annotator": {"1": person}}).to_csv("<i>.csv", index=False)
    assert run("aggregate '<i>.csv' --model ibcc --map --report r.html -q").stderr == ""
    page = Page("r.html")
    assert not {"script", "iframe", "b", "i", "link"} & set(page.tags)
    assert {item, person, label, "Consensus of <i>.csv", "Diagnostics"} <= set(page.texts)
    assert all(address.startswith(("#", PNG, SVG)) for address in page.addresses)
    drawn = [fromstring(b64decode(each[len(SVG) :])) for each in page.addresses if SVG in each]
    assert label in {text for picture in drawn for text in picture.itertext()}
    tags = {part.tag.partition("}")[2] for picture in drawn for part in picture.iter()}
    assert not {"script", "iframe", "b", "foreignObject"} & tags
    assert page.tags.count("img") == 5
    assert f"{bc.evaluate(bc.IBCC().fit(bc.read('<i>.csv')))['log_loss']:.3f}" in page.texts


def test_a_large_report_keeps_the_rows_that_matter(run, monkeypatch):
    monkeypatch.setattr(report, "MOST_ROWS", 4)
    fit = bc.Mean().fit(bc.datasets.example("ratings"))
    run("aggregate example-ratings --model mean --report r.html")
    texts = Page("r.html").texts
    items, people = bc.item_report(fit).index, bc.annotator_report(fit).index
    assert [text for text in texts if text in items][:4] == items[:4].tolist()
    assert len([text for text in texts if text in items]) <= 8
    assert [text for text in texts if text in people] == [*people[:2], *people[-2:]]
    assert any("4 most doubtful of 100" in text for text in texts)
