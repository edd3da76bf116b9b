"""A guess of a column stands only if the result looks like crowd labels."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import bayescrowd as bc


def crowd(items=4, **columns):
    """Three people label every item, under every value of the further columns."""
    cells = product(range(10, 10 + items), "pqr", *columns.values())
    frame = pd.DataFrame(cells, columns=["item", "annotator", *columns])
    return frame.assign(label=np.random.default_rng(1).choice(["cat", "dog"], len(frame)))


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ("T1", "'task' may not be the item: it has one value"),
        (["Cat", "Dog"] * 6, "'task' may not be the item: it holds the same few values"),
        (["b1"] * 6 + ["b2"] * 6, r"'pic' tells apart .* item=\['task', 'pic'\]"),
    ],
)
def test_a_column_with_an_items_name_but_not_its_ways(file, task, cause):
    frame = crowd().rename(columns={"item": "pic"}).assign(task=task)
    for given in frame, file(frame.to_csv(index=False)):
        with pytest.raises(ValueError, match=cause):
            bc.read(given)
        assert len(bc.read(given, item="pic")) == 12


def test_a_wide_table_with_no_header_is_not_read_as_a_long_one(file):
    with pytest.raises(ValueError, match="same few values .* layout='wide'"):
        bc.read(file("1,1,1\n2,2,1\n1,1,2\n2,2,2\n"), header=False)


def test_one_item_or_items_numbered_like_the_labels_may_be_real():
    assert len(bc.read(crowd(items=1).assign(seconds=[1, 2, 3]))) == 3
    frame = (
        crowd().assign(task=lambda f: f["item"] - 9, label=[1, 2, 3, 4] * 3).drop(columns="item")
    )
    assert len(bc.read(frame)) == 12


def test_many_repeats_need_a_keyword():
    frame = crowd(round=[1, 2])
    with pytest.raises(ValueError, match="50% of the rows .* item=.*repeats='keep'"):
        bc.read(frame)
    assert len(bc.read(frame, repeats="keep")) == 24
    assert bc.read(frame, item="item").frame.equals(bc.Annotations(frame).frame)
    with pytest.warns(bc.DataWarning, match="50% of the rows"):
        bc.read(crowd(items=10, round=[1, 2]).drop(columns="round"))


def test_a_file_pasted_in_twice_is_not_in_doubt(file):
    frame = crowd().assign(at=range(12)).rename(columns={"item": "task"})
    twice = pd.concat([frame, frame], ignore_index=True)
    for text in twice.to_csv(), frame.to_csv(index=False) * 2:
        assert bc.read(file(text)).frame.equals(bc.read(frame).frame)


@pytest.mark.parametrize("name", ["Aspect", "metric"])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_column_that_tells_questions_apart_is_named(file, name, copies):
    frame = pd.concat([crowd(**{name: ["tone", "style"]})] * copies)
    path = file(frame.to_csv(index=False))
    for read, given in (bc.read, path), (bc.read, frame), (bc.Annotations, frame):
        for keywords in {}, {"item": "item"}:
            with pytest.raises(ValueError, match=rf"item=\['item', '{name}'\].*repeats='keep'"):
                read(given, **keywords)
        assert len(read(given, item=["item", name])) == 24
        assert len(read(given, item="item", repeats="keep")) == len(frame)
    assert len(bc.Annotations(frame, covariates=name).items) == 4


def test_keeping_repeats_does_not_by_itself_pool_questions():
    with pytest.raises(ValueError, match="'aspect' tells apart"):
        bc.read(crowd(aspect="st"), repeats="keep")


def test_questions_that_each_item_has_of_its_own():
    frame = crowd(items=9, asked="st")
    with pytest.raises(ValueError, match="'asked' tells apart"):
        bc.Annotations(frame.assign(asked=frame["asked"] + frame["item"].astype("str")))


def test_what_describes_each_answer_is_no_question():
    frame = crowd(items=20, trial="123")
    about = {"row": range(180), "sure": np.random.default_rng(1).integers(1, 4, 180)}
    assert len(bc.Annotations(frame.assign(**about, tags=[["a"]] * 180)).items) == 20


def test_questions_in_a_wide_table(file):
    path = file("item,metric,a1,a2\n1,s,1,2\n1,t,3,3\n2,s,2,2\n2,t,5,4\n")
    for keywords in {"layout": "wide"}, {"annotator": ["a1", "a2"]}:
        with pytest.raises(ValueError, match=r"item=\['item', 'metric'\]"):
            bc.read(path, **keywords)
    assert len(bc.read(path, item=["item", "metric"])) == 8


@pytest.mark.parametrize("name", ["category", "label"])
def test_an_input_is_not_taken_for_the_label(name):
    frame = crowd().rename(columns={"label": "pet"}).assign(**{name: ["cat"] * 6 + ["dog"] * 6})
    with pytest.raises(ValueError, match=f"'{name}' may not be the label.* 'pet'.* label="):
        bc.read(frame)
    assert len(bc.read(frame, label=name)) == 12


@pytest.mark.parametrize(
    "body",
    [
        "a,3,0,0\nb,1,2,0\nc,0,1,2\n",
        "a,3,,\nb,1,2,\nc,,1,2\n",
        "a,1,0,0\nb,0,1,0\nc,0,0,1\n",
        "a,0.33,0.33,0.33\nb,0.5,0.5,0\nc,0,0.2,0.8\n",
        "a,33,33,33\nb,50,50,0\nc,0,20,80\n",
        "".join(f"p{at},{at},{9 - at},{at % 2}\n" for at in range(10)),
    ],
)
def test_counts_are_not_taken_for_annotators(file, body):
    path = file("pic,cat,dog,eel\n" + body)
    with pytest.raises(ValueError, match="Every row sums to .* annotator="):
        bc.read(path)
    assert len(bc.read(path, annotator=["cat", "dog", "eel"]).annotators) == 3


def test_counts_with_no_header_are_refused_too(file):
    with pytest.raises(ValueError, match="Every row sums to 3,"):
        bc.read(file("3,0\n1,2\n0,3\n3,0\n2,1\n"), header=False, layout="wide")


def test_people_who_always_agree_are_no_counts(file):
    assert len(bc.read(file("pic,a1,a2\na,1,1\nb,1,1\nc,1,1\n"))) == 6
