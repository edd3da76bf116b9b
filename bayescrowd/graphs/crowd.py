"""`Crowd`: all that a model's hooks are told while they declare its graph."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.core.problem import Problem
from bayescrowd.core.side_data import KEYWORDS, AnySideData, levels_of, standard_units
from bayescrowd.errors import Keyword, Message, some

type Tensor = Any
type Reader = Callable[[Problem], Any]

# Where responses differ by annotation, what is said of an annotator is a mean over this many.
TYPICAL_ANNOTATIONS = 32


class Crowd:
    """The indices and side data that a model's hooks receive, without the labels.

    Attributes
    ----------
    item, annotator
        Integer tensors with one entry an annotation, for indexing variables that have the
        dims ``"item"`` and ``"annotator"``.
    items, annotators, classes
        The names along those dims, and for categories along ``"class"``, ``"true_class"`` and
        ``"given_class"``.
    columns
        The names in the side data, by ``"annotation"``, ``"item"`` and ``"annotator"``.
    reported
        A model may add ``name: (dims, tensor)`` here, for a quantity whose mean belongs in the
        fit's tables but whose draws do not belong in the trace.
    """

    def __init__(self, problem: Problem) -> None:
        import pymc as pm

        self._problem, self._model = problem, pm.modelcontext(None)
        self._readers: list[tuple[Tensor, Reader, bool]] = []
        self._constants: dict[Reader, Any] = {}
        self._covariates: list[Tensor] = []
        self._typical_rows: Tensor = None
        self.items, self.annotators = problem.items, problem.annotators
        self.classes: pd.Index = problem.classes
        self.columns = {dim: problem.side.names(dim) for dim in ("annotation", "item", "annotator")}
        self.reported: dict[str, tuple[tuple[str, ...], Tensor]] = {}
        self.item = self.follow("item_code", lambda each: each.item, "annotation")
        self.annotator = self.follow("annotator_code", lambda each: each.annotator, "annotation")

    @property
    def n_classes(self) -> int:
        """The number of classes."""
        return len(self.classes)

    def covariate(
        self,
        name: Hashable,
        *,
        along: str | None = None,
        transform: Callable[[np.ndarray], np.ndarray] | None = None,
        standardise: bool = False,
    ) -> Tensor:
        """A column of side data, as a tensor along the annotations, the items or the annotators.

        Times come as seconds since 1970. A column of text or categories comes as in `group`.

        Parameters
        ----------
        along
            ``"annotation"``, ``"item"`` or ``"annotator"``: refuse a column that lies elsewhere.
        transform
            A NumPy function to apply first, such as ``np.log1p``.
        standardise
            Give it mean 0 and sd 1. Predictions keep the mean and sd of the fitted data.
        """
        side = self._problem.side
        if name in side.levels and transform is None and not standardise:
            return self.group(name, along=along)

        def read(problem: Problem) -> np.ndarray:
            with np.errstate(all="ignore"):
                values = np.asarray((transform or np.asarray)(problem.side.numbers(name)))
            if not np.isfinite(values).all():
                raise ValueError(
                    f"The model's transform of the column {name!r} is not finite for some of its "
                    "values, such as a log of a negative number. Mend those cells."
                )
            return values

        return self._side_tensor(name, read, (self._dim_of(name, along),), standardise)

    def group(self, name: Hashable, *, along: str | None = None) -> Tensor:
        """A column as integer codes. Its values become a dim with the name of the column."""
        side = self._problem.side
        dim, (_, column) = self._dim_of(name, along), side.find(name)
        levels = side.levels[name] if name in side.levels else levels_of(column)
        self._model.add_coord(str(name), levels.tolist())
        return self._side_tensor(name, lambda each: each.side.codes(name, levels), (dim,), False)

    def design(
        self, names: Sequence[Hashable], dim: str = "feature", *, along: str | None = None
    ) -> Tensor:
        """Columns of one table as a standardised matrix, whose terms become the dim `dim`.

        A column of text or categories gives one indicator for each of its values.
        """
        side = self._problem.side
        along, terms = self._dim_of(next(iter(names)), along), side.design(names)[1]
        self._model.add_coord(dim, terms)
        return self._side_tensor(
            dim, lambda each: each.side.design(names, side.levels)[2], (along, dim), True
        )

    def _dim_of(self, name: Hashable, wanted: str | None) -> str:
        side = self._problem.side
        dim, _ = side.find(name)
        if wanted not in (None, *KEYWORDS):
            raise ValueError(f"along= takes {some(KEYWORDS)}, not {wanted!r}.")
        if wanted not in (None, dim) and not isinstance(side, AnySideData):
            raise ValueError(
                Message(
                    "The model needs one {!r} for each {}, but it is in {}. Give it in {}.",
                    name,
                    wanted,
                    Keyword(KEYWORDS[dim]),
                    Keyword(KEYWORDS[str(wanted)]),
                )
            )
        return wanted or dim

    def _side_tensor(
        self, name: Hashable, read: Reader, dims: tuple[str, ...], standardise: bool
    ) -> Tensor:
        name = re.sub(r"\W", "_", f"covariate_{name}")
        while name in self._model.named_vars:
            name += "_"
        values = self.follow(name, read, dims)
        if dims[0] == "annotation":
            self._covariates.append(values)
        if not standardise:
            return values
        units = self.follow(f"{name}_units", lambda each: standard_units(read(each)), is_units=True)
        return (values - units[0]) / units[1]

    # The rest is for the builders of graphs.

    def follow(self, name: str, read: Reader, dims: Any = None, is_units: bool = False) -> Tensor:
        """Declare a `pm.Data` that `load` reads anew. Units are part of what parameters mean."""
        import pymc as pm

        values = np.asarray(read(self._problem))
        # pm.Data would narrow whole numbers to 32 bits, which a time in milliseconds overflows.
        is_wide = values.dtype == np.int64 and np.abs(values).max(initial=0) >= 2**31
        tensor = pm.Data(name, values.astype(float) if is_wide else values, dims=dims)
        self._readers.append((tensor, read, is_units))
        return tensor

    def constant(self, read: Reader) -> Any:
        """A value that is read from the labels and built into the graph, such as a scaled prior.

        As `pm.Data` above a free variable, it would make PyMC's predictive sampling warn.
        """
        self._constants[read] = read(self._problem)
        return self._constants[read]

    def suits(self, problem: Problem) -> bool:
        """Whether a graph built for other labels would have the same constants."""
        return all(np.array_equal(read(problem), at) for read, at in self._constants.items())

    def load(self, problem: Problem, fitted: Problem | None = None) -> None:
        """Put other annotations in the graph, in their own units or those of `fitted`."""
        self._model.dim_lengths["annotation"].set_value(len(problem.item))
        for tensor, read, is_units in self._readers:
            values = read(fitted if is_units and fitted is not None else problem)
            tensor.set_value(np.asarray(values, dtype=tensor.dtype))

    def sources(self, tensor: Tensor) -> set[str]:
        """Which of "annotator", "item" and "covariate" a tensor is looked up by."""
        from pytensor.graph import ancestors

        named = {self.annotator: "annotator", self.item: "item"}
        named |= dict.fromkeys(self._covariates, "covariate")
        return {named[each] for each in ancestors([tensor]) if each in named}

    def by_annotator(self, tensor: Tensor) -> Tensor:
        """A tensor along the annotations, as its mean for each annotator.

        The mean is over evenly spaced items, paired with the annotator's own covariates.
        """
        import pytensor.tensor as pt
        from pytensor.graph import graph_replace

        everyone = pt.arange(len(self.annotators), dtype=self.annotator.dtype)
        if not (sources := self.sources(tensor) - {"annotator"}):
            return graph_replace(tensor, {self.annotator: everyone}, strict=False)
        count = TYPICAL_ANNOTATIONS
        items = typical_items(len(self.items)).astype(self.item.dtype)
        changes = {
            self.annotator: pt.repeat(everyone, count),
            self.item: pt.as_tensor(np.tile(items, len(self.annotators))),
        }
        if "covariate" in sources:
            if self._typical_rows is None:
                self._typical_rows = self.follow("typical_rows", _typical_rows)
            for each in self._covariates:
                # The extra row serves while there is no annotation at all.
                spare = pt.full((1, *tuple(each.shape)[1:]), int("float" in each.dtype), each.dtype)
                changes[each] = pt.concatenate([each, spare])[self._typical_rows]
        changes = {old: pt.specify_shape(new, old.type.shape) for old, new in changes.items()}
        each = graph_replace(tensor, changes, strict=False)
        return each.reshape((len(self.annotators), count, *tuple(each.shape)[1:])).mean(axis=1)


def typical_items(n_items: int) -> np.ndarray:
    """The evenly spaced items over which `Crowd.by_annotator` averages."""
    return np.linspace(0, n_items - 1, TYPICAL_ANNOTATIONS).round().astype(int)


def _typical_rows(problem: Problem) -> np.ndarray:
    """For each annotator, evenly spaced rows among their own, or among all if they have none."""
    places = (np.arange(TYPICAL_ANNOTATIONS) + 0.5) / TYPICAL_ANNOTATIONS
    count = problem.workloads[:, None]
    own = count.cumsum(axis=0) - count + count * places
    rows = np.append(np.argsort(problem.annotator, kind="stable"), 0)
    return rows[np.where(count > 0, own, len(problem.item) * places).astype(int)].ravel()
