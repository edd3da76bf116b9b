import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import annotations, table

import bayescrowd as bc

ROWS = st.lists(
    st.tuples(st.integers(0, 5), st.sampled_from("pqrs"), st.sampled_from(["a", "A", "b", 1, "1"])),
    min_size=1,
    max_size=25,
)


def of_labels(*labels, **keywords):
    return annotations(*((0, f"a{at}", label) for at, label in enumerate(labels)), **keywords)


@given(ROWS, st.randoms(use_true_random=False))
def test_row_order_changes_nothing(rows, random):
    first, second = annotations(*rows), annotations(*random.sample(rows, len(rows)))
    pd.testing.assert_frame_equal(first.frame, second.frame)
    assert repr(first) == repr(second)


@given(ROWS)
def test_its_own_frame_gives_the_same_data(rows):
    data = annotations(*rows)
    pd.testing.assert_frame_equal(bc.Annotations(data.frame).frame, data.frame)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ((1, 1.0, "1", " 1.0", 2), [1, 2]),
        (("Cat", "cat", "cat", "cat ", "dog"), ["cat", "dog"]),
        (("cat ", "cat ", "cat"), ["cat"]),
        ((True, "TRUE", True, False), [False, True]),
        (("01", "1", "x"), ["1", "01", "x"]),
        (("1.1", "1.10", "x"), ["1.1", "1.10", "x"]),
        (("10", "9", "2"), ["2", "9", "10"]),
        ((1.0, np.nan, 2.0), [1, 2]),
        (("NA", "None", "nan"), ["NA", "nan", "None"]),
    ],
)
def test_spellings_of_one_class_merge(labels, classes):
    found = of_labels(*labels).classes.tolist()
    assert [(type(each), each) for each in found] == [(type(each), each) for each in classes]


def test_the_summary_says_what_was_merged_and_left_out():
    rows = [(1, "p", "cat"), (1, "p", "cat"), (1, "q", "Cat"), (2, "p", " "), (2, "q", "dog")]
    text = repr(annotations(*rows, (None, None, None), items=[3]))
    assert "3 labels of 3 items by 2 annotators" in text
    assert "labels per item: 0 to 2, median 1; 1 with none yet" in text
    assert "merged into 'cat': 'Cat'" in text
    assert "left out, empty label: 2" in text
    assert "left out, repeated row: 1" in text


def test_the_summary_points_out_a_likely_slip():
    assert "once or twice: 'dgo'" in repr(of_labels(*["cat", "dog"] * 40, "dgo"))
    assert "once or twice" not in repr(of_labels("cat", "dog"))


def test_declared_classes_stay_apart_and_in_order():
    data = of_labels("Cat", "cat", "DOG", classes=["dog", "cat", "Cat", "bird"])
    assert data.classes.tolist() == ["dog", "cat", "Cat", "bird"]
    assert data.frame["label"].tolist() == ["Cat", "cat", "dog"]


def test_an_ordered_categorical_keeps_its_order():
    frame = table((1, "p", "low"), (1, "q", "high"), (2, "p", "mid"))
    frame["label"] = pd.Categorical(frame["label"], ["low", "mid", "high"], ordered=True)
    assert bc.Annotations(frame).classes.tolist() == ["low", "mid", "high"]


def test_ids_are_never_merged_or_converted():
    data = annotations(("x", "Ann", 0), ("X", "ann", 1), (1, "ann", 1), ("1", "ann", 1))
    assert data.items.tolist() == [1, "1", "X", "x"]
    assert data.annotators.tolist() == ["Ann", "ann"]
    large = [2**62 + 1, 2**62 + 2]
    assert annotations((large[0], "p", 0), items=large).items.tolist() == large


@pytest.mark.parametrize("dtype", ["str", "string", object, "category"])
def test_long_runs_of_one_id_are_coded_like_any_other(dtype):
    items = pd.Series([f"i{row // 5 % 300}" for row in range(3000)], dtype=dtype)
    frame = pd.DataFrame({"item": items, "annotator": range(3000), "label": 0})
    assert bc.Annotations(frame).frame.sort_values("annotator")["item"].tolist() == items.tolist()
    frame.loc[[7, 8], "item"] = None
    with pytest.raises(ValueError, match="empty in rows 7, 8"):
        bc.Annotations(frame)


