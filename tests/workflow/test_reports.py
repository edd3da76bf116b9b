import numpy as np
import pytest

import bayescrowd as bc
from bayescrowd.core.kind import SCREENING_PRIOR
from bayescrowd.workflow.reports import screen_annotators


def assert_told_apart(probabilities, kind):
    for chances, name in zip(probabilities.T, ("spammer", "adversary"), strict=True):
        guilty, others = chances[kind == name], chances[kind != name]
        assert guilty.min() > others.max()
        assert guilty.mean() > 0.6
        assert others.mean() < 0.05


@pytest.mark.parametrize("name", ["crowd", "panel"])
def test_spammers_and_adversaries_are_found(request, name):
    kind = request.getfixturevalue(name).annotators["kind"]
    report = bc.annotator_report(request.getfixturevalue(f"{name}_fit")).loc[kind.index]
    assert_told_apart(report[["spammer", "adversary"]].to_numpy(), kind)
    skill = report.iloc[:, 2]
    assert ((report["lower"] < skill) & (skill < report["upper"])).all()
    assert report["workload"].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "model", [bc.MajorityVote(), bc.OneCoin(), bc.Mean()], ids=lambda m: m.name
)
def test_screening_needs_no_draws_and_no_model_of_it(crowd, panel, model):
    simulated = crowd if model.kind == "categories" else panel
    fit = model.fit(simulated.data)
    assert_told_apart(screen_annotators(fit)[:, 1:], simulated.annotators["kind"])


def test_intervals_cover_the_simulated_accuracy(crowd, crowd_fit):
    report = bc.annotator_report(crowd_fit)
    assert report["accuracy"].is_monotonic_decreasing
    truth = crowd.annotators.query("kind in ['ordinary', 'biased']")["accuracy"]
    assert truth.between(report["lower"][truth.index], report["upper"][truth.index]).mean() > 0.7


def test_a_point_fit_has_communities_but_no_intervals(crowd):
    data = bc.Annotations(crowd.data.frame, annotators=["new"])
    with pytest.warns(UserWarning, match="sample"):
        report = bc.annotator_report(bc.CBCC().fit(data))
    assert report["lower"].isna().all()
    assert (report["community"].iloc[0], report["community"].iloc[-1]) == (0, 1)
    assert report["community_probability"].between(0.5, 1).all()
    np.testing.assert_allclose(
        report.loc["new", ["spammer", "adversary"]].tolist(), SCREENING_PRIOR[1:]
    )


def test_doubtful_items_come_first_and_are_more_often_wrong(crowd_fit):
    report = bc.item_report(crowd_fit)
    wrong = report["label"] != report["gold"]
    assert report["doubt"].is_monotonic_decreasing
    assert wrong.iloc[:50].mean() > 5 * wrong.iloc[50:].mean()


def test_wrong_gold_classes_are_disputed(crowd):
    gold = crowd.data.gold.iloc[:400]
    gold.iloc[:40] = gold.iloc[:40].map({"bird": "cat", "cat": "dog", "dog": "fish"})
    report = bc.item_report(bc.IBCC().fit(bc.Annotations(crowd.data.frame, gold=gold))).sort_index()
    assert report["disputed"].iloc[:40].mean() > 0.6
    assert report["disputed"].iloc[40:].mean() < 0.02
    assert (report.query("gold == 'fish'")["gold_probability"] == 0).all()


def test_wrong_gold_ratings_are_disputed_and_a_shared_shift_is_not(panel):
    gold = panel.data.gold * 2 + 30
    gold.iloc[:10] += 100
    report = bc.item_report(bc.MCBS().fit(bc.Annotations(panel.data.frame, gold=gold))).sort_index()
    assert report["disputed"].iloc[:10].all()
    assert report["disputed"].iloc[10:].mean() < 0.02
