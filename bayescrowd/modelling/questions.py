"""Fit a model to several questions, and link each with the evidence of the others."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from inspect import signature
from typing import Any

import numpy as np

from bayescrowd.annotations.pairs import ByQuestion
from bayescrowd.result import Fit
from bayescrowd.result.by_question import FitByQuestion
from bayescrowd.result.each_question import call_each, has_questions


def fits_each_question[F: Callable[..., Any]](method: F) -> F:
    """For a method of a model that takes `data` and `known`, and returns a fit."""

    @wraps(method)
    def dispatch(self: Any, data: Any, *arguments: Any, **keywords: Any) -> Any:
        if not has_questions(data):
            return method(self, data, *arguments, **keywords)
        bound = signature(method).bind(self, data, *arguments, **keywords)
        data, truth = data.as_kind(self.kind).with_known(bound.arguments.get("known"))
        known = data.split(truth, "known")
        problems = [part.problem(known.get(name)) for name, part in data.parts.items()]
        models = dict(zip(data.parts, self.for_questions(problems), strict=True))
        fits = call_each(method, bound, self=models, data=data.parts, known=known)
        return FitByQuestion.of(self, data, fits)

    return dispatch  # type: ignore[return-value]


def links_each_question[F: Callable[..., Any]](calibrate: F) -> F:
    """For `calibrate`."""

    @wraps(calibrate)
    def dispatch(fit: Any, *arguments: Any, **keywords: Any) -> Any:
        if not isinstance(fit, FitByQuestion):
            return calibrate(fit, *arguments, **keywords)
        bound = signature(calibrate).bind(fit, *arguments, **keywords)
        known = fit.data.split_known(bound.arguments.get("known"))
        predictions = {name: part.predictions for name, part in fit.parts.items()}
        if (given := bound.arguments.get("predictions")) is not None:
            predictions = fit.data.split_predictions(given)
        crowds = _with_other_questions(fit.crowd)
        return fit.with_parts(
            call_each(calibrate, bound, fit=crowds, known=known, predictions=predictions)
        )

    return dispatch  # type: ignore[return-value]


def _with_other_questions(crowd: Fit) -> ByQuestion[Fit]:
    """The terms stay in each belief, so that one question's link can be made again on its own."""
    parts = crowd.parts
    problems, beliefs = zip(*((at.data.problem(), at.belief) for at in parts.values()), strict=True)
    if len(parts) == 1 or beliefs[0].other_questions is not None:
        return parts
    places: list[np.ndarray] = [crowd.data.items.get_indexer(each.items) for each in problems]
    terms = problems[0].kind.other_question_terms(problems, beliefs, places)
    return {
        name: part.with_belief(replace(belief, other_questions=term))
        for (name, part), belief, term in zip(parts.items(), beliefs, terms, strict=True)
    }
