"""The options that say how a model is fitted."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import bayescrowd as bc
from bayescrowd.cli.choices import MODEL_HELP
from bayescrowd.cli.groups import refuse_given

if TYPE_CHECKING:
    import pandas as pd

_option = partial(typer.Option, rich_help_panel="Fitting")
_count = partial(_option, min=1, metavar="N")

OneModel = Annotated[
    str | None,
    _option(metavar="NAME", help=f"{MODEL_HELP} By default the recommended one, with the link."),
]
Known = Annotated[
    Path | None, _option(metavar="FILE", help="Items and true values that the fit is given.")
]
Seed = Annotated[int, _option(min=0, metavar="N", help="Fixes the result.")]


@dataclass(frozen=True)
class Fitting:
    """How to fit. With none of these and no model, it is `aggregate`."""

    map: Annotated[bool, _option("--map", help="A point estimate, without sampling.")] = False
    draws: Annotated[int | None, _count(help="Draws kept in each chain.")] = None
    tune: Annotated[int | None, _count(help="Draws discarded first.")] = None
    chains: Annotated[int | None, _count(help="How many chains.")] = None
    known: Known = None
    seed: Seed = 0

    def fit(
        self, model: Any, data: "bc.Annotations", known: "pd.Series | None", progress: bool
    ) -> "bc.Fit":
        """Fit a model alone, or with None the recommended one and then the link."""
        from bayescrowd.modelling.graph_model import GraphModel
        from bayescrowd.recommended import in_two_stages

        given = {"draws": self.draws, "tune": self.tune, "chains": self.chains}
        sizes: dict[str, Any] = {name: size for name, size in given.items() if size is not None}
        if model is None and not (self.map or sizes):
            return bc.aggregate(data, known, self.seed, progress=progress)
        if model is None:
            return in_two_stages(partial(self.fit, progress=progress), data, known, self.seed)
        if isinstance(model, GraphModel) and not self.map:
            return model.sample(data, known, seed=self.seed, progress=progress, **sizes)
        refuse_given(self, f"This fit of {model.name} has no draws.", but=["map", "known", "seed"])
        return model.fit(data, known, progress=progress)

    def refuse_for_saved(self, model: Any, but: tuple[str, ...] = ()) -> None:
        """Refuse what would have no effect on a fit that is read from a file."""
        if model is not None:
            raise ValueError("A saved fit is not fitted again. Leave out --model.")
        refuse_given(self, "A saved fit is not fitted again.", but=["seed", *but])


def headline(fit: "bc.Fit") -> str:
    """The model, and how it was fitted."""
    return repr(fit).partition("\n")[0]
