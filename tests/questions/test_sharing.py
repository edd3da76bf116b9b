import numpy as np
import pytest
from crowds_by_question import categories, fitted_one_by_one, linked_one_by_one, ratings
from scipy import special, stats

import bayescrowd as bc
from bayescrowd.kinds.categories.link import other_questions
from bayescrowd.modelling import pooling

SIX = list("abcdef")


def test_pooling_is_the_posterior_of_the_normal_model():
    rng = np.random.default_rng(0)
    precision = rng.gamma(2, 1, (3, 40))
    seen = rng.normal(size=40) + rng.normal(0, precision**-0.5)
    found = pooling.from_other_questions(precision, precision * seen)

    gaps, logs, means, squares = (seen - found.level).T, [], [], []
    for rho in pooling.CORRELATIONS:
        covariances = [rho + np.diag(1 - rho + 1 / each) for each in precision.T]
        pairs = list(zip(gaps, covariances, strict=True))
        logs.append(sum(stats.multivariate_normal.logpdf(y, cov=c) for y, c in pairs))
        weights = np.array([np.linalg.solve(c[1:, 1:], [rho, rho]) for c in covariances])
        means.append(np.vecdot(weights, gaps[:, 1:]))
        squares.append(1 - rho * weights.sum(axis=1) + means[-1] ** 2)
    chances = special.softmax(logs + stats.beta.logpdf(pooling.CORRELATIONS, 2, 2))
    np.testing.assert_allclose(found.shift[0], chances @ means)
    variance = np.minimum(chances @ squares - found.shift[0] ** 2, 1)
    np.testing.assert_allclose(found.variance[0], variance)


def test_one_inverse_gives_every_regression_with_its_item_left_out(monkeypatch):
    rng, held_out = np.random.default_rng(0), []
    chances = [rng.dirichlet(np.ones(size), 12) for size in (2, 3)]
    monkeypatch.setattr(other_questions, "_slope", lambda _, at, rows: held_out.append(at) or 1)
    other_questions.other_question_terms(chances, [np.arange(12)] * 2, [np.ones(12, bool)] * 2)

    y, x = (each - (each.sum(axis=0) + 1e-3) / (12 + 1e-3 * each.shape[1]) for each in chances)
    y, x = (each / (each.std(axis=0) + 0.05) for each in (y, x))
    rest, ridge = x[1:], (other_questions.PSEUDO_ITEMS + 5) * np.eye(3)
    expected = x[0] @ np.linalg.solve(rest.T @ rest + ridge, rest.T @ y[1:])
    np.testing.assert_allclose(held_out[0][0], expected)


def test_guessers_are_found_from_all_their_questions():
    data = categories(items=200, annotators=80, names=SIX, correlation=0)
    together, apart = bc.Decoys().fit(data), fitted_one_by_one(bc.Decoys(), data)
    assert bc.evaluate(together)["accuracy"] > bc.evaluate(apart)["accuracy"] + 0.02
    assert together.model == bc.Decoys()


def test_the_evidence_that_someone_guesses_adds_up_over_questions():
    fit = bc.Decoys().fit(categories(items=200, annotators=30, names=SIX, correlation=0))
    with pytest.warns(UserWarning, match="no draws"):
        flagged = bc.annotator_report(fit)["spammer"].sort_index() > 0.5
    assert flagged[:9].mean() > 0.6
    assert not flagged[9:].any()


def test_raters_are_corrected_by_all_their_questions():
    data, model = ratings(items=150, annotators=90, names=SIX, correlation=0), bc.RatingFactors()
    together, apart = model.fit(data), fitted_one_by_one(model, data)
    assert bc.evaluate(together)["rmse"] < 0.96 * bc.evaluate(apart)["rmse"]


def test_priors_given_by_name_stay_and_so_do_those_of_people_with_one_question():
    data = categories()
    rows = data.frame
    data = data.subset((rows["annotator"] != 1) | (rows["question"] == "kind"))
    priors = dict(bc.Decoys(annotators={0: (9, 1)}).fit(data).question("kind").model.annotators)
    assert priors[0] == (9, 1)
    assert set(priors) == set(range(8)) - {1}


@pytest.mark.parametrize(
    ("make", "model", "loss"),
    [(categories, bc.Decoys(), "log_loss"), (ratings, bc.RatingFactors(), "rmse")],
)
@pytest.mark.parametrize("n_known", [0, 60])
def test_the_link_gains_where_truths_go_together_and_loses_little_elsewhere(
    make, model, loss, n_known
):
    for correlation, most in ((0.9, 0.93), (0, 1.02)):
        fit = model.fit(make(items=400, labels=2, correlation=correlation))
        known = fit.data.gold.iloc[: 3 * n_known]
        together, apart = bc.calibrate(fit, known), linked_one_by_one(fit, known)
        assert bc.evaluate(together)[loss] < most * bc.evaluate(apart)[loss]


@pytest.mark.parametrize(
    ("make", "model", "score", "least"),
    [(categories, bc.Decoys(), "accuracy", 0.7), (ratings, bc.RatingFactors(), "correlation", 0.7)],
)
def test_an_unanswered_question_is_told_by_the_others(make, model, score, least):
    data = make(items=300, correlation=0.9)
    rows = data.frame
    data = data.subset((rows["item"] >= 100) | (rows["question"] != "kind"))
    fit = bc.calibrate(model.fit(data)).question("kind")
    assert bc.evaluate(fit, fit.data.gold[:100])[score] > least


@pytest.mark.parametrize(("make", "model"), [(categories, bc.IBCC()), (ratings, bc.Mean())])
def test_one_question_alone_is_fitted_as_ever(make, model):
    data = make(names=["only"])
    together, alone = (bc.calibrate(model.fit(at)) for at in (data, data.question("only")))
    assert together.consensus.xs("only", level="question").equals(alone.consensus)


def test_a_raters_own_prior_is_checked():
    for prior in ({"noise": 0}, {"spammer": 0.7, "adversary": 0.4}, {"lean": 1}, 3):
        with pytest.raises(ValueError, match="An annotator's prior is a dict"):
            bc.RatingFactors(annotators={"a": prior})
