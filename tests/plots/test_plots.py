import warnings
from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from IPython.core.formatters import DisplayFormatter
from matplotlib.text import Text
from scipy import stats
from support import annotations, public

import bayescrowd as bc
from bayescrowd import plots

# Each of these breaks Matplotlib's mathematics or its legends, unless it is drawn as plain text.
CLASSES = ["$5 & up", "_x", r"$\nope$"]
WHO, WHAT = r"$\who$", r"$\what$"


def awkward(data):
    frame = data.frame.astype({"item": object, "annotator": object})
    frame = frame.replace({"item": {data.items[0]: WHAT}, "annotator": {data.annotators[0]: WHO}})
    gold = data.gold.rename({data.items[0]: WHAT})
    if data.classes is None:
        return bc.Annotations(frame, gold=gold, scale=data.scale)
    names = dict(zip(data.classes, CLASSES, strict=True))
    return bc.Annotations(frame.assign(label=frame["label"].map(names)), gold=gold.map(names))


def sampled(model, data):
    with warnings.catch_warnings(action="ignore", category=bc.ConvergenceWarning):
        return model.sample(data, draws=40, chains=1, tune=20, progress=False)


@pytest.fixture(scope="module")
def categories():
    return awkward(bc.datasets.simulate_categories(items=40, classes=3, seed=0).data)


@pytest.fixture(scope="module")
def ratings():
    return awkward(bc.datasets.simulate_ratings(items=40, seed=0).data)


@pytest.fixture(scope="module")
def fit(categories):
    return sampled(bc.CBCC(), categories)


def texts(figure):
    """Draw a figure, and return what is written on it."""
    with warnings.catch_warnings(action="error"):
        figure.draw_without_rendering()
    return "\n".join(each.get_text() for each in figure.findobj(Text) if each.get_visible())


def cells(axes):
    return np.asarray(axes.images[0].get_array()) / 100


def assert_legible(figure):
    """No two names or numbers of a panel overlap, and none is off the page."""
    texts(figure)
    for axes in figure.axes:
        named = axes.get_yticklabels() if axes.yaxis_inverted() and not axes.get_ylabel() else []
        boxes = [each.get_window_extent() for each in [*axes.texts, *named, axes.title]]
        assert all(box.padded(-1).count_overlaps(boxes) <= 1 for box in boxes)
        assert all(
            figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes
        )


def test_names_stay_literal_and_pyplot_is_untouched(fit):
    before, settings = plt.get_fignums(), dict(plt.rcParams)
    for figure, names in [
        (plots.confusion(fit, WHO), [WHO, *CLASSES]),
        (plots.communities(fit), CLASSES),
        (plots.forest(fit), [WHO]),
        (plots.workload(fit), [WHO]),
        (plots.item(fit, WHAT), [WHAT, *CLASSES]),
        (plots.calibration(dict.fromkeys(CLASSES, fit)), CLASSES),
    ]:
        written = texts(figure)
        assert all(name in written for name in names)
    assert (plt.get_fignums(), dict(plt.rcParams)) == (before, settings)


def test_a_notebook_shows_a_figure_without_pyplot(fit):
    shown, _ = DisplayFormatter().format(plots.item(fit, WHAT))
    assert set(shown) == {"text/plain", "image/png"}
    plots.item(fit, WHAT).savefig(BytesIO(), format="svg")


def test_a_matrix_shows_the_posterior_mean_and_interval(fit):
    axes = plots.confusion(fit, WHO).axes[0]
    draws = fit.idata.posterior["confusion"].sel(annotator=WHO)
    np.testing.assert_allclose(cells(axes), draws.mean(["chain", "draw"]))
    lower, upper = 100 * draws[..., 0, 1].quantile([0.05, 0.95]).to_numpy()
    (span,) = [each for each in axes.texts if np.allclose(each.get_position(), (1, 0.07))]
    assert span.get_text() == f"{lower:.0f}\N{EN DASH}{upper:.0f}"


def test_a_votes_matrix_counts_labels_against_the_consensus():
    rows = [(item, who, "no") for item in (1, 2) for who in ("a1", "a2")]
    rows += [(1, "a3", "yes"), (2, "a3", "no"), (3, "a3", "yes")]
    figure = plots.confusion(bc.MajorityVote().fit(annotations(*rows)), "a3")
    np.testing.assert_allclose(cells(figure.axes[0]), [[0.5, 0.5], [0, 1]])


def test_matrices_that_leave_out_hard_items_say_so(categories, fit):
    hard = bc.HardItems().fit(categories)
    assert "on easy items" in texts(plots.confusion(hard, WHO))
    assert "on easy items" not in plots.confusion(fit, WHO).get_supxlabel()
    difficulty = hard.consensus.loc[WHAT, "difficulty"]
    assert f"difficulty {difficulty:.2g}" in plots.item(hard, WHAT).get_suptitle()


def test_the_forest_is_in_order_with_each_annotators_interval(fit):
    axes = plots.forest(fit).axes[0]
    accuracy = fit.annotators["accuracy"].sort_values(ascending=False)
    assert [each.get_text() for each in axes.get_yticklabels()] == list(map(str, accuracy.index))
    np.testing.assert_allclose(axes.lines[0].get_xdata(), accuracy)
    draws = fit.idata.posterior["accuracy"].sel(annotator=accuracy.index.to_numpy())
    ends = np.array(axes.collections[0].get_segments())[..., 0]
    np.testing.assert_allclose(ends.T, draws.quantile([0.05, 0.95], ["chain", "draw"]))


