"""`save` and `load`. The formats are in `storage/`."""

import os
from typing import Any

import xarray as xr

from bayescrowd.result.by_question import FitByQuestion
from bayescrowd.result.fit import Fit
from bayescrowd.storage import questions
from bayescrowd.storage.fits import fit_fields, trace_of
from bayescrowd.storage.netcdf import read_groups, write_groups


def save(result: Fit | xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write a fit or a replay's result as netCDF, whole or not at all.

    Parameters
    ----------
    result
        A `Fit`, or the Dataset that `replay` returns.
    path
        By custom it ends in ``.nc``. A file that is there already is replaced, unless it is a
        campaign.
    """
    if isinstance(result, Fit):
        result.save(path)
    elif isinstance(result, xr.Dataset):
        write_groups({"/": result}, "replay", path)
    else:
        raise TypeError(
            f"save takes a fit or a replay's result, and then a path; not a "
            f"{type(result).__name__}. For a table, use bc.write_table(table, path)."
        )


def load(path: str | os.PathLike[str], model: Any = None) -> Any:
    """Open the `Fit` or the replay's Dataset that was saved in a file.

    Parameters
    ----------
    path
        It is read whole, and closed again. No code that it names is run.
    model
        The model that was fitted, if its class is your own. Without it the fit still has all
        its data, draws and tables, but nothing that needs the model's code can run.
    """
    groups, content, version = read_groups(path)
    if content == questions.CONTENT:
        model, data, fields = questions.fields_by_question(groups, version, model, path)
        fit = FitByQuestion.of(model, data, {name: Fit(**each) for name, each in fields.items()})
        vars(fit)["idata"] = trace_of(groups)  # The user may have added to it.
        return fit
    if content != "replay":
        return Fit(**fit_fields(groups, version, model, path))
    if model is not None:
        raise ValueError(f"{path} holds a replay's result, and no fit. Leave out model=.")
    return groups["/"]
