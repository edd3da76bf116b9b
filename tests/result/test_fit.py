from statistics import NormalDist

import arviz as az
import numpy as np
import pytest
from scipy import stats
from support import annotations

import bayescrowd as bc

DATA = bc.datasets.example()
RATINGS = bc.datasets.example("ratings")


@pytest.fixture(scope="module")
def fit():
    return bc.IBCC().sample(DATA, draws=400, chains=2)


def test_arviz_takes_the_trace_under_the_users_names(fit):
    summary = az.summary(fit.idata, var_names="prevalence", round_to="none")
    assert summary.index.tolist() == ["prevalence[bird]", "prevalence[cat]", "prevalence[dog]"]
    np.testing.assert_allclose(summary["mean"], fit.belief.prevalence, atol=0.01)
    confusion = fit.idata.posterior["confusion"]
    assert confusion.dims == ("chain", "draw", "annotator", "true_class", "given_class")
    assert confusion.sel(annotator="a03", true_class="cat", given_class="dog").shape == (2, 400)
    assert fit.idata.belief["probabilities"].to_pandas().equals(fit.probabilities)
    assert (
        fit.idata.constant_data["labelled_by"].values.tolist() == DATA.frame["annotator"].tolist()
    )


def test_a_point_fit_is_one_chain_of_one_draw():
    assert bc.IBCC().fit(DATA).idata.posterior["prevalence"].shape == (1, 1, 3)


def test_the_consensus_follows_from_the_probabilities(fit):
    consensus, probabilities = fit.consensus, fit.probabilities
    assert consensus["label"].tolist() == probabilities.idxmax(axis=1).tolist()
    np.testing.assert_allclose(consensus["confidence"], probabilities.max(axis=1))
    np.testing.assert_allclose(consensus["entropy"], stats.entropy(probabilities, axis=1))
    assert fit.annotators["count"].to_dict() == DATA.frame["annotator"].value_counts().to_dict()


def test_editing_a_table_leaves_the_fit_alone(fit):
    table = fit.probabilities
    table.iloc[0] = 7.0
    assert fit.probabilities.iloc[0].sum() == pytest.approx(1)


def test_a_vote_s_accuracy_is_agreement():
    data = annotations((1, "p", "a"), (1, "q", "a"), (1, "r", "b"), (2, "p", "a"), (2, "r", "b"))
    assert bc.MajorityVote().fit(data).annotators["accuracy"].tolist() == [0.75, 1, 0.25]


def test_the_notebook_display_shows_text_as_text():
    rows = [("<b>i</b>", "<i>p", "<script>"), ("<b>i</b>", "q", "x"), ("j", "q", "x")]
    page = bc.IBCC().fit(annotations(*rows))._repr_html_()
    assert "&lt;b&gt;i&lt;/b&gt;" in page
    assert not any(tag in page for tag in ("<b>", "<i>", "<script>"))


def test_ratings_are_cut_into_classes():
    fit = bc.MCBS().fit(RATINGS, known={"i000": 60.0})
    cut, row = fit.cut([40, 60]), fit.consensus.loc["i001"]
    assert cut.columns.tolist() == ["below 40", "40 to 60", "60 or more"]
    belief = NormalDist(row["mean"], row["sd"])
    assert cut.loc["i001", "40 to 60"] == pytest.approx(belief.cdf(60) - belief.cdf(40))
    assert cut.loc["i000"].tolist() == [0, 0, 1]
    assert fit.cut(50, ["absent", "present"]).columns.tolist() == ["absent", "present"]
    with pytest.raises(ValueError, match="increasing"):
        fit.cut([60, 40])


def test_sampled_ratings_use_their_draws():
    fit = bc.MCBS().sample(RATINGS, chains=2)
    truth = fit.idata.posterior["truth"]
    np.testing.assert_allclose(fit.consensus["upper"], truth.quantile(0.95, ["chain", "draw"]))
    np.testing.assert_allclose(fit.cut(50).iloc[:, 1], (truth >= 50).mean(["chain", "draw"]))


def test_tables_and_scores_read_the_trace():
    fit = bc.IBCC().fit(DATA)
    fit.idata["belief"]["probabilities"].values[:] = [0, 0, 1]
    assert set(fit.consensus["label"]) == {"dog"}
    assert bc.evaluate(fit)["accuracy"] == pytest.approx((DATA.gold == "dog").mean())


def test_a_posterior_has_no_dummy_variable():
    free = {each.name for each in bc.MCBS().build(RATINGS).free_RVs}
    shared = {"item_mean", "item_precision", "typical_noise"}
    assert free == shared | {"percept", "scale", "standard_bias", "standard_precision"}
