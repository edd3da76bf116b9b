from dataclasses import replace

import arviz as az
import numpy as np
import pandas as pd
import pytest
from support import public, table, with_trace

import bayescrowd as bc


def with_draws(fit, **changes):
    """As if the last chain had been sampled so, by the user."""
    changed = {name: fit.posterior[name].copy() for name in changes}
    for name, change in changes.items():
        changed[name][-1] = change(changed[name].to_numpy()[-1])
    tree = with_trace(fit, posterior=changed).idata.isel(draw=slice(None, None, 5))
    with pytest.warns(bc.ConvergenceWarning) as caught:
        wrapped = fit.model.wrap(tree, fit.data)
    assert str(caught[0].message).startswith("Chains [3] sit in a mirrored mode")
    return wrapped


def findings(*frames, known=None, model=None, **keywords):
    data = bc.Annotations(pd.concat(frames), **keywords)
    return bc.diagnose((model or bc.IBCC()).fit(data, known)).findings


def test_healthy_fits_are_silent(crowd_fit, panel_fit):
    for fit in (crowd_fit, panel_fit):
        assert bc.diagnose(fit).findings == {}
    assert "no fault found" in repr(bc.diagnose(crowd_fit))


@pytest.mark.parametrize("name", ["zc-us", "dog", "affect-joy"])
def test_healthy_fits_of_real_data_are_silent(name):
    data = public(name)
    model = bc.IBCC() if data.kind == "categories" else bc.MCBS()
    assert bc.diagnose(model.sample(data, draws=300)).ok


def test_a_fit_without_its_code_or_all_its_draws_is_still_diagnosed(tiny, tiny_fit, tmp_path):
    class Own(bc.IBCC):
        pass

    bc.save(replace(tiny_fit, model=Own()), tmp_path / "fit.nc")
    for fit in (bc.load(tmp_path / "fit.nc"), bc.IBCC().sample(tiny, keep=["accuracy"])):
        assert bc.diagnose(fit).ok
        assert bc.annotator_report(fit)["lower"].notna().all()


def test_the_summary_is_arviz_at_its_worst(crowd_fit):
    theirs = az.summary(crowd_fit.idata, var_names="accuracy", kind="diagnostics", round_to="none")
    ours = bc.diagnose(crowd_fit).summary.loc["accuracy"]
    assert ours["r_hat"] == pytest.approx(theirs["r_hat"].max())
    assert ours["ess_bulk"] == pytest.approx(theirs["ess_bulk"].min())


def test_a_chain_with_permuted_classes(crowd_fit):
    fit = with_draws(
        crowd_fit, confusion=lambda x: x[:, :, [1, 0, 2]], prevalence=lambda x: x[:, [1, 0, 2]]
    )
    found = bc.diagnose(fit).findings
    assert found["permuted_classes"].names == (3,)
    assert "initial_values" in found["permuted_classes"].remedy
    assert "confusion" in found["r_hat"].names


def test_a_chain_with_a_mirrored_sign(panel_fit):
    fit = with_draws(panel_fit, **dict.fromkeys(("percept", "item_mean"), np.negative))
    assert bc.diagnose(fit).findings["mirrored_sign"].names == (3,)


def test_one_sticky_entry_among_many_lowers_the_ess(crowd_fit):
    draws = crowd_fit.posterior["confusion"].copy()
    draws[:, :, 7, 1, 2] = draws.to_numpy()[:, ::25, 7, 1, 2].repeat(25, axis=1)
    sticky = with_trace(crowd_fit, posterior={"confusion": draws})
    assert bc.diagnose(sticky).findings["ess"].names == ("confusion",)


def test_divergences_and_an_unsettled_point_fit(tiny, tiny_fit, monkeypatch):
    diverging = ("chain", "draw"), np.arange(4000).reshape(4, -1) < 3
    found = bc.diagnose(with_trace(tiny_fit, sample_stats={"diverging": diverging}))
    assert (found.divergences, list(found.findings)) == (3, ["divergences"])
    monkeypatch.setattr("bayescrowd.inference.solver.Solver.max_sweeps", 1)
    with pytest.warns(bc.ConvergenceWarning):
        unsettled = bc.IBCC().fit(tiny)
    assert list(bc.diagnose(unsettled).findings) == ["not_settled"]


def test_an_annotator_who_overlaps_nobody(crowd):
    own = table(*[(1000 + at, "<loner>", label) for at in range(5) for label in ("cat", "dog")])
    fit = bc.IBCC().fit(bc.Annotations(pd.concat([crowd.data.frame, own])))
    diagnosis = bc.diagnose(fit)
    assert {kind: each.names for kind, each in diagnosis.findings.items()} == {
        "isolated_annotators": ("<loner>",)
    }
    assert "&lt;loner&gt;" in diagnosis._repr_html_()
    assert not findings(crowd.data.frame, own, known={1000: "cat", 1001: "cat"})


def test_disconnected_groups_until_known_items_join_them(crowd):
    frame = crowd.data.frame
    twin = frame.assign(item=frame["item"] + 1000, annotator=frame["annotator"] + "x")
    found = findings(frame, twin)
    assert list(found) == ["disconnected_groups"]
    assert [len(group) for group in found["disconnected_groups"].names] == [20, 20]
    truth = crowd.data.gold[0]
    assert not findings(frame, twin, known={0: truth, 1000: truth})


def test_annotators_known_only_through_the_prior(crowd):
    frame = crowd.data.frame
    assert findings(frame, annotators=["new"])["prior_only_annotators"].names == ("new",)
    strangers = crowd.data.gold.rename("label").reset_index()
    strangers["annotator"] = "s" + strangers["item"].astype(str)
    assert len(findings(frame, strangers)["prior_only_annotators"].names) == 500
    assert not findings(frame, strangers[:3])


def test_unanimous_votes_overturned(crowd):
    model = bc.IBCC(prevalence={"bird": 1e9, "cat": 1, "dog": 1})
    frame = crowd.data.frame
    names = findings(frame, model=model)["unanimous_overturned"].names
    assert len(names) > 5
    assert all(frame[frame["item"] == name]["label"].nunique() == 1 for name in names)


def test_unanimous_ratings_overturned():
    fit = bc.Mean().fit(bc.datasets.simulate_ratings(crowd={"expert": 1}).data)
    mean, top = fit.belief.mean.copy(), fit.belief.mean.argmax()
    mean[top] = 10
    found = bc.diagnose(with_trace(fit, belief={"mean": ("item", mean)})).findings
    assert found["unanimous_overturned"].names == (top,)
