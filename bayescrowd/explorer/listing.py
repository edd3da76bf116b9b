"""A table of items or annotators that can be sorted, searched and clicked."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import panel as pn
from bokeh.models import NumberFormatter

from bayescrowd.explorer.markup import FILL


class Listing:
    """Only the rows in view go to the browser. Names go as text, and come back as positions."""

    def __init__(self, role: str, clicked: Callable[[], None]) -> None:
        self._role, self._clicked = role, clicked
        self._names = pd.Index([])
        self._position = 0
        self.table = pn.widgets.Tabulator(
            pd.DataFrame({role: pd.Series(dtype=object)}),
            show_index=False,
            disabled=True,
            pagination="remote",
            page_size=12,
            layout="fit_data_fill",
            header_filters={role: {"type": "input", "func": "like", "placeholder": "Search"}},
            configuration={"paginationButtonCount": 3, "columnDefaults": {"maxInitialWidth": 170}},
            stylesheets=[".tabulator { font-size: 12px; } .tabulator-row { cursor: pointer; }"],
            css_classes=[f"{role}s"],
            **FILL,
        )
        self.table.on_click(self._click)

    @property
    def chosen(self) -> Any:
        """The name that was last clicked."""
        return self._names[self._position]

    def _click(self, event: Any) -> None:
        self._position = event.row
        self._clicked()

    def show(self, rows: pd.DataFrame, first_by: str) -> None:
        """Update the rows. Among new names, the highest in one column is chosen to begin with."""
        if not rows.index.equals(self._names):
            self._names, self._position = rows.index, int(rows[first_by].to_numpy().argmax())
        shown = rows.rename_axis(self._role).reset_index()
        # A browser would round a long whole number, and group the digits of a short one.
        for name in {self._role, "label", "gold"} & set(shown.select_dtypes(exclude=float)):
            shown[name] = shown[name].astype(object).map(str, na_action="ignore").fillna("")
        self.table.param.update(
            value=shown,
            formatters={
                name: NumberFormatter(format="0.00", text_align="right", nan_format="")
                for name in shown.select_dtypes(float)
            },
            selection=[self._position],
        )
