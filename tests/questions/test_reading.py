import json
from pathlib import Path

import pandas as pd
import pytest
from crowds_by_question import categories

import bayescrowd as bc

DATA = categories(items=8, annotators=3, names=["mood", "tone"])
LONG = DATA.frame
COLUMNS = LONG.pivot(index=["item", "annotator"], columns="question", values="label").reset_index()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(frame, name="labels.csv", **options):
    frame.to_csv(name, index=False, **options)
    return name


def assert_reads_as_the_data(*arguments, **keywords):
    data = bc.read(*arguments, **keywords)
    assert data.frame.to_numpy().tolist() == LONG.to_numpy().tolist()
    return data


def test_a_column_of_questions_in_a_long_or_a_wide_table():
    long = LONG.rename(columns={"question": "Aspect"})
    with pytest.raises(ValueError, match="question='Aspect'"):
        bc.read(written(long))
    assert_reads_as_the_data(written(long, sep=";"), question="aspect")
    assert_reads_as_the_data(long, question="Aspect")
    wide = long.pivot(index=["item", "Aspect"], columns="annotator", values="label").reset_index()
    assert_reads_as_the_data(written(wide), question="aspect")


def test_a_column_for_each_question():
    assert_reads_as_the_data(written(COLUMNS), label=["mood", "tone"])
    assert_reads_as_the_data(COLUMNS, label=["mood", "tone"])
    with pytest.raises(ValueError, match="One column cannot be the gold of several"):
        bc.read(COLUMNS.assign(truth="no"), label=["mood", "tone"], gold="truth")


def test_questions_are_not_taken_for_items_where_the_items_column_is_missing():
    with pytest.raises(ValueError, match="the columns may not be items"):
        bc.read(COLUMNS.drop(columns="item"), label=["mood", "tone"])


def test_a_note_under_the_table_is_no_answer():
    Path("labels.csv").write_text(LONG.to_csv(index=False) + "end of export\n")
    assert_reads_as_the_data("labels.csv", question="question")
    Path("labels.csv").write_text("item,annotator,tags\n1,a,x|y\n1,b,\nend of export\n")
    assert len(bc.read("labels.csv", separator="|")) == 4


def test_a_file_for_each_question():
    files = [written(part.frame, f"{name}.csv") for name, part in DATA.parts.items()]
    assert_reads_as_the_data(files, question="file")


def test_what_we_write_joins_the_first_file_whatever_that_called_its_questions():
    first = written(LONG[:20].rename(columns={"question": "aspect"}))
    bc.write_table(LONG[20:], "more.csv")
    assert_reads_as_the_data([first, "more.csv"], question="aspect")


def test_gold_beside_the_labels_or_in_a_long_or_a_wide_file():
    beside = LONG.join(DATA.gold, on=["item", "question"])
    long, wide = written(DATA.gold.reset_index(), "a.csv"), DATA.gold.unstack().reset_index()
    for rows, gold in ((beside, None), (LONG, long), (LONG, written(wide, "b.csv"))):
        data = assert_reads_as_the_data(written(rows), question="question", gold=gold)
        assert data.gold.to_dict() == DATA.gold.to_dict()


def test_each_question_has_its_own_notation():
    rows = "item,annotator,aspect,label\n1,a,stars,4\n1,b,stars,5\n1,a,code,04\n1,b,code,x\n"
    Path("labels.csv").write_text(rows)
    assert bc.read("labels.csv", question="aspect").classes.tolist() == ["04", "x", 4, 5]


@pytest.mark.parametrize("name", ["label", "Tags", "labels", "animals"])
def test_answers_that_list_labels(name):
    answers = ["cat|dog", "dog", "", "NA"]
    rows = pd.DataFrame({"item": [1, 1, 2, 2], "worker": list("abab"), name: answers})
    gold = written(pd.DataFrame({"item": [1], name: ["cat | dog"]}), "truth.csv")
    data = bc.read(written(rows), separator="|", missing=["NA"], gold=gold)
    assert data.question("cat").frame["label"].tolist() == ["yes", "no", "no"]
    assert data.gold.to_dict() == {(1, "cat"): "yes", (1, "dog"): "yes"}
    with pytest.raises(ValueError, match="'NA' in rows 5 may be a class, or may mean no answer"):
        bc.read(written(rows), separator="|")
    assert "NA" in bc.read(written(rows), separator="|", missing=[]).questions