def test_repeats():
    rows = [(1, "p", "a"), (1, "p", "a"), (1, "p", "b")]
    assert annotations(*rows).frame["label"].tolist() == ["a", "a", "b"]
    assert annotations(*rows, repeats="keep").frame["label"].tolist() == ["a", "a", "b"]


@pytest.mark.parametrize(
    ("given", "counted"),
    [("yyyyn", "nyy"), ("yyy", "y"), ("yynn", "ny"), ("aaabbc", "aabc"), ("aabbc", "aabbc")],
)
def test_a_persons_repeats_add_at_most_one_vote(given, counted):
    data = annotations(*((1, "p", label) for label in given), (1, "q", "y"), (2, "p", "y"))
    assert "".join(data.frame["label"]) == counted + "yy"


def test_four_yeses_and_a_no_lean_to_yes_but_do_not_outvote_two_people():
    rows = [(item, "p", label) for item in (1, 2) for label in ["yes"] * 4 + ["no"]]
    data = annotations(*rows, (2, "q", "no"), (2, "r", "no"))
    consensus = bc.MajorityVote().fit(data).consensus
    assert (consensus["label"].tolist(), consensus["tied"].any()) == (["yes", "no"], False)


@given(st.lists(st.tuples(st.integers(0, 1), st.just("p"), st.sampled_from("abc")), min_size=1))
def test_a_table_pasted_in_twice_equals_itself_once(rows):
    frame = table(*rows).assign(seconds=range(len(rows)))
    once, twice = (bc.Annotations(pd.concat([frame] * n), covariates="seconds") for n in (1, 2))
    pd.testing.assert_frame_equal(once.frame, twice.frame)


@pytest.mark.parametrize(
    ("labels", "keywords", "message"),
    [
        (("cat", "cow"), {"classes": ["cat", "dog"]}, "lack 'cow', in rows 1"),
        ((0.5, np.inf), {}, "inf in rows 1"),
        ((1, 2, -np.inf), {}, "inf in rows 2"),
        ((1, "good"), {"scale": (1, 5)}, "'good' in rows 1"),
        ((1, 999), {"scale": (1, 5)}, "far outside"),
        (("cat", ["cat", "dog"]), {}, "one yes/no question per class"),
        (("cat", ("cat", "dog")), {}, "one yes/no question per class"),
        (("cat", "dog", "cat|dog"), {}, "one yes/no question per class"),
        (("cat", "dog", '["dog", "cat"]'), {}, "one yes/no question per class"),
        ((1, 2), {"scale": (5, 1)}, "low below high"),
        ((1, 2), {"scale": (1, 5), "classes": [1, 2]}, "not both"),
        ((1, 2), {"classes": "12"}, "takes a list"),
        ((1, 2), {"classes": [1, 2, 1]}, "repeats 1"),
        ((1, 2), {"label": "answer"}, "no column 'answer'.*choose with label="),
        ((1, 2), {"label": "item"}, "both name 'item'"),
        ((None,), {}, "no labels"),
        (tuple(f"text {n}" for n in range(1001)), {}, "free text"),
    ],
)
def test_bad_input_is_refused_with_its_cause(labels, keywords, message):
    with pytest.raises(ValueError, match=message):
        of_labels(*labels, **keywords)


def test_faults_in_several_columns_are_reported_together():
    with pytest.raises(
        ValueError, match=r"(?s)item id is empty in rows 1.*annotator id.*rows 0, 2"
    ):
        annotations((1, "", "a"), (None, "p", "a"), (2, None, "b"))


def test_ratings_just_outside_the_scale_are_kept():
    with pytest.warns(bc.DataWarning, match="1 rating outside"):
        data = of_labels(0.5, 1.1, scale=(0, 1))
    assert data.frame["label"].tolist() == [0.5, 1.1]


def test_whole_numbers_can_be_either_kind():
    data = of_labels(1, 5, gold={0: 2.5})
    assert data.kind == "categories"
    assert of_labels(1, 5, scale=(1, 5)).kind == of_labels(1, 4.5).kind == "ratings"
    ratings = data.as_kind("ratings")
    assert (ratings.frame["label"].tolist(), ratings.gold.tolist()) == ([1.0, 5.0], [2.5])
    with pytest.raises(ValueError, match="labels are categories"):
        of_labels("a", "b").as_kind("ratings")


