"""Columns, headers, gold and several files, in the long layout."""

import pandas as pd
import pytest

import bayescrowd as bc

BODY = "1,a1,cat\n1,a2,dog\n2,a1,dog\n"
LABELS = [(1, "a1", "cat"), (1, "a2", "dog"), (2, "a1", "dog")]
CLEAN = "item,annotator,label\n" + BODY


@pytest.mark.parametrize(
    "names",
    ["task,worker,label", "ITEM,Coder,Rating", "question_id,rater_id,answer", "id,user,vote"],
)
def test_usual_names(file, rows, names):
    assert rows(bc.read(file(f"{names}\n{BODY}"))) == LABELS


def test_other_names_are_chosen_in_any_letter_case(file, rows):
    path = file("A title\nWhat,Who,Said\n" + BODY)
    assert rows(bc.read(path, item="what", annotator="who", label="said")) == LABELS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,worker,label,answer\n1,a1,x,y\n", "'label', 'answer'. Choose one with label="),
        ("item,task,worker,label\n1,2,a1,y\n", "'item', 'task'. Choose one with item="),
        ("item,worker,label,gold,truth\n1,a1,x,x,y\n", "Choose one with gold="),
        ("item,who,label\n" + BODY, "annotator=.* 'item', 'who', 'label'"),
        ("what,who,said\n" + BODY, "label=.* 'what', 'who', 'said'"),
        ("item,who,said\n1,1,2\n1,2,2\n2,1,1\n", "layout is unclear"),
        ("id,pic,worker,label\n1,p,a1,x\n2,p,a2,x\n", "'id' never repeats"),
        ("item,aspect,rater,label\n1,tone,a1,2\n1,style,a1,5\n", r"item=\['item', 'aspect'\]"),
        ("a1,10,0,1\na2,10,1,1\na1,11,0,0\n", "header=False"),
    ],
)
def test_doubt_names_the_columns_and_the_keyword(file, text, message):
    with pytest.raises(ValueError, match=message):
        bc.read(file(text))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"label": "verdict"}, "no column 'verdict'"),
        ({"gold": "truth"}, "no column 'truth'"),
        ({"item": "label", "label": "label"}, "two roles"),
        ({"layout": "tall"}, "layout= takes"),
        ({"decimal": ";"}, "decimal= takes"),
        ({"header": "yes"}, "header="),
        ({"header": 9}, "header="),
        ({"header": False}, "does have a header"),
        ({"encoding": "nothing"}, "encoding="),
        ({"gold": pd.DataFrame()}, "gold= takes"),
    ],
)
def test_wrong_keywords(file, keywords, message):
    with pytest.raises(ValueError, match=message):
        bc.read(file(CLEAN), **keywords)


@pytest.mark.parametrize("header", [False, None])
def test_with_no_header_the_order_is_the_toolkits(file, rows, header):
    data = bc.read(file("a1,1,cat,dog,14\na2,1,dog,dog,5\na1,2,dog,,9\n"), header=header)
    assert rows(data) == LABELS
    assert data.gold.to_dict() == {1: "dog"}


def test_header_by_position_names_or_line(file, rows):
    path = file(BODY.replace("\n", ",9\n"))
    by_position = bc.read(path, header=False, item=0, annotator=1, label=2)
    assert (rows(by_position), by_position.gold) == (LABELS, None)
    assert rows(bc.read(path, header=["item", "annotator", "label", "seconds"])) == LABELS
    assert rows(bc.read(file("item,annotator,label\nx,y,z\n" + CLEAN), header=2)) == LABELS


def test_a_column_of_truth_is_gold_unless_refused(file):
    path = file("task,worker,label,Truth\n1,a1,cat,Cat\n2,a1,dog,\n3,a1,dog,NA\n")
    assert bc.read(path).gold.to_dict() == {1: "cat"}
    assert bc.read(path, gold=False).gold is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("truth.csv", "item,truth\n1,cat\n2,dog\nx9,dog\n"),
        ("truth.csv", "true_label;task\ncat;1\ndog;2\n"),
        ("truth.tsv", "task\tlabel\n1\tcat\n2\tdog\n"),
        ("truth.csv", "1,cat\n2,dog\n"),
        ("truth.csv", ",0\n1,cat\n2,dog\n"),
        ("truth.json", '{"1": "cat", "2": "dog"}'),
    ],
)
def test_gold_from_a_file(file, name, text):
    assert bc.read(file(CLEAN), gold=str(file(text, name))).gold.to_dict() == {1: "cat", 2: "dog"}


