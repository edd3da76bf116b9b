"""Options that several commands share, declared once as the fields of a dataclass."""

from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from inspect import Parameter, Signature, signature
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass parameter as its fields, and hand the command the dataclass."""
    own = signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    options = [
        each.replace(kind=Parameter.KEYWORD_ONLY)
        for name, parameter in own.items()
        for each in (signature(groups[name]).parameters.values() if name in groups else [parameter])
    ]

    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{each.name: values.pop(each.name) for each in fields(group)})
        command(**values)

    run.__name__, run.__doc__ = command.__name__, command.__doc__
    vars(run)["__signature__"] = Signature(options)
    return run


def refuse_given(group: Any, reason: str, but: Iterable[str] = ()) -> None:
    """Refuse the options of a group that were given, where they would have no effect."""
    given = [
        f"--{each.name.replace('_', '-')}"
        for each in fields(group)
        if each.name not in but and getattr(group, each.name) != each.default
    ]
    if given:
        raise ValueError(f"{reason} Leave out {' and '.join(given)}.")
