"""Save and open fits and replay results. Opening a file never runs code that it names."""

import os
import re
import sys
from dataclasses import is_dataclass
from typing import Any, NoReturn

import xarray as xr

import bayescrowd
from bayescrowd.annotations import Problem
from bayescrowd.errors import DataWarning, warn
from bayescrowd.io.netcdf import read_groups, refusing_damage, write_groups
from bayescrowd.io.tagged import untag
from bayescrowd.models.base import GraphModel, Model
from bayescrowd.result import Fit
from bayescrowd.result.stored_fit import MODELS_PACKAGE, fit_of, model_record, stored_model_record


def save(result: Fit | xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write a fit or a replay's result as netCDF, whole or not at all.

    Parameters
    ----------
    result
        A `Fit`, or the Dataset that `replay` returns.
    path
        By custom it ends in ``.nc``. A file that is there already is replaced.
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


def load(path: str | os.PathLike[str], model: Model | None = None) -> Any:
    """Open the `Fit` or the replay's Dataset that was saved in a file.

    Parameters
    ----------
    path
        It is read whole, and closed again.
    model
        The model that was fitted, if its class is your own. Without it the fit still has all
        its data, draws and tables, but nothing that needs the model's code can run.
    """
    groups, content = read_groups(path)
    if content == "replay":
        if model is not None:
            raise ValueError(f"{path} holds a replay's result, and no fit. Leave out model=.")
        return groups["/"]
    with refusing_damage(path):
        record = stored_model_record(groups)
        saved = SavedModel(record)
        fit = fit_of(groups, model or _built_in_model(record) or saved)
    if model is not None and model_record(model)["class"] != record["class"]:
        raise ValueError(
            f"{path} holds a fit of {record['class']}, and not of {type(model).__name__}. "
            "Give that model as model=, or leave it out."
        )
    if model is not None and (differ := _differences(saved, SavedModel(model_record(model)))):
        raise ValueError(f"The saved fit had {differ}. Give model= the same settings.")
    return fit


class SavedModel(GraphModel):
    """Stands for a model whose code is not part of the package, in a fit opened from a file.

    Attributes
    ----------
    settings
        The model's fields. Any that is not a plain value is given as its `repr`.
    """

    def __init__(self, record: dict[str, Any]) -> None:
        self.saved_record = record
        self.settings = _plain_settings(record)
        self._name, self._priors = str(record["name"]), dict(record["priors"])
        vars(self)["kind"] = record["kind"]

    @property
    def name(self) -> str:
        return self._name

    def priors(self) -> dict[str, str]:
        return dict(self._priors)

    def graph(self, problem: Problem) -> NoReturn:
        raise ValueError(
            f"A file does not hold the code of {self.name}, which this needs. Open it with "
            f"bc.load(path, model={self.saved_record['class']}(...))."
        )

    def solver(self, problem: Problem) -> NoReturn:
        self.graph(problem)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{self.name}({settings})"


def _plain_settings(record: dict[str, Any]) -> dict[str, Any]:
    return {name: untag(value, _plain_settings) for name, value in record["settings"].items()}


def _differences(saved: SavedModel, given: SavedModel) -> str:
    """The saved settings that differ. NaN, or an address in a `repr`, cannot be compared."""
    before, now = saved.saved_record["settings"], given.saved_record["settings"]
    return ", ".join(
        f"{name}={saved.settings[name]!r}"
        for name, value in before.items()
        if name in now and value != now[name] and not re.search(r" at 0x|\bnan\b", repr(value))
    )


def _built_in_model(record: dict[str, Any]) -> Model | None:
    if not record["built_in"]:
        return None
    try:
        model = _rebuild(record)
    except (LookupError, TypeError, ValueError) as error:
        warn(
            f"This release cannot rebuild the saved {record['name']} ({error}). The fit is whole, "
            "but to use its model again, upgrade bayescrowd or give model=.",
            DataWarning,
        )
        return None
    return model if isinstance(model, Model) else None


def _rebuild(record: dict[str, Any]) -> Any:
    """Make one of the package's own models or priors. The file supplies only a name to look up."""
    name = record["class"]
    # A public name loads its module on first use, and with it the classes of its settings.
    getattr(bayescrowd, name, None)
    modules = [
        module for key, module in list(sys.modules.items()) if key.startswith(MODELS_PACKAGE)
    ]
    for module in modules if record["built_in"] else ():
        found = vars(module).get(name)
        if isinstance(found, type) and is_dataclass(found) and found.__module__ == module.__name__:
            return found(**{key: untag(v, _rebuild) for key, v in record["settings"].items()})
    raise LookupError(f"it has no class {name}")
