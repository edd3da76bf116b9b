"""How long `aggregate` samples, by the size of the data."""

from typing import Any

import numpy as np

from bayescrowd.annotations import Annotations
from bayescrowd.annotations.truth import Truth
from bayescrowd.core.problem import Problem
from bayescrowd.modelling.graph_model import GraphModel
from bayescrowd.result import Fit

CHAINS = 4
# Work is counted in about nanoseconds of one core, from sizes alone, so results are repeatable.
USUAL_WORK, MOST_WORK = 4.5e9, 50e9
FEWEST_STEPS, MOST_STEPS, MOST_THIN = 250, 625, 8
MOST_STORED = 25_000_000


def fit_by_size(
    model: GraphModel, data: Annotations, known: Truth | None, seed: int, progress: bool
) -> Fit:
    """Sample for as long as the size of the data allows, or else make the point fit."""
    work = CHAINS * sum(_work_of_a_step(part.problem()) for part in data.parts.values())
    if FEWEST_STEPS * work > MOST_WORK:
        return model.fit(data, known, progress=progress)
    steps = int(np.clip(USUAL_WORK / work, FEWEST_STEPS, MOST_STEPS))
    tune = max(steps // 5, 50)
    limits: dict[str, Any] = {
        "keep": MOST_STORED // (CHAINS * (steps - tune) * len(data.parts)),
        "max_thin": min(int(MOST_WORK / (steps * work)), MOST_THIN),
    }
    return model.sample(
        data, known, steps - tune, CHAINS, seed, tune=tune, progress=progress, **limits
    )


def _work_of_a_step(problem: Problem) -> float:
    labels, people = len(problem.label), problem.n_annotators
    if problem.classes is None:
        return 6e5 + 250 * labels + 1200 * problem.n_items + 1600 * people
    size = problem.n_classes
    by_annotator = 800 + 90 * size + 4 * size**2
    return 1.2e5 + 30 * labels + (80 + 30 * size) * problem.n_items + by_annotator * people
