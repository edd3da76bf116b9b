import time

import numpy as np
import pytest

import bayescrowd as bc
from bayescrowd.active import scores
from bayescrowd.explorer import choices, experiment
from bayescrowd.explorer.experiment import Experiment

IBCC = choices.entry("IBCC", bc.IBCC(), "entropy", "best")
VOTE = choices.entry("vote", bc.MajorityVote(), "random", "random")


def test_curves_are_those_of_a_replay(small, wait_until):
    race = Experiment(small, [IBCC, VOTE], start=2, budget=60, seed=3)
    wait_until(lambda: race.state == "finished")
    for name, model, strategy in race.entries:
        replay = bc.replay(small, model, strategy, 1, 60, seed=3, start=2, every=1, progress=False)
        curve = race.curves().set_index("strategy").loc[name]
        assert curve["labels"].tolist() == list(range(40, 61))
        np.testing.assert_allclose(curve["log_loss"], replay["log_loss"][0])


def test_an_items_movement_is_its_belief_at_each_point(small, wait_until):
    race = Experiment(small, [IBCC], start=1, budget=40, seed=0)
    wait_until(lambda: race.state == "finished")
    item = small.items[5]
    movement = race.standings[IBCC.name].movement(item)
    run = bc.ReplayRun(small, IBCC.model, IBCC.strategy, 40)
    for labels in (20, 31, 40):
        run.advance(labels)
        np.testing.assert_allclose(movement.loc[labels], run.fit.probabilities.loc[item])


def test_remembered_beliefs_are_bounded(small, wait_until, monkeypatch):
    monkeypatch.setattr(experiment, "REMEMBERED_NUMBERS", 4 * 20 * len(small.classes))
    race = Experiment(small, [VOTE], start=1, budget=60, seed=0)
    wait_until(lambda: race.state == "finished")
    assert race.standings[VOTE.name].movement(small.items[0]).index.tolist() == [20, 30, 40, 50, 60]


def test_pause_resume_and_stop(small, wait_until):
    race = Experiment(small, [VOTE], start=1, budget=80, seed=0, least_seconds=8)
    wait_until(lambda: len(race.curves()) > 1)
    race.pause()
    paused_at = len(race.curves())
    time.sleep(0.6)
    # A point that was being scored may still arrive.
    assert race.state == "paused"
    assert len(race.curves()) <= paused_at + 1
    race.resume()
    wait_until(lambda: len(race.curves()) > paused_at + 1)
    race.stop()
    wait_until(lambda: not race._thread.is_alive())
    assert race.state == "stopped"
    assert race.curves()["labels"].max() < 80


def test_a_failing_strategy_leaves_the_others_running(small, wait_until):
    unsuited = choices.entry("vote", bc.MajorityVote(), "entropy", "best")
    race = Experiment(small, [unsuited, VOTE], start=1, budget=25, seed=0)
    wait_until(lambda: race.state == "finished")
    assert "does not tell them apart" in str(race.failures[unsuited.name])
    assert race.standings[VOTE.name].curve[-1]["labels"] == 25


def test_without_gold_the_curve_is_confidence(small, wait_until):
    race = Experiment(bc.Annotations(small.frame), [VOTE], start=0, budget=5, seed=0)
    wait_until(lambda: race.state == "finished")
    assert race.curves().columns.tolist() == ["strategy", "labels", "mean_confidence"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["categories", "ratings"])
def test_every_model_runs_with_every_rule_offered_for_it(kind):
    data = getattr(bc.datasets, f"simulate_{kind}")(items=8, seed=0).data
    for name, model in choices.models(kind, {}).items():
        pairs = [(item, "random") for item in choices.item_rules(model)]
        pairs += [("random", annotator) for annotator in choices.annotator_rules(model)]
        for pair in pairs:
            run = bc.ReplayRun(data, model, choices.entry(name, model, *pair).strategy, start=1)
            assert run.step(), (name, pair)


def test_every_rule_is_offered_and_the_first_are_the_default():
    offered = set()
    for model in (bc.IBCC(), bc.MajorityVote(), bc.RatingFactors(), bc.Mean()):
        data = getattr(bc.datasets, f"simulate_{model.kind}")(items=8, seed=0).data
        items, annotators = choices.item_rules(model), choices.annotator_rules(model)
        assert bc.Strategy(items[0], annotators[0]) == bc.ReplayRun(data, model).strategy
        offered |= {*items, *annotators}
    assert offered >= {*scores.ITEM_RULES, *scores.ANNOTATOR_RULES, *scores.PAIR_RULES}
