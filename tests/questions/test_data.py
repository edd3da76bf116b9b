import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from crowds_by_question import categories
from hypothesis import given
from hypothesis import strategies as st

import bayescrowd as bc

LONG = pd.DataFrame(
    [
        (2, "a", "mood", "glad", "glad"),
        (2, "b", "Mood ", "sad", None),
        (2, "a", "stars", 4, 5),
        (1, "a", "mood", "sad", None),
        (1, "c", "stars", 2, 2),
        (3, "c", "stars", None, None),
    ],
    columns=["item", "annotator", "aspect", "label", "truth"],
)
TAGS = pd.DataFrame(
    {"item": [1, 1, 2, 2], "annotator": list("abab"), "label": ["cat|dog", "Dog ", "dog", None]}
)


def test_each_question_keeps_its_own_classes_and_items_and_all_the_annotators():
    data = bc.Annotations(LONG.iloc[1:], question="aspect", gold="truth")
    assert isinstance(data, bc.Annotations)
    assert data.questions.tolist() == ["mood", "stars"]
    assert data.question("STARS").classes.tolist() == [2, 4]
    assert data.question("mood").annotators.tolist() == list("abc")
    assert data.gold.to_dict() == {(1, "stars"): 2, (2, "stars"): 5}
    assert data.gold.index.names == ["item", "question"]
    assert data.frame.to_numpy().tolist() == [
        [1, "mood", "a", "sad"],
        [1, "stars", "c", 2],
        [2, "mood", "b", "sad"],
        [2, "stars", "a", 4],
    ]
    assert (len(data), data.left_out) == (4, {"empty label": 1})
    assert repr(data).startswith("4 labels of 2 items by 3 annotators, on 2 questions")


@given(st.permutations(range(len(LONG))))
def test_the_order_of_the_rows_does_not_matter(order):
    data, usual = (bc.Annotations(at, question="aspect") for at in (LONG.take(order), LONG))
    pd.testing.assert_frame_equal(data.frame, usual.frame)


@given(st.lists(st.booleans(), min_size=54, max_size=54))
def test_a_subset_goes_by_the_rows_of_the_frame(mask):
    data = categories(items=6)
    pd.testing.assert_frame_equal(data.subset(mask).frame, data.frame[mask].reset_index(drop=True))
    assert data.subset(mask).gold.equals(data.gold)


def test_the_frame_and_gold_make_the_same_data_again():
    data = categories(items=6)
    rebuilt = bc.Annotations(data.frame, question="question", gold=data.gold)
    for again in (rebuilt, pickle.loads(pickle.dumps(data)), copy.copy(data)):
        assert again.frame.equals(data.frame)
        assert again.gold.equals(data.gold)


def test_true_values_may_come_in_any_natural_form():
    data = categories(items=4)
    gold = data.gold
    by_question = {name: part.gold for name, part in data.parts.items()}
    unnamed = gold.swaplevel().rename_axis([None, None])
    for form in (gold.to_dict(), gold.unstack(), gold.swaplevel(), unnamed, by_question):
        assert data.with_known(form)[1].equals(gold)
    with pytest.raises(ValueError, match=r"known= takes values by \(item, question\)"):
        data.with_known(by_question["kind"])
    with pytest.raises(ValueError, match="names the question 'knid'"):
        data.with_known({(0, "knid"): "no"})
    with pytest.raises(ValueError, match="In the question 'kind': known= names 99"):
        data.with_known({(99, "kind"): "no"})


def test_scales_and_classes_may_differ_by_question():
    frame = LONG.assign(label=[3, 5, 40, 1, 90, 70])
    data = bc.Annotations(frame, question="aspect", scale={"mood": (1, 5), "stars": (0, 100)})
    assert [part.scale for part in data.parts.values()] == [(1, 5), (0, 100)]
    with pytest.raises(ValueError, match="scale= names the question 'modo'"):
        bc.Annotations(frame, question="aspect", scale={"modo": (1, 5)})


def test_whole_numbers_beside_ratings_are_ratings_and_words_are_refused():
    assert (
        bc.Annotations(LONG.assign(label=[3, 5, 0.5, 1, 2, 3]), question="aspect").kind == "ratings"
    )
    with pytest.raises(ValueError, match="'stars' are ratings, and those to 'mood' are categories"):
        bc.Annotations(LONG.replace(4, 4.5), question="aspect")


def test_a_question_that_was_always_denied_can_still_be_true():
    frame = LONG.assign(label=["no", "yes", "no", "no", "no", "no"])
    assert bc.Annotations(frame, question="aspect").question("stars").classes.tolist() == [
        "no",
        "yes",
    ]


