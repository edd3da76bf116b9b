"""Files that the first release wrote, from simulated labels."""

import json
from dataclasses import dataclass
from pathlib import Path

import arviz as az
import numpy as np
import pytest
import xarray as xr

import bayescrowd as bc

SAVED = Path(__file__).parent / "saved"
RATINGS = SAVED / "thinned-ratings-1.nc"
AS_IT_WAS = json.loads(RATINGS.with_suffix(".json").read_text())


@dataclass(frozen=True)
class Trusting(bc.IBCC):
    note: str = "x"


def test_a_thinned_sample_keeps_its_tables_its_warnings_and_both_sets_of_draws(tmp_path):
    bc.load(RATINGS).save(tmp_path / "again.nc")
    for fit in map(bc.load, (RATINGS, tmp_path / "again.nc")):
        assert fit.model == bc.MCBS(tails=4, annotators={"a1": {"bias_sd": 0.1}})
        assert fit.consensus.to_dict("list") == AS_IT_WAS["ratings"]
        assert list(fit.warnings) == AS_IT_WAS["warnings"]
        with xr.open_datatree(RATINGS) as raw:
            for old, new in [("posterior",) * 2, ("bayescrowd_posterior", "posterior_as_fitted")]:
                xr.testing.assert_equal(raw[old].to_dataset(), fit.idata[new].to_dataset())


def test_an_old_fit_serves_the_new_calls():
    fit = bc.load(RATINGS).extend()
    assert fit.idata["log_likelihood"]["label"].shape == (2, 6, 24)
    assert "r_hat" in bc.diagnose(fit).findings
    assert np.flatnonzero(fit.idata["constant_data"]["is_known"]).tolist() == [0, 1]


def test_suggest_takes_an_old_file_that_arviz_opened():
    with az.from_netcdf(RATINGS) as tree:
        assert bc.suggest(tree, 3, annotator="new")["item"].tolist() == AS_IT_WAS["suggested"]


def test_an_old_fit_of_a_users_model_keeps_its_stand_in_and_takes_the_real_one():
    path, model = SAVED / "own-model-1.nc", Trusting(confusion=bc.ConfusionPrior(9, 1))
    stand_in = bc.load(path).model
    assert (stand_in.name, stand_in.settings["note"]) == ("Trusting", "x")
    assert stand_in.priors()["confusion"].startswith("Dirichlet(9 on the true class")
    fit = bc.load(path, model=model)
    np.testing.assert_allclose(fit.probabilities, model.fit(fit.data).probabilities)
    with pytest.raises(ValueError, match="had confusion="):
        bc.load(path, model=Trusting())
