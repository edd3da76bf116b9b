"""Draws as plain arrays, and the DataTree that ArviZ takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from bayescrowd.annotations import Problem
from bayescrowd.result.belief import Belief, Variable

if TYPE_CHECKING:
    import xarray as xr

SAMPLE_DIMS = ("chain", "draw")


@dataclass(frozen=True, eq=False)
class Trace:
    """The parameters of a fit. Every array starts with chain and draw, which `dims` leaves out.

    Attributes
    ----------
    posterior
        The draws. A MAP fit has one chain of one draw.
    coords
        The names along any dimension that a model adds to the standard ones.
    sample_stats
        What the sampler recorded, such as divergences.
    """

    posterior: Mapping[str, Variable]
    coords: Mapping[str, Any] = field(default_factory=dict)
    sample_stats: Mapping[str, Variable] = field(default_factory=dict)

    @classmethod
    def of_point(cls, point: Mapping[str, Variable], coords: Mapping[str, Any]) -> "Trace":
        """One chain of one draw."""
        return cls(
            {
                name: Variable(dims, np.asarray(at)[None, None])
                for name, (dims, at) in point.items()
            },
            coords,
        )

    @classmethod
    def of_tree(cls, tree: "xr.DataTree") -> "Trace":
        """Read the draws of a DataTree, such as one that PyMC returned."""

        def draws(group: str) -> dict[str, Variable]:
            if group not in tree.children:
                return {}
            return variables_of(tree[group].to_dataset().transpose(*SAMPLE_DIMS, ...), skip=2)

        indexes = tree["posterior"].indexes
        coords = {str(dim): names for dim, names in indexes.items() if dim not in SAMPLE_DIMS}
        return cls(draws("posterior"), coords, draws("sample_stats"))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of chains and of draws in each."""
        for each in self.posterior.values():
            return each.values.shape[0], each.values.shape[1]
        return 1, 1

    def draw(self, chain: int, draw: int) -> dict[str, np.ndarray]:
        """Every variable's value in one draw."""
        return {name: each.values[chain, draw] for name, each in self.posterior.items()}

    def tree(self, problem: Problem, belief: Belief) -> "xr.DataTree":
        """Put the draws, the labels and the belief in one DataTree, under the user's names."""
        import xarray as xr

        coords = {**self.coords, **problem.coords}

        def group(variables: Mapping[str, Variable], leading: tuple[str, ...] = ()) -> xr.Dataset:
            dataset = xr.Dataset({name: (leading + d, v) for name, (d, v) in variables.items()})
            return dataset.assign_coords(
                {
                    dim: np.asarray(coords.get(str(dim), range(n)))
                    for dim, n in dataset.sizes.items()
                }
            )

        def by_annotation(values: Any) -> Variable:
            return Variable(("annotation",), np.array(values))

        names = {
            "labelled_item": by_annotation(problem.items.take(problem.item)),
            "labelled_by": by_annotation(problem.annotators.take(problem.annotator)),
        }
        groups = {
            "posterior": group(self.posterior, SAMPLE_DIMS),
            "belief": group(belief.variables()),
            "observed_data": group({"label": by_annotation(problem.label)}),
            "constant_data": group(names),
        }
        if self.sample_stats:
            groups["sample_stats"] = group(self.sample_stats, SAMPLE_DIMS)
        return xr.DataTree.from_dict(groups)


def variables_of(dataset: "xr.Dataset", skip: int = 0) -> dict[str, Variable]:
    """A Dataset's arrays, leaving the first `skip` dimensions unnamed."""
    return {
        str(name): Variable(tuple(map(str, array.dims[skip:])), array.to_numpy())
        for name, array in dataset.data_vars.items()
    }
