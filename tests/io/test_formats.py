"""One table gives the same data in every format, however it was saved."""

import json
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayescrowd as bc
from bayescrowd.io import limits

WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "columns.json": lambda frame, path: frame.to_json(path),
    "split.json": lambda frame, path: frame.to_json(path, orient="split"),
    "table.json": lambda frame, path: frame.to_json(path, orient="table"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}
TRICKY = ["007", "7", "NA", "1e3", "None", "TRUE", "null", "1.10", "1234567890123456789", "0x1F"]
TABLES = {
    "tricky text": {"item": TRICKY, "annotator": TRICKY[::-1], "label": [*TRICKY[2:7]] * 2},
    "integers": {"item": [1, 10, -2], "annotator": [3, 0, 3], "label": [0, 1, 1]},
    "gap in integers": {"item": [1, 2, 3], "annotator": ["a1"] * 3, "label": [0, None, 1]},
    "booleans": {"item": ["x", "y"], "annotator": ["a1", "a2"], "label": [True, False]},
    "ratings": {"item": ["x", "y"], "annotator": ["a1", "a2"], "label": [0.1, 7.0]},
}
CLEAN = "item,annotator,label\nq1,a1,café\nq1,a2,dog\nq2,a1,dog\n"
LABELS = [("q1", "a1", "café"), ("q1", "a2", "dog"), ("q2", "a1", "dog")]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for row in cells:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("name", TABLES)
def test_every_format_gives_the_frames_own_values(tmp_path, suffix, name):
    frame = pd.DataFrame(TABLES[name])
    WRITERS[suffix](frame, tmp_path / f"labels.{suffix}")
    data, expected = bc.read(tmp_path / f"labels.{suffix}"), bc.Annotations(frame)
    pd.testing.assert_frame_equal(data.frame, expected.frame, check_exact=True)
    assert repr(data) == repr(expected)


cells = st.text(st.sampled_from('ab01 ,;|\t"\n#é-.'), min_size=1, max_size=6).filter(
    lambda text: text == text.strip()
)


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_ids_survive_csv(tmp_path_factory, pairs, separator):
    frame = pd.DataFrame([*pairs, ("x", "y")], columns=["item", "annotator"]).assign(label="cat")
    path = tmp_path_factory.getbasetemp() / "any.csv"
    frame.to_csv(path, index=False, sep=separator)
    pd.testing.assert_frame_equal(bc.read(path).frame, bc.Annotations(frame).frame)


UNTIDY = {
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "semicolons": CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", "|"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Labels, March\n\n" + CLEAN,
    "title in a sheet": "Labels,,\n,,\n" + CLEAN,
    "details": "Task,Pets\nExported by,a1\n" + CLEAN,
    "comments": "# one, two, three, four\n# item, annotator, label\n" + CLEAN,
    "group names": "ids,ids,answers\n" + CLEAN,
    "empty rows": CLEAN.replace("\nq2", "\n\n,,\n  \nq2") + ",,\n\n",
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\xa0\n"),
    "space before a quote": CLEAN.replace(",dog", ', "dog"'),
    "last separator": CLEAN.replace("\n", ",\n"),
    "last separator below the header": CLEAN.replace("g\n", "g,\n").replace("é\n", "é,\n"),
    "capitals": CLEAN.replace("item,annotator,label", "Task ID,RATER,Answer"),
    "accent apart": CLEAN.replace("é", "e\u0301"),
    "files joined": CLEAN.replace("q2", "\ufeffitem,annotator,label\nq2"),
    "another column": 'note,item,annotator,label\n,q1,a1,café\n,q1,a2,dog\n"a\nb",q2,a1,dog\n',
}


@pytest.mark.parametrize("name", UNTIDY)
def test_untidy_text_reads_as_clean_text(file, rows, name):
    assert rows(bc.read(file(UNTIDY[name]))) == LABELS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_unicode_encodings(file, rows, encoding):
    assert rows(bc.read(file(CLEAN.replace(",", "\t"), "LABELS.TXT", encoding))) == LABELS


def test_another_encoding_is_not_guessed(file, rows):
    path = file(CLEAN, encoding="cp1252")
    with pytest.raises(ValueError, match="Line 2 .* encoding="):
        bc.read(path)
    assert rows(bc.read(path, encoding="cp1252")) == LABELS


