"""The consensus on new items, from what a fit has learned about the crowd."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations, AnnotationsByQuestion
from bayescrowd.core.draws import variables_of
from bayescrowd.core.problem import Problem
from bayescrowd.errors import DataWarning, require_whole, some, warn
from bayescrowd.modelling.linking import with_link
from bayescrowd.progress import progress_bar
from bayescrowd.result import Fit, require_fit
from bayescrowd.result.by_question import TablesByQuestion
from bayescrowd.result.each_question import for_each
from bayescrowd.workflow.draws import predictive_kernel
from bayescrowd.workflow.held_out import HeldOut


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """Beliefs about new items. `bc.evaluate` scores it against their gold, as it does a fit."""

    model: Any
    data: Annotations
    belief: Any
    known: None = None
    questions: None = None

    @property
    def consensus(self) -> pd.DataFrame:
        """As a fit's."""
        return self.belief.consensus(self.data.problem())

    @property
    def probabilities(self) -> pd.DataFrame:
        """The probability of each of the fit's classes, by item."""
        if self.data.classes is None:
            raise AttributeError("A prediction of ratings has no classes. Use its consensus.")
        return pd.DataFrame(self.belief.probabilities, self.data.items, self.data.classes)

    def __repr__(self) -> str:
        table = self.consensus.to_string(max_rows=10, float_format="{:.4g}".format)
        return f"{self.model.name} prediction for new items\n{table}"


@dataclass(frozen=True, eq=False, repr=False)
class PredictionByQuestion(TablesByQuestion):
    """The same for several questions, whose own predictions are in `source`."""

    model: Any
    data: AnnotationsByQuestion
    source: dict[Any, Prediction]

    __repr__ = Prediction.__repr__


def predict(
    fit: Fit, data: Annotations, *, draws: int = 400, seed: int = 0, progress: bool = True
) -> Prediction | PredictionByQuestion:
    """Reach a consensus on new items with the fitted crowd, and no refit.

    The fitted model weighs the labels, with each item's difficulty and the like integrated
    out. An annotator whom the fit has not seen is drawn from its prior for annotators. If the fit
    has a link, the new items go through it, as it would be without any `predictions` and
    without the evidence of an item's other questions.

    Parameters
    ----------
    fit
        Any fit.
    data
        Labels of new items. An item that the fit has seen is judged by these labels alone. They
        need the side data that the model uses, except for annotators whom the fit has seen.
    draws
        How many draws to average over.
    """
    require_fit(fit, "predict")
    require_whole("draws", draws, 1)
    require_whole("seed", seed, 0)
    if not isinstance(data, Annotations):
        raise TypeError(
            f"predict takes Annotations, not {type(data).__name__}. "
            "Use bc.Annotations(frame) or bc.read(path)."
        )
    data = data.in_terms_of(fit.data)
    if isinstance(data, AnnotationsByQuestion):

        def of_one(name: Any) -> Any:
            own = fit.question(name), data.question(name)
            return predict(*own, draws=draws, seed=seed, progress=progress)

        return PredictionByQuestion(fit.model, data, for_each(list(data.parts), of_one, progress))
    belief = _crowd_belief(fit.crowd, data, draws, seed, progress)
    if fit.predictions is not None:
        fit = with_link(fit.crowd, fit.known, seed)
    if fit.linked:
        link_draws = variables_of(fit.idata["link_posterior"])
        belief = fit.link_model.predict(link_draws, data.problem(), belief)
    return Prediction(fit.model, data, belief)


def _crowd_belief(fit: Fit, data: Annotations, draws: int, seed: int, progress: bool) -> Any:
    if not fit.model.has_graph:
        solver = fit.model.solver(data.problem())
        solver.solve(data.problem(), progress)
        return solver.belief
    carry = fit.problem.kind.predicts_with_old_labels
    carry = carry and predictive_kernel(fit.model, fit.problem) is None
    problem, items, annotators = _joined(fit.problem, data.problem(), carry)
    # A model that was loaded without its code has no such attribute, and refuses to give a graph.
    reassigned = getattr(fit.model, "about_assignment", ())
    held_out = HeldOut(fit, problem, items, annotators, seed, reassigned)
    weigh, mixture, new = held_out.predictive.weigher(), _Mixture(), items < 0
    with progress_bar("Predicting", held_out.count(draws), progress) as bar:
        for draw in held_out.draws(draws):
            mixture.add(*(each[new] for each in weigh(draw)))
            bar.update()
    return fit.belief.about_other_items(mixture.mean, mixture.variance)


def _joined(old: Problem, new: Problem, carry: bool) -> tuple[Problem, np.ndarray, np.ndarray]:
    """The new labels among all annotators, and the old code of each item and annotator, or -1."""
    codes = old.annotators.get_indexer(new.annotators)
    strangers = codes < 0
    if strangers.all() and len(new.label):
        warn(
            f"The fit knows none of these annotators ({some(new.annotators, 3)}; it has "
            f"{some(old.annotators, 3)}), so all count as typical. Check that the ids match.",
            DataWarning,
        )
    codes[strangers] = old.n_annotators + np.arange(strangers.sum())
    carried = old.n_items if carry else 0
    rows = np.flatnonzero(np.isin(old.annotator, codes) & (old.item < carried))
    items = old.items[:carried].astype(object).append(new.items.astype(object))
    annotators = old.annotators.astype(object).append(new.annotators[strangers].astype(object))
    parts = {
        "annotation": (rows, np.arange(len(new.item)), None),
        "item": (np.arange(carried), np.arange(new.n_items), items),
        "annotator": (np.arange(old.n_annotators), np.flatnonzero(strangers), annotators),
    }
    problem = Problem(
        kind=old.kind,
        items=items,
        annotators=annotators,
        item=np.append(old.item[rows], carried + new.item).astype(np.int32),
        annotator=np.append(old.annotator[rows], codes[new.annotator]).astype(np.int32),
        label=np.append(old.label[rows], new.label),
        known=np.append(old.known[:carried], old.kind.unknown(new.n_items)),
        side=old.side.joined(new.side, parts),
    )
    item_codes = np.append(np.arange(carried), np.full(new.n_items, -1))
    return problem, item_codes, np.append(np.arange(old.n_annotators), np.full(strangers.sum(), -1))


class _Mixture:
    """Each item's running mean and variance, with draws weighted by how well they explain it."""

    def __init__(self) -> None:
        self._log_total: Any = -np.inf
        self.mean: Any = 0.0
        self.variance: Any = 0.0

    def add(self, values: np.ndarray, log_weight: np.ndarray) -> None:
        self._log_total = np.logaddexp(self._log_total, log_weight)
        share, gap = np.exp(log_weight - self._log_total)[:, None], values - self.mean
        self.mean = self.mean + share * gap
        self.variance = (1 - share) * (self.variance + share * gap**2)
