"""The next labels to ask for, given a fit."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayescrowd.active.pools import OpenPool, room_left
from bayescrowd.active.selector import SPREAD, Selector
from bayescrowd.active.state import State
from bayescrowd.active.strategies import BaseStrategy, resolve
from bayescrowd.active.whole_items import OverQuestions, WholeItems
from bayescrowd.core.belief import Belief, Variable
from bayescrowd.core.ids import as_index
from bayescrowd.core.problem import Problem
from bayescrowd.errors import DataWarning, Message, require_whole, some, warn
from bayescrowd.result import Fit
from bayescrowd.result.tree import belief_of, problem_of

if TYPE_CHECKING:
    import xarray as xr


def suggest(
    fit: "Fit | xr.DataTree",
    n: int = 10,
    strategy: BaseStrategy | None = None,
    available: Iterable[Any] | None = None,
    seed: int = 0,
    *,
    annotator: Any = None,
    max_workload: int | None = None,
    max_per_annotator: int | None = None,
) -> pd.DataFrame:
    """Choose the next labels to ask for. No pair that the data holds is asked for again.

    With several questions, a request is for all of an item's, whose scores are added up. The caps
    then count items.

    Parameters
    ----------
    fit
        Any fit, or just its trace: `fit.idata`, or a saved fit that ArviZ opened.
    n
        How many requests. An item gets a second only when every item has one. Items with no label
        come first, and known items never.
    strategy
        By default the item with the highest entropy or variance, discounted for the labels that it
        has. A category goes to the most informative annotator, and a rating to each in turn.
    available
        Who can be asked; by default everyone in the data.
    seed
        Breaks ties, and drives random rules.
    annotator
        Choose the best items for this one person, by default by information gain. Someone whom the
        fit has never seen counts as a typical annotator.
    max_workload
        Nobody's labels, past and requested, go above this.
    max_per_annotator
        Nobody gets more of this batch. By default nobody gets over a quarter of it, unless no one
        else can take the item.

    Returns
    -------
    pandas.DataFrame
        In the order chosen: `item`, `annotator`, `score` (the item's, or the pair's information
        gain) and `annotator_score`.
    """
    parts = _read(fit)
    require_whole("n", n, 1)
    if annotator is not None and available is not None:
        raise ValueError("Give annotator= for one person or available= for several, not both.")
    people = parts[0][0].annotators
    if annotator is not None or available is not None:
        people = as_index([annotator] if available is None else available, "available").unique()
        parts = [
            _with_newcomers(*part, people, expected=available is None or at > 0)
            for at, part in enumerate(parts)
        ]
    (problem, belief), whole = parts[0], WholeItems(parts) if len(parts) > 1 else None
    problem = whole.problem if whole else problem
    present = problem.annotators.astype(object).isin(people.astype(object))
    strategy = resolve(strategy, belief, for_one=annotator is not None)
    state = State.of(belief, problem, strategy.costs)
    if whole:
        strategy = OverQuestions(strategy, whole, state)
    room = room_left(state.workloads, present, max_workload, max_per_annotator)
    pool, rng = OpenPool(problem, room), np.random.default_rng(seed)
    selector = Selector(strategy, state, pool, problem.is_known, rng)
    requests = selector.batch(n, SPREAD if max_per_annotator is None else 1)
    if len(requests) < n:
        warn(
            Message(
                "Only {} of the {} requests can be made: everyone available has labelled the other "
                "items or reached a cap. Name more people with {available=}.",
                len(requests),
                n,
            ),
            DataWarning,
        )
    return requests


def _read(fit: Any) -> list[tuple[Problem, Belief]]:
    """Those of each question."""
    if isinstance(fit, Fit):
        return [(part.problem, part.belief) for part in fit.parts.values()]
    import xarray as xr

    from bayescrowd.storage.fits import as_loaded

    if not isinstance(fit, xr.DataTree):
        raise TypeError(
            f"suggest takes a fit or its trace, not {type(fit).__name__}. Use bc.aggregate(data)."
        )
    tree = as_loaded(fit)
    trees = list(tree["questions"].children.values()) if "questions" in tree.children else [tree]
    problems = map(problem_of, trees)
    return [(at, belief_of(own, at.kind)) for at, own in zip(problems, trees, strict=True)]


def _with_newcomers(
    problem: Problem, belief: Belief, people: pd.Index, expected: bool
) -> tuple[Problem, Belief]:
    """Add the people whom the fit has never seen, each as a typical annotator."""
    known = problem.annotators.astype(object)
    new = people[~people.astype(object).isin(known)].astype(object)
    if not len(new):
        return problem, belief
    if len(retyped := new[new.map(str).isin(known.map(str))]):
        raise ValueError(
            f"The annotator {some(retyped)} is in the data under another type: its ids look like "
            f"{some(known, 3)}. Pass them as they are there."
        )
    if not expected:
        warn(
            Message("{available=} names {}, who the data lacks, so they count as new.", some(new)),
            DataWarning,
        )

    def widened(each: Variable) -> Variable:
        if each.dims[:1] != ("annotator",):
            return each
        extra = np.repeat(
            type(belief).typical(each.values, axis=0, keepdims=True), len(new), axis=0
        )
        return Variable(each.dims, np.concatenate([each.values, extra]))

    if belief.models_annotators and not len(known):
        raise ValueError(
            Message("The fit has no annotator. Name some with {annotators=}, and fit again.")
        )
    variables = {name: widened(each) for name, each in belief.variables().items()}
    everyone = known.append(new).infer_objects().rename("annotator")
    return replace(problem, annotators=everyone), belief.from_variables(variables)
