"""The form that says how to read a file: a field for each keyword of `bc.read` that may need it."""

import csv
from collections.abc import Callable
from typing import Any

import panel as pn

from bayescrowd.explorer.markup import FILL

# By keyword: the field's label, and its placeholder or its choices.
_FIELDS: dict[str, tuple[str, str | dict[str, Any]]] = {
    "item": ("Item columns", "url, page"),
    "annotator": ("Annotator columns", "one or several"),
    "label": ("Label columns", "answer"),
    "question": ("Question column", "aspect"),
    "separator": ("Mark between labels", "|"),
    "gold": ("Gold column", "truth, or none"),
    "classes": ("Classes", "no, yes"),
    "scale": ("Scale", "0, 100"),
    "missing": ("Missing", "NA, skip"),
    "repeats": ("Repeats", {"distinct": None, "keep": "keep"}),
    "layout": ("Layout", {"find it": None, "long": "long", "wide": "wide"}),
    "header": ("Header", "none, or 2"),
    "sheet": ("Sheet", "name"),
    "encoding": ("Encoding", "cp1252"),
    "decimal": ("Decimal mark", ". or ,"),
}
LABELS = {name: label for name, (label, _) in _FIELDS.items()}
_LISTS = {"item", "annotator", "label", "classes", "missing", "scale", "header"}


def read_keywords(typed: dict[str, Any]) -> dict[str, Any]:
    """Turn what was typed into arguments of `bc.read`."""
    keywords = {name: value.strip() for name, value in typed.items() if value and value.strip()}
    for name in _LISTS & keywords.keys():
        cells = next(csv.reader([keywords[name]], skipinitialspace=True))
        keywords[name] = [cell.strip() for cell in cells if cell.strip() not in ("", "''")]
    if gold := keywords.get("gold"):
        # As plain text it could name a file on the server.
        keywords["gold"] = gold != "none" and (gold,)
    match keywords.get("header"):
        case ["none"]:
            keywords["header"] = False
        case [lines] if lines.isdecimal():
            keywords["header"] = int(lines)
    if "scale" in keywords:
        try:
            low, high = map(float, keywords["scale"])
        except ValueError:
            raise ValueError("“Scale” takes two numbers, such as 0, 100.") from None
        keywords["scale"] = low, high
    if keywords.get("decimal", ".") not in (".", ","):
        raise ValueError("“Decimal mark” takes a point or a comma.")
    return keywords


class ReadingOptions:
    """A folded form. `changed` is told of the user's edits."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._is_clearing = False
        self._fields: dict[str, Any] = {
            name: pn.widgets.TextInput(label=label, placeholder=hint, **FILL)
            if isinstance(hint, str)
            else pn.widgets.Select(label=label, options=hint, **FILL)
            for name, (label, hint) in _FIELDS.items()
        }
        self._blank, fields = self.typed, list(self._fields.values())
        for field in fields:
            field.param.watch(lambda _: None if self._is_clearing else changed(), "value")
        self.layout = pn.Card(
            pn.pane.HTML('Put commas between names, and "quotes" around one that has a comma.'),
            *(pn.Row(*fields[at : at + 2], **FILL) for at in range(0, len(fields), 2)),
            header=pn.pane.HTML("How to read the file", margin=(4, 0)),
            collapsed=True,
            visible=False,
            margin=(5, 10),
            **FILL,
        )

    @property
    def typed(self) -> dict[str, Any]:
        """Each field's value."""
        return {name: field.value for name, field in self._fields.items()}

    def clear(self) -> None:
        """Forget what was said of another file."""
        self._is_clearing = True
        for name, field in self._fields.items():
            field.value = self._blank[name]
        self._is_clearing = False