def test_a_cell_may_hold_a_document(file):
    path = file(f'item,annotator,label,text\n1,a1,cat,"{"long\n" * 30_000}"\n2,a1,dog,x\n')
    assert bc.read(path).items.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("name", "text", "row"),
    [
        ("a.csv", "Title\n\nitem,annotator,label\nq1,a1,cat\n\nq2,,dog\n", 6),
        ("a.csv", 'item,annotator,label\n"two\nlines",a1,cat\nq2,,dog\n', 4),
        ("a.jsonl", '{"item": 1, "annotator": 1, "label": 1}\n\n{"item": 1, "label": 0}\n', 3),
        ("a.json", '\n\n[{"item": 1, "annotator": 1, "label": 1}, {"item": 1, "label": 0}]', 2),
    ],
)
def test_errors_name_the_users_line(file, name, text, row):
    with pytest.raises(ValueError, match=rf"annotator id is empty in rows {row}\."):
        bc.read(file(text, name))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "a.csv: It is empty"),
        ("a.csv", "item,annotator,label\n", "no rows"),
        ("a.csv", "item,annotator,label\n1,a1,2\n1,a2,2,5\n", "Line 3 has more cells"),
        ("a.tsv", 'item\tannotator\tlabel\n"5 in\ta1\tx\n"hi" there\ta1\ty\n', "opens on line 2"),
        ("a.csv", 'item,annotator,label\n1,a1,"x\n2,a1,y\n', "opens on line 2"),
        ("a.csv", "item,annotator,label,label\n1,a1,x,y\n", "Two columns are named 'label'"),
        ("a.json", '[{"item": 1,', "not valid JSON"),
        ("a.json", '{"p1": {"a1": "x"}}', "unclear what its keys"),
        ("a.json", "[[1, 2, 3]]", "Record 1 is not an object"),
        ("a.json", '{"item": [1], "label": [1, 2]}', "differ in length"),
        ("a.json", "[" * 102 + "]" * 102, "100 levels"),
        ("a.json", "[" * 200_000, "100 levels"),
        ("a.xlsx", CLEAN, "not a whole xlsx"),
        ("a.parquet", CLEAN, "not a whole Parquet"),
        ("a.xls", CLEAN, "save it as CSV"),
    ],
    ids=lambda value: value[:24],
)
def test_broken_files_are_refused(file, name, text, message):
    with pytest.raises(ValueError, match=message):
        bc.read(file(text, name))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.csv"):
        bc.read(tmp_path / "absent.csv")


def test_size_limits(file, tmp_path, monkeypatch):
    with (huge := tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="limit of 2 GiB"):
        bc.read(huge)
    monkeypatch.setattr(limits, "MAX_PARSED_BYTES", 50_000)
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 100_000)
    with pytest.raises(ValueError, match="over the limit"):
        bc.read(tmp_path / "packed.xlsx")
    with pytest.raises(ValueError, match="1,000 cells"):
        bc.read(file(json.dumps([{f"key {at}": 1} for at in range(50)]), "sparse.json"))


def test_free_text_as_the_label_is_refused(file):
    lines = "".join(f"{at % 9},a1,thought number {at}\n" for at in range(1100))
    with pytest.raises(ValueError, match="free text .* label="):
        bc.read(file("item,annotator,label\n" + lines))


def test_long_integers_beside_a_gap_keep_every_digit(tmp_path):
    long = 1234567890123456789
    frame = pd.DataFrame({"item": pd.array([long, long + 1, None]), "annotator": "a1"})
    frame.assign(label=["x", "y", None]).to_parquet(tmp_path / "a.parquet")
    assert bc.read(tmp_path / "a.parquet").items.tolist() == [long, long + 1]


def test_ids_that_a_spreadsheet_rounded_are_refused(file, tmp_path):
    sheet = workbook(tmp_path / "a.xlsx", one=[["item", "rater", "label"], [1.2345678e18, 1, 1]])
    for path in (sheet, file("item,rater,label\n1.23457E+18,a1,x\n")):
        with pytest.raises(ValueError, match="lost their last digits"):
            bc.read(path)


def test_the_sheet_with_the_labels_is_found(tmp_path, rows):
    table = [["Pets"], [], [None, "item", "annotator", "label"], *([None, *r] for r in LABELS)]
    notes = [["made by", "a1"], ["on", "Monday"]]
    assert rows(bc.read(workbook(tmp_path / "a.xlsx", notes=notes, labels=table))) == LABELS
    path = workbook(tmp_path / "b.xlsx", first=table[:-1], second=table)
    with pytest.raises(ValueError, match="'first', 'second' .* sheet="):
        bc.read(path)
    assert rows(bc.read(path, sheet="second")) == rows(bc.read(path, sheet=1)) == LABELS


def test_a_sheets_ids_are_read_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    for row in (["item", "annotator", "label"], [7, pd.Timestamp("2024-01-02"), "cat"]):
        book.active.append(row)
    book.active["A2"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    assert bc.read(tmp_path / "a.xlsx").frame.iloc[0].tolist() == ["007", "2024-01-02", "cat"]


def test_without_the_spreadsheet_engine_the_error_names_it(tmp_path, monkeypatch):
    path = workbook(tmp_path / "a.xlsx", one=[["item"]])
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ValueError, match="pip install openpyxl"):
        bc.read(path)
