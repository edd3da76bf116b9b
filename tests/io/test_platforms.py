"""Small made-up exports in each platform's shape."""

import json

import pandas as pd
import pytest

import bayescrowd as bc

MTURK = """HITId,WorkerId,AssignmentStatus,Input.url,Answer.pet.label,Answer.comment,Approve,Reject
H1,W1,Approved,u1,cat,{}
H1,W2,Submitted,u1,dog,
H2,W1,Rejected,u2,cat,
H2,W2,Approved,u2,dog,
"""
TOLOKA = """INPUT:text\tOUTPUT:pet\tGOLDEN:pet\tASSIGNMENT:task_id\tASSIGNMENT:worker_id\tASSIGNMENT:status
"two
lines"\tcat\tdog\tt1\tw1\tAPPROVED
other\tdog\t\tt2\tw1\tSUBMITTED
other\tcat\t\tt2\tw2\tREJECTED
other\t\t\tt2\tw3\tEXPIRED
"""  # noqa: E501
CROWDFLOWER = """_unit_id,_tainted,_worker_id,_ip,pet,sure,text,pet_gold
1,false,7,192.0.2.1,cat,yes,t1,cat
1,FALSE,8,192.0.2.2,dog,no,t1,cat
1,TRUE,9,192.0.2.3,dog,no,t1,cat
2,false,7,192.0.2.1,dog,no,t2,"cat
dog"
"""
FLAT = "annotation_id,annotator,created_at,id,image,pet,lead_time\n"


def test_mturk(file, rows):
    data = bc.read(file(MTURK))
    assert rows(data) == [("H1", "W1", "cat"), ("H1", "W2", "dog"), ("H2", "W2", "dog")]
    assert data.left_out == {"rejected": 1}
    assert bc.read(file(MTURK), item="Input.url").items.tolist() == ["u1", "u2"]


def test_mturk_with_two_questions(file):
    path = file(MTURK.replace("{}", "nice"))
    with pytest.raises(ValueError, match="'Answer.pet.label', 'Answer.comment'.* label="):
        bc.read(path)
    assert len(bc.read(path, label="pet.label")) == 3


def test_mturk_with_several_items_a_row(file, rows):
    path = file(
        "HITId,WorkerId,AssignmentStatus,Input.id0,Input.text0,Input.id1,Input.text1,"
        "Answer.QA1,Answer.QA0\nH1,W1,Approved,10,s,11,t,dog,cat\nH2,W1,Approved,12,u,,,,cat\n"
        "H1,W2,Rejected,10,s,11,t,cat,cat\n"
    )
    data = bc.read(path)
    assert rows(data) == [(10, "W1", "cat"), (11, "W1", "dog"), (12, "W1", "cat")]
    assert data.left_out == {"rejected": 1, "empty label": 1}
    assert bc.read(path, item="Input.text", label="Answer.QA").items.tolist() == ["s", "t", "u"]


def test_mturk_numbered_questions_are_not_taken_for_items(file, rows):
    path = file("HITId,WorkerId,Input.text1,Input.text2,Answer.Q1,Answer.Q2\nH1,W1,s,t,yes,no\n")
    with pytest.raises(ValueError, match="several items.* several questions"):
        bc.read(path)
    assert rows(bc.read(path, label="Answer.Q2")) == rows(bc.read(path, label="Q2"))


def test_toloka(file, rows):
    data = bc.read(file(TOLOKA, "a.tsv"))
    assert rows(data) == [("t1", "w1", "cat"), ("t2", "w1", "dog")]
    assert (data.gold.to_dict(), data.left_out) == ({"t1": "dog"}, {"rejected": 1, "expired": 1})


def test_toloka_with_no_status_or_task_id(file, rows):
    path = file("INPUT:a\tINPUT:b\tOUTPUT:pet\tASSIGNMENT:worker_id\nx\ty\tcat\tw1\n", "a.tsv")
    assert rows(bc.read(path)) == [("x | y", "w1", "cat")]