def test_declared_items_get_every_question():
    data = bc.Annotations(LONG, question="aspect", items=[9])
    assert bc.MajorityVote().fit(data).consensus.loc[9, "count"].tolist() == [0, 0]


@pytest.mark.parametrize(
    "labels", [TAGS["label"], [["cat", "dog"], ("dog",), np.array(["dog"]), []]]
)
def test_each_listed_label_is_a_yes_no_question(labels):
    data = bc.Annotations(TAGS.assign(label=labels), separator="|", gold={1: "dog", 2: []})
    table = data.frame.pivot(index=["item", "annotator"], columns="question", values="label")
    assert table.to_dict("list") == {
        "cat": ["yes", "no", "no", "no"],
        "dog": ["yes", "yes", "yes", "no"],
    }
    assert data.gold.tolist() == ["no", "yes", "no", "no"]
    assert data.with_known({2: "cat"})[1].to_dict() == {(2, "cat"): "yes", (2, "dog"): "no"}
    assert data.with_known({(2, "cat"): True, (1, "dog"): 0})[1].tolist() == ["no", "yes"]


def test_classes_declare_the_labels_that_may_be_listed():
    data = bc.Annotations(TAGS, separator="|", classes=["dog", "eel", "cat"])
    assert data.questions.tolist() == ["dog", "eel", "cat"]
    with pytest.raises(ValueError, match="lack 'cat'"):
        bc.Annotations(TAGS, separator="|", classes=["dog"])
    with pytest.raises(ValueError, match="No annotator gave the label 'eel'"):
        bc.Annotations(TAGS, separator="|", gold={1: "eel"})


def test_among_questions_only_those_with_lists_are_split():
    frame = pd.concat([TAGS.assign(q="pets"), TAGS.assign(q="size", label=list("slls"))])
    data = bc.Annotations(frame, question="q", separator="|", gold={(1, "pets"): "cat"})
    assert data.questions.tolist() == ["pets: cat", "pets: dog", "size"]
    assert data.gold.tolist() == ["yes", "no"]


def test_a_column_of_questions_that_was_not_named_is_refused_with_its_keyword():
    with pytest.raises(ValueError, match="question='aspect'"):
        bc.Annotations(LONG)
    with pytest.raises(ValueError, match="The question is empty in rows 2"):
        bc.Annotations(LONG.assign(aspect=["a", "a", "", "b", "b", "b"]), question="aspect")


def test_calls_of_one_question_say_how_to_choose_one():
    data = categories(items=6)
    for call in (bc.replay, lambda data: bc.IBCC().build(data)):
        with pytest.raises(ValueError, match=r"one question.*data.question\(name\)"):
            call(data)


def test_a_dict_says_which_questions_list_labels_whatever_the_answers_are():
    frame = TAGS.assign(q="pets", label=["cat", "dog", "dog", None])
    data = bc.Annotations(frame, question="q", separator={"pets": "|"})
    assert data.question("pets: cat").frame["label"].tolist() == ["yes", "no", "no", "no"]
    with pytest.raises(ValueError, match="a list written as text"):
        bc.Annotations(TAGS.assign(label="['cat', 'dog']"), separator=",")


def test_new_answers_deny_the_fitted_labels_that_they_do_not_list():
    fit = bc.IBCC().fit(bc.Annotations(TAGS, separator="|"))
    new = bc.Annotations(TAGS.assign(label="dog"), separator="|")
    assert bc.predict(fit, new).consensus.loc[2, "label"].to_dict() == {"cat": "no", "dog": "yes"}
    with pytest.raises(ValueError, match="lack some of these .*'fox'"):
        bc.predict(fit, bc.Annotations(TAGS.assign(label="fox"), separator="|"))


def test_known_tables_may_have_joined_ids_and_answers_that_nobody_was_asked_for():
    data = bc.Annotations(LONG.assign(page=7), ["item", "page"], question="aspect")
    known = pd.DataFrame({"mood": ["sad"]}, pd.MultiIndex.from_tuples([(1, 7)]))
    assert data.with_known(known)[1].to_dict() == {("1 | 7", "mood"): "sad"}
    data = bc.Annotations(LONG.drop(index=4), question="aspect")
    with pytest.warns(bc.DataWarning, match="1 values for questions that their items were not"):
        assert len(data.with_known({(1, "stars"): 4, (1, "mood"): "sad"})[1]) == 1
