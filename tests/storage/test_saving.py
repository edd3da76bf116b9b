import json
import sys
from dataclasses import dataclass, fields, is_dataclass, replace
from datetime import date
from enum import Enum
from pathlib import Path
from uuid import UUID

import arviz as az
import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from support import annotations

import bayescrowd as bc
from bayescrowd.modelling.base import Model
from bayescrowd.storage.models import model_record
from bayescrowd.storage.netcdf import FORMAT_VERSION
from bayescrowd.storage.specs import rebuilt
from bayescrowd.storage.tagged import tag, untag

SAVED = Path(__file__).parent / "saved"


@dataclass(frozen=True)
class Weighted(bc.VoteDistribution):
    weight: float = 1.0
    rule: object = len


@pytest.fixture(scope="module")
def data():
    rows = [(1, "a1", "cat"), (1, "a2", "Cat"), (2, "a1", "dog"), (2, "a2", "cat"), (3, "a1", None)]
    return annotations(*rows, gold={1: "cat", 2: "eel"}, annotators=["a3"], credit="simulated")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.nc"


@pytest.fixture
def saved(data, path):
    bc.VoteDistribution().fit(data).save(path)
    return path


def assert_same_fit(opened, fit):
    for field in ("model", "method", "warnings"):
        assert getattr(opened, field) == getattr(fit, field)
    for table in ("consensus", "annotators"):
        pd.testing.assert_frame_equal(getattr(opened, table), getattr(fit, table), check_exact=True)
    pd.testing.assert_frame_equal(opened.data.frame, fit.data.frame, check_exact=True)
    for mine, theirs in ((opened.known, fit.known), (opened.data.gold, fit.data.gold)):
        assert mine is None if theirs is None else mine.equals(theirs)
    assert repr(opened.data) == repr(fit.data)
    assert repr(opened.data.items.tolist()) == repr(fit.data.items.tolist())
    assert opened.data.declared == fit.data.declared
    xr.testing.assert_identical(opened.idata, fit.idata)


def test_a_sampled_fit_comes_back_whole_and_arviz_opens_it(data, path):
    model = bc.CBCC(annotators={"a1": np.eye(3) + 1}, prevalence={"cat": 2, "dog": 1, "eel": 1})
    with pytest.warns(bc.ConvergenceWarning):
        fit = model.sample(data, known={2: "eel"}, draws=5, chains=2)
    fit.save(path)
    opened = bc.load(path)
    assert_same_fit(opened, fit)
    xr.testing.assert_identical(replace(opened).idata, fit.idata)
    with az.from_netcdf(path) as tree:
        summary = az.summary(tree, var_names="prevalence", kind="stats")
    pd.testing.assert_frame_equal(summary, az.summary(fit.idata, "prevalence", kind="stats"))


def test_a_fit_of_ratings_comes_back_whole(path):
    rows = [("x", "a1", 10), ("x", "a2", 2.5), ("y", "a1", 3), ("y", "a2", 4)]
    fit = bc.Mean().fit(annotations(*rows, scale=(0, 10), gold={"y": 3.5}))
    bc.save(fit, path)
    assert_same_fit(bc.load(path), fit)


def test_the_file_has_a_place_for_every_part_of_a_fit(saved):
    opened = bc.load(saved)
    assert all(hasattr(opened.data, slot) for slot in bc.Annotations.__slots__)
    stored = {"model", "data", "known", "method", "source", "warnings"}
    assert {field.name for field in fields(bc.Fit)} == stored


@pytest.mark.parametrize(
    ("ids", "classes"),
    [
        (["007", "é\n"], [True, False]),
        ([2**63 + 1, 2**63 + 2], [1, "unsure"]),
        ([1, "1"], ["a\0b", "a?b"]),
        ([("x", 1), date(2024, 1, 2)], [UUID(int=1), b"\xff"]),
        (list(pd.date_range("2024", periods=2, tz="Asia/Tokyo")), [0.5, 1.5]),
        (list(pd.date_range("2024", periods=2)), list(pd.interval_range(0, 2))),
    ],
    ids=range(6),
)
def test_ids_and_classes_come_back_with_their_types(path, ids, classes):
    rows = [(ids[0], ids[0], classes[0]), (ids[1], ids[1], classes[1])]
    fit = bc.MajorityVote().fit(annotations(*rows, classes=classes, gold={ids[0]: classes[1]}))
    fit.save(path)
    opened = bc.load(path)
    assert_same_fit(opened, fit)
    assert repr(opened.data.classes.tolist()) == repr(classes)


def test_an_id_that_no_file_can_hold_is_refused(path):
    colour = Enum("Colour", "red blue")
    fit = bc.MajorityVote().fit(annotations((colour.red, 1, "x"), (colour.blue, 2, "y")))
    with pytest.raises(ValueError, match="Colour, which a file cannot hold"):
        fit.save(path)


words = st.sampled_from(["", "tuple", "date", "é\0"])
plain_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words | st.binary() | st.dates(),
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(words, inner),
    max_leaves=6,
)


@given(plain_values)
def test_settings_keep_their_types(value):
    assert repr(untag(json.loads(json.dumps(tag(value, repr))))) == repr(value)


def test_every_built_in_model_is_rebuilt_from_its_settings():
    exported = [getattr(bc, name) for name in bc.__all__ if name[0].isupper()]
    classes = [each for each in exported if is_dataclass(each) and issubclass(each, Model)]
    models = [each() for each in classes] + [e.paper() for e in classes if hasattr(e, "paper")]
    assert len(models) >= 8
    for model in models:
        assert rebuilt(json.loads(json.dumps(model_record(model)))) == model


