from functools import cache

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from crowds_by_question import QUESTIONS, categories, ratings

import bayescrowd as bc


@cache
def fitted(kind):
    """The first question has other classes or another scale, and lacks item 0."""
    whole = {"categories": categories, "ratings": ratings}[kind]()
    frame, gold = whole.frame, whole.gold.unstack()
    change = (lambda at: at.str.upper()) if kind == "categories" else (lambda at: 10 * at)
    is_first = frame["question"] == "clear"
    frame["label"] = frame["label"].mask(is_first, change(frame["label"]))
    gold["clear"] = change(gold["clear"])
    groups = pd.DataFrame({"half": np.arange(60) % 2})
    rows = frame[~is_first | (frame["item"] > 0)]
    data = bc.Annotations(rows, question="question", gold=gold, item_data=groups)
    return bc.aggregate(data, data.gold.loc[50:])


@pytest.fixture(params=["categories", "ratings"])
def fit(request):
    return fitted(request.param)


def test_the_tables_go_by_item_and_question(fit):
    assert isinstance(fit, bc.Fit)
    assert fit.linked
    assert fit.consensus.index.equals(fit.data.gold.index)
    assert fit.consensus.index[:3].tolist() == [(0, "kind"), (0, "true"), (1, "clear")]
    for name in QUESTIONS:
        assert fit.consensus.xs(name, level="question").equals(fit.question(name).consensus)
    assert (fit.consensus.iloc[:, 0].loc[50:] == fit.known).all()
    assert fit.annotators["count"].to_dict() == fit.data.frame["annotator"].value_counts().to_dict()
    assert bc.item_report(fit).sort_index().index.equals(fit.consensus.index)
    assert bc.annotator_report(fit)["workload"].sum() == pytest.approx(1)
    assert "on 3 questions; 30 of its answers known" in repr(fit)
    assert "kind" in fit._repr_html_()
    assert not fit.crowd.linked


def test_scores_are_those_of_all_the_answers(fit):
    estimate, gold = (each.loc[:49] for each in (fit.consensus.iloc[:, 0], fit.data.gold))
    if fit.data.kind == "ratings":
        assert bc.evaluate(fit)["rmse"] == pytest.approx(((estimate - gold) ** 2).mean() ** 0.5)
        assert fit.cut(0).index.equals(fit.consensus.index)
        return
    assert bc.evaluate(fit)["accuracy"] == pytest.approx((estimate == gold).mean())
    assert fit.probabilities.columns.tolist() == ["NO", "YES", "no", "yes"]
    np.testing.assert_allclose(fit.probabilities.sum(axis=1), 1)


def test_arviz_takes_the_trace(fit):
    name = "skill" if fit.data.kind == "categories" else "bias"
    assert fit.posterior[name].dims == ("chain", "draw", "question", "annotator")
    assert len(az.summary(fit.idata, var_names=name)) == 3 * 8
    np.testing.assert_array_equal(
        fit.posterior[name].sel(question="kind"), fit.question("kind").posterior[name]
    )
    assert fit.link["posterior"].sizes["question"] == 3


def test_the_questions_draws_do_not_move_together():
    one = categories(names=["a"]).frame
    data = bc.Annotations(pd.concat([one, one.assign(question="b")]), question="question")
    drawn = bc.calibrate(bc.IBCC().fit(data)).draw_truth(5)
    assert (drawn.sel(question="a") != drawn.sel(question="b")).any()


def test_rates_and_draws_of_the_truth(fit):
    drawn = fit.draw_truth(20)
    assert drawn.dims == ("draw", "item", "question")
    assert drawn.isnull().sum() == 20
    assert (drawn.sel(item=55, question="kind") == fit.known[55, "kind"]).all()
    rates = bc.rate(fit, "half", draws=50)
    assert rates.index.names[:2] == ["question", "group"]
    assert bc.draw_rates(fit, draws=10).sizes["question"] == 3
    assert bc.rate_differences(fit, "half", draws=50).index.names[0] == "question"
    for table in (rates, bc.rate(fit, draws=50)):
        assert bc.plots.rates(table).axes


def test_the_workflow_covers_every_question(fit):
    assert bc.diagnose(fit).summary.index.unique("question").tolist() == QUESTIONS
    assert set(bc.dependence(fit, min_overlap=5)["question"]) == set(QUESTIONS)
    assert bc.plan(fit, 5).index.unique("question").tolist() == QUESTIONS
    assert bc.krippendorff_alpha(fit.data)["kind"] == bc.krippendorff_alpha(
        fit.data.question("kind")
    )
    checked = bc.check(fit, replicates=100)
    assert {name.partition(": ")[0] for name in checked.statistics} == set(QUESTIONS)
    assert bc.plots.check(checked, list(checked.statistics)[:2]).axes


def test_pointwise_values_follow_the_rows_of_the_frame():
    fit = fitted("categories")
    found, rows = bc.loo(fit, draws=100), fit.data.frame
    assert found.elpd == pytest.approx(sum(bc.loo(at, draws=100).elpd for at in fit.parts.values()))
    where = [found.elpd_i[f"labelled_{name}"].to_numpy() for name in ("item", "for", "by")]
    assert list(zip(*where, strict=True)) == list(rows.iloc[:, :3].itertuples(index=False))
    assert bc.loo(fit, "item", draws=100).n_data_points == len(fit.consensus)
    assert bc.log_likelihood(fit, draws=8).shape == (4, 2, len(rows))


