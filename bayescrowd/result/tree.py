"""Put a result in the DataTree that ArviZ takes, and read it back from one."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from bayescrowd.core.belief import Belief, Variable
from bayescrowd.core.draws import group, point_group, variables_of
from bayescrowd.core.kind import Kind
from bayescrowd.core.problem import Problem
from bayescrowd.kinds.categories.kind import Categories
from bayescrowd.kinds.ratings.kind import Ratings

if TYPE_CHECKING:
    import xarray as xr


class PointEstimate(NamedTuple):
    """The arrays of a point fit's trace, which would take longer to build than the fit did."""

    belief: Belief
    parameters: Mapping[str, Variable]
    coords: Mapping[str, Any]
    settled: bool = True

    def tree(self, problem: Problem) -> "xr.DataTree":
        """The trace, with one chain of one draw."""
        posterior = point_group(self.parameters, {**self.coords, **problem.coords})
        record = {"settled": Variable((), np.array(self.settled))}
        return make_tree(problem, self.belief, record, self.coords, posterior=posterior)


class SampledEstimate(NamedTuple):
    """The same for a sampled fit, whose groups of draws are made already."""

    belief: Belief
    convergence: Mapping[str, Variable]
    coords: Mapping[str, Any]
    draws: Mapping[str, "xr.Dataset"]

    def tree(self, problem: Problem) -> "xr.DataTree":
        return make_tree(problem, self.belief, self.convergence, self.coords, **self.draws)


CrowdEstimate = PointEstimate | SampledEstimate


def make_tree(
    problem: Problem,
    belief: Belief,
    convergence: Mapping[str, Variable],
    coords: Mapping[str, Any],
    **draws: "xr.Dataset",
) -> "xr.DataTree":
    """Put groups of draws, the belief and the labels together, under the user's names."""
    import xarray as xr

    def by_annotation(values: Any) -> Variable:
        return Variable(("annotation",), np.array(values))

    groups = {
        "belief": belief.variables(),
        "convergence": convergence,
        "observed_data": {"label": by_annotation(problem.label)},
        "constant_data": {
            "labelled_item": by_annotation(problem.items.take(problem.item)),
            "labelled_by": by_annotation(problem.annotators.take(problem.annotator)),
            "is_known": Variable(("item",), problem.is_known),
            "workload": Variable(("annotator",), problem.workloads),
        },
    }
    names = {**coords, **problem.coords}
    return xr.DataTree.from_dict(draws | {key: group(each, names) for key, each in groups.items()})


def belief_of(tree: "xr.DataTree", kind: Kind) -> Belief:
    """The `belief` group as plain arrays, which are not copied."""
    return kind.belief.from_variables(variables_of(tree["belief"]))


def problem_of(tree: "xr.DataTree") -> Problem:
    """Who labelled what, and which items are known. The labels' values are not read."""
    if not {"belief", "constant_data"} <= set(tree.children):
        raise ValueError(
            "This trace has no `belief` group, so it does not say what is believed of each item. "
            "For one from pm.sample, use model.wrap(idata, data)."
        )
    belief, design = tree["belief"], tree["constant_data"]
    kind: Kind = Categories(belief.indexes["class"]) if "class" in belief.dims else Ratings()
    items, annotators = (
        pd.Index(design[dim].to_numpy(), name=dim, tupleize_cols=False)
        for dim in ("item", "annotator")
    )
    item = items.get_indexer(design["labelled_item"].to_numpy())
    annotator = annotators.get_indexer(design["labelled_by"].to_numpy())
    # A user may have selected some of the items or annotators.
    kept = (item >= 0) & (annotator >= 0)
    known = kind.unknown(len(items))
    known[design["is_known"].to_numpy()] = 0
    blank = Problem(kind, items, annotators, item[:0], annotator[:0], known[:0], known)
    return blank.with_labels(item[kept], annotator[kept], np.zeros(kept.sum()))
