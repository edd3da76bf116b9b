from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayescrowd as bc

GIVEN = "labels.csv --item-data items.csv --by system"


@pytest.fixture
def grouped(data):
    systems = pd.Series(np.where(data.items % 2, "new", "old"), data.items, name="system")
    systems.to_csv("items.csv")
    data.gold[:12].to_csv("known.csv")
    return bc.read("labels.csv", item_data="items.csv")


def test_rates_are_pythons_and_a_named_model_gets_the_link(grouped, piped):
    table = piped(f"rate {GIVEN} --known known.csv --model ibcc --map", index_col=[0, 1])
    expected = bc.rate(bc.calibrate(bc.IBCC().fit(grouped), grouped.gold[:12]), "system")
    pd.testing.assert_frame_equal(table, expected, check_index_type=False)


def test_a_saved_fit_takes_known_items_and_gives_differences_and_a_picture(grouped, piped):
    fit = bc.calibrate(bc.Decoys().fit(grouped))
    fit.save("fit.nc")
    table = piped("rate fit.nc --by system --known known.csv --differences --plot gaps.svg")
    expected = bc.rate_differences(bc.calibrate(fit, grouped.gold[:12]), "system")
    np.testing.assert_allclose(table["probability"], expected["probability"])
    assert "new less old" in Path("gaps.svg").read_text()


def test_ratings_have_one_row(piped):
    table = piped("rate example-ratings --map", index_col="group")
    truth = bc.datasets.example("ratings").gold.mean()
    assert table.loc["all", "lower"] < truth < table.loc["all", "upper"]


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("rate labels.csv --by system", "--item-data"),
        ("rate labels.csv --differences", "--by"),
        ("rate labels.csv --plot rates.txt", ".png"),
    ],
)
def test_faults_show_before_the_fit(refused, line, remedy):
    assert remedy in refused(line)
