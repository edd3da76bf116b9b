"""Side data travels with the labels, and reaches both kinds of hook."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from support import draw_of, table

import bayescrowd as bc

ROWS = table((2, "q", "a"), (1, "q", "b"), (1, "p", "a"), (2, "q", "a"), (3, "p", None)).assign(
    seconds=[9.0, 2.0, 3.0, 4.0, 5.0],
    shift=["night", "day", None, "day", "day"],
    time=pd.date_range("2024-01-01", periods=5, tz="Asia/Tokyo"),
)
ITEMS = pd.DataFrame(
    {
        "length": [20, 10, 99],
        "size": pd.Categorical(["big", "small", "big"], ["small", "big", "huge"], ordered=True),
        "wait": pd.to_timedelta([1, 2, 3], "min"),
        7: pd.array([True, None, False], "boolean"),
    },
    [2, 1, 9],
)
PEOPLE = pd.DataFrame({"annotator": ["q", "p"], "site": ["x", "=y"]})


def described(frame=ROWS, **changes):
    side = {
        "covariates": ["seconds", "shift", "time"],
        "item_data": ITEMS,
        "annotator_data": PEOPLE,
    }
    return bc.Annotations(frame, **side | changes)


def assert_same_side_data(one, other):
    for name in ("frame", "item_data", "annotator_data"):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name))


def test_columns_follow_their_rows_and_ids():
    data = described()
    assert data.frame["seconds"].tolist() == [3, 2, 4]
    assert data.item_data["length"].to_dict() == {1: 10, 2: 20}
    assert data.annotator_data["site"].to_dict() == {"p": "=y", "q": "x"}
    assert data.frame.iloc[:, :3].equals(bc.Annotations(ROWS).frame)
    assert "covariates: 'seconds', 'shift', 'time'" in repr(data)
    assert data.subset([2, 0]).frame["seconds"].tolist() == [3, 4]


@given(st.permutations(range(5)), st.sampled_from(["distinct", "keep"]))
def test_the_order_of_the_rows_does_not_matter(order, repeats):
    assert_same_side_data(described(ROWS.take(order), repeats=repeats), described(repeats=repeats))


def test_side_data_is_saved_with_its_types(tmp_path):
    data = described(items=[5]).subset([0, 2])
    bc.VoteDistribution().fit(data).save(tmp_path / "fit.nc")
    opened = bc.load(tmp_path / "fit.nc").data
    assert_same_side_data(opened, data)
    for name, levels in data.problem().side.levels.items():
        assert opened.problem().side.levels[name].tolist() == levels.tolist()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"covariates": ["second"]}, "no column 'second'.*covariates="),
        ({"covariates": "shift", "gold": "shift"}, "is the gold column"),
        ({"item_data": ITEMS.rename(index=str)}, "names none of the items"),
        ({"item_data": ITEMS.set_axis([1, 1, 2])}, "two rows for 1"),
        ({"item_data": ITEMS.assign(site=1)}, "Two columns.*'site'"),
        ({"annotator_data": {"p": 1}}, "takes a DataFrame"),
    ],
)
def test_bad_side_data_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        described(**changes)


@dataclass(frozen=True)
class Reads(bc.IBCC):
    """Reports what its hook is given."""

    column: object = None
    along: str | None = None

    def log_response(self, crowd):
        pm.Deterministic("given", crowd.covariate(self.column, along=self.along))
        return super().log_response(crowd)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("seconds", [3, 2, 4]),
        ("time", 1704034800 + 86400 * np.array([2, 1, 3])),
        ("length", [10, 20]),
        ("wait", [120, 60]),
        ("size", [0, 1]),
        ("site", [0, 1]),
    ],
)
def test_a_hook_gets_a_column_along_its_own_dimension(column, expected):
    graph = Reads(column).build(described())
    np.testing.assert_array_equal(graph["given"].eval(mode="FAST_COMPILE"), expected)
    assert column != "size" or graph.coords["size"] == ("small", "big", "huge")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Reads("secs"), "needs the column 'secs'.*only 'seconds'"),
        (Reads("shift"), "empty or infinite for 1 annotation.*covariates="),
        (Reads(7), r"for 1 item \(such as 1\).*item_data="),
        (Reads("length", "annotator"), "Give it in annotator_data="),
    ],
)
def test_a_column_that_cannot_be_used_is_explained(model, message):
    with pytest.raises(ValueError, match=message):
        model.build(described())


class Timed(bc.CategoricalModel):
    def class_prior(self, crowd):
        chance = pm.math.sigmoid(pm.Normal("slope", 0, 3) * crowd.covariate("hint"))
        return pm.math.stack([1 - chance, chance], axis=1)

    def log_response(self, crowd):
        right = pm.math.sigmoid(
            1 + pm.Normal("care") * crowd.covariate("seconds", standardise=True)
        )
        return pm.math.log(pm.math.where(np.eye(2), right[:, None, None], 1 - right[:, None, None]))


class Rushed(bc.RatingModel):
    def percept_prior(self, crowd):
        return pm.Normal("slope") * crowd.covariate("hint"), 0.5

    def response(self, crowd):
        spent = crowd.covariate("seconds", standardise=True)
        return bc.Response(noise=pm.math.exp(-1 - pm.Normal("care") * spent))


def simulated(kind, items=300, seed=0, **changes):
    """Labels are better the longer they took, and a hint says something of each item."""
    rng = np.random.default_rng(seed)
    item, who = np.divmod(np.arange(3 * items), 3)
    hint, spent = rng.normal(size=items), rng.normal(size=3 * items)
    if kind == "categories":
        truth = (rng.random(items) < expit(2 * hint)).astype(int)
        label = np.where(
            rng.random(len(item)) < expit(1 + 1.5 * spent), truth[item], 1 - truth[item]
        )
    else:
        truth = rng.normal(0.7 * hint, 0.5)
        label = rng.normal(truth[item], np.exp(-1 - 0.5 * spent))
    frame = pd.DataFrame(
        {"item": item, "annotator": who, "label": label, "seconds": 60 + 9 * spent}
    )
    side = {"covariates": "seconds", "item_data": pd.DataFrame({"hint": hint})}
    return bc.Annotations(frame, **{"gold": pd.Series(truth), **side, **changes})


@pytest.fixture(scope="module", params=[Timed(), Rushed()], ids=["categories", "ratings"])
def fit(request):
    return request.param.fit(simulated(request.param.kind))


def test_effects_by_annotation_and_by_item_are_recovered(fit):
    slope, care = (2, 1.5) if fit.data.kind == "categories" else (0.7, 0.5)
    assert draw_of(fit)["slope"] == pytest.approx(slope, rel=0.25)
    assert draw_of(fit)["care"] == pytest.approx(care, rel=0.2)


def test_a_prediction_keeps_the_fitted_units_of_a_covariate(fit):
    """Standardised among themselves, these slow labels would pass for ordinary ones."""
    slow = fit.data.frame.groupby("item")["seconds"].transform("min") > 60
    new = bc.Annotations(fit.data.frame[slow], covariates="seconds", item_data=fit.data.item_data)
    predicted = bc.predict(fit, new).belief.estimates
    np.testing.assert_allclose(predicted, fit.belief.estimates[new.items], atol=1e-3)
    with pytest.raises(ValueError, match="needs the column 'hint'.*item_data="):
        bc.predict(fit, bc.Annotations(new.frame, covariates="seconds"))


def test_kfold_sees_what_the_side_data_is_worth(fit):
    plain = (bc.OneCoin() if fit.data.kind == "categories" else bc.MCBS()).fit(fit.data)
    found = bc.compare({"side": fit, "plain": plain}, method="kfold", folds=2)
    assert found.loc["plain", "elpd_diff"] < -3 * found.loc["plain", "dse"]


def test_a_replay_sees_a_covariate_only_once_its_label_is_bought(fit):
    def played(data):
        run = bc.ReplayRun(data, fit.model, bc.Strategy("fewest", "random"))
        run.advance(130)
        return run

    data = simulated(fit.data.kind, 60)
    run, frame = played(data), data.frame
    bought = frame.merge(run.history, how="left", indicator=True)["_merge"] == "both"
    frame["seconds"] = frame["seconds"].where(bought, 1000)
    other = played(bc.Annotations(frame, covariates="seconds", item_data=data.item_data))
    np.testing.assert_array_equal(other.fit.belief.estimates, run.fit.belief.estimates)
    run.advance(179)
    assert run.fit.belief.distance(fit.model.fit(run.fit.data).belief) < 0.06


@pytest.mark.slow
def test_check_model_takes_side_data_and_needs_no_gold(fit):
    assert bc.testing.check_model(fit.model, simulated(fit.data.kind, 60, gold=None)) is None
