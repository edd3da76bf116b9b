import pandas as pd
import pytest

import bayescrowd as bc

LABELS = [("p1", "a1", "cat"), ("p1", "a2", "dog"), ("p2", "a2", "dog"), ("p3", "a1", "dog")]
BODY = "p1,cat,dog\np2,,dog\np3,dog,\n"


@pytest.mark.parametrize(
    "text",
    [
        "item,a1,a2\n" + BODY,
        "picture,a1,a2\n" + BODY,
        ",a1,a2\n" + BODY,
        "# item,a1,a2\n" + BODY,
        "```csv\nitem,a1,a2\n" + BODY + "```\n",
        "Pets\n# by a1, a2, and nobody else\npicture,a1,a2\n" + BODY + "# the end\n",
        "picture,a1,a2\np1,cat,dog\np2,,dog\np3,dog\n",
        "a1,a2,item,Majority,notes\ncat,dog,p1,dog,odd\n,dog,p2,dog,\ndog,,p3,dog,\n",
    ],
)
def test_one_column_an_annotator(file, rows, text):
    assert rows(bc.read(file(text))) == rows(bc.read(file(text), layout="wide")) == LABELS


def test_one_row_an_annotator(file, rows):
    path = file("rater,p1,p2,p3\na1,cat,,dog\na2,dog,dog,\n")
    assert rows(bc.read(path, layout="wide")) == LABELS


def test_a_frame_or_parquet_file_with_items_as_its_index(tmp_path, rows):
    long = pd.DataFrame(LABELS, columns=["item", "annotator", "label"])
    wide = long.pivot(index="item", columns="annotator", values="label")
    wide.rename_axis(index=None).to_parquet(tmp_path / "a.parquet")
    assert rows(bc.read(wide)) == rows(bc.read(tmp_path / "a.parquet")) == LABELS


def test_two_columns_name_the_item_and_a_mean_is_no_annotator(file, rows):
    data = bc.read(file("Left,Right,All (mean),1,2\nsun,moon,2.25,2,2.5\nsun,star,4,3,5\n"))
    assert rows(data) == [
        ("sun | moon", 1, 2.0),
        ("sun | moon", 2, 2.5),
        ("sun | star", 1, 3.0),
        ("sun | star", 2, 5.0),
    ]
    assert data.left_out == {"column 'All (mean)'": 2}


def test_gold_is_no_annotator_and_an_unlabelled_item_stays(file):
    data = bc.read(file("item,a1,a2,truth\n1,cat,dog,cat\n2,,,dog\n"))
    assert (data.annotators.tolist(), data.items.tolist()) == (["a1", "a2"], [1, 2])
    assert data.gold.to_dict() == {1: "cat", 2: "dog"}


def test_a_grid_with_no_item_column_numbers_its_rows(file, rows):
    expected = [(1, "coder_A", 3), (1, "coder_B", 4), (2, "coder_A", 5), (2, "coder_B", 5)]
    assert rows(bc.read(file("coder_A,coder_B\n3,4\n5,5\n"))) == expected
    assert len(bc.read(file("left,mid,right\n5,3,4\n3,5,5\n"), item=[])) == 6
    assert len(bc.read(file("5,3,4\n3,5,5\n"), item=[], header=False, layout="wide")) == 6


def test_a_row_of_totals_is_no_item_but_the_word_mean_is(file):
    top = "word,a1,a2\nkind,5,4\ncruel,1,2\n"
    assert bc.read(file(top + "Mean,3,3\nTotal,6,6\n")).left_out == {"row of totals": 2}
    assert "mean" in bc.read(file(top + "mean,1,1\n")).items


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,left,right,batch\n1,cat,cat,b1\n2,dog,cat,b2\n", "'batch' may not hold answers"),
        ("item,left,mid,right,year\n1,1,2,2,2020\n2,5,4,3,2021\n", "'year' may not hold answers"),
        ("item,who1,said1,who2,said2\n1,a1,x,a2,x\n2,a2,y,a1,x\n", "'who1', .* may not hold"),
        ("left,mid,right\n5,3,4\n3,5,5\n", "item="),
        ("item,a1,a2\n1,cat,NA\n2,dog,dog\n", "'NA' in rows 2 .* missing="),
        ("item,a1,a2\n1,3,-\n2,4,4\n", "'-' in rows 2 .* missing="),
        ("p1,cat,dog\np2,dog,dog\np3,cat,cat\n", "header=False"),
        ("item,a1,a1\n1,cat,dog\n", "Two columns are named 'a1'"),
    ],
)
def test_doubt_is_refused(file, text, message):
    with pytest.raises(ValueError, match=message):
        bc.read(file(text))