def test_what_a_user_added_to_idata_or_cut_from_it_is_kept(data, path):
    fit = bc.VoteDistribution().fit(data)
    fit.idata["log_likelihood"] = xr.Dataset(
        {"label": (("chain", "draw", "item"), [[[-1.0, -2.0]]]), "odd": ("item", [True, False])},
        {"item": [1, 2]},
        {"sampler": None, "tuned": True, "sizes": {"draws": 1}},
    )
    fit.idata["posterior"] = fit.idata["posterior"].to_dataset().isel({"class": [0]})
    fit.save(path)
    opened = bc.load(path)
    assert_same_fit(opened, fit)
    assert opened.posterior["prevalence"].values.shape == (1, 1, 1)


def test_a_fit_of_a_users_own_model_opens_without_its_code(data, path):
    fit = Weighted(2.0).fit(data)
    fit.save(path)
    bc.load(path).save(path)
    opened = bc.load(path)
    assert repr(opened) == repr(fit)
    assert opened.model.settings == {"weight": 2.0, "rule": repr(len)}
    with pytest.raises(ValueError, match=r"bc.load\(path, model=Weighted"):
        opened.model.fit(data)
    assert_same_fit(bc.load(path, model=Weighted(2)), fit)
    with pytest.raises(ValueError, match="had weight=2.0"):
        bc.load(path, model=Weighted(3.0))
    with pytest.raises(ValueError, match="a fit of Weighted, and not of IBCC"):
        bc.load(path, model=bc.IBCC())


@pytest.mark.parametrize("name", ["LaterModel", "this"])
def test_a_model_that_this_release_lacks_is_not_imported(saved, name):
    with h5py.File(saved, "r+") as file:
        record = json.loads(file["bayescrowd_fit"].attrs["model"])
        file["bayescrowd_fit"].attrs["model"] = json.dumps(record | {"name": name})
    with pytest.warns(bc.DataWarning, match="cannot rebuild"):
        assert bc.load(saved).consensus["label"].tolist() == ["cat", "cat"]
    assert name not in sys.modules


def test_a_replay_comes_back_whole_and_xarray_opens_it(path):
    dims = ("strategy", "run", "annotations")
    replay = xr.Dataset(
        {"accuracy": (dims, [[[0.5, np.nan]]], {"better": "higher"}), "cost": (dims[:2], [[4]])},
        {"strategy": pd.Index(["a/b"]), "annotations": [2, 4], "dataset": "pets"},
        {
            "budget": None,
            "stopped": False,
            "seed": 2**70,
            "runs": 1,
            "models": ["IBCC"],
            "note": "",
        },
    )
    bc.save(replay, path)
    xr.testing.assert_identical(bc.load(path), replay)
    assert repr(bc.load(path).attrs) == repr(replay.attrs)
    xr.testing.assert_equal(xr.load_dataset(path), replay)


def test_only_results_are_saved(data, path):
    with pytest.raises(TypeError, match="a fit or a replay"):
        bc.save(data, path)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file_is_refused(saved, share):
    content = saved.read_bytes()
    saved.write_bytes(content[: int(share * len(content))])
    with pytest.raises(ValueError, match="cut short"):
        bc.load(saved)


def test_a_changed_number_is_refused(saved):
    content, shares = saved.read_bytes(), np.array([1.0, 0.0, 0.5, 0.5])
    assert shares.tobytes() in content
    saved.write_bytes(content.replace(shares.tobytes(), shares[::-1].tobytes()))
    with pytest.raises(ValueError, match="damaged"):
        bc.load(saved)


def test_codes_outside_the_names_never_reach_a_kernel(saved):
    with h5py.File(saved, "r+") as file:
        file["bayescrowd_data/annotator_position"][0] = 99
    with pytest.raises(ValueError, match="damaged .* points outside"):
        bc.load(saved)


def test_foreign_and_newer_files_are_refused(saved, tmp_path):
    (tmp_path / "labels.csv").write_text("item,annotator,label\n")
    xr.Dataset({"x": 1}).to_netcdf(tmp_path / "other.nc", engine="h5netcdf")
    for foreign in (tmp_path / "other.nc", tmp_path / "labels.csv"):
        with pytest.raises(ValueError, match="not saved by bayescrowd"):
            bc.load(foreign)
    with h5py.File(saved, "r+") as opened:
        opened.attrs["bayescrowd_format"] = FORMAT_VERSION + 1
    with pytest.raises(ValueError, match="Upgrade bayescrowd"):
        bc.load(saved)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_files_of_every_format_version_open(version):
    fit = bc.load(SAVED / f"fit-{version}.nc")
    assert fit.model == bc.IBCC(confusion=bc.ConfusionPrior(3, 1), prevalence={"cat": 2, "dog": 1})
    assert fit.consensus["label"].to_dict() == {7: "cat", "007": "dog"}
    assert (fit.known.to_dict(), fit.data.gold.to_dict()) == ({"007": "dog"}, {7: "cat"})
    replay = bc.load(SAVED / f"replay-{version}.nc")
    assert replay["accuracy"].sel(annotations=4).item() == 1
    assert replay.attrs == {"model": "IBCC", "budget": None}


def test_a_file_that_arviz_still_holds_is_loaded_as_it_was_last_saved(tmp_path):
    data, path = bc.datasets.example(), tmp_path / "fit.nc"
    bc.IBCC().fit(data).save(path)
    with az.from_netcdf(path):
        bc.OneCoin().fit(data).save(path)
        assert bc.load(path).model == bc.OneCoin()
