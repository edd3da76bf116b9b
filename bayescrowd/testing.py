"""Check that a model, built in or your own, works with the whole library."""

import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.active.suggestions import suggest
from bayescrowd.annotations import Annotations
from bayescrowd.core.belief import Belief
from bayescrowd.core.draws import each_draw, thinned
from bayescrowd.datasets import simulate_categories, simulate_ratings
from bayescrowd.errors import ConvergenceWarning, some
from bayescrowd.experiments.run import ReplayRun
from bayescrowd.modelling.base import Model
from bayescrowd.modelling.graph_model import GraphModel
from bayescrowd.models.averages import Mean
from bayescrowd.models.votes import VoteDistribution
from bayescrowd.result import Fit
from bayescrowd.workflow.checks import check
from bayescrowd.workflow.comparison import compare
from bayescrowd.workflow.diagnostics import diagnose
from bayescrowd.workflow.metrics import evaluate
from bayescrowd.workflow.prediction import predict
from bayescrowd.workflow.sbc import calibration_ranks, uniformity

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
        Small and easy labels, for a model that needs side data, or particular ids or classes. With
        no gold, the clearest items' votes or mean ratings stand in. By default they are simulated,
        with the covariates `time` and `seconds`, the items' `feature` and the annotators' `group`.
    nuts
        Also sample a model that has no Gibbs kernel. Compiling for NUTS takes about a minute.
    """
    if not isinstance(model, Model):
        raise TypeError(f"check_model takes a model such as bc.IBCC(), not {model!r}.")
    trial = _Trial(model, _easy_crowd(model) if data is None else model.prepare(data)[0], nuts)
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
    """It has an item and an annotator with no label, and side data that says nothing."""
    crowd, rng = {"expert": 0.5, "ordinary": 0.5}, np.random.default_rng(0)
    if model.kind == "categories":
        data = simulate_categories(60, 6, 4, ["low", "medium", "high"], crowd=crowd).data
    else:
        data = simulate_ratings(60, 6, 4, crowd=crowd).data
    items, people = [*data.items, 60], [*data.annotators, "unseen"]
    return _rebuilt(
        data,
        data.frame.assign(time=rng.random(len(data)), seconds=rng.lognormal(2, 0.5, len(data))),
        gold=data.gold,
        items=items,
        annotators=people,
        covariates=["time", "seconds"],
        item_data=pd.DataFrame({"feature": rng.normal(size=len(items))}, items),
        annotator_data=pd.DataFrame({"group": np.resize(["x", "y"], len(people))}, people),
    )


def _rebuilt(data: Annotations, frame: pd.DataFrame, **changes: Any) -> Annotations:
    kept = ("classes", "scale", "items", "annotators", "covariates", "item_data", "annotator_data")
    return Annotations(
        frame, repeats="keep", **{name: getattr(data, name) for name in kept} | changes
    )


def _stand_in_for_gold(data: Annotations) -> pd.Series:
    """What the labels say with no model, for the quarter of items on which they agree most."""
    plain = {"categories": VoteDistribution(), "ratings": Mean()}[data.kind].fit(data).consensus
    column, doubt = data.problem().kind.consensus_columns
    plain = plain[(plain["count"] > 0) & ~np.asarray(plain.get("tied", False))]
    return plain.loc[plain[doubt] <= plain[doubt].quantile(0.25), column]


def _expect(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def _expect_finite(belief: Belief) -> None:
    for name, each in belief.variables().items():
        _expect(np.isfinite(each.values).all(), f"{name} is not finite")


class _Trial:
    """One method a requirement. Two items are known throughout."""

    def __init__(self, model: Model, data: Annotations, nuts: bool) -> None:
        self.model, self.data, self.nuts = model, data, nuts
        self.gold = _stand_in_for_gold(data) if data.gold is None else data.gold
        self.known = self.gold.iloc[:2]
        self.settings = repr(vars(model))

    @cached_property
    def fit(self) -> Fit:
        return self.model.fit(self.data, self.known, progress=False)

    def fits(self) -> None:
        fit = self.fit
        _expect(fit.converged, "the point fit did not settle")
        _expect_finite(fit.belief)
        _expect(fit.consensus.index.equals(self.data.items), "the items' names changed")
        _expect(fit.annotators.index.equals(self.data.annotators), "the annotators' names changed")
        _expect("posterior" in fit.idata.children, "the trace has no posterior")

    def has_a_proper_graph(self) -> None:
        graph = self.model.graph(self.fit.problem)
        _expect(
            not (lost := graph.lacking(self.fit.posterior)), f"the point fit lacks {some(lost)}"
        )
        (draw,) = each_draw(self.fit.posterior)
        for unit, values in graph.evaluator(graph.log_likelihood)(draw).items():
            _expect(np.isfinite(values).all(), f"the log-likelihood by {unit} is not finite")
        simulated = next(graph.prior_draws(0))
        _expect(np.isfinite(simulated["label"]).all(), "labels from the prior are not finite")
        for belief in (graph.belief(draw), graph.belief(simulated)):
            confusion, noise = (
                getattr(belief, name, np.ones(1)) for name in ("confusion", "noise")
            )
            _expect(
                np.allclose(confusion.sum(axis=-1), 1),
                "response probabilities do not sum to 1 over the given class, the last axis",
            )
            _expect((noise > 0).all(), "the prior allows noise that is not positive")

    def finds_the_truth(self) -> None:
        self._expect_truth(self.fit)
        faults = set(diagnose(self.fit).findings) & {"permuted_classes", "mirrored_sign"}
        _expect(not faults, f"diagnose finds {some(faults)}")

    def holds_known_items(self) -> None:
        column, doubt = self.fit.problem.kind.consensus_columns
        held = self.fit.consensus.loc[self.known.index]
        _expect((held[column] == self.known).all(), "a known item's consensus moved")
        _expect(np.allclose(held[doubt], 0), "a known item is in doubt")

    def ignores_gold_and_row_order(self) -> None:
        data = self.data
        again = _rebuilt(data, data.frame[::-1])
        other = self.model.fit(again, self.known, progress=False)
        _expect(self.fit.belief.distance(other.belief) < 1e-6, "a second fit differs")

    def predicts_new_items(self) -> None:
        self._expect_truth(predict(self.fit, self.data, draws=20, progress=False))

    def suggests(self) -> None:
        # Someone new, for data in which everyone has labelled everything.
        is_full = len(self.data) >= len(self.data.items) * len(self.data.annotators) - 20
        asked = suggest(self.fit.idata, n=5, annotator="a newcomer" if is_full else None)
        asked = asked[["item", "annotator"]].astype(object)
        _expect(
            len(asked) and asked.merge(self.data.frame.astype(object)).empty,
            "it gave no new pair to ask for",
        )

    def replays(self) -> None:
        run = ReplayRun(self.data, self.model)
        run.advance(run.labels + len(self.data.items) // 4 + 5)
        _expect_finite(run.state.belief)

    def samples(self) -> None:
        assert isinstance(self.model, GraphModel)
        if not self.nuts and self.model.kernel_chains(self.fit.problem) is None:
            return
        fit = self.model.sample(self.data, self.known, draws=100, chains=2, progress=False)
        graph = self.model.graph(fit.problem)
        _expect(not (lost := graph.lacking(fit.posterior)), f"the trace lacks {some(lost)}")
        self._expect_truth(fit)
        by_graph = graph.chain_beliefs(thinned(fit.posterior, 100), progress=False)[0]
        _expect(fit.belief.distance(by_graph) < 0.05, "the sampler and the graph disagree")
        check(fit, replicates=100, progress=False)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            table = compare({"model": fit}, draws=50, progress=False)
        _expect(np.isfinite(table["elpd"]).all(), "leave-one-out is not finite")

    def stays_unchanged(self) -> None:
        _expect(repr(vars(self.model)) == self.settings, "using the model changed its attributes")

    def _expect_truth(self, result: object) -> None:
        metric = self.fit.problem.kind.recovery_metric
        score = evaluate(result, self.gold)[metric]  # type: ignore[arg-type]
        _expect(score >= 0.8, f"its {metric} on an easy crowd is only {score:.2f}")
