"""Keep users' text from giving orders to a terminal or a page."""

import re

# Control characters, and those that reverse the direction of the text after them.
_ACTIVE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """Spell out the characters that would be obeyed, and not shown."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)
