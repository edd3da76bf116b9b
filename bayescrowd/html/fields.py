"""Word a message for a form: its advice names the form's fields, and not Python's keywords."""

import csv
from collections.abc import Mapping
from io import StringIO
from typing import Any

from bayescrowd.errors import Keyword, Message, Phrase


def for_form(message: object, labels: Mapping[str, str]) -> str:
    """`labels` has each field's label by the keyword that it stands for."""
    words = []
    for part in Message("{}", message).parts:
        match part:
            case Keyword(name, value) if name in labels:
                advice = "" if value in (None, [...]) else f": {_typed(value)}"
                words.append(f"“{labels[name]}{advice}”")
            case Keyword():
                words.append(f"Python's {part}")
            # What is typed at a shell can be typed in a field, unless it is an option.
            case Phrase(command_line=text) if "--" not in text:
                words.append(text)
            case _:
                words.append(str(part))
    return "".join(words)


def _typed(value: Any) -> str:
    if value is False:
        return "none"
    if not isinstance(value, list):
        return str(value)
    csv.writer(row := StringIO(), lineterminator="").writerow(value)
    return row.getvalue() or "''"
