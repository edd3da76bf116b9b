from pathlib import Path

import pytest

import bayescrowd as bc

MANY_NUMBERS = "".join(f"{n // 2},a{n % 2},{n}\n" for n in range(50))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("item,annotator,p,q\n1,a1,x,y\n1,a2,x,y\n", "Choose with --label"),
        ('item,annotator,label\n1,a1,"1,250"\n', "--decimal ',' or --decimal '.'"),
        ("item,annotator,label\n1,a1,1\n1,a2,NA\n", "with --missing, or give --missing ''"),
        ("item,annotator,label\n1,a1,é\n", "--encoding 'cp1252'"),
        (f"item,annotator,label\n{MANY_NUMBERS}", "--scale LOW HIGH, such as 0 49, or --classes"),
        (
            "item,question],annotator,label\n1,p,a1,x\n1,q,a1,y\n",
            "apart with --item 'item' --item 'question]'. If they are all one question, "
            "give --item 'item' and --repeats 'keep'.",
        ),
        ("p,q,r\nx,x,y\nx,y,y\n", "give --no-header if there is no header; or, if each"),
        ("p,q,r\nx,x,y\nx,y,y\n", "the item's with --item, which is '' where there is none"),
    ],
)
def test_the_librarys_errors_name_options(refused, text, advice):
    Path("odd.csv").write_text(text, encoding="cp1252")
    message = refused("aggregate odd.csv -q")
    assert advice in message
    assert "=" not in message


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("aggregate example-ratings --model ibcc", "Use --model mcbs, or declare"),
        ("aggregate labels.csv --label tag", "Choose one with --label."),
        ("aggregate labels.csv --classes a,,b", "--classes holds an empty value"),
        ("aggregate example --model mean", "Use --model ibcc, or map"),
        ("suggest example-ratings --map --strategy entropy+best", "--strategy variance+best or"),
        ("suggest example --model majority-vote --strategy entropy+best", "ends in +random"),
        ("aggregate example --model ibcc --draws 1000000000000", "Lower --draws or --chains"),
    ],
)
def test_errors_name_options_models_and_strategies_as_they_are_typed(refused, line, advice):
    message = refused(f"{line} -q")
    assert advice in message
    assert "bc." not in message


def test_faults_that_are_joined_keep_their_options(refused):
    Path("odd.csv").write_text("item,annotator,label\n1,,x\n1,a2,y\n")
    message = refused("aggregate odd.csv --classes x,z")
    assert "annotator id is empty" in message
    assert "Add to --classes what" in message


def test_an_error_from_a_worker_keeps_its_options(refused):
    line = "replay labels.csv --model majority-vote --strategy entropy+best --runs 2 --workers 2"
    assert "such as --model ibcc or --model mcbs" in refused(f"{line} -q")


def test_findings_name_options_in_warnings_and_in_the_report(run):
    result = run("aggregate labels.csv --model ibcc --draws 8 --tune 1 --report r.html --save f.nc")
    assert "Raise --draws and --tune." in result.stderr
    assert "Raise --draws and --tune." in Path("r.html").read_text()
    assert "Raise draws= and tune=." in bc.load("f.nc").warnings[0]


@pytest.mark.parametrize(
    ("name", "header", "kept"),
    [
        ("odd.csv", "item,annotator,p label=,it's item=", "'p label=', \"it's item=\""),
        ("odd.csv", "item,annotator,{p label=},{}", "'{p label=}', '{}'"),
        ("seed=1.csv", "item,annotator,p,q", "seed=1.csv: No column"),
        ("my seed=1 {0}.csv", "item,annotator,p,q", "my seed=1 {0}.csv: No column"),
    ],
)
def test_users_text_is_left_alone(refused, name, header, kept):
    Path(name).write_text(f"{header}\n1,a1,x,y\n1,a2,x,y\n")
    message = refused(f"aggregate '{name}'")
    assert kept in message
    assert "Choose with --label;" in message


def test_users_paths_are_left_alone(refused):
    assert "runs/seed=1/a.csv" in refused("aggregate labels.csv --gold runs/seed=1/a.csv")
    assert "no file seed=x.csv" in refused("aggregate labels.csv --known seed=x.csv")
    Path("seed=1.csv").touch()
    assert "seed=1.csv: It is empty" in refused("aggregate seed=1.csv")
