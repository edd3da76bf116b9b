"""The model of a stored fit: rebuilt, checked against the user's, or stood in for."""

import re
from contextlib import suppress
from dataclasses import is_dataclass
from functools import partial
from typing import Any, NoReturn

from bayescrowd.annotations import Annotations
from bayescrowd.errors import DataWarning, Message, Phrase, warn
from bayescrowd.storage import specs
from bayescrowd.storage.tagged import tag, untag


class SavedModel:
    """Stands for a model whose code is not part of the package, in a fit opened from a file.

    Attributes
    ----------
    settings
        The model's fields. Any that is not a plain value is given as its `repr`.
    """

    has_graph, has_code = True, False

    def __init__(self, record: dict[str, Any]) -> None:
        self.record, self.settings = record, _plain_settings(record)
        self.name, self.kind = str(record["title"]), record["kind"]

    def priors(self, data: Annotations | None = None) -> dict[str, str]:
        """The priors that the model printed when it was saved."""
        return dict(self.record["priors"])

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise ValueError(
            Message(
                "A file does not hold the code of {}, which this needs. Open it {}.",
                self.name,
                Phrase(
                    f"with bc.load(path, model={self.record['name']}(...))",
                    "in Python, with the model",
                ),
            )
        )

    fit = sample = build = wrap = initial_values = graph = prepare = _refuse
    solver_maker = running_solver_maker = _refuse

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{self.name}({settings})"

    def __str__(self) -> str:
        return "\n  ".join([self.name, *(f"{name} ~ {p}" for name, p in self.priors().items())])


def model_record(model: Any, data: Annotations | None = None) -> dict[str, Any]:
    """A model's class and settings. With `data`, a user's model adds the priors that it prints."""
    if isinstance(model, SavedModel):
        return model.record
    if is_dataclass(model):
        record = specs.record(model, repr)
    else:
        public = {name: value for name, value in vars(model).items() if name[0] != "_"}
        inner = partial(specs.record, opaque=repr)
        record = specs.record(model) | {"settings": {k: tag(v, inner) for k, v in public.items()}}
    priors = {}
    if data is not None and not record["built_in"]:
        # A kernel can fit labels that its graph refuses, and that fit must still be saved.
        with suppress(ValueError):
            priors = model.priors(data)
    return record | {"title": model.name, "kind": model.kind, "priors": priors}


def stored_model(saved: SavedModel, given: Any, path: object) -> Any:
    """The model that the user gave, if it is the one that was saved; or else the best there is."""
    if given is None:
        return _built_in(saved) or saved
    # A file from before the default priors adapted to the data states the ones that it had.
    if saved.settings.get("prevalence") is not None:
        given = given.with_fixed_priors()
    before, now = saved.record, model_record(given)
    if now["name"] != before["name"]:
        raise ValueError(
            f"{path} holds a fit of {before['name']}, and not of {type(given).__name__}. "
            "Give that model as model=, or leave it out."
        )
    # NaN, or an address in a repr, cannot be compared.
    if differ := [
        f"{name}={saved.settings[name]!r}"
        for name, value in before["settings"].items()
        if value != now["settings"].get(name, value)
        and not re.search(r" at 0x|\bnan\b", repr(value))
    ]:
        raise ValueError(f"The saved fit had {', '.join(differ)}. Give model= the same settings.")
    return given


def _plain_settings(record: dict[str, Any]) -> dict[str, Any]:
    return {name: untag(value, _plain_settings) for name, value in record["settings"].items()}


def _built_in(saved: SavedModel) -> Any:
    try:
        model = specs.rebuilt(saved.record)
    except (LookupError, TypeError, ValueError) as error:
        warn(
            Message(
                "This release cannot rebuild the saved {} ({}). The fit is whole, but to use its "
                "model again, upgrade bayescrowd{}.",
                saved.name,
                error,
                Phrase(" or give model=", ""),
            ),
            DataWarning,
        )
        return None
    return model if hasattr(model, "solver_maker") else None
