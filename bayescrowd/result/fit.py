"""`Fit`: the one result type of every model and method."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations, Problem
from bayescrowd.errors import counted
from bayescrowd.result import tables
from bayescrowd.result.belief import Belief, ClassBelief, RatingBelief
from bayescrowd.result.trace import Trace

if TYPE_CHECKING:
    import xarray as xr

type Method = Literal["map", "gibbs", "nuts"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit:
    """A model fitted to labels.

    Attributes
    ----------
    model, data, known
        What was fitted, to what, and the truth that it was given.
    method
        ``"map"`` for a point fit; ``"gibbs"`` or ``"nuts"`` for a sampled one.
    belief, trace
        The arrays behind `idata` and the tables.
    warnings
        Why the fit should not be trusted as it is. Empty if it converged.
    """

    model: Any
    data: Annotations
    known: pd.Series | None = None
    method: Method
    belief: Belief
    trace: Trace
    warnings: tuple[str, ...] = ()

    @cached_property
    def problem(self) -> Problem:
        """The coded labels and known truth that the model saw."""
        return self.data.problem(self.known)

    @cached_property
    def idata(self) -> "xr.DataTree":
        """The DataTree that ArviZ takes. Its `belief` group holds the items' probabilities."""
        return self.trace.tree(self.problem, self.belief)

    @property
    def sampled(self) -> bool:
        """Whether the posterior holds draws, and not one point."""
        return self.method != "map"

    @property
    def converged(self) -> bool:
        """False if inference stopped short; `warnings` says how."""
        return not self.warnings

    @property
    def consensus(self) -> pd.DataFrame:
        """By item: label, confidence, entropy and tied, or mean, sd, lower and upper (90%)."""
        return tables.consensus(self.problem, self.belief, self._truth_draws)

    @property
    def probabilities(self) -> pd.DataFrame:
        """The probability of each class, by item."""
        if not isinstance(self.belief, ClassBelief):
            raise AttributeError("A fit of ratings has no classes. Make some with fit.cut(edges).")
        return pd.DataFrame(self.belief.probabilities, self.data.items, self.data.classes)

    @property
    def annotators(self) -> pd.DataFrame:
        """By annotator: count, and accuracy or scale, bias, precision, adversary and competence.

        For a vote, which has no model of annotators, accuracy is agreement with the consensus.
        """
        return tables.annotators(self.problem, self.belief)

    def cut(
        self, edges: float | Sequence[float], labels: Sequence[Any] | None = None
    ) -> pd.DataFrame:
        """Cut ratings into ordinal or binary classes: the probability of each, by item.

        Parameters
        ----------
        edges
            Where each class after the first begins, in the truth's units.
        labels
            Names for the classes, one more than there are edges.
        """
        if not isinstance(self.belief, RatingBelief):
            raise ValueError("Only a fit of ratings can be cut. This one has fit.probabilities.")
        return tables.cut(self.problem, self.belief, self._truth_draws, edges, labels)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit, its data and all of `idata` as netCDF. `bc.load` opens it again."""
        from bayescrowd.result.stored_fit import save_fit

        save_fit(self, path)

    @property
    def _truth_draws(self) -> np.ndarray | None:
        truth = self.trace.posterior.get("truth") if self.sampled else None
        return None if truth is None else truth.values.reshape(-1, self.problem.n_items)

    def _headline(self) -> list[str]:
        chains, draws = self.trace.shape
        how = f"{counted(chains, 'chain')} of {counted(draws, 'draw')}"
        how = {"map": "point estimate", "gibbs": f"Gibbs, {how}", "nuts": f"NUTS, {how}"}[
            self.method
        ]
        sizes = repr(self.data).splitlines()[0]
        known = "" if self.known is None else f"; {counted(len(self.known), 'item')} known"
        lines = [f"{self.model.name} fit ({how})", sizes + known]
        return lines + [f"Warning: {warning}" for warning in self.warnings]

    def __repr__(self) -> str:
        table = self.consensus.to_string(max_rows=6, float_format="{:.4g}".format)
        return "\n".join([*self._headline(), table])

    def _repr_html_(self) -> str:
        title, *notes = map(escape, self._headline())
        parts = [f"<p><strong>{title}</strong><br>{'<br>'.join(notes)}</p>"]
        for name, state in (("consensus", " open"), ("annotators", "")):
            table = getattr(self, name).to_html(max_rows=10, float_format="{:.4g}".format)
            parts.append(f"<details{state}><summary>{name}</summary>{table}</details>")
        # The classes keep MathJax from reading users' dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
