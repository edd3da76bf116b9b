"""A linked fit in every call that takes a fit. All crowds are simulated."""

import warnings

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr
from pandas.testing import assert_frame_equal
from support import annotations

import bayescrowd as bc

pytestmark = pytest.mark.filterwarnings("error::bayescrowd.errors.DataWarning")

DATA = bc.datasets.simulate_ratings(80, 8, 4, crowd={"expert": 1, "ordinary": 2}).data
AGES = 500 + 12 * DATA.gold
KNOWN = AGES.iloc[:20]


@pytest.fixture(scope="module")
def crowd():
    return bc.MCBS().sample(DATA, draws=300, chains=2)


@pytest.fixture(scope="module")
def fit(crowd):
    return bc.calibrate(crowd, KNOWN)


def test_the_old_fit_is_left_alone_and_is_the_new_ones_crowd(crowd):
    before = crowd.idata.copy(deep=True)
    fit = bc.calibrate(crowd, KNOWN)
    xr.testing.assert_identical(crowd.idata, before)
    xr.testing.assert_identical(fit.crowd.idata, before)
    assert (crowd.crowd, crowd.linked, fit.linked, fit.crowd.known) == (crowd, False, True, None)
    assert set(fit.idata.children) - set(before.children) == {"crowd_belief", "link_posterior"}
    assert "with a link" in repr(fit).splitlines()[0]
    with pytest.raises(AttributeError, match=r"bc\.calibrate"):
        _ = crowd.link


def test_a_second_link_replaces_the_first(crowd, fit):
    xr.testing.assert_identical(bc.calibrate(fit).idata, bc.calibrate(crowd).idata)
    xr.testing.assert_identical(bc.calibrate(fit, KNOWN).idata, fit.idata)
    assert not bc.calibrate(fit, KNOWN, seed=1).link.equals(fit.link)


def test_a_model_that_saw_known_items_is_refused():
    with pytest.raises(ValueError, match="Fit it without known="):
        bc.calibrate(bc.MCBS().fit(DATA, KNOWN), KNOWN)


def test_aggregate_gives_known_items_to_the_link_alone():
    taught, plain = bc.aggregate(DATA, KNOWN), bc.aggregate(DATA)
    xr.testing.assert_identical(taught.crowd.idata, plain.crowd.idata)
    held = taught.consensus.loc[KNOWN.index]
    assert held[["mean", "lower", "upper"]].eq(KNOWN, axis=0).all(axis=None)
    assert not held["sd"].any()
    scores = bc.evaluate(taught, AGES)
    assert scores["mae"] < 1.2 * 12 * bc.evaluate(plain)["mae"]
    assert scores["coverage"] > 0.85
    assert 0 < taught.belief.shared_variance**0.5 < 12 * DATA.gold.std() / 2


def test_arviz_reads_the_link(fit):
    assert az.summary(fit.link)["r_hat"].astype(float).max() < 1.02
    assert az.loo(fit.link).n_data_points == len(KNOWN)
    assert list(fit.link["observed_data"]["known_item"]) == list(KNOWN.index)
    az.plot_prior_posterior(fit.link)
    plt.close("all")


def test_calls_about_the_labels_use_the_crowd_stage(crowd):
    fit = bc.calibrate(crowd, KNOWN)
    assert bc.loo(fit, draws=50).elpd == bc.loo(crowd, draws=50).elpd
    assert bc.log_likelihood(fit, draws=4).equals(bc.log_likelihood(crowd, draws=4))
    assert_frame_equal(*(bc.check(each, replicates=100).summary for each in (fit, crowd)))
    point = bc.MCBS().fit(DATA)
    linked = bc.calibrate(point, KNOWN)
    assert bc.kfold(linked, folds=2).elpd == bc.kfold(point, folds=2).elpd
    for each in (linked.extend("log_likelihood"), linked.crowd):
        assert each.idata["log_likelihood"]["label"].equals(bc.log_likelihood(point))
    assert "log_likelihood" not in point.idata.children
    assert_frame_equal(
        *(bc.annotator_report(each)[["competence", "lower", "upper"]] for each in (fit, crowd))
    )


@pytest.mark.filterwarnings("ignore:Pareto k")
def test_compare_scores_every_fit_on_the_items_that_none_knows(crowd):
    known = DATA.gold.iloc[:20]
    table = bc.compare({"linked": bc.calibrate(crowd, known), "crowd": crowd}, draws=50)
    assert table["elpd_diff"].abs().max() == 0
    assert table.loc["crowd", "mae"] == bc.evaluate(crowd, DATA.gold.iloc[20:])["mae"]


@pytest.mark.parametrize("model", [bc.MCBS(), bc.Mean()], ids=lambda each: each.name)
def test_new_items_go_through_the_link(model):
    fit = bc.calibrate(model.fit(DATA), KNOWN)
    high = DATA.gold.index[(DATA.gold > 60) & ~DATA.gold.index.isin(KNOWN.index)]
    new = bc.Annotations(DATA.frame[DATA.frame["item"].isin(high)], scale=DATA.scale)
    predicted, fitted = bc.predict(fit, new, draws=5).consensus, fit.consensus.loc[high]
    for column in ("mean", "lower", "upper"):
        assert (abs(predicted[column] - fitted[column]) < 0.2 * fitted["sd"]).all()


