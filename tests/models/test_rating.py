"""A user's own rating model, against the closed forms that Normal noise allows."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats
from scipy.optimize import minimize
from support import draw_of

import bayescrowd as bc
from bayescrowd.datasets import simulate_ratings


class Tilted(bc.RatingModel):
    def percept_prior(self, crowd):
        return 0.0, 0.8

    def response(self, crowd):
        tilt = pm.Normal("tilt", 1, 1, dims="annotator")
        return bc.Response(slope=tilt, intercept=0.1, noise=pm.LogNormal("blur", -1, 1))


@pytest.fixture(scope="module")
def fit():
    return Tilted().fit(simulate_ratings(40, 4, 3, crowd={"ordinary": 3, "adversary": 1}).data)


def joint(problem, tilt, blur):
    """The mean and covariance of all the ratings, and each one's covariance with its truth."""
    centre, spread, _ = Tilted().units(problem)
    slope, same = tilt[problem.annotator], problem.item[:, None] == problem.item
    covariance = 0.64 * same * np.outer(slope, slope) + blur**2 * np.eye(len(slope))
    mean = np.full(len(slope), centre + 0.1 * spread)
    return mean, spread**2 * covariance, spread**2 * 0.64 * slope


def test_the_fit_is_the_mode_with_the_percepts_integrated_out(fit):
    def cost(at):
        mean, covariance, _ = joint(fit.problem, at[:4], np.exp(at[4]))
        likelihood = stats.multivariate_normal.logpdf(fit.problem.label, mean, covariance)
        return -likelihood - stats.norm.logpdf(at, [1, 1, 1, 1, -1]).sum()

    draw = draw_of(fit)
    expected = minimize(cost, [1, 1, 1, 1, -1]).x
    np.testing.assert_allclose([*draw["tilt"], np.log(draw["blur"])], expected, atol=1e-3)
    assert bc.evaluate(fit)["correlation"] > 0.9
    np.testing.assert_array_equal(fit.annotators["adversary"], fit.annotators["tilt"] < 0)


def test_beliefs_and_log_likelihoods_are_the_closed_forms_in_the_users_units(fit):
    problem, draw = fit.problem, draw_of(fit)
    mean, covariance, with_truth = joint(problem, draw["tilt"], draw["blur"])
    precision, error = np.linalg.inv(covariance), problem.label - mean
    shift = np.bincount(problem.item, with_truth * (precision @ error))
    np.testing.assert_allclose(fit.belief.mean, problem.label.mean() + shift)

    graph = Tilted().graph(problem)
    found = graph.evaluator(graph.log_likelihood)(draw | {"percept": draw["percept"] + 1})
    left_out = precision.diagonal()
    expected = stats.norm.logpdf(precision @ error / left_out, scale=left_out**-0.5)
    np.testing.assert_allclose(found["annotation"], expected, atol=2e-3)
    rows = problem.item == 0
    first = stats.multivariate_normal.logpdf(error[rows], cov=covariance[rows][:, rows])
    assert found["item"][0] == pytest.approx(first, abs=2e-3)


def test_a_solver_grows_from_nothing_and_updates_one_item_exactly(fit):
    problem = fit.problem
    columns = problem.item, problem.annotator, problem.label
    solver = Tilted().solver(problem.with_labels(*(each[:0] for each in columns)))
    assert np.isfinite(solver.belief.variance).all()
    solver.solve(problem.with_labels(*(each[:-3] for each in columns)))
    for count in 1, 2, 3:
        solver.update_item(39, problem.annotator[-3:][:count], problem.label[-3:][:count])
    assert solver.belief.mean[39] == pytest.approx(fit.belief.mean[39], abs=1)
    assert solver.belief.variance[39] == pytest.approx(fit.belief.variance[39], rel=0.1)
    assert solver.solve(problem)
    np.testing.assert_allclose(solver.belief.mean, fit.belief.mean, atol=0.01)


def test_known_items_teach_another_scale(fit):
    ages = 300 + 4 * fit.data.gold
    taught = Tilted().fit(fit.data, ages[:12])
    assert bc.evaluate(taught, ages)["mae"] < 4 * 1.3 * bc.evaluate(fit)["mae"]
    assert taught.consensus["mean"][:12].tolist() == ages[:12].tolist()
    assert not taught.consensus["sd"][:12].any()


@pytest.mark.parametrize("answer", [0.5, bc.Response(noise=np.ones(7))])
def test_a_wrong_response_is_explained(fit, answer):
    class Wrong(bc.RatingModel):
        def response(self, crowd):
            return answer

    with pytest.raises(ValueError, match=r"Wrong.response must return bc.Response"):
        Wrong().build(fit.data)