def test_crowdflower(file, rows):
    with pytest.raises(ValueError, match="any of 'pet', 'sure'. Choose one with label="):
        bc.read(file(CROWDFLOWER))
    data = bc.read(file(CROWDFLOWER), label="pet")
    assert rows(data) == [(1, 7, "cat"), (1, 8, "dog"), (2, 7, "dog")]
    assert data.gold.to_dict() == {1: "cat"}
    assert data.left_out == {"tainted": 1, "gold that accepts several answers": 1}


def annotation(person, value, **more):
    result = [{"from_name": "pet", "value": value}] if value else []
    return {"completed_by": person, "result": result, **more}


def tasks(*annotations):
    listed = [
        {"id": at, "data": {"pet": f"text {at}"}, "annotations": each}
        for at, each in enumerate(annotations, 1)
    ]
    return json.dumps(listed)


def test_label_studio_json(file, rows):
    cat, dog = {"choices": ["cat"]}, {"choices": ["dog"]}
    named = {"id": 2, "email": "a2@example.org", "first_name": "a2"}
    text = tasks(
        [annotation(1, cat, ground_truth=True), annotation(named, dog)],
        [annotation(1, cat, was_cancelled=True), annotation(2, None), annotation(3, dog)],
        [annotation(3, cat)],
        [],
    )
    data = bc.read(file(text, "a.json"))
    assert rows(data) == [(1, 1, "cat"), (1, 2, "dog"), (2, 3, "dog"), (3, 3, "cat")]
    assert (data.gold.to_dict(), data.left_out) == ({1: "cat"}, {"cancelled": 1, "empty label": 1})


@pytest.mark.parametrize(
    ("value", "label"),
    [({"rating": 4}, 4), ({"number": 0.5}, 0.5), ({"taxonomy": [["pet", "cat"]]}, "pet > cat")],
)
def test_label_studio_controls(file, rows, value, label):
    assert rows(bc.read(file(tasks([annotation(1, value)]), "a.json"))) == [(1, 1, label)]


@pytest.mark.parametrize(
    "value", [{"choices": ["cat", "dog"]}, {"start": 0, "end": 3, "labels": ["cat"]}]
)
def test_label_studio_answers_that_are_not_one_label(file, value):
    with pytest.raises(ValueError, match="one label an answer"):
        bc.read(file(tasks([annotation(1, value)]), "a.json"))


def test_label_studio_min(file, rows):
    records = [
        {"id": task, "text": f"t{task}", "stars": [{"rating": 4}], "annotator": person}
        | {"annotation_id": 9, "lead_time": 1.5}
        for task, person in [(5, 1), (5, 2), (6, 1)]
    ]
    expected = [(5, 1, 4), (5, 2, 4), (6, 1, 4)]
    assert rows(bc.read(file(json.dumps(records), "a.json"))) == expected
    records[0]["checked"] = "yes"
    with pytest.raises(ValueError, match="'checked', 'stars'. Choose one with label="):
        bc.read(file(json.dumps(records), "a.json"))


def test_label_studio_addresses_are_not_carried(file):
    lines = "1,a1@example.org,t,1,p,cat,1\n2,a2@example.org,t,1,p,dog,1\n"
    both, first = bc.read(file(FLAT + lines)), bc.read(file(FLAT + lines[:29]), label="pet")
    assert len(both.annotators) == 2
    assert not both.annotators.str.contains("@|example").any()
    assert first.annotators[0] in both.annotators


def project(number, day, tasks):
    return FLAT + "".join(
        f"{task},1,{day},{task},/data/upload/{number}/0a1b2c3{number}-{name},cat,1\n"
        for task, name in tasks.items()
    )


def test_label_studio_with_one_project_a_person(file, rows):
    first = file(project(1, "mon", {1: "x.jpg", 2: "y.jpg"}), "a1.csv")
    second = file(project(2, "tue", {1: "y.jpg", 2: "z.jpg"}), "a2.csv")
    pairs = [row[:2] for row in rows(bc.read([first, second]))]
    assert pairs == [("x.jpg", "a1"), ("y.jpg", "a1"), ("y.jpg", "a2"), ("z.jpg", "a2")]


