"""A fit as the groups of a netCDF file: its trace, its data and its model's settings."""

import json
import os
from typing import Any

import xarray as xr

from bayescrowd.storage.data import data_groups, data_of
from bayescrowd.storage.migrations import migrated
from bayescrowd.storage.models import SavedModel, model_record, stored_model
from bayescrowd.storage.netcdf import ABOUT, Groups, opened_groups, refusing_damage, write_groups


def write_fit(fit: Any, path: str | os.PathLike[str]) -> None:
    """Write a fit with all that is in its `idata` now."""
    write_groups(fit_groups(fit), "fit", path)


def fit_groups(fit: Any) -> Groups:
    """By their paths in a file."""
    groups = {node.path: node.to_dataset(inherit=False) for node in fit.idata.subtree}
    about = {
        "model": json.dumps(model_record(fit.model, fit.data)),
        "method": fit.method,
        "warnings": [str(each) for each in fit.warnings],
    }
    return groups | data_groups(fit.data, fit.known) | {ABOUT: xr.Dataset(attrs=about)}


def fit_fields(groups: Groups, version: int, model: Any, path: Any) -> dict[str, Any]:
    """The fields of the fit that `write_fit` wrote, in this or an earlier version."""
    with refusing_damage(path):
        groups = migrated(groups, version)
        about = groups[ABOUT].attrs
        saved = SavedModel(json.loads(about["model"]))
        data, known = data_of(groups)
        problem = data.problem()
        for dim, names in problem.coords.items():
            if groups["/belief"].sizes.get(dim, len(names)) != len(names):
                raise ValueError(f"its results and its data differ along {dim}")
        fields = {"method": about["method"], "warnings": tuple(about["warnings"])}
        fields |= {"data": data, "known": known, "source": trace_of(groups)}
    return fields | {"model": stored_model(saved, model, path)}


def as_loaded(tree: xr.DataTree) -> xr.DataTree:
    """A saved fit that xarray or ArviZ opened, as `load` would give it, but without its draws."""
    groups, version = opened_groups(tree)
    return tree if version is None else trace_of(migrated(groups, version))


def trace_of(groups: Groups) -> xr.DataTree:
    """The groups that users see."""
    shown = {name: group for name, group in groups.items() if "/bayescrowd_" not in name}
    return xr.DataTree.from_dict(shown)
