import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from support import public

import bayescrowd as bc

DATA, RATINGS = bc.datasets.example(), bc.datasets.example("ratings")
SETUPS = [
    (DATA, None, None),
    (DATA, bc.IBCC(), bc.InformationGain()),
    (DATA, bc.CBCC(), bc.Strategy("entropy", "max-diagonal")),
    (DATA, bc.OneCoin(), bc.Strategy("fewest", "best")),
    (DATA, bc.MajorityVote(), bc.Strategy("random", "random")),
    (RATINGS, None, bc.InformationGain()),
    (RATINGS, bc.MCBS.paper(), bc.OCBS()),
    (RATINGS, bc.MCBS(), bc.OCBSPlus()),
    (RATINGS, bc.Mean(), None),
]
over_setups = pytest.mark.parametrize(
    ("data", "model", "strategy"), SETUPS, ids=lambda each: getattr(each, "name", "default")
)


def played(data, model, strategy, to, **options):
    run = bc.ReplayRun(data, model, strategy, **options)
    run.advance(to)
    return run


def estimates(fit):
    return fit.probabilities if fit.data.kind == "categories" else fit.consensus["mean"] / 20


@over_setups
def test_neither_gold_nor_unasked_labels_are_seen(data, model, strategy):
    run, frame = played(data, model, strategy, 320), data.frame
    asked = frame.merge(run.history, how="left", indicator=True)["_merge"] == "both"
    assert asked.sum() == 320
    noise = np.random.default_rng(0).permutation(frame["label"])
    noise = noise if data.kind == "categories" else noise / 3
    changed = bc.Annotations(
        frame.assign(label=frame["label"].where(asked, noise)),
        gold=data.gold[::-1].set_axis(data.items),
        scale=data.scale,
    )
    other = played(changed, model, strategy, 320)
    pd.testing.assert_frame_equal(other.history, run.history)
    pd.testing.assert_frame_equal(other.fit.consensus, run.fit.consensus)


def with_a_stray_class(row):
    labels = DATA.frame["label"].astype(str)
    return bc.Annotations(DATA.frame.assign(label=labels.mask(labels.index == row, "eel")))


def test_stated_classes_are_all_that_a_replay_is_told_of_the_labels_to_come():
    classes = [*DATA.classes, "eel"]
    run = played(DATA, None, None, 320, classes=classes)
    asked = DATA.frame.merge(run.history, how="left", indicator=True)["_merge"] == "both"
    changed = with_a_stray_class(asked.idxmin())
    other = played(changed, None, None, 320, classes=classes)
    assert other.classes.tolist() == classes
    assert other.history.astype(str).equals(run.history.astype(str))
    with pytest.warns(bc.DataWarning, match="'eel'.*classes="):
        bc.ReplayRun(changed)
    with pytest.raises(ValueError, match="'eel', which classes= lacks"):
        bc.ReplayRun(changed, classes=DATA.classes)


@pytest.mark.parametrize("name", ["ws-cf", "zc-in"])
def test_stopping_at_any_label_gives_nearly_a_fresh_fit_s_consensus(name):
    data = public(name)
    run = bc.ReplayRun(data)
    for per_item in (1.37, 1.71, 2.03):
        run.advance(int(per_item * len(data.items)))
        fit = run.fit
        fresh = bc.calibrate(run.model.fit(fit.data))
        assert (fit.consensus["label"] != fresh.consensus["label"]).mean() < 0.03


def test_a_thin_crowd_s_last_label_changes_few_answers():
    data = bc.datasets.simulate_categories(90, 31, 2, classes=6).data
    run = played(data, None, None, len(data) - 1)
    before = run.fit.consensus["label"]
    run.step()
    assert (run.fit.consensus["label"] != before).sum() <= 3


