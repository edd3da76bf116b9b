"""Ways of writing a model that must give the right answer, or a clear error."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from support import draw_of

import bayescrowd as bc

DATA = bc.datasets.example()


def one_coin(right, size):
    right = right[:, None, None]
    return pm.math.log(right * np.eye(size) + (1 - right) * (1 - np.eye(size)) / (size - 1))


class CoinMixin:
    def log_response(self, crowd):
        return one_coin(pm.Beta("coin", 6, 2, dims="annotator"), crowd.n_classes)[crowd.annotator]


class Mixed(CoinMixin, bc.IBCC):
    pass


def test_a_hook_in_a_mixin_is_the_model_that_is_fitted_and_printed():
    fit = Mixed().fit(DATA)
    np.testing.assert_allclose(fit.probabilities, bc.OneCoin().fit(DATA).probabilities, atol=1e-3)
    assert Mixed().kernel_chains(fit.problem) is None
    assert Mixed().priors() == {"prevalence": "Dirichlet(1)", "coin": "Beta(6, 2)"}


def test_a_kernel_goes_when_a_hook_changes_however_it_does():
    class Renamed(bc.IBCC):
        pass

    assert Renamed().kernel_solver(DATA.problem()) is not None
    model = Renamed()
    object.__setattr__(model, "class_prior", lambda crowd: np.ones(3) / 3)
    assert model.kernel_solver(DATA.problem()) is None
    Renamed.log_response = CoinMixin.log_response
    assert Renamed().kernel_solver(DATA.problem()) is None


def with_hooks(**hooks):
    methods = {name: lambda self, crowd, hook=hook: hook(crowd) for name, hook in hooks.items()}
    return type("Own", (CoinMixin, bc.CategoricalModel), methods)()


def skill(crowd):
    return pm.Normal("skill", dims="annotator")[crowd.annotator, None, None]


@pytest.mark.parametrize(
    ("hooks", "message"),
    [
        ({"log_response": lambda c: skill(c) * np.eye(3)}, "If they are logits"),
        # Right at the initial point, and nowhere else.
        ({"log_response": lambda c: skill(c) * np.eye(3) - np.log(3)}, "do not sum to 1"),
        ({"log_response": lambda c: pm.math.softmax(skill(c) * np.eye(3), -1)}, "pm.math.log"),
        ({"log_response": lambda c: pm.math.log_softmax(skill(c) + np.tri(3), 1)}, "last axis"),
        ({"log_response": lambda c: one_coin(pm.Beta("p", 3, 1, dims="item"), 3)}, "crowd.item"),
        ({"class_prior": lambda c: pm.Normal("logit", dims="class")}, "class_prior must.*softmax"),
        ({"class_prior": lambda c: np.ones((7, 3)) / 3}, r"\(item, class\).*\(7, 3\)"),
        ({"class_prior": lambda c: None}, "class_prior must return"),
    ],
)
def test_a_hook_that_does_not_return_probabilities_is_refused_when_built(hooks, message):
    with pytest.raises(ValueError, match=message):
        with_hooks(**hooks).build(DATA)


def test_noise_by_item_is_not_taken_for_noise_by_annotator():
    class ByItem(bc.RatingModel):
        def response(self, crowd):
            return bc.Response(noise=pm.LogNormal("blur", dims="item"))

    with pytest.raises(ValueError, match="by crowd.item"):
        ByItem().build(bc.datasets.simulate_ratings(6, 6, 3).data)


class PooledRows(bc.CategoricalModel):
    def log_response(self, crowd):
        dims = ("annotator", "true_class", "given_class")
        shared = pm.Dirichlet("shared", 1 + 2 * np.eye(crowd.n_classes), dims=dims[1:])
        rows = pm.Dirichlet("confusion", pm.Pareto("scale", 1.5, 1) * shared, dims=dims)
        return pm.math.log(rows)[crowd.annotator]


class NonCentred(bc.CategoricalModel):
    def log_response(self, crowd):
        spread = pm.HalfNormal("scale", 1) * pm.Normal("z", dims="annotator")
        right = pm.math.sigmoid(pm.Normal("mean", 1, 1) + spread)
        return one_coin(right, crowd.n_classes)[crowd.annotator]


class Centred(bc.CategoricalModel):
    def log_response(self, crowd):
        logit = pm.Normal(
            "logit", pm.Normal("mean", 1, 1), pm.HalfNormal("scale", 1), dims="annotator"
        )
        return one_coin(pm.math.sigmoid(logit), crowd.n_classes)[crowd.annotator]


class PooledBias(bc.RatingModel):
    def response(self, crowd):
        lean = pm.Normal("lean", 0, pm.HalfNormal("scale_of_lean", 1), dims="annotator")
        return bc.Response(intercept=lean, noise=pm.LogNormal("blur", -0.7, 0.7))


PANEL = bc.datasets.simulate_categories(50, 7, 7, crowd={"ordinary": 1}).data
RATINGS = bc.datasets.simulate_ratings(60, 12, 3, crowd={"ordinary": 1}).data


@pytest.mark.nuts
@pytest.mark.filterwarnings("ignore:NUTS had")
@pytest.mark.parametrize(
    ("model", "data", "scale"),
    [
        (PooledRows(), PANEL, "scale"),
        (NonCentred(), DATA, "scale"),
        (PooledBias(), RATINGS, "scale_of_lean"),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_a_hierarchical_point_fit_is_near_nuts(model, data, scale):
    point = model.fit(data)
    sampled = model.sample(data, draws=1500, tune=500, chains=2, target_accept=0.9)
    assert 0.5 < draw_of(point)[scale] / sampled.posterior[scale].mean() < 2
    assert point.belief.distance(sampled.belief) < 0.04
    metric = point.problem.kind.recovery_metric
    assert bc.evaluate(point)[metric] == pytest.approx(bc.evaluate(sampled)[metric], abs=0.0201)


def test_the_pooling_scale_is_recovered_however_it_is_parameterised():
    rng = np.random.default_rng(0)
    logit, truth = rng.normal(1, 0.8, 40), rng.integers(2, size=60)
    item, who = np.divmod(np.arange(2400), 40)
    label = truth[item] == (rng.logistic(size=2400) < logit[who])
    data = bc.Annotations(pd.DataFrame({"item": item, "annotator": who, "label": label}))
    one, other = (draw_of(model.fit(data))["scale"] for model in (Centred(), NonCentred()))
    assert one == pytest.approx(logit.std(), rel=0.15)
    assert one == pytest.approx(other, rel=0.03)


@pytest.mark.slow
def test_replays_and_campaigns_use_that_fit(tmp_path):
    run = bc.ReplayRun(PANEL, PooledRows(), start=6)
    run.advance(345)
    campaign = bc.Campaign(
        tmp_path / "job.db", PANEL.items, PANEL.annotators, PANEL.classes, model=PooledRows()
    )
    campaign.tell_many(run.fit.data)
    for fit in (run.fit, campaign.fit):
        assert 10 < draw_of(fit)["scale"] < 200
        assert (
            bc.evaluate(fit, PANEL.gold)["accuracy"]
            >= bc.evaluate(bc.MajorityVote().fit(PANEL))["accuracy"] - 0.02
        )


def test_printing_shows_the_graph_s_own_numbers():
    assert str(PooledRows()).splitlines() == [
        "PooledRows, with 3 classes",
        "  prevalence ~ Dirichlet(1)",
        "  shared ~ Dirichlet([[3, 1, 1], [1, 3, 1], [1, 1, 3]])",
        "  scale ~ Pareto(1.5, 1)",
        "  confusion ~ Dirichlet(scale * shared)",
    ]
    assert Centred().priors()["logit"] == "Normal(mean, scale)"
    assert Centred().priors()["scale"] == "HalfNormal(1)"
    priors = bc.MCBS(precision_rate=0.5, annotators={"x": {"adversary": 0.4}}).priors()
    assert (priors["standard_precision"], priors["adversary['x']"]) == (
        "Gamma(3, 0.5)",
        "Bernoulli(0.4)",
    )
    assert bc.HardItems().priors()["strength"] == "TruncatedExponential(0.2, 3, inf)"
    assert (
        bc.GLAD().priors(bc.datasets.simulate_categories(classes=2).data)["ability"]
        == "Normal(1, 1)"
    )


def test_a_model_that_needs_its_own_ids_still_prints():
    model = with_hooks(class_prior=lambda crowd: crowd.items.get_loc("i007"))
    assert "model.priors(data)" in str(model)


@pytest.mark.parametrize("name", bc.built_in_models())
def test_every_built_in_model_prints_each_free_variable(name):
    model = bc.built_in_models()[name]
    assert (" ~ " in str(model)) == model.has_graph