def test_two_exports_of_one_persons_project_are_not_two_people(file, rows):
    early = file(project(1, "mon", {1: "x.jpg", 2: "y.jpg"}), "early.csv")
    late = file(project(1, "mon", {1: "x.jpg", 2: "y.jpg", 3: "z.jpg"}), "late.csv")
    assert rows(bc.read([early, late])) == [(1, 1, "cat"), (2, 1, "cat"), (3, 1, "cat")]


def prodigy(*records):
    shared = {"_input_hash": -5, "_task_hash": 1, "_annotator_id": "job-a1", "answer": "accept"}
    return "\n".join(json.dumps(shared | record) for record in records)


def test_prodigy_choice(file, rows):
    text = prodigy(
        {"accept": ["cat"]},
        {"accept": ["dog"], "answer": "reject"},
        {"accept": ["dog"], "answer": "ignore"},
        {"accept": []},
    )
    data = bc.read(file(text, "a.jsonl"))
    assert rows(data) == [(-5, "job-a1", "cat")]
    assert data.left_out == {"ignored": 1, "rejected": 1, "empty label": 1}
    with pytest.raises(ValueError, match="one yes/no question per class"):
        bc.read(file(prodigy({"accept": ["cat", "dog"]}), "a.jsonl"))


def test_prodigy_yes_or_no(file, rows):
    text = prodigy({}, {"answer": "reject", "_input_hash": 6}, {"answer": "ignore"})
    assert rows(bc.read(file(text, "a.jsonl"))) == [
        (-5, "job-a1", "accept"),
        (6, "job-a1", "reject"),
    ]


def test_prodigy_asks_about_one_text_under_two_labels(file):
    text = prodigy({"label": "CAT"}, {"label": "DOG", "_task_hash": 2})
    assert bc.read(file(text, "a.jsonl")).items.tolist() == [1, 2]


def test_prodigy_with_no_session_names_the_person_by_the_file(file):
    paths = [file(prodigy({"_annotator_id": None}), f"{name}.jsonl") for name in ("a1", "a2")]
    assert bc.read(paths).annotators.tolist() == ["a1", "a2"]


def test_prodigy_spans_are_refused(file):
    with pytest.raises(ValueError, match="mark spans"):
        bc.read(file(prodigy({"_view_id": "ner_manual"}), "a.jsonl"))


def test_prodigy_choices_on_one_text_are_apart_unless_only_shuffled(file):
    cat, dog, eel = ({"id": pet} for pet in ("cat", "dog", "eel"))
    for other, items in [
        ({"label": "SIZE"}, [1, 2]),
        ({"options": [cat, eel]}, [1, 2]),
        ({"options": [dog, cat]}, [-5]),
    ]:
        first = {"accept": ["cat"], "options": [cat, dog], "label": "PET"}
        text = prodigy(first, first | other | {"_task_hash": 2})
        assert bc.read(file(text, "a.jsonl")).items.tolist() == items


def sessions(*names, same_task=False):
    return prodigy(
        *({"_annotator_id": n, "_input_hash": 0 if same_task else at} for at, n in enumerate(names))
    )


@pytest.mark.parametrize(
    ("names", "people"),
    [
        ("r1-a1 r1-a2 r2-a1 r2-a3", "a1 a2 a3"),
        ("pets-v1-a1 pets-v1-b-2 pets-v2-a1 pets-v2-b-2 pets-v2-c-2", "a1 b-2 c-2"),
        ("pets-a1 pets-a2 pets-v2-a1 pets-v2-a2", "a1 a2"),
        ("job-a-1 job-b-1 job-c", "job-a-1 job-b-1 job-c"),
        ("r1-a1 r2-a2 a3", "a3 r1-a1 r2-a2"),
    ],
)
def test_prodigy_finds_one_person_in_several_datasets(file, names, people):
    assert bc.read(file(sessions(*names.split()), "a.jsonl")).annotators.tolist() == people.split()


def test_prodigy_takes_an_unnamed_session_for_the_files_person(file):
    days = "2024-01-05_09-00-00", "2024-01-06_09-00-00"
    paths = [file(sessions(*days), f"{name}.jsonl") for name in ("a1", "a2")]
    assert bc.read(paths).annotators.tolist() == ["a1", "a2"]
    for names in days, ("a1-default", "a2-default"):
        path = file(sessions(*names, same_task=True), "all.jsonl")
        with pytest.raises(ValueError, match="one person or several.*annotator='_annotator_id'"):
            bc.read(path)
        assert bc.read(path, annotator="_annotator_id").annotators.tolist() == list(names)


