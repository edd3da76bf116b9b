"""A fit as the groups of a netCDF file: its DataTree, its data and its model's settings."""

import json
import os
from dataclasses import fields, is_dataclass
from typing import Any

import xarray as xr

from bayescrowd.io.netcdf import Groups, write_groups
from bayescrowd.io.tagged import tag
from bayescrowd.result.belief import ClassBelief, RatingBelief
from bayescrowd.result.fit import Fit
from bayescrowd.result.stored_data import data_group, data_of
from bayescrowd.result.trace import SAMPLE_DIMS, Trace, variables_of

MODELS_PACKAGE = "bayescrowd.models."

_DATA, _ABOUT = "/bayescrowd_data", "/bayescrowd_fit"
_OWN_GROUPS = ("posterior", "sample_stats", "belief")


def save_fit(fit: Fit, path: str | os.PathLike[str]) -> None:
    """Write a fit with all that is in its `idata` now."""
    groups = {node.path: node.to_dataset(inherit=False) for node in fit.idata.subtree}
    fitted = fit.trace.tree(fit.problem, fit.belief)
    own = {name: fitted[name].to_dataset() for name in _OWN_GROUPS if name in fitted.children}
    for name, group in own.items():
        # The tables must survive a user's thinning of idata, and the thinning must survive too.
        held = groups.get(f"/{name}", xr.Dataset()).variables
        if not all(key in held and held[key].equals(each) for key, each in group.variables.items()):
            groups[f"/bayescrowd_{name}"] = group
    about = {
        "model": json.dumps(model_record(fit.model)),
        "method": fit.method,
        "warnings": list(fit.warnings),
        "variables": {name: list(group.data_vars) for name, group in own.items()},
    }
    groups |= {_DATA: data_group(fit.data, fit.known), _ABOUT: xr.Dataset(attrs=about)}
    write_groups(groups, "fit", path)


def model_record(model: Any) -> dict[str, Any]:
    """A model's name, priors and settings. A model that came from a file brings its record."""
    if isinstance(record := getattr(model, "saved_record", None), dict):
        return record
    priors = model.priors() if hasattr(model, "priors") else {}
    about = {
        "name": model.name,
        "kind": getattr(model, "kind", None),
        "priors": {str(name): str(text) for name, text in priors.items()},
    }
    return about | _object_record(model)


def _object_record(value: Any) -> dict[str, Any]:
    if is_dataclass(value):
        settings = {spec.name: getattr(value, spec.name) for spec in fields(value) if spec.init}
    else:
        settings = {k: v for k, v in getattr(value, "__dict__", {}).items() if k[0] != "_"}
    return {
        "class": type(value).__name__,
        "built_in": type(value).__module__.startswith(MODELS_PACKAGE),
        "settings": {name: tag(setting, _other_setting) for name, setting in settings.items()},
    }


def _other_setting(value: Any) -> Any:
    is_instance = is_dataclass(value) and not isinstance(value, type)
    return _object_record(value) if is_instance else repr(value)


def stored_model_record(groups: Groups) -> dict[str, Any]:
    """What `model_record` gave when the file was saved."""
    return json.loads(groups[_ABOUT].attrs["model"])


def fit_of(groups: Groups, model: Any) -> Fit:
    """The fit that `save_fit` wrote, with this as its model."""
    about = groups[_ABOUT].attrs
    data, known = data_of(groups[_DATA])
    own = {
        name: groups.get(f"/bayescrowd_{name}", groups.get(f"/{name}", xr.Dataset()))[variables]
        for name, variables in about["variables"].items()
    }
    standard = data.problem().coords
    coords = {}
    for group in own.values():
        for dim, size in group.sizes.items():
            if dim in standard and size != len(standard[str(dim)]):
                raise ValueError(f"its results and its data differ along {dim}")
            if dim not in standard and dim not in SAMPLE_DIMS:
                coords[str(dim)] = group[dim].to_numpy()
    draws, stats = (variables_of(own.get(name, xr.Dataset()), skip=2) for name in _OWN_GROUPS[:2])
    belief = RatingBelief if data.classes is None else ClassBelief
    fit = Fit(
        model=model,
        data=data,
        known=known,
        method=about["method"],
        belief=belief.from_variables(variables_of(own["belief"])),
        trace=Trace(draws, coords, stats),
        warnings=tuple(about["warnings"]),
    )
    shown = {name: group for name, group in groups.items() if not name.startswith("/bayescrowd_")}
    vars(fit)["idata"] = xr.DataTree.from_dict(shown)
    return fit
