from pathlib import Path

import pytest

import bayescrowd as bc
from bayescrowd.cli.choices import model_named

SIDE = "--covariate seconds --item-data items.csv --annotator-data people.csv"


@pytest.fixture(autouse=True)
def files(data):
    rows = "".join(f"{n // 2},a{n % 2},{n / 4},{n}\n" for n in range(20))
    Path("rated.csv").write_text(f"item,annotator,label,Seconds\n{rows}")
    Path("items.csv").write_text(
        "item,word count,n\n" + "".join(f"{n},{n},{n % 3}\n" for n in range(10))
    )
    Path("people.csv").write_text("worker,group\na0,p\na1,q\n")


def test_side_data_reaches_the_model(run):
    run(f"aggregate rated.csv {SIDE} --model 'mcbs:features=word count,n' --map --save f.nc")
    fit = bc.load("f.nc")
    assert fit.model.features == ("word count", "n")
    assert fit.data.frame["seconds"].tolist() == list(range(20))
    assert fit.data.annotator_data["group"].tolist() == ["p", "q"]


@pytest.mark.parametrize(
    ("settings", "features"),
    [
        ("features=Input.size", ["Input.size"]),
        ("features=a,b,tails=4", ["a", "b"]),
        ("tails=4,features=[a, b]", ["a", "b"]),
        ("features=['a','b']", ["a", "b"]),
        ("features='a,b',c", ["a,b", "c"]),
        ("features=size (cm),ASSIGNMENT:started", ["size (cm)", "ASSIGNMENT:started"]),
    ],
)
def test_settings_take_names_of_columns(settings, features):
    tails = {"tails": 4} if "tails" in settings else {}
    assert model_named(f"mcbs:{settings}") == bc.MCBS(features=features, **tails)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (f"{SIDE} -o items.csv", "would overwrite an input"),
        (f"{SIDE} --out-annotators people.csv", "would overwrite an input"),
        ("--item-data none.csv", "Check --item-data."),
        ("--covariate minutes", "Choose one with --covariate."),
        ("--model mcbs:features=n --map", "with --covariate, --item-data or --annotator-data"),
        ("--model mcbs:features", "takes a column's name"),
        ("--model mcbs:precision_rate=high", "takes a number"),
        ("--model ibcc:annotators=a0,a1", "takes a number"),
    ],
)
def test_mistakes(refused, options, advice):
    assert advice in refused(f"aggregate rated.csv -q {options}")


def test_a_class_prior_takes_its_columns_by_name():
    assert model_named("ibcc:item_prior=p,q") == bc.IBCC(item_prior=["p", "q"])
