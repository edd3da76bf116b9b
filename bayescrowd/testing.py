"""Check that a model, built in or your own, works with the whole library."""

import warnings
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from bayescrowd.active.suggestions import suggest
from bayescrowd.annotations import Annotations
from bayescrowd.datasets import simulate_categories, simulate_ratings
from bayescrowd.errors import ConvergenceWarning, some
from bayescrowd.experiments.replays import replay
from bayescrowd.models.base import GraphModel, Model
from bayescrowd.result import Belief, ClassBelief, Fit
from bayescrowd.workflow.calibration import calibration_ranks, uniformity
from bayescrowd.workflow.checks import check
from bayescrowd.workflow.comparison import compare
from bayescrowd.workflow.diagnostics import diagnose
from bayescrowd.workflow.draws import graph_of, lacking, thinned
from bayescrowd.workflow.metrics import evaluate
from bayescrowd.workflow.prediction import predict

__all__ = ["calibration_ranks", "check_model", "uniformity"]


def check_model(model: Model, data: Annotations | None = None, *, nuts: bool = False) -> None:
    """Put a model through the library, and raise AssertionError with every way that it fails.

    Its fit must be finite, keep the user's names, find the truth in an easy crowd, ignore gold
    and row order, and hold known items. Its graph must give probabilities that sum to 1, simulate
    labels and predict new items. It must serve `diagnose`, `suggest` and `replay`. Its draws must
    serve `check` and `compare`, and give the consensus that its graph gives.

    Parameters
    ----------
    model
        The model, with its brackets.
    data
        Small and easy labels with gold, for a model that depends on particular ids or classes. By
        default they are simulated.
    nuts
        Also sample a model that has no Gibbs kernel. Compiling for NUTS takes about a minute.
    """
    if not isinstance(model, Model):
        raise TypeError(f"check_model takes a model such as bc.IBCC(), not {model!r}.")
    if data is not None and data.gold is None:
        raise ValueError("check_model scores the model against gold. Give data that has some.")
    trial = _Trial(model, _easy_crowd(model) if data is None else data, nuts)
    steps: list[Callable[[], None]] = [
        trial.finds_the_truth,
        trial.holds_known_items,
        trial.ignores_gold_and_row_order,
        trial.predicts_new_items,
        trial.suggests,
        trial.replays,
    ]
    if isinstance(model, GraphModel):
        steps = [trial.has_a_proper_graph, *steps, trial.samples]
    faults: dict[str, Exception] = {}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for step in (trial.fits, *steps, trial.stays_unchanged):
            try:
                step()
            except Exception as error:
                faults[step.__name__.replace("_", " ")] = error
                if step == trial.fits:
                    break
    if faults:
        listed = "".join(f"\n- {name}: {error}" for name, error in faults.items())
        first = next(iter(faults.values()))
        raise AssertionError(f"{model.name} fails these checks:{listed}") from first


def _easy_crowd(model: Model) -> Annotations:
    """It has an item and an annotator with no label."""
    crowd = {"expert": 0.5, "ordinary": 0.5}
    if model.kind == "categories":
        data = simulate_categories(60, 6, 4, ["low", "medium", "high"], crowd=crowd).data
    else:
        data = simulate_ratings(60, 6, 4, crowd=crowd).data
    return _rebuilt(data, data.frame, data.gold, [*data.items, 60], [*data.annotators, "unseen"])


def _rebuilt(
    data: Annotations, frame: pd.DataFrame, gold: pd.Series | None, items: list, annotators: list
) -> Annotations:
    declared: dict = {"classes": data.classes, "scale": data.scale}
    return Annotations(
        frame, gold=gold, items=items, annotators=annotators, repeats="keep", **declared
    )