@pytest.mark.parametrize("model", [bc.MCBS(), bc.Median()])
def test_ratings(ratings, model):
    fit = model.fit(ratings)
    assert WHO in texts(plots.response(fit, WHO))
    assert WHO in texts(plots.forest(fit))
    assert WHAT in texts(plots.item(fit, WHAT))
    claimed, covered = plots.calibration(fit).axes[0].lines[1].get_data()
    assert covered[claimed == 0.9] == pytest.approx(bc.evaluate(fit)["coverage"])


def test_sampled_ratings(ratings):
    fit = sampled(bc.MCBS(), ratings)
    truth, rating = plots.response(fit, WHO).axes[0].lines[0].get_data()
    own = fit.idata.belief.to_dataset().sel(annotator=WHO)
    np.testing.assert_allclose(rating, own["intercept"].item() + own["slope"].item() * truth)
    assert "90% intervals" in texts(plots.forest(fit, "bias"))
    assert WHAT in texts(plots.item(fit, WHAT))
    claimed, covered = plots.calibration(fit).axes[0].lines[1].get_data()
    assert covered[claimed == 0.9] == pytest.approx(bc.evaluate(fit)["coverage"])


def test_calibration_by_hand():
    votes = {1: "aab", 2: "aab", 3: "aaa", 4: "bbb"}
    rows = [(item, who, label) for item, given in votes.items() for who, label in enumerate(given)]
    fit = bc.VoteDistribution().fit(annotations(*rows))
    axes = plots.calibration(fit, pd.Series(list("abab"), list(votes))).axes[0]
    np.testing.assert_allclose(axes.lines[1].get_xydata(), [[2 / 3, 0.5], [1, 1]])
    ends = axes.collections[0].get_segments()[0][:, 1]
    np.testing.assert_allclose(ends, stats.beta(1.5, 1.5).interval(0.9))


def test_learning_curves_have_two_standard_errors():
    runs = [[0.5, 0.7], [0.7, 0.9]]
    result = xr.Dataset({"accuracy": (("run", "annotations"), runs)}, {"annotations": [10, 20]})
    figure = plots.learning_curves(dict.fromkeys(CLASSES, result))
    assert all(name in texts(figure) for name in CLASSES)
    axes = figure.axes[0]
    np.testing.assert_allclose(axes.lines[0].get_xydata(), [[10, 0.6], [20, 0.8]])
    band = axes.collections[0].get_paths()[0].vertices
    np.testing.assert_allclose(np.unique(band[band[:, 0] == 10, 1]), [0.4, 0.8])


def test_one_replay_is_named_after_its_strategy(categories):
    result = bc.replay(categories, bc.MajorityVote(), runs=1, budget=50, progress=False)
    assert "MajorityVote, discounted-entropy" in texts(
        plots.learning_curves(result, ["accuracy", "ece"])
    )
    with pytest.raises(ValueError, match="a total"):
        plots.learning_curves(result, "cost")


def test_checks(categories):
    result = bc.check(sampled(bc.IBCC(), categories), replicates=100, progress=False)
    assert all(name in texts(plots.check(result)) for name in result.statistics)
    by_class = plots.check(result, "votes_per_item")
    assert all(name in texts(by_class) for name in CLASSES)
    dots = by_class.axes[0].collections[1].get_offsets()[:, 1]
    np.testing.assert_array_equal(dots, result["votes_per_item"]["observed"][0])
    assert WHO in texts(plots.check(result, "annotator_agreement"))


def test_legible_with_461_annotators():
    fit = bc.IBCC().fit(public("ws-cf"))
    forest = plots.forest(fit)
    assert len(forest.axes[0].lines[0].get_xdata()) == 461
    assert_legible(forest)
    assert_legible(plots.workload(fit))


def test_legible_with_10_classes():
    assert_legible(plots.confusion(sampled(bc.IBCC(), public("mg")), public("mg").annotators[0]))


def test_items_and_annotators_with_no_label(categories, ratings):
    for data, model, draw in (
        (categories, bc.MajorityVote(), plots.confusion),
        (ratings, bc.MCBS(), plots.response),
    ):
        fit = model.fit(data.subset(np.zeros(len(data), bool)))
        assert "0 labels" in texts(plots.item(fit, WHAT))
        assert WHO in texts(draw(fit, WHO))
        assert WHO in texts(plots.forest(fit))


def test_errors_name_the_remedy(fit, ratings):
    for call, message in [
        (lambda: plots.response(fit), "bc.plots.confusion"),
        (lambda: plots.confusion(bc.Mean().fit(ratings)), "bc.plots.response"),
        (lambda: plots.communities(bc.IBCC().fit(fit.data)), "bc.CBCC"),
        (lambda: plots.confusion(fit, "nobody"), "check the spelling"),
        (lambda: plots.item(fit, "nothing"), "check the spelling"),
        (lambda: plots.forest(fit, "height"), "'accuracy'"),
        (lambda: plots.check(fit), r"bc.check\(fit\)"),
        (lambda: plots.learning_curves(fit), "bc.replay"),
        (lambda: plots.forest(fit.data), "takes a Fit"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def test_a_logarithmic_axis_of_workloads_has_several_ticks():
    axes = plots.communities(bc.CBCC().fit(public("rte"))).axes[-1]
    low, high = axes.get_xlim()
    assert [tick for tick in axes.get_xticks() if low <= tick <= high] == [30, 100, 300]
