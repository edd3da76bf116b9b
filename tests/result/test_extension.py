"""ArviZ on `fit.idata`, for every built-in graph and for users' own."""

from functools import cache

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr
from scipy import stats
from support import draw_of

import bayescrowd as bc
from bayescrowd.core.draws import SAMPLE_DIMS
from bayescrowd.modelling.graph_model import KERNELS

pytestmark = pytest.mark.filterwarnings("ignore::bayescrowd.errors.ConvergenceWarning")


class Guessers(bc.CategoricalModel):
    def log_response(self, crowd):
        knows = pm.Beta("knows", 3, 1, dims="annotator")[crowd.annotator, None, None]
        return pm.math.log(knows * np.eye(crowd.n_classes) + (1 - knows) / crowd.n_classes)


class Hasty(bc.RatingModel):
    def response(self, crowd):
        blur = pm.LogNormal("blur", -0.7, 0.5, dims="annotator")[crowd.annotator]
        haste = pm.Normal("haste", 0, 0.3) * crowd.covariate("seconds", standardise=True)
        return bc.Response(noise=blur * pm.math.exp(haste))


MODELS = {name: model for name, model in bc.built_in_models().items() if model.has_graph}
MODELS |= {"own categories": Guessers(), "own ratings": Hasty()}


@cache
def labels(kind):
    crowd, rng = {"expert": 1, "ordinary": 2}, np.random.default_rng(0)
    simulate = getattr(bc.datasets, f"simulate_{kind}")
    data = simulate(30, 5, 3, crowd=crowd).data
    return bc.Annotations(
        data.frame.assign(seconds=rng.lognormal(size=90)),
        gold=data.gold,
        classes=data.classes,
        scale=data.scale,
        covariates="seconds",
        item_data=pd.DataFrame({"length": rng.normal(size=30)}),
    )


def near_the_point_fit(model, data, known):
    """Draws for a graph with no kernel, without waiting for NUTS to compile."""
    solver = model.solver(data.problem(data.with_known(known)[1]))
    space, rng = solver.graph.space, np.random.default_rng(0)
    draws = [space.draw(rng.normal(solver.position, 0.1)) for _ in range(200)]
    posterior = {
        name: ((*SAMPLE_DIMS, *dims), np.reshape([d[name] for d in draws], (2, 100, *at.shape)))
        for name, (dims, at) in solver.parameters().items()
    }
    return model.wrap(xr.DataTree.from_dict({"posterior": xr.Dataset(posterior)}), data, known)


def assert_arviz_works(fit):
    assert fit.extend("log_likelihood", "posterior_predictive", "prior") is fit
    idata, name = fit.idata, next(n for n, v in fit.posterior.items() if "item" not in v.dims)
    sizes = {"annotation": 90, "item": 30, "annotator": 5}
    for group in idata.children.values():
        assert not any("_dim_" in dim for dim in group.dims), group.name
        assert all(group.sizes[dim] == sizes[dim] for dim in sizes.keys() & set(group.dims))
    for group in ("log_likelihood", "posterior_predictive", "prior_predictive"):
        assert idata[group]["label"].dims == (*SAMPLE_DIMS, "annotation")
    assert set(idata["prior"].data_vars) == set(fit.posterior)

    assert az.loo(idata).elpd == pytest.approx(bc.loo(fit).elpd, abs=0.5)
    assert az.compare({"one": idata, "other": idata})["elpd_diff"].abs().max() == 0
    assert np.isfinite(az.psense_summary(idata, var_names=name)[["prior", "likelihood"]]).all(
        axis=None
    )
    assert len(az.psense_summary(idata)) >= fit.posterior[name][0, 0].size
    az.plot_loo_pit(idata)
    az.plot_ppc_dist(idata, num_samples=3)
    az.plot_ppc_tstat(idata)
    (az.plot_ppc_rootogram if fit.data.kind == "categories" else az.plot_ppc_pit)(idata)
    az.plot_prior_posterior(idata, var_names=[name])
    plt.close("all")


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow
def test_arviz_works_on_the_extended_trace(name):
    model = MODELS[name]
    data = labels(model.kind)
    if type(model) in KERNELS:
        assert_arviz_works(model.sample(data, data.gold[:6], draws=100, chains=2))
    else:
        assert_arviz_works(near_the_point_fit(model, data, data.gold[:6]))


