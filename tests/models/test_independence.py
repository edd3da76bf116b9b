"""The link's test of whether annotators err independently, on simulated crowds."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from support import annotations

import bayescrowd as bc
from bayescrowd.kinds.categories.link.independence import item_effect


def with_item_effects(sd, items=1500, labels=5, seed=0):
    """Two classes. An effect by item and one by annotator add to the log odds of being right."""
    rng = np.random.default_rng(seed)
    truth, who = rng.integers(2, size=items), rng.random((items, 20)).argsort()[:, :labels]
    odds = rng.normal(1.5, 0.5, 20)[who] + rng.normal(0, sd, (items, 1))
    given = truth[:, None] ^ (rng.random(who.shape) > special.expit(odds))
    rows = ((item, who[item, at], label) for (item, at), label in np.ndenumerate(given))
    return annotations(*rows, gold=pd.Series(truth))


def measured(data):
    return item_effect(data.problem(), bc.Decoys().fit(data).belief.probabilities)


def independence(data, model=None):
    fit = bc.calibrate((model or bc.Decoys()).fit(data))
    return fit.link["constant_data"]["independence"].item()


def test_the_estimate_is_standard_normal_when_errors_are_independent():
    z = [np.divide(*measured(with_item_effects(0, 500, seed=seed))) for seed in range(40)]
    assert np.mean(z) == pytest.approx(0, abs=0.5)
    assert np.std(z) == pytest.approx(1, abs=0.3)


def test_it_recovers_a_small_variance():
    estimate, error = measured(with_item_effects(0.4, 6000, 8))
    assert estimate == pytest.approx(0.4**2 * 7, rel=0.3)
    assert error < estimate / 5


def test_only_enough_labels_of_an_independent_crowd_count():
    assert independence(with_item_effects(0)) > 0.5
    assert independence(with_item_effects(1.2)) == 0
    assert independence(with_item_effects(0, labels=3)) == 0
    assert independence(with_item_effects(0, items=15)) == 0
    assert independence(with_item_effects(0), bc.MajorityVote()) == 0


@pytest.mark.parametrize("settings", [{}, {"classes": 2, "prevalence": [19, 1]}, {"classes": 12}])
def test_the_link_is_calibrated_on_a_large_independent_crowd(settings):
    crowds = [bc.datasets.simulate_categories(6000, 50, 5, **settings, seed=at) for at in range(4)]
    fits = [bc.calibrate(bc.Decoys().fit(each.data)) for each in crowds]
    assert np.mean([bc.evaluate(fit)["ece"] for fit in fits]) < 0.08
    # The votes put the 5% class near 30%.
    gaps = [fit.belief.prevalence[1] - (fit.data.gold == 1).mean() for fit in fits]
    assert np.mean(gaps) == pytest.approx(0, abs=0.06)


def test_known_items_that_show_a_shared_error_lower_it_and_easy_ones_do_not_raise_it():
    data = with_item_effects(0)
    crowd, gold = bc.Decoys().fit(data), data.gold[:100]
    alone, misled, easy = (
        bc.calibrate(crowd, known).link_model.independent
        for known in (None, gold ^ (gold.index % 5 == 0), crowd.consensus["label"][:100])
    )
    assert misled < 0.05 * alone
    assert easy == pytest.approx(alone)


def test_a_rate_keeps_its_doubt_about_independence():
    rows = []
    for seed in range(8):
        crowd = bc.datasets.simulate_categories(1000, 20, 9, 2, prevalence=[0.95, 0.05], seed=seed)
        rate = bc.rate(bc.calibrate(bc.Decoys().fit(crowd.data)), draws=300).loc[1]
        rows.append(rate - crowd.data.gold.mean())
    errors = pd.DataFrame(rows)
    assert errors["mean"].mean() < 0.1
    assert ((errors["lower"] <= 0) & (errors["upper"] >= 0)).sum() >= 7


def test_labels_that_were_bought_where_the_crowd_disagreed_prove_nothing():
    data = with_item_effects(0, items=4000, labels=7)
    frame = data.frame.sample(frac=1, random_state=0)
    is_early = frame.groupby("item").cumcount() < 3
    is_split = frame[is_early].groupby("item")["label"].nunique() > 1
    bought = bc.Annotations(frame[is_early | frame["item"].map(is_split)])
    links = [bc.calibrate(bc.Decoys().fit(each)).link_model for each in (data, bought)]
    assert links[0].independent > 0.5
    assert links[1].independent == 0