def mturk(*answers):
    hits = [{"HITId": f"H{at}", "WorkerId": "W1"} | row for at, row in enumerate(answers)]
    return pd.DataFrame(hits)


@pytest.mark.parametrize(
    "answer",
    [
        lambda pet: {f"Answer.pet.{each}": each == pet for each in ("cat", "dog")},
        lambda pet: {f"Answer.{each}.on": each == pet for each in ("cat", "dog")},
        lambda pet: {f"Answer.{each}.{each}": each == pet for each in ("cat", "dog")},
        lambda pet: {"Answer.taskAnswers": json.dumps([{"pet": {"label": pet}}])},
        lambda pet: {"Answer.taskAnswers": json.dumps([{"pet": {"eel": False, pet: True}}])},
    ],
)
def test_mturk_forms(file, answer):
    path = file(mturk(*map(answer, ["cat", "dog", "cat"])).to_csv(index=False))
    assert bc.read(path).frame["label"].tolist() == ["cat", "dog", "cat"]


def test_mturk_radio_buttons_beside_other_questions():
    frame = mturk(*({"Answer.n.1": n == 1, "Answer.n.2": n == 2, "Answer.ok": n} for n in (2, 1)))
    with pytest.raises(ValueError, match="'Answer.ok', 'Answer.n'. Choose one with label="):
        bc.read(frame)
    for label in "n", "Answer.n", ["n.1", "Answer.n.2"]:
        assert bc.read(frame, label=label).frame["label"].tolist() == [2, 1]
    assert bc.read(frame, label="n.1").frame["label"].tolist() == [False, True]


def test_mturk_checkboxes_are_no_choice():
    ticks = [(True, False), (False, False), (False, True), (False, False)]
    with pytest.raises(ValueError, match="'Answer.spam', 'Answer.rude'. Choose one"):
        bc.read(mturk(*({"Answer.spam": spam, "Answer.rude": rude} for spam, rude in ticks)))


def test_mturk_radio_buttons_in_a_series(rows):
    answers = {f"Answer.q{at}.{pet}": at == n for at in (0, 1) for n, pet in enumerate("ab")}
    data = bc.read(mturk({"Input.id0": 5, "Input.id1": 6} | answers))
    assert rows(data) == [(5, "W1", "a"), (6, "W1", "b")]


def test_mturk_series_whose_id_does_not_tell_the_items_apart():
    def hit(ids, replies):
        series = {"Input.id": ids, "Input.reply": replies, "Answer.QA": "yn"}
        return {f"{name}{at}": each[at] for name, each in series.items() for at in (0, 1)}

    assert bc.read(mturk(hit("11", "st"))).items.tolist() == ["1 | s", "1 | t"]
    apart = mturk(hit("12", "st"), hit("12", "uv"))
    with pytest.raises(ValueError, match=r"item=\['Input.id', 'Input.reply'\].*item='Input.id'"):
        bc.read(apart)
    for item, count in (["Input.id", "Input.reply"], 4), (["HITId", "id"], 4), ("Input.id", 2):
        assert len(bc.read(apart, item=item).items) == count


def test_toloka_work_that_the_file_itself_rejects(file, rows):
    lines = ["INPUT:a,OUTPUT:pet,ASSIGNMENT:worker_id,ACCEPT:verdict", "x,cat,w1,+", "x,dog,w2,-"]
    data = bc.read(file("\n".join([*lines, "x,cat,w3,"])))
    assert (data.annotators.tolist(), data.left_out) == (["w1", "w3"], {"rejected": 1})


def test_label_studios_older_exports(file, rows):
    cat = {"choices": ["cat"]}
    text = tasks([annotation(1, cat), annotation(2, cat, skipped=True)], [annotation(2, cat)])
    for each in text, text.replace('"annotations"', '"completions"'):
        assert rows(bc.read(file(each, "a.json"))) == [(1, 1, "cat"), (2, 2, "cat")]
    assert bc.read(file(tasks([annotation(None, cat)]), "a1.json")).annotators.tolist() == ["a1"]


