"""Models and other settings as JSON. The package's own are made again from it; a user's are not."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from typing import Any

import bayescrowd
from bayescrowd.storage.tagged import tag, untag


@dataclass(frozen=True)
class OwnCode:
    """Stands for a setting that holds a user's function or class, which no file can."""

    name: str


def record(value: Any, opaque: Callable[[Any], Any] | None = None) -> Any:
    """An object by its name and its fields. One with no fields goes by `opaque`, or by name."""
    maker = value if hasattr(value, "__qualname__") else type(value)
    has_fields = is_dataclass(value) and maker is not value
    if opaque is not None and not has_fields:
        return opaque(value)
    names = [spec.name for spec in fields(value) if spec.init] if has_fields else []
    return {
        "name": maker.__name__,
        "built_in": getattr(bayescrowd, maker.__name__, None) is type(value),
        "settings": {n: tag(getattr(value, n), partial(record, opaque=opaque)) for n in names},
    }


def rebuilt(recorded: dict[str, Any]) -> Any:
    """The inverse of `record`, or `OwnCode`."""
    if not recorded["built_in"]:
        return OwnCode(recorded["name"])
    settings = {name: untag(value, rebuilt) for name, value in recorded["settings"].items()}
    for value in settings.values():
        if isinstance(value, OwnCode):
            return value
    # The file supplies only a name, and it must be that of a public specification.
    maker = getattr(bayescrowd, recorded["name"], None)
    if not (isinstance(maker, type) and is_dataclass(maker)):
        raise ValueError(f"it has no class {recorded['name']}")
    return maker(**settings)


def written(value: Any) -> str:
    """Any setting as text."""
    return json.dumps(tag(value, record))


def restored(text: str) -> Any:
    """The inverse of `written`, or `OwnCode`."""
    return untag(json.loads(text), rebuilt)


def same(first: str, second: str) -> bool:
    """Whether two written settings are equal. 5 and 5.0 are.

    A field that is None counts as absent, since that is the default of one that is added later.
    """

    def present(entries: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in entries.items() if value is not None}

    return json.loads(first, object_hook=present) == json.loads(second, object_hook=present)
