"""A fit's labels, gold and known truth as one Dataset, exactly as the model saw them."""

import numpy as np
import pandas as pd
import xarray as xr

from bayescrowd.annotations import Annotations, Problem
from bayescrowd.annotations.rows import nothing_known
from bayescrowd.io.netcdf import index_variable, variable_index


def data_group(data: Annotations, known: pd.Series | None) -> xr.Dataset:
    """Labels as positions in the lists of names. Ratings are stored as they are."""
    problem = data.problem()
    variables = {
        "items": index_variable("item", problem.items),
        "annotators": index_variable("annotator", problem.annotators),
        "item_position": xr.Variable("annotation", problem.item),
        "annotator_position": xr.Variable("annotation", problem.annotator),
        "label": xr.Variable("annotation", problem.label),
    }
    if problem.classes is not None:
        variables["classes"] = index_variable("class", problem.classes)
    for name, truth in {"gold": data.gold, "known": known}.items():
        if truth is not None:
            dim = f"{name}_item"
            variables[f"{name}_position"] = xr.Variable(dim, problem.items.get_indexer(truth.index))
            variables[name] = index_variable(dim, truth)
    about = {
        "scale": data.scale,
        "declared": data.declared,
        "merged": data.merged,
        "left_out": data.left_out,
        "credit": data.credit,
    }
    return xr.Dataset(variables, attrs=about)


def data_of(group: xr.Dataset) -> tuple[Annotations, pd.Series | None]:
    """The inverse of `data_group`."""
    items = variable_index(group["items"], "item")
    annotators = variable_index(group["annotators"], "annotator")
    classes = variable_index(group["classes"], "class") if "classes" in group else None
    item = _positions(group["item_position"], items)
    if (np.diff(item) < 0).any():
        raise ValueError("its labels are out of order")
    label = group["label"]
    problem = Problem(
        items=items,
        annotators=annotators,
        classes=classes,
        scale=group.attrs["scale"],
        item=item,
        annotator=_positions(group["annotator_position"], annotators),
        label=label.to_numpy().astype(float) if classes is None else _positions(label, classes),
        known=nothing_known(len(items), is_ratings=classes is None),
    )

    def truth(name: str) -> pd.Series | None:
        if name not in group:
            return None
        index = items.take(_positions(group[f"{name}_position"], items))
        return pd.Series(variable_index(group[name], name), index)

    # Not through the constructor, which would merge, sort and warn a second time.
    data = Annotations.__new__(Annotations)
    data._problem, data._gold = problem, truth("gold")
    data._declared, data._credit = group.attrs["declared"], group.attrs["credit"]
    data._merged, data._left_out = group.attrs["merged"], group.attrs["left_out"]
    return data, truth("known")


def _positions(variable: xr.DataArray, names: pd.Index) -> np.ndarray:
    """Compiled code trusts these unchecked, so a file's are checked here."""
    codes = variable.to_numpy()
    is_along_rows = codes.ndim == 1 and variable.dims[0] in (
        "annotation",
        "gold_item",
        "known_item",
    )
    if not is_along_rows or codes.dtype.kind != "i" or ((codes < 0) | (codes >= len(names))).any():
        raise ValueError(f"{variable.name} points outside the {names.name} names")
    return codes.astype(np.int32)
