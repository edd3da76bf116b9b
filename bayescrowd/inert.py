"""Keep users' text from giving orders to a terminal, a page or a spreadsheet."""

import re

# Control characters, and those that reverse the direction of the text after them.
_ACTIVE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Text that has such an apostrophe of its own gets another, so that one can always be taken off.
_FORMULA = r"""(?=[\s"']*[=+\-@])(?![+-]?[0-9]*\.?[0-9]+$)"""
# Where Excel expects semicolons or tabs, a new cell starts after each of those too.
_FORMULA_START = re.compile(rf"(^|[;\t]){_FORMULA}")
_DISARMED = re.compile(rf"(^|[;\t])'{_FORMULA}")


def inert(text: str) -> str:
    """Spell out the characters that would be obeyed, and not shown."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def formulas_disarmed(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet that opens a CSV file would start a formula."""
    return _FORMULA_START.sub(r"\1'", text)


def formulas_restored(text: str) -> str:
    """Undo `formulas_disarmed`."""
    return _DISARMED.sub(r"\1", text)
