import csv

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayescrowd as bc
from bayescrowd.io.spreadsheet import csv_text
from bayescrowd.storage.atomic import replacing

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1+1", "\t=1+1"]


def test_xlsx_keeps_text_exactly(tmp_path):
    ids = [*FORMULAS, "007", "#N/A", "é"]
    table = pd.DataFrame({"=A1": -0.5, "label": ids}, pd.Index(ids, name="item"))
    bc.write_table(table, tmp_path / "a.xlsx")
    cells = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows())
    expected = [["item", "=A1", "label"], *([name, -0.5, name] for name in ids)]
    assert [[cell.value for cell in row] for row in cells] == expected
    assert {cell.data_type for row in cells for cell in row} == {"s", "n"}


def test_xlsx_holds_long_ids_gaps_and_control_characters(tmp_path):
    table = pd.DataFrame(
        {"item": [1234567890123456789, 2], "sd": [None, float("inf")], "label": ["a\x1b", True]}
    )
    bc.write_table(table, tmp_path / "a.xlsx")
    values = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)
    assert values[1:] == [("1234567890123456789", None, "a_x001B_"), (2, "inf", True)]


def test_csv_disarms_formulas_in_cells_index_and_header(tmp_path):
    table = pd.DataFrame({"=A1": pd.Categorical(FORMULAS)}, pd.Index(FORMULAS, name="@item"))
    bc.write_table(table, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as written:
        cells = [cell for row in csv.reader(written) for cell in row]
    assert len(cells) == 14
    assert all(cell.startswith("'") for cell in cells)
    assert csv_text(pd.DataFrame({"item": ["a;=1+1"]})) == "item\na;'=1+1\n"


def test_csv_leaves_the_rest_alone(tmp_path):
    table = pd.DataFrame({"item": ["-5", "a-b", "x\ry", "é"], "annotator": "007", "label": -1.5})
    bc.write_table(table, tmp_path / "a.tsv")
    assert (tmp_path / "a.tsv").read_bytes().startswith(b"\xef\xbb\xbf")
    pd.testing.assert_frame_equal(bc.read(tmp_path / "a.tsv").frame, table)


def test_a_refusal_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(ValueError, match="Write CSV"):
        bc.write_table(pd.DataFrame({"item": ["x" * 40_000]}), path)
    with pytest.raises(ValueError, match=".csv, .tsv or .xlsx"):
        bc.write_table(pd.DataFrame(), tmp_path / "a.txt")
    with pytest.raises(FileNotFoundError, match="no folder"):
        bc.write_table(pd.DataFrame(), tmp_path / "absent" / "a.csv")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("a.xlsx", "old")]


def test_replacing_keeps_a_files_permissions_and_links(tmp_path):
    (path := tmp_path / "private").write_text("old")
    path.chmod(0o600)
    (link := tmp_path / "link").symlink_to(path)
    with replacing(link) as scratch:
        scratch.write_text("new")
        assert path.read_text() == "old"
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == (
        "new",
        0o600,
        True,
    )


def test_a_fit_is_no_table(tmp_path):
    with pytest.raises(TypeError, match=r"fit\.consensus"):
        bc.write_table(bc.MajorityVote().fit(bc.datasets.example()), tmp_path / "a.csv")


pieces = st.sampled_from([*"ab1'\"=+-@;,|\t\n\r #_", "\x1b", "_x001B_", "_x005F"])
texts = st.lists(pieces, min_size=1, max_size=5).map("".join).filter(lambda t: t == t.strip())


@given(st.lists(st.tuples(texts, texts), max_size=6), st.sampled_from(["csv", "tsv", "xlsx"]))
def test_what_is_written_is_read_back(tmp_path_factory, pairs, suffix):
    known = [("-x", "@a1"), ("'-x", "''@a1"), ("'-5", "'a1")]
    frame = pd.DataFrame([*pairs, *known], columns=["item", "annotator"]).assign(label="+")
    bc.write_table(frame, path := tmp_path_factory.getbasetemp() / f"written.{suffix}")
    pd.testing.assert_frame_equal(bc.read(path).frame, bc.Annotations(frame).frame)
    if suffix != "xlsx":
        with path.open(newline="", encoding="utf-8-sig") as written:
            lines = list(csv.reader(written, delimiter="," if suffix == "csv" else "\t"))
        for cell in (cell for line in lines for cell in line):
            assert not cell.startswith(tuple("=+-@")) or cell[1:].isdigit()


def test_written_results_are_read_back_as_gold_and_side_data(tmp_path, rows):
    wide = pd.DataFrame({"@a1": ["+", "-"], "=a2": ["+", "-"]}, pd.Index(["-x", "y"], name="item"))
    bc.write_table(wide, labels := tmp_path / "wide.csv")
    fit = bc.MajorityVote().fit(bc.read(labels))
    bc.write_table(fit.consensus, gold := tmp_path / "consensus.csv")
    bc.write_table(fit.annotators, people := tmp_path / "people.csv")
    data = bc.read(labels, gold=gold, annotator_data=people)
    assert rows(data) == rows(bc.read(wide))
    assert data.gold.to_dict() == {"-x": "+", "y": "-"}
    assert data.annotator_data.iloc[:, 0].to_dict() == fit.annotators.iloc[:, 0].to_dict()
