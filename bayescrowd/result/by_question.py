"""The `Fit` of several questions: one fit for each, whose tables stand side by side."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
import pandas as pd

from bayescrowd.annotations import AnnotationsByQuestion
from bayescrowd.annotations.pairs import ByQuestion
from bayescrowd.result.each_question import about, call_each
from bayescrowd.result.fit import Fit

if TYPE_CHECKING:
    import xarray as xr

_POWERS_OF_THE_UNIT = {"bias": 1, "precision": -2}


class TablesByQuestion:
    """What a fit and a prediction of several questions share."""

    data: AnnotationsByQuestion
    source: Any

    @property
    def parts(self) -> ByQuestion[Any]:
        return dict(self.source)

    @property
    def questions(self) -> pd.Index:
        return self.data.questions

    def question(self, name: Any) -> Any:
        return self.source[self.data.spelled(name)]

    def _joined(self, table: str) -> Any:
        return self.data.by_pair({name: getattr(at, table) for name, at in self.source.items()})

    @property
    def consensus(self) -> pd.DataFrame:
        return self._joined("consensus")

    @property
    def probabilities(self) -> pd.DataFrame:
        return self._joined("probabilities").reindex(columns=self.data.classes).fillna(0.0)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FitByQuestion(TablesByQuestion, Fit):
    """Its `source` holds each question's fit, and `idata` joins their traces."""

    data: AnnotationsByQuestion
    source: Any

    @classmethod
    def of(cls, model: Any, data: AnnotationsByQuestion, fits: ByQuestion[Fit]) -> Self:
        """`model` is the one that the user gave. A question's own may have other priors."""
        concerned = defaultdict(list)
        for name, fit in fits.items():
            for warning in fit.warnings:
                concerned[warning].append(name)
        return cls(
            model=model,
            data=data.with_parts({name: fit.data for name, fit in fits.items()}),
            known=data.by_pair({name: fit.known for name, fit in fits.items()}),
            method=next(iter(fits.values())).method,
            source=fits,
            warnings=tuple(about(names, text, len(fits)) for text, names in concerned.items()),
        )

    def with_parts(self, fits: ByQuestion[Fit]) -> Self:
        """With other fits of the same labels."""
        return self.of(self.model, self.data, fits)

    @property
    def belief(self) -> NoReturn:
        self.data.problem()

    @property
    def link_model(self) -> NoReturn:
        self.data.problem()

    @cached_property
    def idata(self) -> "xr.DataTree":
        from bayescrowd.result.stacking import stacked_tree

        return stacked_tree(self.data, {name: fit.idata for name, fit in self.source.items()})

    @cached_property
    def link(self) -> "xr.DataTree":
        import xarray as xr

        from bayescrowd.result.stacking import along_question

        links = {name: fit.link for name, fit in self.source.items()}
        return xr.DataTree.from_dict(
            {
                group: along_question(self.data, {q: at[group].dataset for q, at in links.items()})
                for group in ("posterior", "prior")
            }
        )

    @property
    def linked(self) -> bool:
        return all(fit.linked for fit in self.source.values())

    @cached_property
    def _crowd(self) -> Fit:
        return self.with_parts({name: fit.crowd for name, fit in self.source.items()})

    @property
    def predictions(self) -> pd.DataFrame | pd.Series | None:
        return self._joined("predictions")

    @property
    def converged(self) -> bool:
        return all(fit.converged for fit in self.source.values())

    @property
    def annotators(self) -> pd.DataFrame:
        return self.over_questions({name: fit.annotators for name, fit in self.source.items()})

    @property
    def units(self) -> pd.Series:
        """Each question's scale over their mean one, which for categories is 1."""
        units = [getattr(fit.crowd.belief, "unit", 1.0) + 1e-100 for fit in self.source.values()]
        return pd.Series(np.divide(units, np.mean(units)), self.questions)

    def over_questions(self, tables: ByQuestion[pd.DataFrame]) -> pd.DataFrame:
        """One row an annotator: their `count` in all, and the rest averaged over their labels."""
        rows = pd.concat([table.reindex(self.data.annotators) for table in tables.values()])
        units = self.units.to_numpy().repeat(len(self.data.annotators))
        counts, rows = rows["count"], rows.select_dtypes(float)
        for name in _POWERS_OF_THE_UNIT.keys() & rows.columns:
            rows[name] /= units ** _POWERS_OF_THE_UNIT[name]
        # The tiny weight gives someone with no label at all the mean of their priors.
        weights = rows.notna().mul(counts.to_numpy() + 1e-9, axis=0)

        def total(values: Any) -> Any:
            return values.groupby(level=0, sort=False).sum()

        means = total(rows * weights) / total(weights).replace(0, np.nan)
        return pd.concat([total(counts), means], axis=1)

    def cut(self, edges: Any, labels: Sequence[Any] | None = None) -> pd.DataFrame:
        own = edges if isinstance(edges, Mapping) else dict.fromkeys(self.source, edges)
        cuts = {self.data.spelled(q): self.question(q).cut(at, labels) for q, at in own.items()}
        return self.data.by_pair(cuts).fillna(0.0)

    def draw_truth(self, *arguments: Any, **keywords: Any) -> "xr.DataArray":
        from bayescrowd.result.stacking import along_question

        draws = self._call_each(Fit.draw_truth, arguments, keywords)
        return along_question(self.data, draws).transpose("draw", "item", "question")

    def extend(self, *arguments: Any, **keywords: Any) -> Self:
        self._call_each(Fit.extend, arguments, keywords)
        for fit in (self, self.crowd):
            if (old := vars(fit).pop("idata", None)) is not None:
                old.update({name: at.copy() for name, at in fit.idata.children.items()})
                vars(fit)["idata"] = old
        return self

    def _call_each(self, method: Any, arguments: Any, keywords: Any) -> ByQuestion[Any]:
        bound = signature(method).bind(self, *arguments, **keywords)
        return call_each(method, bound, self=self.parts)

    def save(self, path: str | os.PathLike[str]) -> None:
        from bayescrowd.storage.questions import write_by_question

        write_by_question(self, path)

    def _headline(self) -> list[str]:
        title = next(iter(self.source.values()))._headline()[0]
        known = "" if self.known is None else f"; {len(self.known):,} of its answers known"
        sizes = repr(self.data).splitlines()[0] + known
        return [title, sizes, *(f"Warning: {warning}" for warning in self.warnings)]
