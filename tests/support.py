"""Small builders that many tests share."""

import warnings
from dataclasses import replace
from functools import cache

import pandas as pd
import pytest
import xarray as xr

import bayescrowd as bc


def table(*rows):
    return pd.DataFrame(rows, columns=["item", "annotator", "label"])


def annotations(*rows, **keywords):
    return bc.Annotations(table(*rows), **keywords)


def draw_of(fit, chain=0, draw=0):
    return {name: each.to_numpy()[chain, draw] for name, each in fit.posterior.items()}


def with_trace(fit, **groups):
    """A copy of a fit, with some variables of its trace changed."""
    tree = fit.idata.copy(deep=True)
    for name, variables in groups.items():
        before = tree[name].to_dataset() if name in tree.children else xr.Dataset()
        tree[name] = before.assign(variables)
    return replace(fit, source=tree)


def assert_gibbs_matches_nuts(model, data, known=None):
    """Every variable's mean and spread, and the consensus, to within Monte Carlo error."""
    options = {"draws": 2500, "chains": 2, "progress": False}
    gibbs = model.sample(data, known, **options)
    with warnings.catch_warnings(action="ignore", category=bc.ConvergenceWarning):
        nuts = model.sample(data, known, sampler="nuts", target_accept=0.9, **options)
    assert (gibbs.method, nuts.method) == ("gibbs", "nuts")
    assert set(gibbs.posterior) == set(nuts.posterior)
    assert gibbs.belief.distance(nuts.belief) < 0.01
    for name, ours in gibbs.posterior.items():
        theirs, over = nuts.posterior[name], ["chain", "draw"]
        spread = theirs.std(over) + 1e-9
        assert (abs(ours.mean(over) - theirs.mean(over)) / spread).max() < 0.25, name
        assert (abs(ours.std(over) - theirs.std(over)) / spread).max() < 0.25, name


@cache
def public(name, repeats="distinct"):
    """A public data set, or a skip if it is not on disk. Tests never download one."""
    if not bc.datasets.catalogue().loc[name, "downloaded"]:
        pytest.skip(f"{name} is not on disk: run bc.datasets.load({name!r}) or set BAYESCROWD_DATA")
    with warnings.catch_warnings(action="ignore", category=bc.DataWarning):
        return bc.datasets.load(name, repeats)