def test_cut_and_plots_are_about_the_truth(fit):
    row = fit.consensus.iloc[-1]
    chances = fit.cut([row["lower"], row["mean"], row["upper"]]).iloc[-1]
    np.testing.assert_allclose(chances, [0.05, 0.45, 0.45, 0.05])
    shade = bc.plots.item(fit, row.name).axes[0].collections[0].get_paths()[0].vertices
    assert shade[shade[:, 1].argmax(), 0] == pytest.approx(row["mean"], abs=row["sd"] / 10)
    curve = bc.plots.calibration(fit, AGES).axes[0].lines[-1]
    assert dict(curve.get_xydata())[0.9] == bc.evaluate(fit, AGES)["coverage"]
    bc.plots.response(fit)
    bc.plots.forest(fit)
    plt.close("all")


def test_annotators_maps_are_stated_in_terms_of_the_truth(fit):
    belief, problem = fit.belief, fit.problem
    who, truth = problem.annotator, AGES.to_numpy()[problem.item]
    error = problem.label - belief.intercept[who] - belief.slope[who] * truth
    assert np.std(error / belief.noise[who]) < 1.3
    assert bc.annotator_report(fit)["spammer"].max() < 0.05


def test_suggestions_skip_known_items_and_follow_what_ratings_can_teach(crowd):
    known = DATA.gold[crowd.consensus.nlargest(10, "sd").index]
    asked = bc.suggest(bc.calibrate(crowd, known), n=5)["item"]
    assert list(asked) == list(crowd.consensus.nlargest(15, "sd").index[10:])


def test_a_linked_fit_is_saved(crowd, tmp_path):
    with pytest.warns(bc.DataWarning):
        fit = bc.calibrate(crowd, 100 - DATA.gold.iloc[:30])
    fit.save(tmp_path / "fit.nc")
    loaded = bc.load(tmp_path / "fit.nc")
    for name in ("idata", "link"):
        xr.testing.assert_identical(getattr(loaded, name), getattr(fit, name))
    assert (loaded.warnings, loaded.converged, loaded.crowd.warnings) == (fit.warnings, True, ())
    assert_frame_equal(loaded.crowd.consensus, crowd.consensus)
    assert_frame_equal(bc.suggest(az.from_netcdf(tmp_path / "fit.nc")), bc.suggest(fit))


@pytest.mark.parametrize(
    ("known", "kind"),
    [
        (100 - DATA.gold.iloc[:30], "known_contradicts_crowd"),
        (100 - DATA.gold.iloc[:30], "unanimous_overturned"),
        (DATA.gold.nsmallest(15) * 0.8, "known_unrepresentative"),
        (AGES.iloc[:2], "known_off_scale"),
    ],
)
def test_a_fit_says_unasked_that_the_labels_cannot_support_it(crowd, known, kind):
    with pytest.warns(bc.DataWarning) as caught:
        fit = bc.calibrate(crowd, known)
    message = str(bc.diagnose(fit).findings[kind])
    assert message in fit.warnings
    assert message in [str(each.message) for each in caught]
    assert f"Warning: {message}" in repr(fit)
    assert fit.converged
    assert not bc.calibrate(fit).warnings


def test_the_crowd_stage_keeps_its_own_warnings():
    with pytest.warns(bc.ConvergenceWarning):
        short = bc.MCBS().sample(DATA, draws=6, tune=1)
    fit = bc.calibrate(short)
    assert fit.warnings == fit.crowd.warnings == short.warnings
    assert not fit.converged


@pytest.mark.parametrize("scale", [(0, 5), None])
@pytest.mark.parametrize("known", [None, {1: 2.0}])
@pytest.mark.parametrize(
    "rows", [[], [(1, "a", 1.5)], [(item, who, 1.5) for item in (1, 2) for who in "ab"]], ids=len
)
def test_thin_data_gives_a_finite_consensus(rows, known, scale):
    data = annotations(
        *rows, items=[1, 2], annotators=["a"], scale=scale or (None if rows else (0, 1))
    )
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        fit = bc.aggregate(data, known)
        predicted = bc.predict(fit, data, draws=3)
    assert all(np.isfinite(each.consensus).all(axis=None) for each in (fit, predicted))


@pytest.mark.parametrize("built_first", [False, True])
def test_a_trace_that_is_built_late_is_the_same(built_first):
    data = bc.datasets.example()
    known, late, early = data.gold.iloc[:30], bc.Decoys().fit(data), bc.Decoys().fit(data)
    assert early.idata
    one, other = bc.calibrate(late, known), bc.calibrate(early, known)
    if built_first:
        assert one.idata
    assert (one.linked, one.crowd.linked, one.converged, one.predictions) == (
        True,
        False,
        True,
        None,
    )
    assert one.consensus.equals(other.consensus)
    assert bool(one.unbuilt) != built_first
    assert one.crowd.idata.identical(early.idata)
    assert one.idata.identical(other.idata)
    assert late.unbuilt
