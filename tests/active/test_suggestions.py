import arviz as az
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayescrowd as bc
from bayescrowd.active import scores, strategies

DATA, RATINGS = bc.datasets.example(), bc.datasets.example("ratings")
ENTROPY = bc.Strategy("entropy", "best")


@pytest.fixture(scope="module")
def fit():
    return bc.IBCC().fit(DATA)


@pytest.fixture(scope="module")
def rated():
    return bc.MCBS().fit(RATINGS)


def pairs(frame):
    return list(zip(frame["item"], frame["annotator"], strict=True))


def free_for(fit, item):
    frame = fit.data.frame
    return fit.annotators.drop(frame.loc[frame["item"] == item, "annotator"])


def test_the_most_uncertain_item_goes_to_the_best_free_annotator(fit, rated):
    for each, doubt, skill in ((fit, "entropy", "accuracy"), (rated, "sd", "competence")):
        asked = bc.suggest(each, 8, bc.Strategy(doubt.replace("sd", "variance"), "best"))
        assert asked["item"].tolist() == each.consensus[doubt].nlargest(8).index.tolist()
        assert asked["annotator"][0] == free_for(each, asked["item"][0])[skill].idxmax()
    assert asked["score"][0] == pytest.approx(rated.consensus["sd"].max() ** 2)


def test_by_default_a_category_goes_to_the_most_informative_annotator(fit):
    item, annotator = bc.suggest(fit, 1).loc[0, ["item", "annotator"]]
    assert item == fit.consensus["entropy"].idxmax()
    joint = fit.probabilities.loc[item].to_numpy()[:, None] * fit.belief.confusion
    apart = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
    gains = (joint * np.log(joint / apart)).sum(axis=(1, 2)) / (1 + fit.annotators["count"] / 150)
    assert annotator == gains[free_for(fit, item).index].idxmax()


def test_by_default_a_rating_goes_to_the_free_annotator_with_the_least_work(rated):
    item, annotator = bc.suggest(rated, 1).loc[0, ["item", "annotator"]]
    assert item == (rated.consensus["sd"] ** 2 / rated.consensus["count"]).idxmax()
    assert rated.annotators["count"][annotator] == free_for(rated, item)["count"].min()


@given(
    st.sampled_from([None, bc.InformationGain(), bc.Strategy("random", "random")]),
    st.integers(1, 400),
    st.integers(0, 9),
)
def test_a_batch_is_spread_and_repeats_no_pair(fit, strategy, n, seed):
    asked = bc.suggest(fit, n, strategy, seed=seed)
    assert len(set(pairs(asked)) - set(pairs(DATA.frame))) == n
    assert asked["item"].value_counts().max() == np.ceil(n / 150)
    assert asked["annotator"].value_counts().max() <= np.ceil(n / 4)
    assert asked.equals(bc.suggest(fit, n, strategy, seed=seed))


def test_the_default_gives_up_on_an_item_that_stays_ambiguous():
    split = pd.DataFrame({"item": "split", "annotator": range(40), "label": ["cat", "dog"] * 20})
    lone = pd.DataFrame({"item": "lone", "annotator": ["a01", "a15"], "label": "cat"})
    frame = pd.concat([DATA.frame, split, lone])
    fit = bc.HardItems().fit(bc.Annotations(frame), known=DATA.gold)
    assert bc.suggest(fit, 1, ENTROPY)["item"][0] == "split"
    assert bc.suggest(fit, 1)["item"][0] == "lone"


def test_availability_and_caps(fit):
    assert set(bc.suggest(fit, 20, available=["a03", "a04"])["annotator"]) == {"a03", "a04"}
    assert bc.suggest(fit, 32, max_per_annotator=2)["annotator"].value_counts().eq(2).all()
    room = (45 - fit.annotators["count"]).clip(lower=0)
    with pytest.warns(bc.DataWarning, match=f"Only {room.sum()} of the 100"):
        asked = bc.suggest(fit, 100, max_workload=45)
    assert asked["annotator"].value_counts().to_dict() == room[room > 0].to_dict()


def test_when_everything_is_labelled_it_says_so():
    full = bc.IBCC().fit(bc.datasets.simulate_categories(20, 4, 4).data)
    with pytest.warns(bc.DataWarning, match="Only 0"):
        assert bc.suggest(full).columns.tolist() == [
            "item",
            "annotator",
            "score",
            "annotator_score",
        ]


def test_new_items_come_first_and_known_ones_never():
    data = bc.Annotations(DATA.frame, items=["new"], annotators=["newcomer"])
    fit = bc.IBCC().fit(data, known=DATA.gold[:50])
    asked = bc.suggest(fit, 200, bc.Strategy("random", "least-loaded"))
    assert pairs(asked)[0] == ("new", "newcomer")
    assert set(asked["item"]) == {"new", *DATA.items[50:]}


def test_the_best_items_for_one_annotator(fit):
    asked = bc.suggest(fit, 5, annotator="a03")
    state = bc.State.of(fit.belief, fit.problem)
    gains = pd.Series(scores.information_gain(state, np.arange(150), np.full(150, 3)), DATA.items)
    done = DATA.frame.query("annotator == 'a03'")["item"]
    assert pairs(asked) == [(item, "a03") for item in gains.drop(done).nlargest(5).index]


