"""The points of a pointwise log-likelihood."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayescrowd.core.draws import Unit
from bayescrowd.core.problem import Problem

if TYPE_CHECKING:
    import xarray as xr


class Points:
    """What can be left out: every annotation, or every item that has one.

    Attributes
    ----------
    at
        Their places in the graph's log-likelihood.
    """

    def __init__(self, problem: Problem, by: Unit) -> None:
        if by not in ("annotation", "item"):
            raise ValueError(f"by= takes 'annotation' or 'item', not {by!r}.")
        if not len(problem.label):
            raise ValueError("The data has no labels to predict. Collect some first.")
        self._problem, self.by = problem, by
        self.at = np.unique(problem.item) if by == "item" else np.arange(len(problem.item))

    def __len__(self) -> int:
        return len(self.at)

    @property
    def coords(self) -> dict[str, Any]:
        """The user's names for them."""
        problem = self._problem
        if self.by == "item":
            return {"item": np.asarray(problem.items[self.at])}
        return {
            "annotation": self.at,
            "labelled_item": ("annotation", np.asarray(problem.items[problem.item])),
            "labelled_by": ("annotation", np.asarray(problem.annotators[problem.annotator])),
        }

    def named(self, values: np.ndarray) -> "xr.DataArray":
        """One value a point."""
        import xarray as xr

        # A DataArray would copy the names, one object at a time.
        return xr.Dataset({"label": (self.by, values)}, self.coords)["label"]