def test_gold_is_matched_to_classes_but_adds_none():
    frame = table((1, "p", "cat"), (1, "q", "cat"), (2, "p", "dog"), (3, "p", "dog"))
    data = bc.Annotations(frame.assign(truth=["CAT", None, "bird", ""]), gold="truth")
    assert data.gold.to_dict() == {1: "cat", 2: "bird"}
    assert data.classes.tolist() == ["cat", "dog"]


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        (pd.Series(["a", "b"], [7, 7]), "two different values for item 7"),
        ({"7": "a"}, "names none of the items"),
        (["a"], "Series or a dict"),
    ],
)
def test_bad_gold_is_refused(gold, message):
    with pytest.raises(ValueError, match=message):
        annotations((7, "p", "a"), (7, "q", "b"), gold=gold)


def test_nothing_that_it_hands_out_can_change_it():
    frame = table((1, "p", 0.5), (2, "p", 1.5))
    data = bc.Annotations(frame, gold={1: 1.0})
    before = data.frame.copy(deep=True)
    given_out, gold = data.frame, data.gold
    frame.loc[0, "label"] = given_out.loc[0, "label"] = gold.loc[1] = 9.0
    data.items.name = "other"
    pd.testing.assert_frame_equal(data.frame, before)
    assert (data.gold[1], data.items.name) == (1.0, "item")
    with pytest.raises(AttributeError):
        data.gold = None
    assert repr(pickle.loads(pickle.dumps(data))) == repr(data)


def test_a_subset_keeps_every_name():
    data = annotations((1, "p", "a"), (2, "q", "b"))
    part = data.subset(data.frame["item"] == 2)
    assert part.frame.to_numpy().tolist() == [[2, "q", "b"]]
    assert (len(part.items), len(part.annotators), len(part.classes)) == (2, 2, 2)
    assert len(data.subset([])) == 0


@pytest.mark.parametrize(
    "labels", [("up", "down", "down#up"), ("up#up", "down#up"), ("1|1", "2|1")]
)
def test_several_peoples_labels_in_one_cell_are_refused(labels):
    with pytest.raises(ValueError, match="several people's labels are joined"):
        of_labels(*labels)


def test_a_class_may_hold_a_joining_mark():
    assert len(of_labels("C", "C#", "##", "FOOD#PRICE", "FOOD#TASTE").classes) == 5


def test_several_columns_name_the_item_as_in_read():
    frame = table(("d", "p", "x"), ("d", "p", "y")).assign(page=[1.0, 2.0], truth=["x", "x"])
    pages = pd.DataFrame({"page": [2, 1], "item": "d", "words": [20, 10]})
    for side in pages, pages.set_index(["page", "item"]):
        for gold in "truth", {("d", 1): "x", ("d", 2): "x"}:
            keywords = {"item": ["item", "page"], "gold": gold, "item_data": side}
            for data in bc.Annotations(frame, **keywords), bc.read(frame, **keywords):
                assert data.frame.values.tolist() == [["d | 1", "p", "x"], ["d | 2", "p", "y"]]
                assert data.item_data["words"].to_dict() == {"d | 1": 10, "d | 2": 20}
                assert data.gold.to_dict() == {"d | 1": "x", "d | 2": "x"}
    assert bc.Annotations(frame, item=["page"]).items.tolist() == [1, 2]
    assert bc.Annotations(frame.set_axis([7, 9]), item=[]).items.tolist() == [7, 9]


@pytest.mark.parametrize("first", [0, -3, 10**12, np.iinfo(np.int64).min])
@pytest.mark.parametrize("gap", [1, 2, 10**6])
def test_whole_number_ids_are_coded_alike_whether_close_or_far_apart(first, gap):
    ids = first + gap * np.array([3, 0, 3, 1, 0, 1, 3])
    frame = pd.DataFrame({"item": ids, "annotator": np.arange(7)[::-1], "label": ids % 2})
    data = bc.Annotations(frame, items=[*ids, first + 2 * gap])
    assert list(data.items) == [first + step * gap for step in range(4)]
    pd.testing.assert_frame_equal(data.frame, frame.sort_values([*frame], ignore_index=True))


def test_rows_are_sorted_alike_when_their_codes_need_more_than_32_bits():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 10**4, (9000, 3)), columns=["item", "annotator", "label"])
    frame["label"] /= 7
    data = bc.Annotations(pd.concat([frame, frame]))
    pd.testing.assert_frame_equal(data.frame, frame.sort_values([*frame], ignore_index=True))