@over_setups
def test_incremental_updates_keep_up_with_a_fresh_fit(data, model, strategy):
    run = bc.ReplayRun(data, model, strategy)
    # A run refits on its very last label, so this one stops short of that.
    for labels in (len(data) * 4 // 5 + 1, len(data) - 1):
        run.advance(labels - 30)
        stale = estimates(run.fit)
        run.advance(labels)
        fit = run.fit
        fresh = run.model.fit(fit.data)
        fresh = estimates(bc.calibrate(fresh) if run.linked else fresh)
        gap, stale_gap = (
            np.abs(each - fresh).to_numpy().mean() for each in (estimates(fit), stale)
        )
        assert len(fit.data) == labels
        assert gap < min(0.01, 0.7 * stale_gap)


def test_curves_count_the_starting_labels():
    result = bc.replay(DATA, bc.IBCC(), runs=3, budget=451)
    assert result["accuracy"].dims == ("run", "annotations")
    assert result["annotations"].values[[0, -1]].tolist() == [150, 451]
    assert result["cost"].values.tolist() == [451] * 3
    run = played(DATA, bc.IBCC(), None, 300, run=2)
    assert run.history["item"][:150].is_unique
    for name, value in bc.evaluate(run.fit).items():
        assert result[name].sel(run=2, annotations=300) == pytest.approx(value)


def test_the_seed_alone_fixes_a_replay():
    first, again, other = (bc.replay(DATA, runs=2, budget=250, seed=seed) for seed in (0, 0, 1))
    xr.testing.assert_identical(first, again)
    assert not first.equals(other)
    assert not np.array_equal(*first["log_loss"].values)
    coarse = bc.replay(DATA, runs=2, budget=250, every=50)
    xr.testing.assert_equal(coarse, first.sel(annotations=[150, 200, 250]))


def test_a_stopping_rule_ends_a_run_when_every_item_is_settled_or_spent():
    run = played(DATA, bc.IBCC(), None, 750, stop=bc.MinConfidence(0.9))
    table = run.fit.consensus
    assert run.labels < 600
    assert ((table["confidence"] >= 0.9) | (table["count"] == 5)).all()
    result = bc.replay(DATA, bc.IBCC(), runs=3, stop=bc.MinConfidence(0.9))
    assert result["labels"][0] == run.labels
    assert result["accuracy"][0, -1] == bc.evaluate(run.fit)["accuracy"]


def test_costs_are_added_up_and_steer_information_gain():
    cost = pd.Series(np.where(np.arange(16) < 8, 1.0, 10.0), DATA.annotators)
    thrifty = played(DATA, bc.IBCC(), bc.InformationGain(cost), 300)
    careless = played(DATA, bc.IBCC(), bc.Strategy(), 300, cost=cost)
    assert thrifty.cost == thrifty.history["annotator"].map(cost).sum()
    assert thrifty.cost < 0.75 * careless.cost


def test_known_items_are_not_asked_about():
    run = played(DATA, bc.IBCC(), None, 750, known=DATA.gold[:30], start=0)
    assert set(run.history["item"]) == set(DATA.items[30:])


def test_ocbs_plus_labels_every_item_before_it_returns_to_one():
    history = played(RATINGS, bc.MCBS.paper(), bc.OCBSPlus(), 116).history
    assert history["item"].nunique() == 100
    assert history["annotator"].nunique() == 16


def test_suppression_evens_out_the_workload():
    largest = [
        bc.replay(RATINGS, bc.MCBS.paper(), bc.OCBS(phi), runs=3, budget=280)["max_workload"].mean()
        for phi in (0, 50)
    ]
    assert largest[1] < largest[0] - 5


@pytest.mark.parametrize("seed", range(3))
def test_the_starting_subset_meets_kara_s_conditions(seed):
    frame = bc.starting_subset(public("affect-anger"), seed=seed).frame
    assert (len(frame), frame["item"].nunique(), frame["annotator"].nunique()) == (200, 100, 38)
    assert frame["annotator"].value_counts().min() >= 2
    assert frame["item"].duplicated(keep=False).groupby(frame["annotator"]).any().all()


def test_a_starting_subset_may_drop_annotators():
    frame = bc.starting_subset(RATINGS, 130, per_annotator=12, min_annotators=8).frame
    assert 8 <= frame["annotator"].nunique() < 16
    assert frame["annotator"].value_counts().min() >= 12
    assert frame["item"].nunique() == 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budget": 100}, "starts with 150"),
        (
            {"model": bc.MajorityVote(), "strategy": bc.Strategy("entropy", "best")},
            "tell them apart",
        ),
        ({"stop": bc.MinPrecision(10)}, "rule is for ratings"),
        ({"data": bc.Annotations(DATA.frame)}, "no gold"),
        ({"runs": 0}, "runs"),
    ],
)
def test_impossible_replays_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        bc.replay(**{"data": DATA, **arguments})


def curves(name, *runs):
    coords = {"annotations": [10, 20, 40]}
    return xr.Dataset({name: (("run", "annotations"), np.array(runs))}, coords, {"recorded": 80})


def test_a_target_in_per_cent_is_refused():
    with pytest.raises(ValueError, match=r"give 0\.8"):
        bc.labels_to_reach(curves("accuracy", [0.5, 0.8, 0.9]), 80)


def test_summaries_by_hand():
    rising = curves("accuracy", [0.5, 0.8, 0.9], [0.5, 0.6, 0.7], [0.5, 0.7, 0.9])
    assert bc.summarise(rising, at=25).loc["accuracy"].tolist() == pytest.approx(
        [0.7, 0.1 / 3**0.5]
    )
    assert bc.labels_to_reach(rising, 0.75).tolist() == pytest.approx([40, 0.5, 2, 30, 10])
    assert np.isnan(bc.labels_to_reach(rising, 0.95)["labels"])
    assert bc.labels_to_reach(curves("mae", [9, 5, 3], [9, 3, 3]), 4)["labels"] == 20
    assert bc.summarise({"one": rising, "two": rising}).index[1] == ("two", "accuracy")


def test_the_test_of_two_replays_is_welch_s():
    a, b = np.random.default_rng(0).normal([[[0.8]], [[0.7]]], [[[0.01]], [[0.05]]], (2, 6, 3))
    found = bc.compare_replays(curves("accuracy", *a), curves("accuracy", *b[:4]), at=20)
    expected = stats.ttest_ind(a[:, 1], b[:4, 1], equal_var=False)
    assert found[["lower", "upper", "p_value"]].tolist() == pytest.approx(
        [*expected.confidence_interval(), expected.pvalue]
    )
