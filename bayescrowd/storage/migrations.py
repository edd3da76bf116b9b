"""Bring the groups of a stored fit from an earlier format to the present one."""

import json
import re
from typing import Any

import numpy as np
import xarray as xr

from bayescrowd.core.belief import Variable
from bayescrowd.core.draws import group, variables_of
from bayescrowd.storage.data import data_of
from bayescrowd.storage.netcdf import ABOUT, Groups


def migrated(groups: Groups, version: int) -> Groups:
    """The same fit in the present format."""
    for step in _STEPS[version - 1 :]:
        groups = step(dict(groups))
    return groups


def _from_1(groups: Groups) -> Groups:
    about = dict(groups[ABOUT].attrs)
    data, known = data_of(groups)
    problem = data.problem(known)

    # Where the user had changed a group, the file has it a second time, as it was fitted.
    if "/bayescrowd_belief" in groups:
        groups["/belief_as_edited"] = groups.get("/belief", xr.Dataset())
        groups["/belief"] = groups["/bayescrowd_belief"]
    for name in ("posterior", "sample_stats"):
        if f"/bayescrowd_{name}" in groups:
            groups[f"/{name}_as_fitted"] = groups[f"/bayescrowd_{name}"]
            groups.setdefault(f"/{name}", groups[f"/bayescrowd_{name}"])
    fitted = groups.get("/posterior_as_fitted", groups.get("/posterior", xr.Dataset()))

    if about["method"] == "map":
        record = {"settled": Variable((), np.array(not about["warnings"]))}
    else:
        listed = re.search(r"Chains (\[[\d, ]+\]) sit", " ".join(about["warnings"]))
        chains = np.arange(fitted.sizes.get("chain", 0))
        record = {
            "mirrored": Variable(
                ("chain",), np.isin(chains, json.loads(listed[1]) if listed else [])
            )
        }
        belief = problem.kind.belief.from_variables(variables_of(groups["/belief"]))
        quantiles = belief.with_draws(fitted).variables().items()
        groups["/belief"] = groups["/belief"].assign(
            {name: each for name, each in quantiles if name not in groups["/belief"]}
        )
    groups["/convergence"] = group(record, {})
    margins = {
        "is_known": Variable(("item",), problem.is_known),
        "workload": Variable(("annotator",), problem.workloads),
    }
    design = groups.get("/constant_data", xr.Dataset())
    groups["/constant_data"] = design.assign(group(margins, problem.coords))

    about["model"] = json.dumps(json.loads(about["model"], object_hook=_renamed))
    return groups | {ABOUT: xr.Dataset(attrs=about)}


def _renamed(record: dict[str, Any]) -> dict[str, Any]:
    """A model's class was under "class", and what tables call it under "name"."""
    if not {"class", "built_in", "settings"} <= record.keys():
        return record
    return {{"class": "name", "name": "title"}.get(key, key): at for key, at in record.items()}


_STEPS = (_from_1,)
