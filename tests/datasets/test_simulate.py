import numpy as np
import pandas as pd
import pytest

import bayescrowd as bc
from bayescrowd.datasets import simulate_categories, simulate_ratings


@pytest.mark.parametrize("simulate", [simulate_categories, simulate_ratings])
def test_a_seed_fixes_the_crowd_and_no_pair_repeats(simulate):
    first = simulate(60, 20, 7, seed=3)
    pd.testing.assert_frame_equal(first.data.frame, simulate(60, 20, 7, seed=3).data.frame)
    assert not first.data.frame.equals(simulate(60, 20, 7, seed=4).data.frame)
    assert len(first.data.frame.drop_duplicates(["item", "annotator"])) == 420
    kinds = {"expert": 4, "ordinary": 8, "biased": 4, "spammer": 3, "adversary": 1}
    assert first.annotators["kind"].value_counts().to_dict() == kinds


def test_labels_follow_the_stated_matrices():
    made = simulate_categories(6000, 20, 20, prevalence=[2, 1, 1])
    frame = made.data.frame
    seen = pd.crosstab([frame["annotator"], frame["item"].map(made.data.gold)], frame["label"])
    shares = seen.div(seen.sum(axis=1), axis=0).to_numpy().reshape(20, 3, 3)
    np.testing.assert_allclose(shares, made.confusion, atol=0.05)
    assert (made.items["truth"] == 0).mean() == pytest.approx(0.5, abs=0.02)


def test_hard_items_get_more_wrong_labels():
    made = simulate_categories(2000, crowd={"expert": 1}, hard=0.3)
    frame = made.data.frame.join(made.items, on="item")
    right = (frame["label"] == frame["truth"]).groupby(frame["hard"]).mean()
    assert right.tolist() == pytest.approx([0.94, 0.53], abs=0.03)


def test_ratings_follow_the_stated_lines():
    made = simulate_ratings(3000, 20, 20)
    frame = made.data.frame.join(made.items, on="item")
    slopes = [np.polyfit(own["truth"], own["label"], 1)[0] for _, own in frame.groupby("annotator")]
    np.testing.assert_allclose(slopes, made.annotators["slope"], atol=0.12)


@pytest.mark.parametrize("kind", ["categories", "ratings"])
def test_the_examples_are_called_simulated(kind):
    data = bc.datasets.example(kind)
    assert (data.kind, data.credit, len(data.gold)) == (kind, "simulated", len(data.items))
