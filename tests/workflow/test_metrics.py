import numpy as np
import pytest
from support import annotations

import bayescrowd as bc

VOTES = {1: "aaab", 2: "ab", 3: "bbbb", 4: "aaac"}


def vote_shares(gold, known=None):
    rows = [(item, who, label) for item in VOTES for who, label in enumerate(VOTES[item])]
    return bc.VoteDistribution().fit(annotations(*rows, gold=gold), known)


def test_class_metrics_by_hand():
    scores = bc.evaluate(vote_shares({1: "a", 2: "a", 3: "a", 4: "c"}))
    assert scores.to_dict() == pytest.approx(
        {
            "accuracy": 1.5 / 4,
            "average_recall": (1.5 / 3 + 0) / 2,
            "log_loss": -np.log([0.75, 0.5, 1e-6, 0.25]).mean(),
            "ece": (abs(1.5 - 1) + abs(0.5 - 0.5) + abs(1 - 0)) / 4,
        }
    )


def test_gold_in_classes_that_nobody_chose_counts_as_missed():
    scores = bc.evaluate(vote_shares({1: "a", 2: "x", 3: "y", 4: "a"}))
    assert scores[["accuracy", "average_recall"]].tolist() == pytest.approx([1 / 2, 1 / 3])


def test_known_items_are_not_scored():
    assert bc.evaluate(vote_shares({1: "b", 3: "a"}, known={3: "a"}))["accuracy"] == 0
    with pytest.raises(ValueError, match="only known ones"):
        bc.evaluate(vote_shares({3: "a"}, known={3: "a"}))


def test_gold_can_be_given_later():
    with pytest.raises(ValueError, match="no gold"):
        bc.evaluate(vote_shares(None))
    assert bc.evaluate(vote_shares(None), gold={1: "A", 3: "a"})["accuracy"] == 0.5


def test_rating_metrics():
    fit = bc.Mean().fit(bc.datasets.example("ratings"))
    gold, table = fit.data.gold, fit.consensus
    error = fit.data.frame.groupby("item")["label"].mean() - gold
    assert bc.evaluate(fit).to_dict() == pytest.approx(
        {
            "mae": error.abs().mean(),
            "rmse": (error**2).mean() ** 0.5,
            "correlation": table["mean"].corr(gold),
            "coverage": gold.between(table["lower"], table["upper"]).mean(),
        }
    )
