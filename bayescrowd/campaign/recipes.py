"""Settings as JSON. The package's own objects are made again from it; a user's code is not."""

import json
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import bayescrowd
from bayescrowd.io.tagged import tag, untag


@dataclass(frozen=True)
class OwnCode:
    """Stands for a setting that holds a user's function or class, which no file can."""

    name: str


def written(value: Any) -> str:
    """A setting as text."""
    return json.dumps(tag(value, _recipe))


def same(first: str, second: str) -> bool:
    """Whether two written settings are equal. 5 and 5.0 are."""
    return json.loads(first) == json.loads(second)


def restored(text: str) -> Any:
    """The inverse of `written`, or `OwnCode`."""
    return untag(json.loads(text), _made)


def _recipe(value: Any) -> dict[str, Any]:
    maker = value if hasattr(value, "__qualname__") else type(value)
    specs = fields(value) if is_dataclass(value) and maker is not value else ()
    return {
        "name": maker.__name__,
        "built_in": getattr(bayescrowd, maker.__name__, None) is type(value),
        "settings": {s.name: tag(getattr(value, s.name), _recipe) for s in specs if s.init},
    }


def _made(recipe: dict[str, Any]) -> Any:
    if not recipe["built_in"]:
        return OwnCode(recipe["name"])
    settings = {name: untag(value, _made) for name, value in recipe["settings"].items()}
    for value in settings.values():
        if isinstance(value, OwnCode):
            return value
    # The file supplies only a name, and it must be that of a public specification.
    maker = getattr(bayescrowd, recipe["name"])
    if not (isinstance(maker, type) and is_dataclass(maker)):
        raise ValueError(f"{recipe['name']} is no setting")
    return maker(**settings)