def test_gold_with_no_header_may_start_with_an_item_that_has_no_label(file):
    data = bc.read(file(CLEAN), gold=file("9,cat\n2,dog\n", "truth.csv"))
    assert data.gold.to_dict() == {2: "dog"}


def test_gold_and_declared_ids_meet_the_files_ids_in_either_type(file):
    numbers, mixed = file(CLEAN), file(CLEAN + "x,a1,cat\n", "mixed.csv")
    assert bc.read(numbers, gold=pd.Series({"1": "cat"})).gold.to_dict() == {1: "cat"}
    assert bc.read(mixed, gold={1: "cat"}).gold.to_dict() == {"1": "cat"}
    assert bc.read(numbers, items=[2, 3]).items.tolist() == [1, 2, 3]
    assert bc.read(numbers, items=["2", "3"]).items.tolist() == ["1", "2", "3"]
    assert bc.read(mixed, items=[2, 3]).items.tolist() == ["1", "2", "3", "x"]


def test_several_files_are_typed_together(file, rows):
    other = file('{"task": "007", "worker": "a2", "label": "cat"}', "more.jsonl")
    assert bc.read([file(CLEAN), other]).items.tolist() == ["007", "1", "2"]
    with pytest.raises(ValueError, match=r"rows \('bad.csv', 2\)"):
        bc.read([file(CLEAN), file("item,annotator,label\n,a1,cat\n", "bad.csv")])


def test_one_file_a_person(file, rows, tmp_path):
    file("item,label\n1,cat\n2,dog\n", "job/a1.csv")
    file("item,label\n1,dog\n", "job/a2.csv")
    file("lock", "job/~$a1.xlsx")
    gold = file("item,label\n1,cat\n", "job/gold.csv")
    assert rows(bc.read(tmp_path / "job", gold=gold)) == LABELS
    with pytest.raises(ValueError, match="gold.csv would count as an annotator"):
        bc.read(tmp_path / "job")


def test_a_file_is_no_person_while_a_column_could_be(file):
    paths = [file("item,who,label\n" + BODY, name) for name in ("may.csv", "june.csv")]
    with pytest.raises(ValueError, match="could be in 'who'"):
        bc.read(paths)
    assert bc.read(paths, annotator="file").annotators.tolist() == ["june", "may"]


def test_a_crowd_kit_frame_keeps_its_own_types(rows):
    frame = pd.DataFrame({"task": ["1", "2"], "worker": [" a", "b"], "label": ["0", "1"]})
    data = bc.read(frame, gold=pd.Series({"1": "0"}))
    assert rows(data) == [("1", " a", "0"), ("2", "b", "1")]
    assert data.gold.to_dict() == {"1": "0"}


def test_the_keywords_of_annotations_pass_through(file):
    path = file(CLEAN + "2,a1,dog\n3,a1,\n")
    data = bc.read(path, classes=["dog", "cat", "eel"], annotators=["a3"], repeats="keep")
    assert (len(data), data.left_out) == (4, {"empty label": 1})
    assert data.classes.tolist() == ["dog", "cat", "eel"]
    assert data.annotators.tolist() == ["a1", "a2", "a3"]


@pytest.mark.parametrize(
    ("first", "keywords"),
    [
        ("item,annotator,label\n-x,@a1,cat\ny,a2,dog\n", {}),
        (
            "pic,who,pet\n-x,@a1,cat\ny,a2,dog\n",
            {"item": "pic", "annotator": "who", "label": "pet"},
        ),
        ("pic,@a1,a2\n-x,cat,\ny,,dog\n", {"annotator": ["@a1", "a2"], "layout": "wide"}),
    ],
)
def test_filled_in_requests_are_read_with_the_first_file(file, rows, tmp_path, first, keywords):
    requests = bc.suggest(bc.IBCC().fit(bc.read(path := file(first), **keywords)), 2)
    bc.write_table(requests.assign(label="eel"), filled := tmp_path / "next.csv")
    assert rows(bc.read([path, filled], **keywords)) == [
        ("-x", "@a1", "cat"),
        ("-x", "a2", "eel"),
        ("y", "@a1", "eel"),
        ("y", "a2", "dog"),
    ]