def test_someone_never_seen_can_be_served(fit, rated):
    for each in (fit, rated):
        assert bc.suggest(each, 3, annotator="just arrived")["annotator"].eq("just arrived").all()
    with pytest.warns(bc.DataWarning, match="'a3'"):
        bc.suggest(fit, 3, available=["a3", "a04"])
    numbered = bc.IBCC().fit(bc.Annotations(DATA.frame.assign(annotator=DATA.problem().annotator)))
    with pytest.raises(ValueError, match="another type"):
        bc.suggest(numbered, annotator="3")


@pytest.mark.parametrize("most_pairs", [10**6, 300])
def test_information_gain_finds_the_best_pair_for_the_money(fit, monkeypatch, most_pairs):
    monkeypatch.setattr(strategies, "MAX_PAIRS", most_pairs)
    cost = pd.Series(1.0, DATA.annotators).mask(fit.annotators["accuracy"] > 0.75, 9.0)
    gains = {}
    for j, who in enumerate(DATA.annotators):
        joint = fit.belief.probabilities[:, :, None] * fit.belief.confusion[j]
        apart = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
        information = (joint * np.log(joint / apart)).sum(axis=(1, 2)) / cost[who]
        gains |= {(item, who): gain for item, gain in zip(DATA.items, information, strict=True)}
    gains = pd.Series(gains).drop(pairs(DATA.frame))
    asked = bc.suggest(fit, 1, bc.InformationGain(cost))
    assert pairs(asked) == [gains.idxmax()]
    assert asked["score"][0] == pytest.approx(gains.max())


def test_a_user_s_scores_are_plain_functions(fit):
    def likely_cat(state):
        return state.belief.probabilities[:, 1]

    def last_name(state, item):
        return pd.Series(range(16), state.annotators)[::-1]

    (asked,) = pairs(bc.suggest(fit, 1, bc.Strategy(likely_cat, last_name)))
    item = fit.probabilities["cat"].idxmax()
    assert asked == (item, free_for(fit, item).index[-1])
    with pytest.raises(ValueError, match="each of the 150 items"):
        bc.suggest(fit, 1, bc.Strategy(lambda state: [1, 2]))


def test_exploring_asks_a_newcomer_twice():
    fit = bc.MCBS().fit(bc.Annotations(RATINGS.frame, items=["new"], annotators=["newcomer"]))
    first, second = pairs(bc.suggest(fit, 2, bc.OCBSPlus(explore=1)))
    assert first == ("new", "newcomer")
    assert second[0] in RATINGS.items
    assert second[1] == "newcomer"
    assert "newcomer" not in set(bc.suggest(fit, 8, bc.OCBSPlus(explore=0))["annotator"])
    explored = [bc.suggest(fit, 1, bc.OCBSPlus(), seed=seed)["annotator"][0] for seed in range(200)]
    assert explored.count("newcomer") == pytest.approx(150, abs=18)


def test_a_rule_that_does_not_suit_the_model_is_an_error(fit, rated):
    votes = bc.MajorityVote().fit(DATA)
    assert len(bc.suggest(votes)) == 10
    for each, strategy, message in (
        (votes, ENTROPY, "does not tell them apart"),
        (votes, bc.InformationGain(), "does not tell them apart"),
        (rated, ENTROPY, "rule is for categories"),
        (fit, bc.OCBS(), "rule is for ratings"),
        (fit, bc.InformationGain({"a00": 1}), "no price for 'a01'"),
    ):
        with pytest.raises(ValueError, match=message):
            bc.suggest(each, strategy=strategy)
    with pytest.raises(ValueError, match="'entropy'"):
        bc.Strategy(item="entrpy")


@pytest.mark.parametrize("model", [bc.IBCC(), bc.MCBS(), bc.MajorityVote()], ids=lambda m: m.name)
def test_a_trace_is_enough(model, tmp_path):
    """Ids of mixed types, which a file holds as text, come back as they were."""
    example = bc.datasets.example(model.kind)
    frame = example.frame.astype({"item": object}).replace({"item": {"i001": 7, "i002": "007"}})
    data = bc.Annotations(frame, items=[(1, 2)], annotators=["idle"], scale=example.scale)
    fit = model.fit(data, example.gold[3:40])
    fit.save(tmp_path / "fit.nc")
    expected = bc.suggest(fit, 200, max_workload=70)
    assert {7, "007", (1, 2)} <= set(expected["item"])
    with az.from_netcdf(tmp_path / "fit.nc") as opened:
        for tree in (fit.idata, opened):
            pd.testing.assert_frame_equal(bc.suggest(tree, 200, max_workload=70), expected)


def test_a_part_of_a_trace_is_asked_about_alone():
    tree = bc.IBCC().fit(bc.datasets.example()).idata.sel(item=["i003", "i007"])
    assert set(bc.suggest(tree, 4)["item"]) == {"i003", "i007"}


def test_a_trace_with_no_belief_is_told_to_be_wrapped():
    with pytest.raises(ValueError, match="model.wrap"):
        bc.suggest(az.from_dict({"posterior": {"x": np.zeros((2, 5))}}))