def test_columns_of_0_and_1_are_questions_unless_one_is_true_in_each_row():
    marks = pd.DataFrame({"item": [1, 1, 2, 2], "worker": list("abab")})
    both = bc.read(marks.assign(rude=[1, 1, 0, 0], spam=[1, 0, 0, None]), label=["rude", "spam"])
    assert [len(part) for part in both.parts.values()] == [4, 3]
    one = bc.read(marks.assign(rude=[1, 1, 0, 0], spam=[0, 0, 1, 1]), label=["rude", "spam"])
    assert one.questions is None


def label_studio(extra):
    def results(row):
        values = {"mood": {"choices": [row.mood]}, "tone": {"choices": [row.tone]}} | extra(row)
        return [{"from_name": name, "value": value} for name, value in values.items()]

    tasks = [
        {
            "id": item,
            "data": {"text": f"text {item}"},
            "annotations": [
                {"completed_by": row.annotator, "result": results(row)} for row in rows.itertuples()
            ],
        }
        for item, rows in COLUMNS.groupby("item")
    ]
    Path("export.json").write_text(json.dumps(tasks))
    return "export.json"


def test_an_export_that_marks_its_questions_gives_them_all():
    assert_reads_as_the_data(label_studio(lambda row: {"why": {"text": [f"as {row.Index}"]}}))
    names = {"item": "INPUT:id", "annotator": "ASSIGNMENT:worker_id"}
    toloka = COLUMNS.rename(columns=lambda name: names.get(name, f"OUTPUT:{name}"))
    toloka["GOLDEN:tone"] = COLUMNS["item"].map({0: "no"})
    data = assert_reads_as_the_data(written(toloka, "toloka.tsv", sep="\t"))
    assert data.gold.to_dict() == {(0, "tone"): "no"}
    toloka["OUTPUT:why"] = [f"as {row}" for row in toloka.index]
    with pytest.raises(ValueError, match="or list several there as questions"):
        bc.read(toloka)


def test_an_export_with_a_multiple_choice():
    export = label_studio(lambda row: {"pets": {"choices": ["cat", "dog"][: 1 + row.Index % 2]}})
    with pytest.raises(ValueError, match="separator="):
        bc.read(export)
    data = bc.read(export, separator="|")
    assert data.questions.tolist() == ["mood", "pets: cat", "pets: dog", "tone"]
    assert data.question("pets: dog").frame["label"].tolist() == ["no", "yes"] * 12


def test_mturk_fields_are_questions_once_they_are_listed():
    names = {"item": "HITId", "annotator": "WorkerId"}
    batch = written(COLUMNS.rename(columns=lambda name: names.get(name, f"Answer.{name}")))
    with pytest.raises(ValueError, match="or list several there as questions"):
        bc.read(batch)
    assert_reads_as_the_data(batch, label=["mood", "tone"])


def text_file(rows, name="labels.csv"):
    Path(name).write_text(rows.replace(" / ", "\n") + "\n")
    return name


def answers(data, question):
    return data.question(question).frame["label"].tolist()


def test_a_sheet_for_each_person_has_one_row_an_item():
    sheets = [written(rows, f"{who}.csv") for who, rows in COLUMNS.groupby("annotator")]
    assert_reads_as_the_data(sheets, label=["mood", "tone"])
    for who, rows in COLUMNS.groupby("annotator"):
        written(rows.drop(columns="annotator"), f"{who}.csv")
    with pytest.raises(ValueError, match="annotator='file'"):
        bc.read(sheets, label=["mood", "tone"])
    assert_reads_as_the_data(sheets, label=["mood", "tone"], annotator="file")


def test_yes_no_questions_that_different_people_answered_stay_apart():
    file = text_file("item,annotator,fluent,right / 1,a,1, / 1,b,,1 / 2,a,1, / 2,b,,0 / 3,b,,1")
    data = bc.read(file, label=["fluent", "right"])
    assert (answers(data, "fluent"), answers(data, "right")) == ([1, 1], [1, 0, 1])


