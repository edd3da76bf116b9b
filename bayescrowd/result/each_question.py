"""Let a call that takes one question take several, by running it on each."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from inspect import BoundArguments, signature
from typing import Any

import pandas as pd

from bayescrowd.annotations.by_question import naming
from bayescrowd.annotations.pairs import ByQuestion, question_index
from bayescrowd.errors import Message, counted, require_whole, some, warn
from bayescrowd.progress import progress_bar


def has_questions(subject: object) -> bool:
    """Whether labels, a fit or a prediction are of several questions."""
    return getattr(subject, "questions", None) is not None


def each_question[F: Callable[..., Any]](
    join: Callable[[Any, ByQuestion[Any]], Any],
) -> Callable[[F], F]:
    """For a call whose first argument may have questions. `join` gets it, and their results."""

    def decorate(call: Any) -> Any:
        first = next(iter(signature(call).parameters))

        @wraps(call)
        def dispatch(*arguments: Any, **keywords: Any) -> Any:
            subject: Any = arguments[0] if arguments else keywords.get(first)
            if not has_questions(subject):
                return call(*arguments, **keywords)
            bound = signature(call).bind(*arguments, **keywords)
            return join(subject, call_each(call, bound, **{first: subject.parts}))

        return dispatch

    return decorate


def call_each(
    call: Callable[..., Any], bound: BoundArguments, /, **own: Mapping[Any, Any]
) -> ByQuestion[Any]:
    """`own` has the arguments that differ by question. The first of them lists the questions.

    Each question gets a seed of its own, or their draws would move together.
    """
    bound.apply_defaults()
    questions, given = list(next(iter(own.values()))), bound.arguments
    # A call may hand its `seed` and `progress` on among other options.
    options = given.get("options", given)
    seed = options.get("seed", 0 if "options" in given else None)
    if "seed" in options:
        require_whole("seed", seed, 0)

    def call_one(name: Any) -> Any:
        given.update({keyword: values.get(name) for keyword, values in own.items()})
        if seed is not None:
            options["seed"] = seed * len(questions) + questions.index(name)
        return call(*bound.args, **bound.kwargs)

    return for_each(questions, call_one, options.get("progress", True))


def for_each[T](questions: list[Any], job: Callable[[Any], T], progress: bool) -> ByQuestion[T]:
    """Errors name their question, and a warning that several questions give is given once."""
    results, raised = {}, defaultdict(list)
    with progress_bar("Questions", len(questions), progress) as bar:
        for name in questions:
            with naming(name), warnings.catch_warnings(record=True, action="always") as caught:
                results[name] = job(name)
            for each in caught or ():
                raised[Message("{}", each.message), each.category].append(name)
            bar.update()
    for (message, category), names in raised.items():
        warn(about(names, message, len(questions)), category)
    return results


def about(names: Iterable[Any], message: object, n_questions: int) -> str:
    """A message that says which questions it concerns."""
    listed = list(dict.fromkeys(names))
    if len(listed) == n_questions:
        return Message("{}", message)
    which = "the question" if len(listed) == 1 else counted(len(listed), "question") + ","
    return Message("In {} {}: {}", which, some(listed), message)


def stacked(subject: Any, tables: ByQuestion[pd.DataFrame]) -> pd.DataFrame:
    """Join tables under a first level of the index, `question`."""
    return pd.concat(tables.values(), keys=question_index(tables), names=["question"])


def as_series(subject: Any, numbers: ByQuestion[float]) -> pd.Series:
    """Join one number a question."""
    return pd.Series(list(numbers.values()), question_index(numbers))
