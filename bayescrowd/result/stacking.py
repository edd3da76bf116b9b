"""The traces of several questions as one, which ArviZ takes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from bayescrowd.annotations import AnnotationsByQuestion
from bayescrowd.annotations.pairs import ByQuestion, question_index
from bayescrowd.core.draws import as_coordinate

POINTWISE = ("log_likelihood", "posterior_predictive", "prior_predictive", "observed_data")


def stacked_tree(data: AnnotationsByQuestion, trees: ByQuestion[xr.DataTree]) -> xr.DataTree:
    """Every group that all the traces have, with the traces themselves under `questions`."""
    each = list(trees.values())
    groups = {}
    for name in (name for name in each[0].children if all(name in at.children for at in each)):
        parts = {question: tree[name].to_dataset() for question, tree in trees.items()}
        groups[name] = _stacked_group(data, parts, is_pointwise=name in POINTWISE)
    names = xr.Dataset(coords={"question": as_coordinate(question_index(trees))})
    own = {f"questions/{at}": tree for at, tree in enumerate(each)}
    return xr.DataTree.from_dict(groups | {"questions": names} | own)


def _stacked_group(data: Any, parts: ByQuestion[xr.Dataset], is_pointwise: bool) -> xr.Dataset:
    def is_by_point(values: xr.DataArray) -> bool:
        return "annotation" in values.dims or (is_pointwise and "item" in values.dims)

    def those(test: Callable[[xr.DataArray], bool]) -> ByQuestion[xr.Dataset]:
        return {
            question: part[[name for name, values in part.items() if test(values)]]
            for question, part in parts.items()
        }

    by_point, rest = those(is_by_point), along_question(data, those(lambda at: not is_by_point(at)))
    return rest.merge(end_to_end(data, by_point)) if all(map(len, by_point.values())) else rest


def along_question[T: (xr.Dataset, xr.DataArray)](data: Any, parts: ByQuestion[T]) -> T:
    """With a dimension `question`, and NaN where one lacks an item, a class or a variable."""
    names: dict[Any, dict[Any, None]] = {}
    for part in parts.values():
        for dim, index in part.indexes.items():
            names.setdefault(dim, {}).update(dict.fromkeys(index.tolist()))
    # xarray's own outer join would sort the classes.
    full = {
        dim: as_coordinate(data.items if dim == "item" else list(at)) for dim, at in names.items()
    }
    aligned = [
        part.reindex({dim: full[dim] for dim in part.indexes}, copy=False)
        for part in parts.values()
    ]
    if not any(map(len, aligned)):
        return aligned[0]
    questions = xr.DataArray(as_coordinate(question_index(parts)), dims="question", name="question")
    joined = xr.concat(aligned, questions, join="outer", combine_attrs="drop_conflicts")
    return joined.transpose("chain", "draw", "question", ..., missing_dims="ignore")


def end_to_end[T: (xr.Dataset, xr.DataArray)](data: Any, parts: ByQuestion[T]) -> T:
    """Pointwise values, in the order of the rows of `data.frame`, or by (item, question)."""
    dim = "annotation" if "annotation" in next(iter(parts.values())).dims else "item"
    joined = xr.concat(list(parts.values()), dim, coords="minimal", compat="override")
    asked = question_index(parts).repeat([part.sizes[dim] for part in parts.values()])
    joined = joined.assign_coords(labelled_for=(dim, as_coordinate(asked)))
    if dim == "annotation":
        order = data.row_order
    else:
        order = np.argsort(data.items.get_indexer(joined.indexes[dim]), kind="stable")
        # An item comes up once for each question, so its name cannot be the index.
        joined = joined.assign_coords(labelled_item=(dim, joined[dim].to_numpy()))
    return joined.isel({dim: order}).assign_coords({dim: np.arange(len(order))})
