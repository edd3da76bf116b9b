"""The link for categories: its kernel against its graph, and what known items do. All simulated."""

import warnings
from dataclasses import dataclass

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import special
from support import annotations

import bayescrowd as bc
from bayescrowd.kinds.categories.link import ClassLink, kernel
from bayescrowd.kinds.categories.link.model import LEARNED

pytestmark = pytest.mark.filterwarnings("ignore::bayescrowd.errors.DataWarning")


def misled(items=600, classes=3, shared=0.6, seed=0):
    """Six annotators, who together see a share of class 0 as class 1."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=items)
    seen = np.where((truth == 0) & (rng.random(items) < shared), 1, truth)
    wrong = rng.random((items, 6)) < np.linspace(0.2, 0.6, 6)
    labels = np.where(wrong, rng.integers(classes, size=(items, 6)), seen[:, None])
    rows = ((*at, label) for at, label in np.ndenumerate(labels))
    return annotations(*rows, gold=pd.Series(truth), classes=range(classes))


def link_of(crowd, known=None):
    return crowd.problem.kind.link(crowd.data.problem(known), crowd.belief)


DATA = misled()
GOLD = DATA.gold
VOTES = bc.VoteDistribution().fit(DATA).probabilities
SUPPORT = pd.Series(VOTES.to_numpy()[GOLD.index, GOLD], GOLD.index)
EASY = GOLD[SUPPORT.nlargest(60).index]
CHOSEN = {
    "easy": EASY,
    "easy but for two": pd.concat([EASY, GOLD[SUPPORT.nsmallest(2).index]]),
    "one class": GOLD[GOLD == 2].iloc[:60],
    "one class but for four": pd.concat([GOLD[GOLD == 2].iloc[:60], GOLD[GOLD != 2].iloc[:4]]),
    "nearly omitting a class": pd.concat([GOLD[GOLD != 2].iloc[:90], GOLD[GOLD == 2].iloc[:2]]),
}


@pytest.fixture(scope="module")
def crowd():
    return bc.Decoys().fit(DATA)


@pytest.mark.parametrize(
    ("classes", "known", "has"),
    [
        (3, [], "weight"),
        (3, range(60), "matrix"),
        (3, [*GOLD.index[SUPPORT < 0.34][:40], *range(10)], "ease_selection"),
        (3, GOLD.index[GOLD != 2][:90], "class_selection"),
        (25, range(60), "trust"),
    ],
)
def test_the_kernels_density_and_gradient_are_the_graphs(classes, known, has):
    data = misled(classes=classes)
    known = data.gold.loc[pd.unique(pd.Index(known))]
    fit = bc.calibrate(bc.Decoys().fit(data), known if len(known) else None)
    link, model = fit.link_model, fit.link_model.build()
    draws = fit.link["posterior"].to_dataset()
    assert {name: draws[name].dims[2:] for name in draws} == {
        each.name: model.named_vars_to_dims[each.name] for each in model.free_RVs
    }
    assert has in draws
    regression, density = link.regression, model.compile_logp(mode="FAST_COMPILE")

    def graph(point):
        values = {n: at * regression.scales[n] for n, at in kernel.split(regression, point).items()}
        return density(values | {"weight": values["weight"] + regression.weights})

    if not len(known):
        weights = draws["weight"].values.reshape(-1, 3)
        entropy = -np.mean([density({"weight": each}) for each in weights[::4]])
        assert entropy == pytest.approx(1.5 - density({"weight": weights.mean(axis=0)}), abs=0.15)
        return
    mode = link.posterior.mode
    points = mode + np.random.default_rng(0).normal(size=(len(mode), 5))
    values, gradients = link.posterior.log_density(points)
    assert np.ptp(values - [graph(each) for each in points.T]) < 1e-7
    for step in 1e-5 * points.T:
        slopes = [(graph(at + step) - graph(at - step)) / 2 for at in (points[:, 0], mode[:, 0])]
        np.testing.assert_allclose(slopes, [gradients[:, 0] @ step, 0], atol=1e-7)
    first = {name: at.values[1, 7] for name, at in draws.items()}
    pointwise = model.compile_logp(model.observed_RVs, sum=False, mode="FAST_COMPILE")(first)[0]
    np.testing.assert_allclose(fit.link["log_likelihood"]["known_truth"][1, 7], pointwise)


def test_draws_follow_the_posterior_where_laplaces_approximation_does_not(crowd):
    link = ClassLink(DATA.problem(GOLD.iloc[:8]), crowd.belief, independent=0.0)
    regression = link.plain_regression()
    posterior = kernel.Posterior(regression._replace(scales={"weight": np.full(6, 5.0)}))
    rng = np.random.default_rng(0)
    prior = rng.standard_normal((6, 200_000))
    weights = special.softmax(posterior.log_likelihood(prior).sum(axis=0))
    mean, sd = prior @ weights, np.sqrt(np.cov(prior, aweights=weights).diagonal())
    assert (abs(posterior.mode[:, 0] - mean) / sd).max() > 0.3
    draws = posterior.draw(rng).reshape(-1, 6)
    assert (abs(draws.mean(axis=0) - mean) / sd).max() < 0.15
    np.testing.assert_allclose(draws.std(axis=0), sd, rtol=0.1)


def test_the_belief_has_the_log_odds_that_the_kernel_fitted(crowd):
    link = link_of(crowd, GOLD.iloc[:100])
    unheld = link.predictors.rows(link.problem, crowd.belief, np.arange(6))
    changes = kernel.split(link.regression, link.posterior.mode[:, 0])
    odds = unheld.log_odds(
        {name: at * link.regression.scales[name] for name, at in changes.items()}
    )
    logs = special.log_softmax(odds, axis=1)
    fitted = link.posterior.log_likelihood(link.posterior.mode)[:, 0]
    np.testing.assert_allclose(logs[range(100), GOLD.iloc[:100]], fitted)
    np.testing.assert_allclose(link.belief({}).probabilities[100:], np.exp(logs[100:]))
    # As new items, their own labels are not left out of the confusion matrices.
    again = link.predict({}, crowd.problem, crowd.belief).probabilities
    np.testing.assert_allclose(again, np.exp(logs), atol=0.01)


def test_known_items_teach_an_error_that_the_crowd_shares():
    data = misled(shared=1.0)
    known, rest = data.gold.iloc[:100], data.gold.iloc[100:]
    plain, taught = (bc.calibrate(bc.Decoys().fit(data), each) for each in (None, known))
    assert bc.evaluate(taught)["log_loss"] < 0.7 * bc.evaluate(plain, rest)["log_loss"]
    assert plain.belief.prevalence[0] < 0.15
    assert taught.belief.prevalence[0] == pytest.approx(1 / 3, abs=0.07)
    assert (taught.probabilities.to_numpy()[:100] == np.eye(3)[known]).all()
    assert taught.annotators["skill"].equals(taught.crowd.annotators["skill"])
    assert az.loo(taught.link).n_data_points == 100
    assert taught.converged


def test_new_items_and_a_stranger_go_through_the_link(crowd):
    fit = bc.calibrate(crowd, GOLD.iloc[:100])
    frame = DATA.frame[DATA.frame["item"] >= 500].astype(int)
    frame = frame[frame["annotator"] > 0]  # so that the others have new codes
    whole = bc.Annotations(frame, annotators=range(6))
    strange = bc.Annotations(frame.replace({"annotator": {5: 99}}))
    new, same, other = (
        bc.predict(fit, data, draws=5).probabilities
        for data in (bc.Annotations(frame), whole, strange)
    )
    np.testing.assert_allclose(new, same)
    gaps = [abs(new - at).mean(axis=None) for at in (other, crowd.probabilities.loc[new.index])]
    assert 0 < gaps[0] < gaps[1] / 2


@pytest.mark.parametrize("how", CHOSEN)
def test_chosen_known_items_do_no_harm_and_are_reported(crowd, how):
    fit, rest = bc.calibrate(crowd, CHOSEN[how]), GOLD.drop(CHOSEN[how].index)
    before, after = bc.evaluate(bc.calibrate(crowd), rest), bc.evaluate(fit, rest)
    assert after["accuracy"] > before["accuracy"] - 0.02
    assert after["log_loss"] < before["log_loss"] + 0.05
    assert "known_unrepresentative" in bc.diagnose(fit).findings


@pytest.mark.parametrize("seed", range(6))
def test_no_sample_is_taken_for_easy_so_far_that_the_evidence_loses_its_weight(seed):
    data = misled(seed=seed)
    gold, crowd = data.gold, bc.Decoys().fit(data)
    known = pd.concat([gold[gold != 2].iloc[:90], gold[gold == 2].iloc[:2]])
    before, after = (bc.calibrate(crowd, each) for each in (None, known))
    least = bc.evaluate(before, gold.drop(known.index))["accuracy"] - 0.02
    assert bc.evaluate(after)["accuracy"] > least


def test_known_items_balanced_by_class_do_not_inflate_a_rare_class():
    data = bc.datasets.simulate_categories(2000, 20, 3, 2, prevalence=[9, 1]).data
    crowd, known = bc.Decoys().fit(data), data.gold.groupby(data.gold).head(50)
    rest = data.gold.drop(known.index)
    before, after = (bc.evaluate(bc.calibrate(crowd, each), rest) for each in (None, known))
    assert after["accuracy"] > before["accuracy"] - 0.01
    assert after["log_loss"] < before["log_loss"]


def test_a_quota_by_class_shows_in_the_counts_alone():
    """The crowd is so noisy that its labels hardly tell a balanced sample from a random one."""
    rng = np.random.default_rng(0)
    truth = pd.Series((rng.random(2000) < 0.3).astype(int))
    labels = truth.to_numpy()[:, None] ^ (rng.random((2000, 3)) < 0.38)
    crowd = bc.Decoys().fit(annotations(*((*at, label) for at, label in np.ndenumerate(labels))))
    assert "class_selection" in link_of(crowd, truth.groupby(truth).head(50)).regression.scales
    assert "class_selection" not in link_of(crowd, truth.iloc[:100]).regression.scales


def test_the_truth_leans_to_a_rival_of_the_votes_and_not_to_a_common_class():
    rng = np.random.default_rng(0)
    truth = rng.choice(6, 3000, p=[0.75] + [0.05] * 5)
    wrong = rng.choice(6, (3000, 3), p=[0.5] + [0.1] * 5)
    labels = np.where(rng.random((3000, 3)) < 0.8, truth[:, None], wrong)
    labels = np.where((labels == 4) & (rng.random((3000, 3)) < 0.3), 5, labels)
    crowd = bc.Decoys().fit(annotations(*((*at, label) for at, label in np.ndenumerate(labels))))
    rivals = link_of(crowd).predictors.base(np.eye(6), np.full((6, 6), 1 / 6))[2]
    assert rivals[4, 5] == rivals.max() > 0.7
    assert abs(rivals[0]).max() < 0.3


def test_only_known_items_that_contradict_the_crowd_are_reported(crowd):
    with pytest.warns(bc.DataWarning, match="contradict the crowd"):
        bc.calibrate(crowd, (GOLD.iloc[:30] + 1) % 3)
    doubtful = GOLD[crowd.consensus.nsmallest(60, "confidence").index]
    for known in (doubtful, *(GOLD.sample(n, random_state=n) for n in range(5, 200, 15))):
        assert not list(link_of(crowd, known).findings())


@pytest.mark.parametrize("classes", [3, 25])
def test_the_order_of_rows_and_the_names_of_classes_do_not_matter(classes):
    data = misled(200, classes)
    frame, known = data.frame.astype(int), data.gold.iloc[:60]
    renamed = frame.assign(label=99 - frame["label"]).sample(frac=1, random_state=0)
    one = bc.calibrate(bc.IBCC().fit(data), known).probabilities
    other = bc.Annotations(renamed, classes=sorted(99 - data.classes))
    other = bc.calibrate(bc.IBCC().fit(other), 99 - known, seed=1).probabilities
    np.testing.assert_allclose(one, other.loc[one.index, 99 - one.columns], atol=1e-6)


@pytest.mark.parametrize("model", [bc.Decoys(), bc.IBCC(), bc.MajorityVote()], ids=str)
def test_ties_blank_items_and_unchosen_classes(model):
    rows = [(1, "a", "oak"), (1, "b", "elm"), (2, "a", "elm"), (2, "b", "oak")]
    fit = bc.calibrate(model.fit(annotations(*rows, classes=["oak", "elm", "ash"])))
    assert fit.consensus["tied"].all()
    assert fit.probabilities["ash"].between(0.001, 0.2).all()
    rows = [(item, who, int(item < 10)) for item in range(50) for who in "abc"]
    fit = bc.calibrate(model.fit(annotations(*rows, items=range(52))), {51: 1})
    assert fit.probabilities.loc[[50, 51], 1].tolist() == pytest.approx([0.25, 1], abs=0.06)


@pytest.mark.parametrize("items", [1, 2, 5, 10])
def test_a_few_items_keep_their_votes_and_some_doubt(items):
    rows = [(0, who, label) for who, label in zip("abc", "yyn", strict=True)]
    rows += [(item, who, "y") for item in range(1, items) for who in "abc"]
    chances = bc.calibrate(bc.Decoys().fit(annotations(*rows))).probabilities["y"]
    assert 0.55 < chances[0] < 0.9
    assert chances[1:].between(0.85, 0.999).all()


@pytest.mark.parametrize(
    ("model", "kind"),
    [(bc.Decoys(), "dependent"), (bc.IBCC(), "independent"), (bc.MajorityVote(), "votes")],
    ids=str,
)
def test_each_kind_of_crowd_model_has_its_own_weights(model, kind):
    link = link_of(model.fit(DATA))
    assert list(link.regression.weights) == [
        (1 - link.independent) * each for each in LEARNED.weights[kind]
    ]


@dataclass(frozen=True, kw_only=True)
class Mine(bc.Decoys):
    pass


def test_a_saved_fit_has_the_same_link_without_its_models_code(tmp_path):
    fit = bc.calibrate(Mine().fit(DATA), GOLD.iloc[:50])
    fit.save(tmp_path / "fit.nc")
    with warnings.catch_warnings(action="error", category=bc.DataWarning):
        loaded = bc.load(tmp_path / "fit.nc")
    assert not loaded.model.has_code
    xr.testing.assert_identical(loaded.link, fit.link)
    assert bc.calibrate(loaded, fit.known).probabilities.equals(fit.probabilities)
