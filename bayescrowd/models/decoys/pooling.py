"""Each question's priors on skill, from the annotators' other questions."""

from typing import Any

import numpy as np
from scipy import special

from bayescrowd.core.problem import Problem
from bayescrowd.modelling.pooling import from_other_questions, with_priors

# Skill is measured as the Normal score of its quantile in the usual prior.
SCORES = np.linspace(-3.5, 3.5, 29)


def with_shared_skill(model: Any, problems: list[Problem], hard_steps: int) -> list[Any]:
    """A model for each question."""
    skills = special.betaincinv(*model.skill, special.ndtr(SCORES))
    passes = (1 - model.hard_share) * skills + model.hard_share * skills**hard_steps
    knows = model.floor + (1 - model.floor) * passes
    logs = np.array([_log_likelihood(model, problem, skills, knows) for problem in problems])
    mean, variance = _moments(logs - SCORES**2 / 2, SCORES)
    precision = np.maximum(1 / variance - 1 / _moments(-(SCORES**2) / 2, SCORES)[1], 0)
    shift, variance, level = from_other_questions(precision, mean * (1 + precision))
    # A prior that narrows must do so around this question's level, and not around 0.
    mean = shift + level * (1 - variance)
    mean, variance = _moments(-((SCORES - mean[..., None]) ** 2) / variance[..., None] / 2, skills)
    counts = np.dstack([mean, 1 - mean]) * (mean * (1 - mean) / variance - 1)[..., None]
    return with_priors(model, problems, counts.round(3))


def _log_likelihood(
    model: Any, problem: Problem, skills: np.ndarray, knows: np.ndarray
) -> np.ndarray:
    """By annotator and skill, where their labels are judged by the point fit without them."""
    solver = model.solver(problem)
    solver.solve(problem, False)
    belief, who = solver.belief, problem.annotator
    chance = model.units(problem).vote_shares[problem.label]
    fitted = np.interp(belief.extras["skill"].values, skills, knows)[who]
    right = belief.probabilities[problem.item, problem.label]
    right = right / (right + (1 - right) * (1 + fitted / (1 - fitted) / chance))
    gain = right / chance - 1
    logs = [np.bincount(who, np.log1p(each * gain), problem.n_annotators) for each in knows]
    return np.transpose(logs)


def _moments(logs: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variance includes that within a step of the grid, so that it is never 0."""
    chances = special.softmax(logs, axis=-1)
    mean = chances @ values
    return mean, chances @ (values**2 + np.gradient(values) ** 2 / 12) - mean**2