def test_the_annotators_columns_can_be_listed(file, rows):
    path = file("picture,a1,a2,batch\n" + BODY.replace("\n", ",b1\n"))
    assert rows(bc.read(path, annotator=["a1", "a2"])) == LABELS


def test_joined_ids_never_collide(file):
    path = file("one,two,a1,a2\nx | y,z,1,2\nx,y | z,2,2\n")
    with pytest.raises(ValueError, match="gives different rows one id"):
        bc.read(path, item=["one", "two"])


@pytest.mark.parametrize(
    ("text", "labels", "items"),
    [
        ("1,,2\n2,2,\n1,1,1\n,2,2\n", 9, [1, 2, 3, 4]),
        (",cat,\ncat,dog,dog\ndog,dog,\n", 6, [1, 2, 3]),
        ("2,,\n1,1,2\n2,2,1\n", 7, [1, 2, 3]),
        ("0.5,0.7\n2.5,2\n1.5,1.1\n", 6, [1, 2, 3]),
        ("30,1,2\n10,2,2\n20,1,\n", 5, [10, 20, 30]),
        ("0,1,2\n1,2,2\n2,1,\n", 5, [0, 1, 2]),
        ("Pets,,\nx,cat,dog\ny,dog,\n", 3, ["x", "y"]),
    ],
)
def test_with_no_header_the_first_column_is_the_item_only_if_it_holds_ids(
    file, text, labels, items
):
    data = bc.read(file(text), header=False, layout="wide")
    assert (len(data), data.items.tolist()) == (labels, items)


def test_with_no_header_a_first_column_that_could_be_either_is_refused(file):
    with pytest.raises(ValueError, match="item="):
        bc.read(file("3,3,2\n1,1,1\n2,3,2\n"), header=False, layout="wide")


def test_gold_may_go_by_row(file):
    keywords = {"path": file("1,,2\n2,2,\n1,1,1\n"), "header": False, "layout": "wide"}
    for text in "2\nNA\n1\n", "truth\n2\nNA\n1\n":
        assert bc.read(gold=str(file(text, "a.key")), **keywords).gold.to_dict() == {1: 2, 3: 1}
    with pytest.raises(ValueError, match="2 values for 3 rows"):
        bc.read(gold=file("2\n\n1\n", "a.key"), **keywords)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3),
        pd.Index([30, 10, 20], name="row"),
        pd.Index(["1", "2", "03"]),
        pd.date_range("2024-01-01", periods=3),
    ],
)
def test_a_frames_own_index_names_its_items(index):
    frame = pd.DataFrame({"left": ["x", None, "z"], "right": ["x", None, "z"]}, index)
    data = bc.read(frame, item=[], gold=frame["left"])
    assert set(data.items) == set(index)
    joined = frame.join(data.frame.groupby("item")["label"].first()).join(data.gold)
    assert joined["label"].tolist()[::2] == joined["gold"].tolist()[::2] == ["x", "z"]


def test_a_frame_with_no_item_column_goes_by_its_index_unless_that_repeats():
    frame = pd.DataFrame({"coder_A": [3, 5], "coder_B": [4, 5]})
    assert bc.read(frame).items.tolist() == [0, 1]
    levels = frame.set_axis(pd.MultiIndex.from_tuples([("d", 1), ("d", 2)]))
    assert bc.read(levels, item=[]).items.tolist() == ["d | 1", "d | 2"]
    with pytest.raises(ValueError, match="repeats 0, 1.*reset_index"):
        bc.read(pd.concat([frame, frame + 1]), item=[])


def test_a_file_pasted_in_twice_equals_itself_once(file, rows):
    for text in "picture,a1,a2\n" + BODY * 2, ("picture,a1,a2\n" + BODY) * 2:
        assert rows(bc.read(file(text))) == LABELS
