"""How long `aggregate` samples, by the size of the data."""

from typing import Any, NamedTuple

import numpy as np

from bayescrowd.annotations import Annotations
from bayescrowd.annotations.truth import Truth
from bayescrowd.core.problem import Problem
from bayescrowd.kinds.categories.guessing import MOST_WHOLE_CLASSES
from bayescrowd.modelling.graph_model import GraphModel
from bayescrowd.result import Fit

CHAINS = 4
# Work is counted in about nanoseconds of one core, from sizes alone, so results are repeatable.
MOST_WORK, MOST_THIN = 50e9, 8
MOST_STORED = 25_000_000
SLOW_MIXING = 10
"""Very many classes include rare ones, whose chains need about so many times the steps."""


class Effort(NamedTuple):
    """How long the chains are at first. If the fewest steps pass `most_work`, none is run."""

    usual_work: float
    most_work: float
    fewest_steps: int
    most_steps: int
    steps_per_tuning_step: int


EFFORTS = {
    "categories": Effort(0.3e9, 20e9, 220, 550, 11),
    "ratings": Effort(4.5e9, MOST_WORK, 250, 625, 5),
}


def fit_by_size(
    model: GraphModel, data: Annotations, known: Truth | None, seed: int, progress: bool
) -> Fit:
    """Sample for as long as the size of the data allows, or else make the point fit."""
    problems, effort = [part.problem() for part in data.parts.values()], EFFORTS[data.kind]
    work = CHAINS * sum(map(_work_of_a_step, problems))
    is_slow = any(at.classes is not None and at.n_classes > MOST_WHOLE_CLASSES for at in problems)
    most = min(effort.most_work, MOST_WORK) / (SLOW_MIXING if is_slow else 1)
    if effort.fewest_steps * work > most:
        return model.fit(data, known, progress=progress)
    steps = int(np.clip(effort.usual_work / work, effort.fewest_steps, effort.most_steps))
    tune = steps // effort.steps_per_tuning_step
    usual = MOST_STORED // (CHAINS * (steps - tune) * len(data.parts))
    limits: dict[str, Any] = {
        # Checks and predictions need every free variable, so those get up to twice the room.
        "keep": int(np.clip(max(map(_largest_free_variable, problems)), usual, 2 * usual)),
        "max_thin": min(int(MOST_WORK / (steps * work)), MOST_THIN),
    }
    return model.sample(
        data, known, steps - tune, CHAINS, seed, tune=tune, progress=progress, **limits
    )


def _largest_free_variable(problem: Problem) -> int:
    """The entries of `factor_score` for ratings, and of `habit` for categories."""
    if problem.classes is None:
        return 2 * max(problem.n_items, problem.n_annotators)
    return problem.n_annotators * problem.n_classes


def _work_of_a_step(problem: Problem) -> float:
    labels, people = len(problem.label), problem.n_annotators
    if problem.classes is None:
        return 6e5 + 250 * labels + 1200 * problem.n_items + 1600 * people
    size = problem.n_classes
    cells = min(labels, people * size)
    by_item, by_annotator = 40 + 3 * size, 200 + 80 * size
    return 5e4 + 12 * labels + 200 * cells + by_item * problem.n_items + by_annotator * people
