"""The consensus on new items, from what a fit has learned about the crowd."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations, Problem
from bayescrowd.annotations.rows import nothing_known
from bayescrowd.errors import DataWarning, require_whole, some, warn
from bayescrowd.progress import progress_bar
from bayescrowd.result import Belief, ClassBelief, Fit, RatingBelief, tables
from bayescrowd.workflow.draws import has_graph, require_fit
from bayescrowd.workflow.transfer import Transfer


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """Beliefs about new items. `bc.evaluate` scores it against their gold, as it does a fit."""

    model: Any
    data: Annotations
    belief: Belief
    known: None = None

    @property
    def consensus(self) -> pd.DataFrame:
        """As a fit's."""
        return tables.consensus(self.data.problem(), self.belief, None)

    @property
    def probabilities(self) -> pd.DataFrame:
        """The probability of each of the fit's classes, by item."""
        if not isinstance(self.belief, ClassBelief):
            raise AttributeError("A prediction of ratings has no classes. Use its consensus.")
        return pd.DataFrame(self.belief.probabilities, self.data.items, self.data.classes)

    def __repr__(self) -> str:
        table = self.consensus.to_string(max_rows=10, float_format="{:.4g}".format)
        return f"{self.model.name} prediction for new items\n{table}"


def predict(
    fit: Fit, data: Annotations, *, draws: int = 400, seed: int = 0, progress: bool = True
) -> Prediction:
    """Reach a consensus on new items with the fitted crowd, and no refit.

    The model's own graph weighs the labels, with each item's difficulty and the like integrated
    out. An annotator whom the fit has not seen is drawn from its prior for annotators.

    Parameters
    ----------
    fit
        Any fit.
    data
        Labels of new items. An item that the fit has seen is judged by these labels alone.
    draws
        How many draws to average over.
    """
    require_fit(fit, "predict")
    require_whole("draws", draws, 1)
    require_whole("seed", seed, 0)
    data = _in_terms_of(fit, data)
    if not has_graph(fit):
        solver = fit.model.solver(data.problem())
        solver.solve(data.problem(), progress)
        return Prediction(fit.model, data, solver.belief)
    problem, items, annotators = _joined(fit.problem, data.problem())
    transfer, new = Transfer(fit, problem, items, annotators, seed), items < 0
    graph, mixture = transfer.graph, _Mixture()
    evaluate = graph.evaluator({"log_evidence": graph.log_likelihood["item"], **graph.summary})
    with progress_bar("Predicting", transfer.count(draws), progress) as bar:
        for draw in transfer.draws(draws):
            values = evaluate(draw)
            belief = graph.read_belief(values)
            mixture.add(_item_moments(belief)[new], values["log_evidence"][new])
            bar.update()
    moments, old = mixture.mean, fit.belief
    if isinstance(old, ClassBelief):
        belief = ClassBelief(probabilities=moments, prevalence=old.prevalence)
    else:
        variance = moments[:, 1] + mixture.variance[:, 0]
        belief = RatingBelief(
            mean=moments[:, 0],
            variance=variance,
            shared_variance=old.shared_variance,
            unit=old.unit,
        )
    return Prediction(fit.model, data, belief)


def _in_terms_of(fit: Fit, data: Annotations) -> Annotations:
    """The new labels as the fit's kind, and with its classes."""
    if not isinstance(data, Annotations):
        raise TypeError(
            f"predict takes Annotations, not {type(data).__name__}. "
            "Use bc.Annotations(frame) or bc.read(path)."
        )
    classes = fit.data.classes
    return data.as_kind("ratings") if classes is None else data.with_classes(classes)


def _joined(old: Problem, new: Problem) -> tuple[Problem, np.ndarray, np.ndarray]:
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
    # A rating graph tells who is an adversary from their labels, so it needs their old ones too.
    carried = old.n_items if old.classes is None else 0
    rows = np.isin(old.annotator, codes) & (old.item < carried)
    problem = replace(
        old,
        items=old.items[:carried].astype(object).append(new.items.astype(object)),
        annotators=old.annotators.astype(object).append(new.annotators[strangers].astype(object)),
        known=np.append(old.known[:carried], nothing_known(new.n_items, old.classes is None)),
    ).with_labels(
        np.append(old.item[rows], carried + new.item),
        np.append(old.annotator[rows], codes[new.annotator]),
        np.append(old.label[rows], new.label),
    )
    items = np.append(np.arange(carried), np.full(new.n_items, -1))
    return problem, items, np.append(np.arange(old.n_annotators), np.full(strangers.sum(), -1))


def _item_moments(belief: Belief) -> np.ndarray:
    if isinstance(belief, ClassBelief):
        return belief.probabilities
    return np.column_stack([belief.mean, belief.variance])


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
