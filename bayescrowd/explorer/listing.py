"""A table of items or annotators that can be sorted, searched, and opened by mouse or keyboard."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import panel as pn
from bokeh.models.widgets.tables import NumberFormatter

from bayescrowd import html
from bayescrowd.explorer import keyboard
from bayescrowd.explorer.markup import FILL

LONGEST_ID = 36
_STYLE = """
.tabulator, .tabulator-row { font-size: 12px !important; }
.tabulator-row { cursor: pointer; border-color: #e6eaee !important; }
.tabulator-row.tabulator-selected { background: #d5e8f5 !important; }
.tabulator-cell, .tabulator-col { border-right: 0 !important; }
.tabulator-col-title { padding-right: 16px !important; font-weight: 500; }
.tabulator-cell button, .tabulator-col-title button { all: unset; outline: revert; }
.tabulator-cell button { white-space: pre-wrap; overflow-wrap: anywhere; }
"""


class Listing:
    """Only the rows in view go to the browser. Names go as text, and come back as positions."""

    def __init__(self, role: str, clicked: Callable[[], None]) -> None:
        self._role, self._clicked = role, clicked
        self._rows = pd.DataFrame()
        self._table: pn.widgets.Tabulator
        self._position = 0
        self._short: list[str] = []
        self.layout = pn.Column(css_classes=[f"{role}s"], **FILL)

    @property
    def chosen(self) -> Any:
        """The name that was last clicked."""
        return self._rows.index[self._position]

    def _click(self, event: Any) -> None:
        self._position = event.row
        self._clicked()

    def show(self, rows: pd.DataFrame) -> None:
        """Update the rows. The choice is kept for as long as the names are."""
        before, self._rows = self._rows, rows
        shown = rows.rename_axis(self._role).reset_index()
        # A browser would round a long whole number, and group the digits of a short one.
        for name in {self._role, "label", "gold"} & set(shown.select_dtypes(exclude=float)):
            shown[name] = ["" if pd.isna(each) else str(each) for each in shown[name].tolist()]
        is_same = rows.index.equals(before.index)
        if not is_same:
            self._position, self._short = 0, html.abbreviated(rows.index, LONGEST_ID)
        shown["_short"] = self._short
        if is_same and rows.dtypes.equals(before.dtypes):
            self._table.value = shown
            self._table.selection = [self._position]
            return
        # A table in the browser does not take on new columns, and its search would be stale.
        self._table = self._new_table(shown)
        self.layout[:] = [self._table]

    def _new_table(self, shown: pd.DataFrame) -> pn.widgets.Tabulator:
        decimals = NumberFormatter(format="0.000", text_align="right", nan_format="")
        longest = max(map(len, self._short), default=0)
        table = pn.widgets.Tabulator(
            shown,
            selection=[self._position],
            formatters={
                self._role: keyboard.ID_BUTTON,
                **dict.fromkeys(shown.select_dtypes(float), decimals),
            },
            title_formatters=dict.fromkeys(shown, keyboard.HEADING_BUTTON),
            # A cell with an editor, even a disabled one, takes the focus and drops it.
            editors=dict.fromkeys(shown),
            hidden_columns=["_short"],
            widths={self._role: min(max(8 * longest, 90), 170)},
            show_index=False,
            disabled=True,
            pagination="remote",
            page_size=15,
            layout="fit_data_fill",
            header_filters={self._role: {"type": "input", "func": "like", "placeholder": "Search"}},
            configuration={
                "paginationButtonCount": 3,
                "keybindings": False,
                "columnDefaults": {"maxInitialWidth": 170, "variableHeight": True},
            },
            stylesheets=[_STYLE],
            **FILL,
        )
        table.on_click(self._click)
        return table
