"""What users see of M-CBS. `test_mcbs_inference` holds its kernels to independent answers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import annotations, public

import bayescrowd as bc
from bayescrowd.datasets import simulate_ratings
from bayescrowd.kinds.ratings.conversion import competence

AFFECT = [f"affect-{e}" for e in ("anger", "disgust", "fear", "joy", "sadness", "surprise")]
SHORT = {"draws": 300, "chains": 2, "tune": 50, "keep": ["truth"]}
both = pytest.mark.parametrize("model", [bc.MCBS(), bc.MCBS.paper()], ids=["default", "paper"])


def share_of_the_mean(fit):
    return bc.evaluate(fit)["mae"] / bc.evaluate(bc.Mean().fit(fit.data, fit.known))["mae"]


def relabelled(data, change):
    frame = data.frame.assign(label=change(data.frame))
    return bc.Annotations(frame, gold=data.gold, scale=data.scale)


@pytest.fixture(scope="module")
def mixed():
    return simulate_ratings(seed=1).data


def test_recovers_simulated_annotators_in_the_users_units():
    crowd = {"biased": 5, "ordinary": 3, "adversary": 2}
    simulation = simulate_ratings(3000, crowd=crowd)
    data, people = simulation.data, simulation.annotators
    fit = bc.MCBS(tails=None).fit(data, data.gold[:600])
    np.testing.assert_allclose(fit.belief.slope, people["slope"], atol=0.1)
    np.testing.assert_allclose(fit.belief.noise, people["noise"], rtol=0.15)
    at_middle = fit.belief.intercept + 50 * fit.belief.slope
    np.testing.assert_allclose(at_middle, 50 + people["offset"], atol=1.5)
    table, honest = fit.annotators, people["slope"] > 0
    assert ((table["adversary"] < 0.5) == honest).all()
    assert (table["bias"] - people["offset"])[honest].std() < 1
    np.testing.assert_allclose(
        table["precision"], (table["scale"] / people["noise"]) ** 2, rtol=0.3
    )


@pytest.mark.parametrize(
    ("crowd", "most"),
    [
        ({"ordinary": 1}, 1.0),
        ({"expert": 1, "ordinary": 4}, 0.85),
        ({"biased": 1}, 0.85),
        ({"spammer": 3, "ordinary": 7}, 0.75),
        ({"adversary": 4, "ordinary": 6}, 0.4),
    ],
)
def test_beats_the_mean_on_simulated_crowds(crowd, most):
    sets = [simulate_ratings(crowd=crowd, seed=seed).data for seed in range(5)]
    assert np.mean([share_of_the_mean(bc.MCBS().fit(data)) for data in sets]) < most


def test_heavy_tails_discount_wild_answers():
    rng = np.random.default_rng(0)
    data = relabelled(
        simulate_ratings(600, crowd={"expert": 1}).data,
        lambda f: f["label"].where(rng.random(len(f)) > 0.05, rng.uniform(0, 100, len(f))),
    )
    errors = [bc.evaluate(bc.MCBS(tails=tails).fit(data))["mae"] for tails in (4, 16, None)]
    assert errors[0] < errors[1] < 0.8 * errors[2]


def test_one_slip_of_the_keyboard_moves_little(mixed):
    frame = mixed.frame.copy()
    frame.loc[0, "label"] = 5e6
    slipped = bc.MCBS().fit(bc.Annotations(frame, gold=mixed.gold))
    assert bc.evaluate(slipped)["mae"] < 1.15 * bc.evaluate(bc.MCBS().fit(mixed))["mae"]


@pytest.mark.parametrize("answer", [50.0, 100.0])
def test_someone_who_always_gives_one_answer_neither_drags_the_crowd_nor_ranks_first(answer):
    data = relabelled(
        simulate_ratings(4000, crowd={"ordinary": 1}).data,
        lambda f: f["label"].where(f["annotator"] != "a00", answer),
    )
    fit = bc.MCBS().fit(data)
    assert abs((fit.consensus["mean"] - data.gold).mean()) < 1
    assert fit.annotators["competence"].idxmin() == "a00"


def test_adversaries_reflect_about_the_scale_and_not_about_skewed_ratings():
    low = simulate_ratings(300, 60, scale=(0, 40), crowd={"ordinary": 1}).data
    frame = low.frame.copy()
    frame["label"] = frame["label"].where(frame["annotator"] >= "a10", 100 - frame["label"])
    fit = bc.MCBS().fit(bc.Annotations(frame, gold=low.gold, scale=(0, 100)))
    assert bc.evaluate(fit)["mae"] < 1.2 * bc.evaluate(bc.Mean().fit(low))["mae"]


# Ways in which the obvious code goes wrong without an error.


def test_a_loose_scale_prior_does_not_let_the_published_truth_run_away(mixed):
    for fit in bc.MCBS.paper(40).fit(mixed), bc.MCBS.paper(40).sample(mixed, **SHORT):
        assert fit.posterior["truth"].values.min() >= 0
        assert fit.posterior["truth"].values.max() <= 100
        assert bc.evaluate(fit)["mae"] < 20


@both
def test_the_fit_does_not_stay_at_the_middle_of_the_scale(model, mixed):
    assert model.fit(mixed).consensus["mean"].std() == pytest.approx(mixed.gold.std(), rel=0.2)


@both
def test_no_chain_is_mirrored(model):
    data = simulate_ratings(40, 10, crowd={"adversary": 4, "ordinary": 6}).data
    fit = model.sample(data, **SHORT | {"chains": 16, "draws": 150})
    for chain in fit.posterior["truth"].values.mean(axis=1):
        assert np.corrcoef(chain, data.gold)[0, 1] > 0.9


@both
def test_busy_adversaries_do_not_outvote_the_honest_majority(model):
    rng = np.random.default_rng(0)
    truth = rng.uniform(20, 80, 120)
    rows = [(i, f"h{i % 6}", x + rng.normal(0, 3)) for i, x in enumerate(truth)]
    rows += [(i, a, 100 - x + rng.normal(0, 3)) for i, x in enumerate(truth) for a in "yz"]
    fit = model.fit(annotations(*rows, scale=(0, 100)))
    assert np.abs(fit.consensus["mean"] - truth).mean() < 3
    assert fit.annotators.index[fit.annotators["adversary"] > 0.5].tolist() == ["y", "z"]


def test_the_default_holds_the_average_annotator_at_scale_one_and_no_bias():
    truth = np.linspace(1, 9, 30)
    fit = bc.MCBS().fit(annotations(*[(i, a, x) for i, x in enumerate(truth) for a in "xyz"]))
    np.testing.assert_allclose(fit.consensus["mean"], truth, atol=0.01)


def test_the_published_item_precision_and_mean_are_equations_6_and_12(mixed):
    fit = bc.MCBS.paper().fit(mixed)
    rows = mixed.frame.join(fit.annotators, on="annotator")
    told = ((1 - 2 * rows["adversary"]) * (rows["label"] - 50) - rows["bias"]) / rows["scale"]
    total = rows.groupby("item")["precision"].sum()
    mean = 50 + (told * rows["precision"]).groupby(rows["item"]).sum() / total
    np.testing.assert_allclose(1 / fit.belief.variance, total)
    np.testing.assert_allclose(fit.belief.mean, mean.clip(0, 100))
    assert fit.belief.unit == pytest.approx(100 / 6)


@pytest.mark.parametrize(("scale", "bias"), [(1, 0), (0.7, 0.5), (1.6, -1), (1, 7)])
def test_competence_is_the_path_integral_of_equation_7(scale, bias):
    truth, step = np.linspace(-3, 3, 60_001, retstep=True)
    inside = np.abs(scale * (truth + bias)) <= 3
    peak = np.sqrt(2.5 / (2 * np.pi)) / scale
    integral = inside.sum() * step * np.hypot(1, scale) * peak
    assert competence(scale, scale * bias, 2.5) == pytest.approx(integral, abs=1e-3)


# Known items


@both
def test_known_items_are_held_exactly(model, mixed):
    known = mixed.gold[:10]
    for fit in model.fit(mixed, known), model.sample(mixed, known, **SHORT):
        table = fit.consensus.loc[known.index]
        assert (table["sd"] == 0).all()
        assert table[["mean", "lower", "upper"]].eq(known, axis=0).all(axis=None)


@pytest.mark.parametrize(("shift", "stretch"), [(5, 1), (3e4, 900), (0, 1e-3), (100, -1)])
def test_known_items_teach_what_the_whole_crowd_shares(shift, stretch):
    data = simulate_ratings(600, crowd={"ordinary": 1}).data
    gold = shift + stretch * (data.gold + np.random.default_rng(0).normal(0, 6, 600))
    assert bc.evaluate(bc.MCBS().fit(data), gold)["coverage"] < 0.7
    for fit in bc.MCBS().fit(data, gold[:120]), bc.MCBS().sample(data, gold[:120], **SHORT):
        scores = bc.evaluate(fit, gold)
        assert 0.85 < scores["coverage"] < 0.95
        assert scores["mae"] < 6.2 * abs(stretch)
        assert fit.belief.shared_variance**0.5 == pytest.approx(6 * abs(stretch), rel=0.25)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_known_items_do_little_harm(count, mixed):
    chosen = [mixed.gold.sample(count, random_state=seed) for seed in range(10)]
    errors = [bc.evaluate(bc.MCBS().fit(mixed, known))["mae"] for known in chosen]
    assert np.mean(errors) < 1.1 * bc.evaluate(bc.MCBS().fit(mixed))["mae"]


def test_another_scale_needs_enough_known_items_and_the_default_model(mixed):
    ages = 500 + 10 * mixed.gold
    with pytest.warns(bc.DataWarning, match="at least 5"):
        bc.MCBS().fit(mixed, ages[:2])
    with pytest.raises(ValueError, match=r"Use bc.MCBS\(\)"):
        bc.MCBS.paper().fit(mixed, ages[:50])


# Settings


def test_a_trusted_annotator_sets_the_scale():
    rng = np.random.default_rng(0)
    truth = rng.uniform(30, 60, 100)
    leans = {"a1": 0, "a2": 10, "a3": 10, "a4": 10}
    rows = [(i, a, x + leans[a] + rng.normal()) for i, x in enumerate(truth) for a in leans]
    trusting = bc.MCBS(annotators={"a1": {"bias_sd": 0.001, "adversary": 0}})
    for model, lean in (bc.MCBS(), 7.5), (trusting, 0):
        mean = model.fit(annotations(*rows)).consensus["mean"]
        assert (mean - truth).mean() == pytest.approx(lean, abs=0.5)
    assert "'a1'" in str(trusting)
    assert hash(trusting) == hash(replace(trusting))


@pytest.mark.parametrize(
    "settings",
    [
        {"bias_sd": 0},
        {"bias_sd": [1, 2]},
        {"scale_strength": None},
        {"adversary": 1},
        {"tails": -1},
        {"published": True},
        {"annotators": {"a1": 3}},
        {"annotators": {"a1": {"tails": 3}}},
        {"annotators": {"a1": {"bias_sd": -1}}},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=r"bias_sd|scale_strength|adversary|tails|published"):
        bc.MCBS(**settings)


def test_a_prior_for_a_stranger_is_refused(mixed):
    with pytest.raises(ValueError, match="'nobody'"):
        bc.MCBS(annotators={"nobody": {"bias_sd": 1}}).fit(mixed)


# Thin data and invariances

THIN = {
    "no rating": [],
    "one rating": [(0, "a", 3.5)],
    "one annotator": [(i, "a", i + 1.0) for i in range(8)],
    "one item": [(0, name, 1.0 + at) for at, name in enumerate("abc")],
    "all equal": [(i, name, 5.0) for i in range(8) for name in "abc"],
}


@both
@pytest.mark.filterwarnings("ignore::bayescrowd.DataWarning", "ignore:.*R-hat", "ignore:.*mirror")
@pytest.mark.parametrize("known", [None, {8: 4.0}])
@pytest.mark.parametrize("case", THIN)
def test_thin_data_gives_finite_results(model, case, known):
    data = annotations(*THIN[case], items=range(10), annotators=list("abcd"), scale=(0, 10))
    for fit in model.fit(data, known), model.sample(data, known, draws=60, chains=1, tune=20):
        assert np.isfinite(fit.annotators).all(axis=None)
        assert np.isfinite(fit.consensus).all(axis=None)
        assert fit.consensus["mean"].between(0, 10).all()
    point = model.fit(data, known).consensus["sd"]
    assert point[9] == point.max() > 0


@both
@given(seed=st.integers(0, 99), shift=st.floats(-1e6, 1e6), stretch=st.floats(0.01, 1e4))
def test_order_names_and_units_do_not_matter(model, seed, shift, stretch):
    frame = simulate_ratings(30, 6, 4, seed=seed).data.frame
    other = frame.sample(frac=1, random_state=seed).assign(
        annotator=lambda f: f["annotator"].map(lambda name: -int(name[1:])),
        label=lambda f: shift + stretch * f["label"],
    )
    first, second = (model.fit(bc.Annotations(each)).consensus for each in (frame, other))
    pd.testing.assert_series_equal(
        (second["mean"].loc[first.index] - shift) / stretch, first["mean"], atol=0.01
    )


# Public data


def test_the_published_setting_gives_its_known_figures():
    def share(name):
        return share_of_the_mean(bc.MCBS.paper().fit(public(name)))

    assert np.mean([share(name) for name in AFFECT]) == pytest.approx(0.97, abs=0.01)
    assert share("movie-reviews") == pytest.approx(0.94, abs=0.01)


def test_the_default_beats_the_mean_on_public_data():
    assert np.mean([share_of_the_mean(bc.MCBS().fit(public(name))) for name in AFFECT]) <= 1
    assert share_of_the_mean(bc.MCBS().fit(public("movie-reviews"))) <= 0.75


@pytest.mark.parametrize(("name", "most"), [("affect-anger", 0.9), ("movie-reviews", 0.75)])
def test_sampling_converges_on_public_data(name, most):
    fit = bc.MCBS().sample(public(name))
    assert fit.converged
    assert share_of_the_mean(fit) <= most


def test_a_fifth_of_gold_gives_honest_intervals_on_public_data():
    fits = [
        bc.MCBS().fit(data, data.gold.sample(frac=0.2, random_state=seed))
        for data in map(public, [*AFFECT, "movie-reviews"])
        for seed in range(5)
    ]
    assert 0.85 <= np.mean([bc.evaluate(fit)["coverage"] for fit in fits]) <= 0.95
