import numpy as np
import pandas as pd
import pytest
from support import annotations, public

import bayescrowd as bc
from bayescrowd.core.peers import Peers


def test_ibcc_fails_on_caries_as_han_et_al_found():
    result = bc.check(bc.IBCC().sample(public("caries"), draws=200), replicates=200)
    votes = result["votes_per_item"].isel({"class": 1})
    assert votes["observed"].values.tolist() == [1880, 1065, 404, 247, 173, 100]
    np.testing.assert_allclose(votes["expected"], [1835, 1157, 313, 290, 216, 59], rtol=0.05)
    assert result.failed == ["votes_per_item"]
    assert "difficulty" in repr(result)


@pytest.mark.filterwarnings("ignore::bayescrowd.errors.ConvergenceWarning")
def test_hard_items_passes_on_caries():
    fit = bc.HardItems().sample(public("caries"), draws=100, chains=2)
    assert bc.check(fit, replicates=100).passed


def test_the_right_model_passes_and_statistics_are_as_pandas_finds_them(crowd, crowd_fit):
    result, frame = bc.check(crowd_fit), crowd.data.frame
    assert result.passed
    assert result["label_use"]["replicated"].dims == ("replicate", "annotator", "class")
    use = pd.crosstab(frame["annotator"], frame["label"], normalize="index")
    np.testing.assert_allclose(result["label_use"]["observed"], use)
    pairs = frame.merge(frame, on="item").query("annotator_x != annotator_y")
    agrees = pairs["label_x"] == pairs["label_y"]
    by_annotator = agrees.groupby(pairs["annotator_x"]).mean()
    np.testing.assert_allclose(result["annotator_agreement"]["observed"], by_annotator)
    by_pair = agrees.groupby(pairs["annotator_x"] + " & " + pairs["annotator_y"]).mean()
    observed = result["pairwise_agreement"]["observed"].to_series()
    np.testing.assert_allclose(observed, by_pair[observed.index])


def test_advice_to_try_hard_items_also_suits_that_model(crowd_fit):
    statistics = bc.check(crowd_fit, replicates=100).statistics.values()
    advice = [each.attrs["advice"] for each in statistics if "HardItems" in each.attrs["advice"]]
    assert advice
    assert all("If the model has no item difficulty" in each for each in advice)


def test_a_model_without_habits_fails_on_label_use(crowd):
    assert "label_use" in bc.check(bc.OneCoin().sample(crowd.data, draws=200)).failed


def test_copying_fails_on_pairwise_agreement():
    frame = bc.datasets.simulate_categories(400, 8, 8, crowd={"ordinary": 1}).data.frame
    copier = frame.query("annotator == 'a0'").assign(annotator="<b>")
    result = bc.check(bc.IBCC().sample(bc.Annotations(pd.concat([frame, copier])), draws=200))
    pairs = result["pairwise_agreement"]
    assert pairs.attrs["verdict"] == "fail"
    assert (pairs["observed"] - pairs["expected"]).idxmax() == "<b> & a0"


def test_the_prior_check_tells_priors_apart():
    data = bc.datasets.simulate_categories(200, 12, 5, 4, crowd={"ordinary": 1}).data
    assert bc.check(bc.IBCC().fit(data), "prior").passed
    assert not bc.check(bc.IBCC.paper().fit(data), "prior").passed


def test_ratings_pass_until_they_pile_up(panel, panel_fit):
    result = bc.check(panel_fit, replicates=200)
    by_annotator = panel.data.frame.groupby("annotator")["label"]
    np.testing.assert_allclose(result["annotator_mean"]["observed"], by_annotator.mean())
    np.testing.assert_allclose(result["annotator_sd"]["observed"], by_annotator.std(ddof=0))
    assert result.summary["passed"].drop(["ratings"]).all()
    frame = panel.data.frame.assign(label=lambda rows: rows["label"].clip(lower=50))
    piled = bc.MCBS().sample(bc.Annotations(frame), draws=400)
    assert "ratings" in bc.check(piled, replicates=200).failed


def test_a_seed_fixes_the_replicates(tiny_fit):
    one, same, other = (bc.check(tiny_fit, replicates=100, seed=s)["label_use"] for s in (1, 1, 2))
    assert one.identical(same)
    assert not one.equals(other)


def test_statistics_that_need_overlap_are_absent_without_it():
    data = annotations((1, "a", "x"), (2, "b", "y"), items=[3], annotators=["c"])
    result = bc.check(bc.IBCC().fit(data), "prior")
    assert list(result.statistics) == ["votes_per_item", "label_use"]
    assert result["label_use"]["annotator"].values.tolist() == ["a", "b"]


def test_fits_that_cannot_be_checked_name_the_remedy(tiny):
    with pytest.raises(ValueError, match="MAP.*model.sample"):
        bc.check(bc.IBCC().fit(tiny))
    with pytest.raises(ValueError, match="no graph"):
        bc.check(bc.MajorityVote().fit(tiny))
    with pytest.raises(ValueError, match="'confusion'.*without keep="):
        bc.check(bc.IBCC().sample(tiny, draws=200, keep=["prevalence"]))
    with pytest.raises(TypeError, match="wrap"):
        bc.check(bc.IBCC().fit(tiny).idata)


def test_a_labels_peers_leave_out_all_that_its_annotator_gave():
    rng = np.random.default_rng(0)
    rows = zip(*rng.integers([[12], [4], [3]], size=(3, 60)).tolist(), strict=True)
    problem = annotations(*rows).problem()
    item, who, label, peers = problem.item, problem.annotator, problem.label, Peers(problem)
    is_peer = (item == item[:, None]) & (who != who[:, None])
    np.testing.assert_allclose(peers.total(1.0 * label), is_peer @ label)
    gaps = (is_peer * (label - label[:, None]) ** 2).sum(axis=1)
    np.testing.assert_allclose(peers.squared_gaps(1e6 + label), gaps, atol=1e-6)
    for codes in (label, 1000 * label):
        assert (peers.matches(codes) == (is_peer & (label == label[:, None])).sum(axis=1)).all()
