"""Each question's priors on bias, noise and role, from the annotators' other questions."""

from typing import Any

import numpy as np

from bayescrowd.core.kind import SCREENING_PRIOR
from bayescrowd.core.peers import checkable
from bayescrowd.core.problem import Problem
from bayescrowd.modelling.pooling import (
    from_other_questions,
    roles_from_other_questions,
    with_priors,
)

LOG_PRECISION_SD = 0.6
"""About that of the usual Gamma prior, for someone with few ratings."""
LEAST_NOISE = 0.7
"""Copiers seem to have no noise on any question, so trust does not grow past this."""


def with_shared_habits(model: Any, problems: list[Problem]) -> list[Any]:
    """A model for each question."""
    of_bias, of_precision, of_roles = zip(*(_evidence(model, at) for at in problems), strict=True)
    bias = from_other_questions(*np.swapaxes(of_bias, 0, 1)).shift * model.bias_sd
    precision = from_other_questions(*np.swapaxes(of_precision, 0, 1)).shift * LOG_PRECISION_SD
    noise = np.maximum(np.exp(-precision / 2), LEAST_NOISE)
    roles = roles_from_other_questions(np.array(of_roles), model.roles)
    priors = np.dstack([bias, noise, roles[..., 1:]]).round(4).tolist()
    named = [[dict(zip(model.usual_prior, at, strict=True)) for at in own] for own in priors]
    return with_priors(model, problems, named)


def _evidence(model: Any, problem: Problem) -> tuple[Any, Any, np.ndarray]:
    """From a point fit: the precision and pull of two traits, and the likelihood of each role."""
    solver = model.solver(problem)
    solver.solve(problem, False)
    found, rows, who = solver.parameters(), checkable(problem), problem.annotator
    precision, within = found["standard_precision"].values, model.within_sd(problem)
    # A rating that stands among n on its item has 1 - 1 / n degrees of freedom.
    free = np.bincount(who, 1 - problem.parts(), problem.n_annotators)
    bias_sd = model.bias_sd * within
    of_bias = free * precision * bias_sd**2
    bias_pull = found["standard_bias"].values / bias_sd * (1 + of_bias)
    shape, rate = model.precision_prior(problem)
    of_precision = free / 2 * LOG_PRECISION_SD**2
    precision_pull = np.log(precision * rate / shape) * (shape + free / 2) * LOG_PRECISION_SD
    roles = np.ones((problem.n_annotators, 3))
    if rows.any() and np.ptp(problem.label) > 0:
        roles = problem.kind.screen(problem, solver.belief, rows) / SCREENING_PRIOR
    return (of_bias, bias_pull), (of_precision, precision_pull), roles
