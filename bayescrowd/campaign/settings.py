"""What a campaign remembers besides its labels, and the checks on it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import timedelta
from functools import cached_property
from numbers import Real
from typing import Any, Self

import pandas as pd

from bayescrowd.active.state import prices
from bayescrowd.annotations import Annotations
from bayescrowd.campaign.members import written_id
from bayescrowd.core import spellings
from bayescrowd.core.kind import Kind
from bayescrowd.errors import plain, require_whole
from bayescrowd.kinds.categories.kind import Categories
from bayescrowd.kinds.ratings.kind import Ratings
from bayescrowd.modelling.base import Model
from bayescrowd.recommended import model_for, uses_link
from bayescrowd.storage import specs

FIXED = ("classes", "scale")
CODE = ("model", "strategy", "stop")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The keywords of `Campaign`, checked and in one form each."""

    classes: list[Any] | None = None
    scale: tuple[float, float] | None = None
    model: Any = None
    link: bool | None = None
    strategy: Any = None
    cost: float | dict[Any, float] = 1.0
    budget: float | None = None
    stop: Any = None
    known: dict[Any, Any] = field(default_factory=dict)
    expiry: float = 3600.0
    max_workload: int | None = None
    seed: int = 0

    def declaring(self, items: list[Any], annotators: list[Any]) -> Annotations:
        """Data with these members and no label."""
        return self.data(pd.DataFrame(columns=["item", "annotator", "label"]), items, annotators)

    def data(self, frame: pd.DataFrame, items: list[Any], annotators: list[Any]) -> Annotations:
        """Data with these labels and members."""
        return Annotations(
            frame, classes=self.classes, scale=self.scale, items=items, annotators=annotators
        )

    def changed(self, given: Mapping[str, Any], blank: Annotations) -> Self:
        """With some of a user's keywords in place. `blank` names the members."""
        costs = getattr(given.get("strategy", self.strategy), "costs", None)
        if costs is not None and given.get("cost") is None and given.keys() & {"cost", "strategy"}:
            given = {**given, "cost": costs}
        return replace(self, **tidied(given, blank))

    def code(self, name: str) -> Any:
        """The model, strategy or stopping rule, or an error if it has to be passed again."""
        value = getattr(self, name)
        if isinstance(value, specs.OwnCode):
            raise ValueError(
                f"This campaign's {name} uses your own {value.name}, and a file holds no code. "
                f"Pass it again, as in bc.Campaign(path, {name}=...), or choose another with "
                f"campaign.update({name}=...)."
            )
        return value

    @property
    def linked(self) -> bool:
        """Whether the link follows the model."""
        return uses_link(self.code("model"), self.link)

    @cached_property
    def kind(self) -> Kind:
        """How labels are coded in the file."""
        if self.classes is None:
            return Ratings(self.scale)
        return Categories(spellings.declared_classes(self.classes))


NAMES = tuple(spec.name for spec in fields(Settings))


def label_kind(given: Mapping[str, Any]) -> dict[str, Any]:
    """`classes` and `scale`, where they are among a user's keywords, as they are stored."""
    kind: dict[str, Any] = {}
    if "classes" in given:
        kind["classes"] = [plain(each) for each in spellings.declared_classes(given["classes"])]
        written_id(kind["classes"])
    if "scale" in given:
        kind["scale"] = spellings.declared_scale(given["scale"])
    return kind


def tidied(given: Mapping[str, Any], blank: Annotations) -> dict[str, Any]:
    """Check those of a user's keywords that may change. None means the default."""
    return {
        name: _tidy(name, plain(value), blank) for name, value in given.items() if name not in FIXED
    }


def _tidy(name: str, value: Any, blank: Annotations) -> Any:
    if name == "model":
        model = model_for(blank, value)
        if model.kind != blank.kind:
            raise ValueError(
                f"{model.name} is for {model.kind}, but the campaign collects {blank.kind}. "
                "Choose another model; classes= means categories, and scale= ratings."
            )
        return model
    if value is None:
        return getattr(Settings(), name)
    match name:
        case "cost" if isinstance(value, Mapping | pd.Series):
            priced = [plain(each) for each, _ in value.items()]
            written_id(priced)
            amounts = prices(value, pd.Index(priced, dtype=object, tupleize_cols=False))
            return dict(zip(priced, amounts.tolist(), strict=True))
        case "cost" | "budget" | "expiry":
            amount = value.total_seconds() if isinstance(value, timedelta) else value
            if isinstance(amount, bool) or not isinstance(amount, Real) or not float(amount) > 0:
                unit = " of seconds" if name == "expiry" else ""
                raise ValueError(f"{name}= takes a number{unit} above 0, not {value!r}.")
            return float(amount)
        case "known":
            truth = blank.with_known(value)[1]
            return {} if truth is None else truth.to_dict()
        case "link":
            uses_link(None, value)
        case "max_workload" | "seed":
            require_whole(name, value, int(name != "seed"))
    return value


def meanings(name: str, value: Any) -> list[tuple[str, Any]]:
    """What a keyword may stand for in a file, each with its text.

    A file from before the default priors adapted to the data states the ones that it had.
    """
    fixed = [value.with_fixed_priors()] if name == "model" and isinstance(value, Model) else []
    return [(specs.written(each), each) for each in (*fixed, value)]


def refuse_contradictions(
    given: Mapping[str, Any], stored: Mapping[str, str], blank: Annotations
) -> None:
    """Hold the keywords that a campaign is reopened with to the settings in its file."""
    for name, value in (label_kind(given) | tidied(given, blank)).items():
        held = specs.restored(stored[name])
        if isinstance(value, dict) and isinstance(held, dict):
            # More prices and known items may have come since the line was first run.
            agrees = value.items() <= held.items()
        else:
            agrees = any(specs.same(text, stored[name]) for text, _ in meanings(name, value))
        if not agrees:
            remedy = (
                "start a campaign in another file"
                if name in FIXED
                else f"change it with campaign.update({name}=...)"
            )
            shown = f"your own {held.name}" if isinstance(held, specs.OwnCode) else repr(held)
            raise ValueError(
                f"This campaign exists, with {name}={shown:.200}, not {value!r:.200}. "
                f"Leave {name}= out to reopen it, or {remedy}."
            )