def test_a_row_for_each_label_is_one_answer():
    file = text_file("item,annotator,label / 1,a,cat / 1,a,dog / 1,b,dog")
    assert answers(bc.read(file, separator="|"), "cat") == ["yes", "no"]


def test_a_filled_in_list_must_name_its_questions_and_then_joins_any_layout():
    first = written(COLUMNS[:9])
    with pytest.raises(ValueError, match="does not say which question"):
        bc.read(
            [first, text_file("item,annotator,label / 1,b,no", "b.csv")], label=["mood", "tone"]
        )
    more = written(LONG[LONG["item"] >= 3], "more.csv")
    assert_reads_as_the_data([first, more], label=["mood", "tone"])


def test_a_request_that_is_still_open_denies_no_label():
    first = text_file("item,annotator,label / 1,a,x|y")
    rows = "item,annotator,score,annotator_score,label / 1,b,0.5,1,[] / 1,c,0.5,1,"
    data = bc.read([first, text_file(rows, "next.csv")], separator="|")
    assert answers(data, "x") == ["yes", "no"]


def test_a_rating_with_a_decimal_comma_is_no_list():
    file = text_file("item;annotator;score;tags / 1;a;1,5;x,y / 1;b;2,5;x")
    with pytest.raises(ValueError, match="'score' are ratings"):
        bc.read(file, label=["score", "tags"], separator=",", scale={"score": (1, 5)})


def test_a_frame_keeps_its_ids_and_the_order_of_its_classes():
    grade = pd.Categorical(["low", "high", "low", "low"], ["low", "high"], ordered=True)
    rows = pd.DataFrame({"item": "1", "annotator": list("1212"), "q": list("aabb"), "label": grade})
    wide = rows[:2].assign(other=grade[2:]).drop(columns="q")
    for data in (bc.read(rows, question="q"), bc.read(wide, label=["label", "other"])):
        assert (data.items.tolist(), data.annotators.tolist()) == (["1"], ["1", "2"])
        assert data.classes.tolist() == ["low", "high"]


def test_true_is_not_one_star():
    file = text_file("item,annotator,ok,stars / 1,a,True,0 / 1,b,False,2 / 2,a,True,1")
    data = bc.read(file, label=["ok", "stars"], gold=pd.DataFrame({"ok": [True]}, [1]))
    assert bc.MajorityVote().fit(data).probabilities.loc[(2, "ok"), "True"] == 1
    assert data.gold.tolist() == ["True"]


def test_a_zooniverse_task_that_was_not_shown_denies_no_label():
    def cell(**tasks):
        return json.dumps([{"task": name, "value": value} for name, value in tasks.items()])

    cells = [
        cell(T0="Yes", T1=["cat", "dog"]),
        cell(T0="Yes", T1=[]),
        cell(T0="No"),
        cell(T1=["x"]),
    ]
    rows = {"user_name": list("abcd"), "workflow_id": [7, 7, 7, 8], "annotations": cells}
    file = written(pd.DataFrame(rows).assign(subject_ids=1))
    assert answers(bc.read(file, label="7.T1", separator="|"), "cat") == ["yes", "no"]


def test_several_paths_of_a_taxonomy_and_several_boxes_of_crowdflower():
    paths = [["pet", "cat"], ["pet", "dog"]]
    export = label_studio(lambda row: {"kind": {"taxonomy": paths[: 1 + row.Index % 2]}})
    assert set(answers(bc.read(export, separator="|"), "kind: pet > cat")) == {"yes"}
    rows = {"_unit_id": 1, "_worker_id": [1, 2], "topics": ["a\nb", "a"], "topics_gold": "a\nb"}
    for mark in "|\n":
        data = bc.read(written(pd.DataFrame(rows)), separator=mark)
        assert (answers(data, "a"), data.gold.tolist()) == (["yes", "yes"], ["yes", "yes"])


def test_a_file_of_gold_for_one_label():
    gold = text_file("item,cat / 1,0", "truth.csv")
    data = bc.read(text_file("item,annotator,label / 1,a,cat|dog"), separator="|", gold=gold)
    assert data.gold.to_dict() == {(1, "cat"): "no"}
