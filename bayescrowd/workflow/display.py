"""Show a verdict with its table, as text and in a notebook."""

from abc import ABC, abstractmethod

import pandas as pd

from bayescrowd import html


class Verdict(ABC):
    """A result that prints as a headline, a table and some notes."""

    @abstractmethod
    def _parts(self) -> tuple[str, pd.DataFrame, list[str]]: ...

    def __repr__(self) -> str:
        headline, table, notes = self._parts()
        shown = [table.to_string(float_format="{:.4g}".format)] if len(table) else []
        return "\n".join([headline, *shown, *(f"- {note}" for note in notes)])

    def _repr_html_(self) -> str:
        return html.render("verdict", *self._parts())
