"""Options that say how to read, and ids that are typed as text."""

from dataclasses import fields
from inspect import signature
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import annotations

import bayescrowd as bc
from bayescrowd.built_in import MODEL_NAMES
from bayescrowd.cli.choices import model_named, strategy_named
from bayescrowd.cli.ids import listed
from bayescrowd.cli.reading import Reading

VOTE = "--model majority-vote"


def test_every_keyword_of_read_is_an_option():
    assert set(signature(bc.read).parameters) - {"path"} <= {f.name for f in fields(Reading)}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("p,q,r\n1,a1,é\n2,a1,b\n", "--item p --annotator q --label r"),
        ("a1,1,é\na1,2,b\n", "--no-header"),
        ("é,1,a1\nb,2,a1\n", "--header label,item,annotator"),
        ("x,y,z\nitem,annotator,label\n1,a1,é\n2,a1,b\n", "--header 1"),
        ("item,a1,a2\n1,é,none\n2,none,b\n", "--annotator a1 --annotator a2 --missing none"),
    ],
)
def test_options_settle_a_file(piped, text, options):
    Path("odd.csv").write_text(text, encoding="cp1252")
    table = piped(f"aggregate odd.csv {VOTE} --encoding cp1252 {options}")
    assert table[["item", "label", "count"]].values.tolist() == [[1, "é", 1], [2, "b", 1]]


def test_several_files_are_one_table(data, piped):
    data.frame[:70].to_csv("first.csv", index=False)
    data.frame[70:].to_json("second.jsonl", orient="records", lines=True)
    both = piped(f"aggregate first.csv second.jsonl {VOTE}")
    assert_frame_equal(both, piped(f"aggregate labels.csv {VOTE}"))


def test_declared_numbers_stay_numbers(run):
    Path("n.csv").write_text("item,annotator,label\n2,1,1\n10,2,3\n")
    run(f"aggregate n.csv {VOTE} --classes 3,2,1 --items 7 --annotators 5 --save f.nc")
    data = bc.load("f.nc").data
    assert data.classes.tolist() == [3, 2, 1]
    assert data.items.tolist() == [2, 7, 10]
    assert data.annotators.tolist() == [1, 2, 5]


@pytest.mark.parametrize(
    ("ids", "typed"),
    [
        ([1, 2, 3], "2"),
        (["1", "2", "3"], "2"),
        (["7", "007", "x"], "007"),
        ([0.5, 2.5, 3.0], "2.5"),
        (["a", 2, "c"], "2"),
        (["a", "e\u0301", "c"], "\u00e9"),
        (["a", "b, c", "d"], "b, c"),
        (pd.date_range("2024-01-01", periods=3).tolist(), "2024-01-02"),
    ],
)
def test_a_typed_id_finds_an_annotator_of_any_type(run, ids, typed):
    rows = [("i", ids[0], "x"), ("i", ids[1], "y"), ("j", ids[0], "x"), ("j", ids[2], "y")]
    bc.MajorityVote().fit(annotations(*rows)).save("fit.nc")
    for option in (f"--for '{typed}'", f"""--available '"{typed}"'"""):
        result = run(f"suggest fit.nc -n 1 {option}")
        # Only this person has labelled i and not j.
        assert result.stdout.splitlines()[1].startswith("j,")
        assert "new" not in result.stderr
        assert "Only 1 of the 2" in run(f"suggest fit.nc -n 2 {option}").stderr


def test_a_stranger_is_pointed_out(run):
    assert "no annotator '99'" in run(f"suggest labels.csv {VOTE} --for 99").stderr
    assert "--available names 99" in run(f"suggest labels.csv {VOTE} --available 1,99").stderr


@pytest.mark.parametrize(
    ("labels", "known", "model", "expected"),
    [
        ("1,a,cat\n2,b,dog", "item,truth\n1,Dog", "majority-vote", {1: "dog"}),
        ("007,a,1\n7,b,2", "007,2\n7,1", "majority-vote", {"007": 2, "7": 1}),
        ("7,a,01\nx,b,1", "item,truth\n7,1", "majority-vote", {"7": "1"}),
        ("1,a,1\n2,b,2", "item,known\n2,3", "majority-vote", {2: 3}),
        ("1,a,True\n2,b,False", "item,truth\n2,TRUE", "majority-vote", {2: True}),
        ("1,a,1.5\n2,b,2", "item;truth\n2;2,5\n1;", "mean", {2: 2.5}),
        ("1,a,1\n2,b,2", "item,truth\n2,2.5", "mean", {2: 2.5}),
    ],
)
def test_known_truth_takes_the_types_of_the_labels(run, labels, known, model, expected):
    Path("few.csv").write_text(f"item,annotator,label\n{labels}\n")
    Path("known.csv").write_text(f"{known}\n")
    run(f"aggregate few.csv --model {model} --known known.csv --save fit.nc")
    assert bc.load("fit.nc").known.to_dict() == expected


def test_a_known_item_that_the_data_lacks_is_refused(refused):
    Path("known.csv").write_text("item,truth\n999,cat\n")
    assert "--known names 999" in refused(f"aggregate labels.csv {VOTE} -q --known known.csv")


def test_lists_are_rows_of_csv():
    assert listed(["a, b", '"c, d",e']) == ["a", "b", "c, d", "e"]
    assert listed([""]) == []


def test_models_and_strategies_by_name():
    assert all(type(model_named(short)).__name__ == name for short, name in MODEL_NAMES.items())
    assert model_named("CBCC:communities=3") == bc.CBCC(communities=3)
    assert model_named("ibcc:paper") == bc.IBCC.paper()
    assert model_named("ibcc:paper=False") == bc.IBCC()
    assert strategy_named("ocbs-plus:explore=0.5,phi=2") == bc.OCBSPlus(explore=0.5, phi=2)
    assert strategy_named("fewest+least-loaded") == bc.Strategy("fewest", "least-loaded")


@pytest.mark.parametrize(
    ("name", "text", "advice", "items"),
    [
        (
            "a.csv",
            "item,aspect,rater,label\n1,s,p,x\n1,t,p,y\n",
            "--item 'item' --item 'aspect'",
            2,
        ),
        ("a.csv", "item,aspect,rater,label\n1,s,p,x\n1,t,p,y\n", "--repeats 'keep'", 1),
        ("a.json", '{"x": {"p": "a"}, "y": {"p": "b"}}', "--annotator 'inner'", 2),
    ],
)
def test_the_advice_on_a_doubtful_file_can_be_typed(piped, refused, name, text, advice, items):
    Path(name).write_text(text)
    assert advice in refused(f"aggregate {name} {VOTE}")
    advice = f"--item item {advice}" if "repeats" in advice else advice
    assert len(piped(f"aggregate {name} {VOTE} {advice}")) == items
