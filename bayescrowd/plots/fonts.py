"""Find installed fonts for the scripts that Matplotlib's own lacks, such as Chinese."""

from contextlib import suppress
from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.text import Text


def add_fallbacks(figure: Figure) -> None:
    """Give each text further font families, for the characters that its first one lacks."""
    for text in figure.findobj(Text):
        if text.get_text().isascii():
            continue
        first, families = get_font(findfont(text.get_fontproperties())), text.get_fontfamily()
        codes = sorted(map(ord, filter(str.isprintable, set(text.get_text()))))
        found = [_family_with(code) for code in codes if not first.get_char_index(code)]
        text.set_fontfamily(list(dict.fromkeys([*families, *filter(None, found)])))


def _family_with(code: int) -> str | None:
    fonts = sorted(fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name))
    # Matplotlib's last resort has a box for every character.
    usable = (font for font in fonts if not font.name.startswith("Last Resort"))
    return next((font.name for font in usable if code in _codes(font.fname)), None)


@cache
def _codes(file: str) -> frozenset[int]:
    # Matplotlib's list outlives fonts that are removed.
    with suppress(OSError, RuntimeError):
        return frozenset(get_font(file).get_charmap())
    return frozenset()
