"""What the pictures read from a fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from bayescrowd.core.belief import INTERVAL
from bayescrowd.core.ids import positions
from bayescrowd.result import Fit


def chosen_annotators(fit: Fit, names: Any, busiest: int) -> np.ndarray:
    """The positions of one named annotator, of several, or by default of the busiest."""
    if names is None:
        return np.argsort(-fit.annotators["count"].to_numpy(), kind="stable")[:busiest]
    listed = list(names) if is_list_like(names) and not isinstance(names, tuple) else [names]
    if not listed:
        raise ValueError("annotators= is empty. Name at least one, or leave it out.")
    return positions(fit.data.annotators, listed, "annotators=")


def draws(fit: Fit, name: str, at: Any = slice(None)) -> np.ndarray | None:
    """Some entries of a variable, with its draws along the first axis. None without draws."""
    # Under a link, what the crowd model calls the truth is only what the crowd perceives.
    if not fit.sampled or name not in fit.posterior or (fit.linked and name == "truth"):
        return None
    return np.concatenate(fit.posterior[name].values[:, :, at])


def interval(fit: Fit, name: str, at: Any = slice(None)) -> np.ndarray | None:
    """The lower and upper ends of those entries' 90% intervals."""
    values = draws(fit, name, at)
    return None if values is None else np.quantile(values, INTERVAL, axis=0)


def by_name(results: Any, kind: type, call: str, remedy: str) -> dict[Any, Any]:
    """One result under the name None, or the user's dict of them."""
    is_one = isinstance(results, kind) or not isinstance(results, Mapping)
    named = {None: results} if is_one else dict(results)
    if not named or not all(isinstance(each, kind) for each in named.values()):
        raise TypeError(f"{call} takes what {remedy} returns, or a dict of them by name.")
    return named
