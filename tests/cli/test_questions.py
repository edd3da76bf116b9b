from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from crowds_by_question import categories

import bayescrowd as bc


@pytest.fixture
def several(data):
    several = categories(items=30)
    several.frame.rename(columns={"question": "aspect"}).to_csv("several.csv", index=False)
    several.gold.unstack().head(5).to_csv("known.csv")
    return several


@pytest.mark.slow
def test_every_command_takes_several_questions(run, several):
    options = "several.csv --question aspect --map"
    run(f"aggregate {options} --known known.csv -o out.csv --save fit.nc --report page.html")
    out = pd.read_csv("out.csv", index_col=["item", "question"])
    assert out.index.equals(several.gold.index)
    assert out["label"].head(15).tolist() == several.gold.head(15).tolist()
    assert bc.load("fit.nc").known.equals(several.gold.head(15))
    assert "answers again" in Path("page.html").read_text("utf-8")

    def table(line):
        return pd.read_csv(StringIO(run(line).stdout))

    assert table("suggest fit.nc -n 4")["item"].min() >= 5
    assert table("rate fit.nc --plot rates.png").columns[:2].tolist() == ["question", "class"]
    assert len(table(f"compare {options} --model ibcc --model one-coin --folds 2")) == 2


def test_lists_of_labels_are_known_as_lists(run):
    rows = pd.DataFrame(
        {"item": [1, 1, 2, 2], "worker": list("abab"), "tags": ["x;y", "y", "x", ""]}
    )
    rows.to_csv("tags.csv", index=False)
    pd.DataFrame({"item": [1, 2], "tags": ["[]", "x;y"]}).to_csv("known.csv", index=False)
    run("aggregate tags.csv --separator ';' --known known.csv --map -o out.csv")
    assert pd.read_csv("out.csv")["label"].tolist() == ["no", "no", "yes", "yes"]