def test_models_are_compared_on_all_the_questions():
    data = categories()
    fits = {model.name: model.fit(data) for model in (bc.IBCC(), bc.OneCoin())}
    table = bc.compare(fits, method="kfold", folds=2)
    assert table.loc["IBCC", "elpd"] == pytest.approx(bc.kfold(fits["IBCC"], folds=2).elpd)
    assert table.loc["IBCC", "accuracy"] == bc.evaluate(fits["IBCC"])["accuracy"]


@pytest.mark.filterwarnings(
    "ignore::bayescrowd.errors.ConvergenceWarning", "ignore:Estimated shape"
)
def test_extend_fills_the_trace_that_the_user_holds():
    fit = bc.IBCC().sample(categories(items=20), draws=50, chains=2)
    held = fit.idata
    fit.extend("log_likelihood", "posterior_predictive")
    assert az.loo(held).elpd == pytest.approx(bc.loo(fit).elpd, rel=0.01)
    assert held["posterior_predictive"]["label"].shape == (2, 50, len(fit.data))


def test_new_items_are_predicted(fit):
    new = fit.data.subset(fit.data.frame["item"].between(1, 30))
    predicted = bc.predict(fit, new, draws=10)
    assert predicted.consensus.index.equals(fit.consensus.index)
    scores = bc.evaluate(predicted, new.gold.loc[1:30])
    assert scores.get("accuracy", scores.get("correlation")) > 0.7


def test_predictions_go_by_item_and_question():
    data = categories(labels=1)
    fit = bc.Decoys().fit(data)
    helped = bc.calibrate(fit, predictions=0.1 + 0.8 * pd.get_dummies(data.gold))
    assert bc.evaluate(helped)["accuracy"] > bc.evaluate(bc.calibrate(fit))["accuracy"] + 0.05
    assert bc.calibrate(helped, data.gold[:9]).predictions.equals(helped.predictions)


def test_a_request_is_for_a_whole_item(fit):
    requests = bc.suggest(fit, 40)
    asked = set(zip(requests["item"], requests["annotator"], strict=True))
    assert len(asked) == 40
    assert asked.isdisjoint(zip(fit.data.frame["item"], fit.data.frame["annotator"], strict=True))
    assert (requests["item"] < 50).all()
    assert bc.suggest(fit.idata, 40).equals(requests)
    assert (bc.suggest(fit, 3, annotator="new")["annotator"] == "new").all()
    chosen = bc.suggest_known(fit, 10, by="half")
    assert chosen.index.is_unique
    assert (chosen.index < 50).all()


def test_an_items_score_is_the_sum_of_its_questions():
    fit = fitted("categories")
    requests = bc.suggest(fit, 5, bc.Strategy("entropy", "best"))
    expected = fit.consensus["entropy"].groupby("item").sum().nlargest(5)
    np.testing.assert_allclose(requests["score"], expected)


def test_a_larger_scale_does_not_take_over_the_choice():
    data = ratings()
    rows = data.frame
    rows.loc[rows["question"] == "kind", "label"] *= 100
    first, second = (
        bc.suggest(bc.RatingFactors().fit(each), 5)["item"].tolist()
        for each in (data, bc.Annotations(rows, question="question"))
    )
    assert first == second


def test_a_saved_fit_opens_whole(fit, tmp_path):
    fit.save(path := tmp_path / "fit.nc")
    again = bc.load(path)
    for table in ("consensus", "annotators", "known"):
        assert getattr(again, table).equals(getattr(fit, table))
    assert again.data.frame.equals(fit.data.frame)
    assert (repr(again.data), again.model) == (repr(fit.data), fit.model)
    assert again.question("kind").model == fit.question("kind").model
    xr.testing.assert_identical(again.posterior, fit.posterior)
    assert bc.rate(again, draws=20).equals(bc.rate(fit, draws=20))
    assert bc.suggest(az.from_netcdf(path)).equals(bc.suggest(fit))
    fit.question("kind").save(path)
    assert bc.rate(bc.load(path), draws=20).equals(bc.rate(fit.question("kind"), draws=20))


def test_saved_lists_of_labels_still_take_known_lists(tmp_path):
    rows = pd.DataFrame({"item": [1, 1, 2, 2], "annotator": list("abab"), "label": list("xyxx")})
    bc.MajorityVote().fit(bc.Annotations(rows, separator="|")).save(tmp_path / "fit.nc")
    fit = bc.calibrate(bc.load(tmp_path / "fit.nc"), {1: "x|y"})
    assert fit.consensus.loc[1, "label"].tolist() == ["yes", "yes"]


def test_a_warning_names_its_questions_and_is_given_once():
    rows = categories().frame
    rows.loc[rows["question"] != "kind", "label"] = "no"
    with pytest.warns(bc.DataWarning) as caught:
        bc.IBCC().fit(bc.Annotations(rows, question="question"))
    assert len(caught) == 1
    assert str(caught[0].message).startswith("In 2 questions, 'clear', 'true': Every label is")


def test_a_larger_scale_does_not_take_over_the_reports():
    data = ratings()
    rows = data.frame
    rows.loc[rows["question"] == "kind", "label"] *= 100
    first, second = (
        bc.RatingFactors().fit(each) for each in (data, bc.Annotations(rows, question="question"))
    )
    assert first.annotators["bias"].corr(second.annotators["bias"]) > 0.99
    assert set(bc.item_report(second).head(30).index.unique("question")) != {"kind"}
    assert second.cut({"kind": 50, "true": 0.5}, ["low", "high"]).shape == (120, 2)


def test_one_number_is_the_chance_of_yes():
    data = categories(labels=1)
    fit = bc.IBCC().fit(data)
    helped = bc.calibrate(fit, predictions=0.1 + 0.8 * (data.gold == "yes").unstack())
    np.testing.assert_allclose(helped.predictions["yes"], 0.1 + 0.8 * (data.gold == "yes"))
