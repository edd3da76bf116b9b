"""What an annotator's other questions say of them, as a prior for this one.

A trait is measured in sds of its usual prior. For annotator j on question q::

    trait[q, j] = level[q] + sqrt(rho) general[j] + sqrt(1 - rho) own[q, j]
    level, general, own ~ Normal(0, 1),  rho ~ Beta(2, 2)

Each question's labels enter as a Normal approximation of their likelihood, and a question's prior
leaves its own out, as the cavity of expectation propagation does.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from bayescrowd.core.problem import Problem

CORRELATIONS = np.linspace(0.05, 0.95, 10)
SAME_ROLE = 0.9
"""The probability that someone who is, say, a spammer on the whole is one on a given question."""


class Pooled(NamedTuple):
    """By question and annotator. With no other question, the shift is 0 and the variance 1."""

    shift: np.ndarray  # from the question's level
    variance: np.ndarray
    level: np.ndarray


def from_other_questions(precision: np.ndarray, pull: np.ndarray) -> Pooled:
    """From each likelihood's precision, and its mean times that, by question and annotator."""
    level = (pull / (1 + precision)).sum(axis=1, keepdims=True)
    level /= 1 + (precision / (1 + precision)).sum(axis=1, keepdims=True)
    pull = pull - precision * level
    support, moments = [], []
    for rho in CORRELATIONS:
        widening = 1 + (1 - rho) * precision
        weight, gap = rho * precision / widening, rho * pull / widening
        total, lean = 1 + weight.sum(axis=0), gap.sum(axis=0)
        alone = (1 - rho) * pull**2 / widening - np.log(widening)
        support.append((alone.sum() + (lean**2 / rho / total - np.log(total)).sum()) / 2)
        mean, variance = (lean - gap) / (total - weight), 1 - rho + rho / (total - weight)
        moments.append((mean, variance + mean**2))
    chances = softmax(np.array(support) + np.log(CORRELATIONS * (1 - CORRELATIONS)))
    mean, square = np.tensordot(chances, moments, 1)
    return Pooled(mean, np.minimum(square - mean**2, 1), level)


def usual_roles(likelihood: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Each annotator's role on the whole, from likelihoods by question, annotator and role."""
    return softmax(_role_evidence(likelihood, prior).sum(axis=0) + np.log(prior), axis=-1)


def roles_from_other_questions(likelihood: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """From the same, the prior probabilities of their role on each question."""
    logs = _role_evidence(likelihood, prior)
    usual = softmax(logs.sum(axis=0) - logs + np.log(prior), axis=-1)
    return SAME_ROLE * usual + (1 - SAME_ROLE) * prior


def _role_evidence(likelihood: np.ndarray, prior: np.ndarray) -> np.ndarray:
    return np.log(SAME_ROLE * likelihood / (likelihood @ prior)[..., None] + 1 - SAME_ROLE)


def with_priors(model: Any, problems: list[Problem], priors: Sequence[Any]) -> list[Any]:
    """A model for each question, from priors by question and annotator.

    It changes no prior that the user gave by name, nor that of anyone with no other question.
    """
    workloads, people = np.array([each.workloads for each in problems]), problems[0].annotators
    return [
        replace(
            model,
            annotators={people[at]: own[at] for at in np.flatnonzero(elsewhere)}
            | dict(model.annotators),
        )
        for own, elsewhere in zip(priors, workloads < workloads.sum(axis=0), strict=True)
    ]
