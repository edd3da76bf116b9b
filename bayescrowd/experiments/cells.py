"""The cells of a grid: one data set under one strategy, each checked before any is run."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from importlib.metadata import version
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from bayescrowd import datasets as catalogue
from bayescrowd.active.strategies import BaseStrategy
from bayescrowd.annotations import Annotations
from bayescrowd.core.problem import Problem
from bayescrowd.errors import DataWarning, require_whole, some
from bayescrowd.experiments.fingerprints import fingerprint
from bayescrowd.experiments.replays import Curve, record
from bayescrowd.experiments.run import ReplayRun
from bayescrowd.modelling.base import Model

RELEASE = version("bayescrowd")
KEYWORDS = ("model", "strategy", "budget", "stop", "start", "link", "every")


@dataclass(frozen=True, eq=False)
class Cell:
    """The arguments of one `replay`, but for its data, which many cells share."""

    dataset: str
    strategy: str
    arguments: dict[str, Any]
    every: int | None
    release: str = RELEASE


def play(data: Annotations, cell: Cell, run: int) -> Curve:
    """One run, in whichever process."""
    if cell.release != RELEASE:
        raise RuntimeError(
            f"A worker has bayescrowd {RELEASE}, and the grid was started with {cell.release}. "
            "Install the same release everywhere."
        )
    # How a sum is split among threads changes its last digit, and so can change a choice.
    with _noting(cell.dataset, cell.strategy), threadpool_limits(1):
        return record(ReplayRun(data, run=run, **cell.arguments), cell.every)


def checked_cell(dataset: str, strategy: str, data: Annotations, keywords: dict[str, Any]) -> Cell:
    """Fill in the default model and strategy, and raise now what a run would raise at its start."""
    arguments = {name: value for name, value in keywords.items() if name != "every"}
    with _noting(dataset, strategy):
        if keywords["every"] is not None:
            require_whole("every", keywords["every"], 1)
        unstarted: dict[str, Any] = {**arguments, "start": 0}
        # With no starting label, it would warn of classes that the real runs do see.
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            trial = ReplayRun(data, **unstarted)
        trial.scores()
    arguments |= {"model": trial.model, "strategy": trial.strategy}
    return Cell(dataset, strategy, arguments, keywords["every"])


def cell_keys(cells: Iterable[Cell], data: Mapping[str, Annotations]) -> dict[Cell, str]:
    """A digest of all that decides each cell's runs. What the grid calls a cell is no part."""
    digests = {
        name: fingerprint([each.gold, [getattr(each.problem(), f.name) for f in fields(Problem)]])
        for name, each in data.items()
    }
    return {
        cell: fingerprint(
            [cell.release, digests[cell.dataset], sorted(cell.arguments.items()), cell.every]
        )
        for cell in cells
    }


def named_data(sources: Any) -> dict[str, Annotations]:
    """Load the data sets that are given by name."""
    if isinstance(sources, Annotations):
        sources = {"data": sources}
    if not isinstance(sources, Mapping):
        names: list[Any] = list(sources) if pd.api.types.is_list_like(sources) else [sources]
        sources = {name: name for name in names} if all(isinstance(n, str) for n in names) else {}
    _require_names(sources, "datasets= takes catalogue names, or a dict of Annotations by name.")
    for name, source in sources.items():
        if not isinstance(source, str | Annotations):
            raise TypeError(
                f"The data set {name!r} is a {type(source).__name__}. Give a catalogue name, "
                "bc.Annotations(frame) or bc.read(path)."
            )
    return {
        name: catalogue.load(source) if isinstance(source, str) else source
        for name, source in sources.items()
    }


def named_keywords(strategies: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each of a grid's strategies as keywords of `replay`."""
    _require_names(strategies, "strategies= takes a dict of (model, strategy) pairs by name.")
    return {name: _keywords(name, entry) for name, entry in strategies.items()}


def _keywords(name: str, entry: Any) -> dict[str, Any]:
    match entry:
        case (model, strategy):
            return {"model": model, "strategy": strategy}
        case Model():
            return {"model": entry}
        case BaseStrategy() | None:
            return {"strategy": entry}
        case Mapping() if set(entry) <= set(KEYWORDS):
            return dict(entry)
    raise ValueError(
        f"The strategy {name!r} must be a (model, strategy) pair, one of the two, or a dict of "
        f"{some(KEYWORDS, 10)}; not {entry!r}."
    )


def for_dataset(keywords: Mapping[str, Any], dataset: str, names: Iterable[str]) -> dict[str, Any]:
    """Pick one data set's value from each keyword that is a dict by data set."""
    picked = dict(keywords)
    for keyword, value in keywords.items():
        if isinstance(value, Mapping | pd.Series):
            if others := set(value.keys()) - set(names):
                raise ValueError(
                    f"In a grid, {keyword}= goes by data set, and there is none called "
                    f"{some(others)}. They are {some(names, 10)}."
                )
            picked[keyword] = value.get(dataset)
    return picked


def _require_names(named: Any, message: str) -> None:
    if not (isinstance(named, Mapping) and named and all(isinstance(name, str) for name in named)):
        raise ValueError(message)


@contextmanager
def _noting(dataset: str, strategy: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"This is about the strategy {strategy!r} on the data set {dataset!r}.")
        raise
