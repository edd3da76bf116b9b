"""A fit's labels, side data, gold and known truth, exactly as the model saw them."""

import numpy as np
import pandas as pd
import xarray as xr

from bayescrowd.annotations import Annotations
from bayescrowd.core.problem import Problem
from bayescrowd.core.side_data import KEYWORDS, SideData
from bayescrowd.kinds.categories.kind import Categories
from bayescrowd.kinds.ratings.kind import Ratings
from bayescrowd.storage.netcdf import Groups, index_variable, variable_index

_DATA = "/bayescrowd_data"


def data_groups(data: Annotations, known: pd.Series | None) -> Groups:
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
    side = {
        f"/bayescrowd_{KEYWORDS[dim]}": _table_group(dim, table, problem.side)
        for dim, table in problem.side.tables.items()
    }
    return {_DATA: xr.Dataset(variables, attrs=about), **side}


def _table_group(dim: str, table: pd.DataFrame, side: SideData) -> xr.Dataset:
    """Columns go by position, as their names may be anything. All but plain numbers are coded."""
    variables: dict[str, xr.Variable] = {}
    for at, (name, column) in enumerate(table.items()):
        about = {
            "pandas_dtype": str(column.dtype),
            "ordered": getattr(column.dtype, "ordered", False),
        }
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
            variables[f"column_{at}"] = xr.Variable(dim, column.to_numpy(), about)
            continue
        levels = side.levels[name] if name in side.levels else column.factorize()[1]
        codes = levels.get_indexer(column.astype(levels.dtype))
        variables[f"column_{at}"] = xr.Variable(dim, codes, about)
        variables[f"levels_{at}"] = index_variable(f"level_{at}", levels)
    return xr.Dataset(variables, attrs={"columns": table.columns.tolist()})


def _side_data(groups: Groups, indexes: dict[str, pd.Index]) -> SideData:
    tables, levels = {}, {}
    for dim, index in indexes.items():
        if (group := groups.get(f"/bayescrowd_{KEYWORDS[dim]}")) is None:
            continue
        columns = {}
        for at, name in enumerate(group.attrs["columns"]):
            stored = group[f"column_{at}"]
            values, dtype = stored.to_numpy(), stored.attrs["pandas_dtype"]
            if f"levels_{at}" in group:
                names = variable_index(group[f"levels_{at}"], None)
                values = pd.Categorical.from_codes(
                    values, names.infer_objects(), stored.attrs["ordered"]
                )
                levels[name] = names
            columns[name] = pd.Series(values, index).astype(dtype)
        tables[dim] = pd.DataFrame(columns)
    found = SideData.of(tables)
    return SideData(found.tables, {name: levels[name] for name in found.levels})


def data_of(groups: Groups) -> tuple[Annotations, pd.Series | None]:
    """The inverse of `data_groups`."""
    group = groups[_DATA]
    items = variable_index(group["items"], "item")
    annotators = variable_index(group["annotators"], "annotator")
    kind: Categories | Ratings = Ratings(group.attrs["scale"])
    if "classes" in group:
        kind = Categories(variable_index(group["classes"], "class"))
    item = _positions(group["item_position"], items)
    if (np.diff(item) < 0).any():
        raise ValueError("its labels are out of order")
    label = group["label"].to_numpy()
    if not kind.are_codes(label):
        raise ValueError("it holds a label that cannot be")
    known = kind.unknown(len(items))
    indexes = {"annotation": pd.RangeIndex(len(item)), "item": items, "annotator": annotators}
    problem = Problem(
        kind=kind,
        items=items,
        annotators=annotators,
        item=item,
        annotator=_positions(group["annotator_position"], annotators),
        label=label.astype(known.dtype),
        known=known,
        side=_side_data(groups, indexes),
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
