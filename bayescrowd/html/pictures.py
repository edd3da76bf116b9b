"""A figure as an address that holds it, with every name legible."""

from base64 import b64encode
from io import BytesIO, StringIO
from threading import Lock

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.text import Text

from bayescrowd.inert import inert

# Matplotlib's settings are global, and each of the explorer's tabs draws on a thread.
_SETTINGS = Lock()


def data_address(figure: Figure, dpi: int) -> str:
    """Pixels, whose size does not grow with the data; or SVG, to use the browser's fonts."""
    if not (lacking := list(filter(_lacks_letters, figure.findobj(Text)))):
        figure.savefig(png := BytesIO(), format="png", dpi=dpi, metadata={"Software": None})
        return f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"
    for text in lacking:
        # Its boxes measure the text. Unless it is named, each letter gives a warning.
        text.set_fontfamily([*text.get_fontfamily(), "Last Resort High-Efficiency"])
    with _SETTINGS, rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg := StringIO(), format="svg", dpi=dpi, metadata={"Date": None})
    # XML cannot hold control characters.
    return f"data:image/svg+xml;base64,{b64encode(inert(svg.getvalue()).encode()).decode()}"


def _lacks_letters(text: Text) -> bool:
    font = get_font(findfont(text.get_fontproperties()))
    return not all(font.get_char_index(ord(each)) for each in text.get_text() if each != "\n")