def _expect(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def _distance(one: Belief, other: Belief) -> float:
    """The mean gap between two beliefs about the items: in probability, or in items' sds."""
    if isinstance(one, ClassBelief):
        assert isinstance(other, ClassBelief)
        return np.abs(one.probabilities - other.probabilities).sum(axis=1).mean() / 2
    assert not isinstance(other, ClassBelief)
    return np.abs(one.mean - other.mean).mean() / one.mean.std()


class _Trial:
    """One method a requirement. Two items are known throughout."""

    def __init__(self, model: Model, data: Annotations, nuts: bool) -> None:
        assert data.gold is not None
        self.model, self.data, self.nuts = model, data, nuts
        self.known = data.gold.iloc[:2]
        self.settings = repr(vars(model))

    @cached_property
    def fit(self) -> Fit:
        return self.model.fit(self.data, self.known, progress=False)

    def fits(self) -> None:
        fit = self.fit
        _expect(fit.converged, "the point fit did not settle")
        for name, each in fit.belief.variables().items():
            _expect(np.isfinite(each.values).all(), f"{name} is not finite")
        _expect(fit.consensus.index.equals(self.data.items), "the items' names changed")
        _expect(fit.annotators.index.equals(self.data.annotators), "the annotators' names changed")
        _expect("posterior" in fit.idata.children, "the trace has no posterior")

    def has_a_proper_graph(self) -> None:
        graph = graph_of(self.fit)
        _expect(not (lost := lacking(self.fit, graph)), f"the point fit lacks {some(lost)}")
        draw = self.fit.trace.draw(0, 0)
        for unit, values in graph.evaluator(graph.log_likelihood)(draw).items():
            _expect(np.isfinite(values).all(), f"the log-likelihood by {unit} is not finite")
        simulated = next(graph.prior_draws(0))
        _expect(np.isfinite(simulated["label"]).all(), "labels from the prior are not finite")
        for belief in (graph.belief(draw), graph.belief(simulated)):
            if isinstance(belief, ClassBelief) and belief.confusion is not None:
                _expect(
                    np.allclose(belief.confusion.sum(axis=-1), 1),
                    "response probabilities do not sum to 1 over the given class, the last axis",
                )
            elif not isinstance(belief, ClassBelief) and belief.noise is not None:
                _expect((belief.noise > 0).all(), "the prior allows noise that is not positive")

    def finds_the_truth(self) -> None:
        self._expect_truth(self.fit)
        faults = set(diagnose(self.fit).findings) & {"permuted_classes", "mirrored_sign"}
        _expect(not faults, f"diagnose finds {some(faults)}")

    def holds_known_items(self) -> None:
        column = "label" if self.model.kind == "categories" else "mean"
        held = self.fit.consensus.loc[self.known.index]
        _expect((held[column] == self.known).all(), "a known item's consensus moved")
        doubt = held["entropy" if column == "label" else "sd"]
        _expect(np.allclose(doubt, 0), "a known item is in doubt")

    def ignores_gold_and_row_order(self) -> None:
        data = self.data
        again = _rebuilt(data, data.frame[::-1], None, list(data.items), list(data.annotators))
        other = self.model.fit(again, self.known, progress=False)
        _expect(_distance(self.fit.belief, other.belief) < 1e-6, "a second fit differs")

    def predicts_new_items(self) -> None:
        self._expect_truth(predict(self.fit, self.data, draws=20, progress=False))

    def suggests(self) -> None:
        asked = suggest(self.fit, n=5)[["item", "annotator"]]
        _expect(len(asked) and asked.merge(self.data.frame).empty, "it gave no new pair to ask for")

    def replays(self) -> None:
        budget = len(self.data.items) + 5
        curves = replay(self.data, self.model, runs=1, budget=budget, progress=False)
        _expect(np.isfinite(curves.to_dataarray()).all(), "a replay's scores are not finite")

    def samples(self) -> None:
        assert isinstance(self.model, GraphModel)
        if not self.nuts and self.model.kernel_chains(self.fit.problem) is None:
            return
        fit = self.model.sample(self.data, self.known, draws=100, chains=2, progress=False)
        graph = graph_of(fit)
        _expect(not (lost := lacking(fit, graph)), f"the trace lacks {some(lost)}")
        self._expect_truth(fit)
        by_graph = graph.chain_beliefs(thinned(fit.trace, 100), progress=False)[0]
        _expect(_distance(fit.belief, by_graph) < 0.05, "the sampler and the graph disagree")
        check(fit, replicates=100, progress=False)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            table = compare({"model": fit}, draws=50, progress=False)
        _expect(np.isfinite(table["elpd"]).all(), "leave-one-out is not finite")

    def stays_unchanged(self) -> None:
        _expect(repr(vars(self.model)) == self.settings, "using the model changed its attributes")

    def _expect_truth(self, result: object) -> None:
        metric = "accuracy" if self.model.kind == "categories" else "correlation"
        score = evaluate(result)[metric]  # type: ignore[arg-type]
        _expect(score >= 0.8, f"its {metric} on an easy crowd is only {score:.2f}")
