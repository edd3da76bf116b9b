import arviz as az
import numpy as np
import pytest
import xarray as xr

import bayescrowd as bc
from bayescrowd.core.belief import BeliefAverage
from bayescrowd.inference import gibbs
from bayescrowd.inference.convergence import mirrored, worst_rhat
from bayescrowd.kinds.categories.belief import ClassBelief
from bayescrowd.kinds.ratings.belief import RatingBelief

DATA = bc.datasets.example()


@pytest.fixture(scope="module")
def fit():
    return bc.IBCC().sample(DATA, draws=400, chains=3)


def test_the_seed_alone_fixes_the_draws(fit, monkeypatch):
    assert len(DATA) + fit.posterior.nbytes / 8 / (3 * 400) < gibbs.FEWEST_FOR_THREADS
    monkeypatch.setattr(gibbs, "FEWEST_FOR_THREADS", 0)
    again, other = (bc.IBCC().sample(DATA, draws=400, chains=3, seed=seed) for seed in (0, 1))
    assert again.idata.equals(fit.idata)
    assert not other.idata.posterior.equals(fit.idata.posterior)
    first, second, _ = fit.idata.posterior["prevalence"].to_numpy()
    assert not np.array_equal(first, second)


def test_keeping_fewer_variables_leaves_the_tables_alone(fit):
    lean = bc.IBCC().sample(DATA, draws=400, chains=3, keep=["prevalence"])
    assert list(lean.idata.posterior.data_vars) == ["prevalence"]
    assert lean.consensus.equals(fit.consensus)
    assert lean.annotators.equals(fit.annotators)


def test_a_short_run_says_that_it_has_not_converged():
    with pytest.warns(bc.ConvergenceWarning, match="R-hat"):
        short = bc.IBCC().sample(DATA, draws=12, tune=1)
    assert not short.converged
    assert "Warning: The chains have not converged" in repr(short)


def test_a_point_fit_says_that_it_has_not_settled(monkeypatch):
    monkeypatch.setattr("bayescrowd.inference.solver.Solver.max_sweeps", 2)
    with pytest.warns(bc.ConvergenceWarning, match="not settled"):
        assert not bc.IBCC().fit(DATA).converged


def test_the_screened_rhat_is_arviz_s(fit):
    draws = fit.posterior["confusion"].values.copy()
    draws[0, :, 3, 1, 1] += 0.1
    expected = az.rhat(az.from_dict({"posterior": {"x": draws}}))["x"].max()
    assert worst_rhat(draws) == pytest.approx(float(expected))
    assert worst_rhat(np.ones((2, 50, 3))) == 1
    assert worst_rhat(np.arange(100.0)[None]) > 1.5


def test_rhat_is_arviz_s_for_ties_unequal_spreads_and_an_odd_length():
    rng = np.random.default_rng(0)
    tied = rng.poisson([[1], [1], [2]], (3, 101))
    for draws in (tied, rng.normal(1e6, [[1], [1], [3]], (3, 101))):
        expected = az.rhat(az.from_dict({"posterior": {"x": draws}}))["x"]
        assert worst_rhat(draws) == pytest.approx(float(expected))


def test_permuted_classes_are_reported(fit):
    swapped = ClassBelief(
        probabilities=fit.belief.probabilities[:, [0, 2, 1]], prevalence=fit.belief.prevalence
    )
    assert mirrored(fit.problem, [swapped, swapped]).tolist() == [True, True]
    assert mirrored(fit.problem, [fit.belief, swapped, fit.belief]).tolist() == [False, True, False]


def test_a_reversed_scale_is_reported():
    mean = bc.Mean().fit(bc.datasets.example("ratings"))
    mirror = RatingBelief(mean=100 - mean.belief.mean, variance=mean.belief.variance, unit=1)
    assert mirrored(mean.problem, [mean.belief, mirror]).tolist() == [False, True]


def test_divergences_are_reported(fit):
    tree = fit.idata.isel(draw=slice(100))
    tree["sample_stats"] = xr.Dataset(
        {"diverging": (("chain", "draw"), np.eye(3, 100, dtype=bool))}
    )
    with pytest.warns(bc.ConvergenceWarning) as caught:
        wrapped = bc.IBCC().wrap(tree, DATA)
    assert "3 divergences" in str(caught[-1].message)
    assert str(bc.diagnose(wrapped).findings["divergences"]) == wrapped.warnings[-1]


def test_averaged_ratings_obey_the_law_of_total_variance():
    means = 1e9 + np.array([[1.0], [3.0]])
    pooled = BeliefAverage(
        RatingBelief(mean=each, variance=np.array([2.0]), unit=1) for each in means
    ).result()
    assert (pooled.mean.item(), pooled.variance.item()) == (1e9 + 2, 3.0)


@pytest.mark.parametrize("sampler", ["auto", "nuts"])
def test_draws_that_cannot_fit_are_refused_with_their_size(sampler):
    with pytest.raises(
        MemoryError, match=r"144 entries of 'confusion' would take 5,216\.0 GB.*draws="
    ):
        bc.IBCC().sample(DATA, draws=10**9, sampler=sampler)


def test_matrices_that_cannot_fit_are_refused():
    data = bc.Annotations(DATA.frame.assign(label=0), classes=range(1000), annotators=range(10**5))
    with pytest.raises(MemoryError, match="1,000 classes squared"):
        bc.IBCC().fit(data)


@pytest.mark.parametrize(
    "bad",
    [{"draws": 0}, {"chains": 1.5}, {"sampler": "gibs"}, {"keep": ["x"]}, {"seed": -1}],
    ids=str,
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        bc.IBCC().sample(DATA, **bad)
