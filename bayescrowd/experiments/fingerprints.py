"""A digest of any value, code included, that is the same in every process.

A pickle will not do: it holds a module's function by name alone, and a notebook's by its cell.
"""

import copyreg
import dis
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.errors import Message

_PLAIN = (type(None), bool, int, float, complex, str, bytes, type(...))
_LIBRARIES = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[1]),
)


def fingerprint(value: Any) -> str:
    """Equal for equal values. A user's function counts by its code and all that the code names."""
    return _Walk().digest(value)


class _Walk:
    def __init__(self) -> None:
        # The value is kept too, so that no other can take its id.
        self._seen: dict[int, tuple[Any, str]] = {}
        self._depth = 0

    def digest(self, value: Any) -> str:
        if type(value) in _PLAIN:
            return repr(value)
        if id(value) not in self._seen:
            self._depth += 1
            self._seen[id(value)] = value, f"cycle {self._depth}"
            parts = [type(value).__name__, *map(self.digest, self._parts(value))]
            self._seen[id(value)] = value, sha256(repr(parts).encode()).hexdigest()
            self._depth -= 1
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return value
        if type(value) in (set, frozenset):
            return sorted(map(self.digest, value))
        if type(value) in (dict, type(type.__dict__)):
            return [*value, *value.values()]
        match value:
            case np.ndarray() if type(value) is np.ndarray and not value.dtype.hasobject:
                return str(value.dtype), value.shape, sha256(value.tobytes()).hexdigest()
            case pd.Index():
                return value.tolist()
            case pd.Series():
                return value.index, value.tolist()
            case pd.DataFrame():
                return list(value.items())
            case ModuleType():
                return _library_name(value.__name__)
            case CodeType():
                flow = value.co_code, value.co_exceptiontable, value.co_argcount
                return *flow, value.co_consts, value.co_names, value.co_varnames
            case FunctionType():
                return _function_parts(value)
            case type():
                return _class_parts(value)
            case property():
                return [value.fget]
            case cached_property():
                return [value.func]
            case staticmethod() | classmethod():
                return [value.__func__]
        if "__wrapped__" in getattr(value, "__dict__", ()) and _is_library(type(value).__module__):
            # A cache or a compiler around a function.
            return [value.__wrapped__]
        return _object_parts(value)


def _is_library(module: str | None) -> bool:
    if module in sys.builtin_module_names:
        return True
    file = getattr(sys.modules.get(module or ""), "__file__", None)
    return module != "__main__" and file is not None and file.startswith(_LIBRARIES)


def _library_name(module: str) -> tuple[str, str]:
    package = sys.modules.get(module.partition(".")[0])
    return module, str(getattr(package, "__dict__", {}).get("__version__"))


def _function_parts(function: FunctionType) -> list[Any]:
    parts: list[Any] = [function.__code__, function.__defaults__, function.__kwdefaults__]
    is_library = _is_library(function.__globals__.get("__name__"))
    if is_library and "<locals>" not in function.__qualname__ and _is_library(function.__module__):
        return [_library_name(function.__module__), function.__qualname__, function.__code__]
    captured = [_content(cell) for cell in function.__closure__ or ()]
    parts += [captured, vars(function)]
    return parts if is_library else [*parts, *_named_values(function, captured)]


def _named_values(function: FunctionType, captured: list[Any]) -> Iterator[dict[str, Any]]:
    """The globals that a function reads, and the members that it names of a user's modules."""
    steps = [step for step in _instructions(function.__code__) if step.opcode in dis.hasname]
    names = sorted({step.argval for step in steps})
    read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    imported = [sys.modules.get(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
    scope = function.__globals__
    yield (values := {name: scope[name] for name in sorted(read) if name in scope})
    found, visited = [*captured, *imported, *values.values()], set()
    while found:
        module = found.pop()
        if isinstance(module, ModuleType) and not (
            module in visited or _is_library(module.__name__)
        ):
            visited.add(module)
            yield (values := {name: vars(module)[name] for name in names if name in vars(module)})
            found += values.values()


def _content(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _class_parts(kind: type) -> list[Any]:
    if _is_library(kind.__module__):
        return [_library_name(kind.__module__), kind.__qualname__]
    members = {
        name: member
        for name, member in sorted(vars(kind).items())
        # Python's own bookkeeping differs from one process to the next.
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
    }
    return [kind.__name__, kind.__bases__, members]


def _object_parts(value: Any) -> list[Any]:
    """What pickle would make the object from."""
    reducers: Mapping[type, Any] = copyreg.dispatch_table
    try:
        reducer = reducers.get(type(value))
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
    except TypeError as error:
        raise ValueError(
            Message(
                "A function or model uses a {}, so there is no telling whether a stored run was "
                "made with the same one. Do without it, or leave out {store=}.",
                type(value).__name__,
            )
        ) from error
    if isinstance(recipe, str):
        return [str(getattr(value, "__module__", None)), recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]
