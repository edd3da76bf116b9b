"""Between the groups of a trace and the plain arrays that loops work on."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from bayescrowd.core.belief import Variable
from bayescrowd.errors import require_whole

if TYPE_CHECKING:
    import xarray as xr

SAMPLE_DIMS = ("chain", "draw")

type Unit = Literal["annotation", "item"]
"""What a pointwise log-likelihood is of."""


def group(
    variables: Mapping[str, Variable], coords: Mapping[str, Any], leading: tuple[str, ...] = ()
) -> "xr.Dataset":
    """Arrays as a Dataset. A dimension that `coords` does not name counts from 0."""
    import xarray as xr

    named = {name: (leading + dims, at) for name, (dims, at) in variables.items()}
    sizes = {
        dim: n for dims, at in named.values() for dim, n in zip(dims, np.shape(at), strict=False)
    }
    return xr.Dataset(
        named, {dim: as_coordinate(coords.get(dim, range(n))) for dim, n in sizes.items()}
    )


def as_coordinate(names: Any) -> np.ndarray:
    """Names as one array, with no tuple unpacked and no number turned into text."""
    return np.asarray(pd.Index(names, tupleize_cols=False))


def point_group(point: Mapping[str, Variable], coords: Mapping[str, Any]) -> "xr.Dataset":
    """A point estimate as one chain of one draw."""
    drawn = {name: Variable(dims, np.asarray(at)[None, None]) for name, (dims, at) in point.items()}
    return group(drawn, coords, SAMPLE_DIMS)


def variables_of(dataset: Any) -> dict[str, Variable]:
    """A group's arrays, which are not copied."""
    return {
        str(name): Variable(tuple(map(str, array.dims)), array.to_numpy())
        for name, array in dataset.data_vars.items()
    }


def count_draws(posterior: "xr.Dataset") -> int:
    """How many draws all the chains hold."""
    return posterior.sizes["chain"] * posterior.sizes["draw"]


def thinned(posterior: "xr.Dataset", most: int) -> "xr.Dataset":
    """Evenly spaced draws of every chain, `most` in all or as near as can be. Nothing is copied."""
    require_whole("draws", most, 1)
    length = posterior.sizes["draw"]
    each = min(length, -(-most // posterior.sizes["chain"]))
    step = length // each
    return posterior.isel(draw=slice(0, each * step, step))


def each_draw(posterior: "xr.Dataset") -> list[dict[str, np.ndarray]]:
    """The draws, chain by chain."""
    arrays = variables_of(posterior.transpose(*SAMPLE_DIMS, ...))
    return [
        {name: each.values[at] for name, each in arrays.items()}
        for at in np.ndindex(posterior.sizes["chain"], posterior.sizes["draw"])
    ]