def test_label_studio_takes_no_input_for_the_label_where_all_agree(rows):
    done = pd.DataFrame({"id": [1, 2, 3], "pet": ["cat", "dog", "eel"], "annotator": 1})
    done = done.assign(annotation_id=1, lead_time=1, shown=["a.png", "b.png", "c.png"])
    assert bc.read(done).classes.tolist() == ["cat", "dog", "eel"]
    with pytest.raises(ValueError, match="'pet', 'site'. Choose one with label="):
        bc.read(done.assign(site=["web", "web", "mail"]))


def zooniverse(*answers, **columns):
    cells = [json.dumps([{"task": k, "value": v} for k, v in each.items()]) for each in answers]
    about = {"classification_id": 1, "user_name": "a1", "gold_standard": "true"}
    return pd.DataFrame(about | {"annotations": cells, "subject_ids": [7, 8]} | columns)


def test_zooniverse(rows):
    expected = [(7, "a1", "cat"), (8, "a1", "dog")]
    two = zooniverse({"T0": "cat", "T1": "big"}, {"T0": ["dog"]})
    with pytest.raises(ValueError, match="'T0', 'T1'. Choose one with label="):
        bc.read(two)
    assert rows(bc.read(two, label="T0")) == expected
    survey = [{"T0": [{"choice": pet, "answers": {"N": 1}, "filters": {}}]} for *_, pet in expected]
    assert rows(bc.read(zooniverse(*survey))) == expected
    assert rows(bc.read(zooniverse(*survey), label="T0")) == expected


def test_zooniverse_keeps_workflows_apart(rows):
    frame = zooniverse({"T0": "cat"}, {"T0": "big"}, workflow_id=[1, 2])
    with pytest.raises(ValueError, match="'1.T0', '2.T0'. Choose one with label="):
        bc.read(frame)
    assert rows(bc.read(frame, label="2.T0")) == [(8, "a1", "big")]


def test_zooniverse_answers_that_are_not_one_label():
    with pytest.raises(ValueError, match="several labels"):
        bc.read(zooniverse({"T0": [{"choice": "cat"}]}, {"T0": [{"choice": "cat"}] * 2}))
    with pytest.raises(ValueError, match="'T0.x', 'T0.y'. Choose one"):
        bc.read(zooniverse(*({"T0": [{"x": x, "y": 2}]} for x in (1, 2))))


def test_zooniverse_flattened_by_r(rows):
    frame = zooniverse({}, {}, task="T0", choice=["cat", "NA"]).drop(columns="annotations")
    data = bc.read(frame)
    assert (rows(data), data.gold) == ([(7, "a1", "cat")], None)
    assert len(bc.read(frame, missing=[])) == len(bc.read(frame, classes=["cat", "NA"])) == 2
    with pytest.raises(ValueError, match=r"item=\['subject_ids', 'task'\]"):
        bc.read(pd.concat([frame, frame.assign(task="T1")]))


def test_argilla(rows):
    columns = {
        "pet.responses": [["cat", "dog"], ["dog"], None],
        "pet.responses.users": [["u1", "u2"], ["u2"], None],
        "pet.responses.status": [["submitted", "draft"], ["submitted"], None],
    }
    frame = pd.DataFrame({"id": ["r1", "r2", "r3"], "pet.suggestion": "eel"} | columns)
    data = bc.read(frame)
    assert (rows(data), data.left_out) == ([("r1", "u1", "cat"), ("r2", "u2", "dog")], {"draft": 1})
    both = frame.assign(**{name.replace("pet", "toy"): cells for name, cells in columns.items()})
    with pytest.raises(ValueError, match="Choose one with label="):
        bc.read(both)
    assert rows(bc.read(both, label="toy")) == rows(data)


def test_mturk_series_that_pandas_saved_with_a_gap(file):
    text = "HITId,WorkerId,Input.id0,Input.id1,Answer.Q0,Answer.Q1\nH1,W1,6,7.0,y,n\nH2,W2,7,,n,\n"
    assert bc.read(file(text)).items.tolist() == [6, 7]
