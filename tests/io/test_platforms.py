"""Small made-up exports in each platform's shape."""

import json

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