@pytest.mark.nuts
def test_arviz_works_on_a_trace_from_nuts():
    assert_arviz_works(Hasty().sample(labels("ratings"), draws=200, tune=300, chains=2))


def test_the_log_prior_is_the_stated_density():
    fit = bc.IBCC().sample(labels("categories"), draws=10, chains=1).extend("prior")
    log_prior, draw = fit.idata["log_prior"], draw_of(fit, 0, 3)
    assert log_prior["confusion"].dims == (*SAMPLE_DIMS, "annotator", "true_class")
    expected = stats.dirichlet.logpdf(draw["confusion"][2, 1], [1, 6, 1])
    assert log_prior["confusion"][0, 3, 2, 1] == pytest.approx(expected)
    assert fit.idata["prior"]["accuracy"].mean() == pytest.approx(0.75, abs=0.01)


def test_a_replicated_label_follows_the_distribution_that_scores_it():
    fit = bc.HardItems().sample(labels("categories"), draws=500).extend()
    replicated, observed = (
        fit.idata[g]["label"] for g in ("posterior_predictive", "observed_data")
    )
    scored = np.exp(fit.idata["log_likelihood"]["label"]).mean(SAMPLE_DIMS)
    np.testing.assert_allclose((replicated == observed).mean(SAMPLE_DIMS), scored, atol=0.04)


def test_leave_one_out_pit_is_uniform_for_a_right_model_of_ratings():
    """With the percept that saw the rating, the values would crowd the middle."""
    data = bc.datasets.simulate_ratings(200, 8, 3, crowd={"ordinary": 3, "adversary": 1}).data
    fit = bc.MCBS(tails=None).sample(data, draws=200, chains=2)
    pit = az.loo_pit(fit.extend("log_likelihood", "posterior_predictive").idata)["label"]
    assert stats.kstest(pit, "uniform").pvalue > 0.05
    assert pit.std() == pytest.approx(12**-0.5, rel=0.04)


@pytest.mark.parametrize("model", [bc.IBCC(), bc.MCBS()], ids=["categories", "ratings"])
def test_by_item_a_replicate_is_a_new_item_with_the_same_annotators(model):
    fit = model.sample(labels(model.kind), draws=200, chains=2).extend(by="item")
    assert fit.idata["log_likelihood"]["label"].dims == (*SAMPLE_DIMS, "item")
    assert az.loo(fit.idata).n_data_points == 30
    first, second, _, other = (
        fit.idata["posterior_predictive"]["label"].values.reshape(400, -1).T[:4]
    )
    assert np.corrcoef(first, second)[0, 1] > 0.3 > np.corrcoef(first, other)[0, 1]


def test_an_extended_trace_is_saved(tmp_path):
    fit = bc.OneCoin().sample(labels("categories"), draws=20, chains=2).extend()
    fit.save(tmp_path / "fit.nc")
    xr.testing.assert_identical(bc.load(tmp_path / "fit.nc").idata, fit.idata)


def test_what_cannot_be_extended_is_refused():
    data = labels("categories")
    with pytest.raises(ValueError, match="any of 'log_likelihood'.*not 'loglik'"):
        bc.IBCC().fit(data).extend("loglik")
    with pytest.raises(ValueError, match="no graph"):
        bc.MajorityVote().fit(data).extend()
    lean = bc.IBCC().sample(data, draws=20, keep=["accuracy"])
    with pytest.raises(ValueError, match="did not keep its draws of 'prevalence'"):
        lean.extend("log_likelihood")
    assert list(lean.extend("prior").idata["prior"].data_vars) == ["accuracy"]
