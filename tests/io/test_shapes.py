"""Option columns, JSON in a cell, parallel lists and nested JSON, in tables of no platform."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayescrowd as bc

LABELS = [("x", "p", "cat"), ("x", "q", "dog"), ("y", "p", "dog"), ("y", "q", "dog")]
LABELS += [("z", "q", "cat")]
LONG = pd.DataFrame(LABELS, columns=["item", "worker", "label"])


def one_hot(name, true, false):
    marks = {
        name.format(pet): np.where(LONG["label"] == pet, true.format(pet), false)
        for pet in ("cat", "dog", "eel")
    }
    return LONG[["item", "worker"]].assign(**marks)


@pytest.mark.parametrize(
    ("name", "true", "false"),
    [
        ("pet:::{}", "true", ""),
        ("pet:::{}", "2", ""),
        ("pet.{}", "TRUE", "FALSE"),
        ("pet.{}.on", "true", "false"),
        ("pet_{}", "1", "0"),
        ("pet [{}]", "{}", ""),
        ("pet: {}", "x", "NA"),
    ],
)
def test_one_true_among_options_is_one_choice(file, rows, name, true, false):
    frame = one_hot(name, true, false)
    path, listed = file(frame.to_csv(index=False)), frame.columns[2:].tolist()
    for keywords in {}, {"label": "pet"}, {"label": listed}, {"annotator": listed}:
        assert rows(bc.read(path, **keywords)) == LABELS
    assert rows(bc.read(frame)) == LABELS


def test_options_with_no_question_in_their_names_are_listed(file, rows):
    path = file(one_hot("{}", "1", "0").to_csv(index=False))
    with pytest.raises(ValueError, match="label="):
        bc.read(path)
    assert rows(bc.read(path, label=["cat", "dog", "eel"])) == LABELS


def test_several_true_options_are_no_choice_but_each_is_a_question():
    frame = one_hot("pet.{}", "true", "false").assign(**{"pet.eel": "true"})
    with pytest.raises(ValueError, match="several labels"):
        bc.read(frame, label="pet")
    assert bc.read(frame, label=["pet.cat", "pet.eel"]).questions.tolist() == ["pet.cat", "pet.eel"]
    assert bc.read(frame, label="pet.cat").frame["label"].tolist()[:2] == ["true", "false"]


def test_annotators_who_answer_0_or_1_are_no_options(file):
    path = file("item,user,rater_a,rater_b\n1,u,1,0\n2,u,0,1\n3,v,1,1\n")
    for role in "annotator", "label":
        assert len(bc.read(path, **{role: ["rater_a", "rater_b"]})) == 6


def test_several_questions_are_not_taken_for_annotators():
    data = bc.read(LONG.assign(size=list("slsll")), annotator="worker", label=["label", "size"])
    assert data.questions.tolist() == ["label", "size"]
    assert set(data.annotators) == set(LONG["worker"])


@pytest.mark.parametrize("write", [json.dumps, repr])
@pytest.mark.parametrize(
    "answer",
    [
        lambda pet: {"pet": pet},
        lambda pet: [{"label": pet, "confidence": 0.5}],
        lambda pet: {"pet": {"cat": pet == "cat", "dog": pet == "dog"}},
        lambda pet: {"pet": {pet: "true"}},
        lambda pet: [{"question": "pet", "value": [pet]}],
    ],
)
def test_json_in_a_cell(file, rows, write, answer):
    frame = LONG.assign(label=[write(answer(pet)) for pet in LONG["label"]])
    assert rows(bc.read(file(frame.to_csv(index=False)))) == LABELS


def test_a_cell_with_several_answers_needs_one_chosen(rows):
    frame = LONG[["item", "worker"]].assign(answers=[{"pet": p, "size": 3} for p in LONG["label"]])
    with pytest.raises(ValueError, match="'pet', 'size'. Choose one with label="):
        bc.read(frame)
    assert rows(bc.read(frame, label="pet")) == rows(bc.read(frame, label="answers.pet")) == LABELS


def test_an_object_about_the_row_gives_no_labels(rows):
    about = [{"user": who, "seconds": 3} for who in LONG["worker"]]
    assert rows(bc.read(LONG[["item", "label"]].assign(meta=about))) == LABELS
    wide = pd.DataFrame({"item": [1, 2], "a1": [1, 2], "a2": [2, 2], "meta": about[:2]})
    assert bc.read(wide).annotators.tolist() == ["a1", "a2"]


def by_item(labels, shape):
    frame = pd.DataFrame(labels, columns=["item", "worker", "label"])
    return [
        {"id": item, "text": f"on {item}"} | shape(own["worker"].tolist(), own["label"].tolist())
        for item, own in frame.groupby("item")
    ]


def records(people, labels, **more):
    return [{"user_id": who, "value": v, **more} for who, v in zip(people, labels, strict=True)]


SHAPES = {
    "lists": lambda who, said: {"annotators": who, "labels": said, "label": "the majority"},
    "lists of another name": lambda who, said: {"worker_ids": who, "pet": said},
    "joined": lambda who, said: {"workers": "|".join(who), "answers": "|".join(said)},
    "lists in an object": lambda who, said: {"votes": {"rater": who, "label": said}},
    "records": lambda who, said: {"label": "the majority", "annotations": records(who, said, id=1)},
    "records by question": lambda who, said: {"responses": {"pet": records(who, said)}},
    "drafts": lambda who, said: {
        "pet": records(who, said, status="submitted") + records("r", "?", status="draft")
    },
    "listed drafts": lambda who, said: {
        "users": [*who, "r"],
        "labels": [*said, "?"],
        "status": ["submitted"] * len(who) + ["Draft"],
    },
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("suffix", ["json", "csv", "parquet"])
def test_a_row_that_holds_all_of_an_items_answers(tmp_path, rows, shape, suffix):
    frame = pd.DataFrame(by_item(LABELS, SHAPES[shape]))
    options = {"orient": "records"} if suffix == "json" else {"index": False}
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"a.{suffix}", **options)
    assert rows(bc.read(path)) == LABELS


def test_lists_as_numpy_writes_them(file, rows):
    path = file("id,raters,ratings\n1,['p' 'q'],[1 -2]\n2,['p'],[3]\n")
    assert rows(bc.read(path)) == [(1, "p", 1), (1, "q", -2), (2, "p", 3)]


def test_lists_that_differ_in_length_are_refused(file):
    first = '{"id": 1, "raters": ["p", "q"], "labels": [1, 2]}'
    for lists in '["p", "q"], "labels": [1]', '["p"], "labels": [1, 2]':
        with pytest.raises(ValueError, match="differ in length, in rows 2|several labels"):
            bc.read(file(f'{first}\n{{"id": 2, "raters": {lists}}}', "a.jsonl"))


def test_a_name_with_a_comma_is_no_list(file, rows):
    path = file('item;rater;rating\n1;"p, jr";1,5\n2;"q, jr";2,5\n')
    assert rows(bc.read(path)) == [(1, "p, jr", 1.5), (2, "q, jr", 2.5)]


def test_an_object_by_annotator_in_each_row(file, rows):
    listed = by_item(LABELS, lambda who, said: {"labels": dict(zip(who, said, strict=True))})
    assert rows(bc.read(file(json.dumps(listed), "a.json"))) == LABELS


def nested(labels, outer, inner):
    whole = {}
    for row in labels:
        whole.setdefault(row[outer], {})[row[inner]] = row[2]
    return json.dumps(whole)


def test_nested_json_whose_labels_agree_by_item(file, rows):
    assert (
        rows(bc.read(file(nested([*LABELS, ("z", "p", "cat")], 1, 0), "a.json")))[:4] == LABELS[:4]
    )
    with pytest.raises(ValueError, match="annotator='outer' .* 'x'.*annotator='inner' .* 'p'"):
        bc.read(file(nested(LABELS, 0, 1), "a.json"))


def test_nested_ratings_and_a_crowd_that_outnumbers_its_items(file):
    labels = [(f"x{at}", f"w{who}", at + who / 1000) for at in range(2) for who in range(200)]
    with pytest.raises(ValueError, match="annotator='inner'"):
        bc.read(file(nested(labels, 0, 1), "a.json"))
    few = [(f"x{at}", f"w{who}", at + who / 10) for at in range(3) for who in range(2)]
    assert bc.read(file(nested(few, 1, 0), "a.json")).annotators.tolist() == ["w0", "w1"]


@pytest.mark.parametrize("levels", [(0, 1), (1, 0)])
@pytest.mark.parametrize(("item", "person"), [("{}", "judge_{}"), ("doc-{}", "{}")])
def test_nested_json_whose_keys_say_what_they_are(file, rows, levels, item, person):
    labels = [(item.format(what), person.format(who), said) for what, who, said in LABELS]
    assert rows(bc.read(file(nested(labels, *levels), "a.json"))) == labels


def test_nested_counts_are_refused(file):
    counts = {"doc1": {"cat": 3}, "doc2": {"cat": 1, "dog": 2}, "doc3": {"dog": 3}}
    with pytest.raises(ValueError, match="sum to 3, .* annotator='inner'"):
        bc.read(file(json.dumps(counts), "a.json"))


def test_nested_json_keeps_its_ids_and_its_gold(file, rows):
    whole = {"p": {"0": "cat", "1": "dog"}, "q": {"0": "cat", "1": None}, "gold": {"1": "cat"}}
    data = bc.read(file(json.dumps(whole), "a.json"))
    assert rows(data) == [(0, "p", "cat"), (0, "q", "cat"), (1, "p", "dog")]
    assert data.gold.to_dict() == {1: "cat"}


def test_a_wide_frame_that_pandas_wrote_is_not_nested(file, rows):
    wide = LONG.pivot(index="item", columns="worker", values="label").rename_axis("picture")
    for frame in wide.reset_index(), wide.add_prefix("rater "):
        data = bc.read(file(frame.to_json(), "a.json"))
        assert [(what, who[-1], said) for what, who, said in rows(data)] == LABELS


names = st.text(st.sampled_from("ab'\" é,"), min_size=1, max_size=3).map(lambda text: f"<{text}>")


@given(st.dictionaries(st.tuples(names, names), st.sampled_from("uvw"), min_size=1, max_size=6))
def test_any_labels_survive_lists_records_and_nesting(tmp_path_factory, rows, answers):
    labels = sorted([*((*pair, said) for pair, said in answers.items()), *LABELS])
    path = tmp_path_factory.getbasetemp() / "any.json"
    for text, keywords in [
        (json.dumps(by_item(labels, SHAPES["lists"])), {}),
        (json.dumps(by_item(labels, SHAPES["records"])), {}),
        (nested(labels, 1, 0), {"item": "inner"}),
        (nested(labels, 0, 1), {"annotator": "inner"}),
    ]:
        path.write_text(text)
        assert rows(bc.read(path, **keywords)) == labels
