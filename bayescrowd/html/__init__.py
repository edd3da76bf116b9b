"""HTML for reports, notebooks and the explorer. Whatever it is given stays text."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from bayescrowd.abbreviation import abbreviated as abbreviated
from bayescrowd.html.fields import for_form as for_form
from bayescrowd.inert import inert

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PIXELS_AN_INCH = 90


@cache
def _macros() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader(__name__, "templates")
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return jinja.get_template("parts.html").module


def render(macro: str, *values: object, **named: object) -> str:
    """Call a macro of `templates/parts.html`."""
    # A plain string, because Jinja2's own kind escapes whatever is joined to it.
    return inert(str(getattr(_macros(), macro)(*values, **named)))


def note(text: str) -> str:
    """A paragraph."""
    return render("note", text)


def warning(text: str) -> str:
    """A paragraph that stands out."""
    return render("note", text, "warning")


def problem(error: object) -> str:
    """What went wrong."""
    return render("note", str(error) or repr(error), "problem")


def table(columns: Sequence[tuple[str, list[str], bool]], colours: Sequence[str] = ()) -> str:
    """Columns as (name, cells, whether to align right). With colours, the first is a key."""
    return render("table", columns, colours)


def picture(figure: "Figure", description: str, dpi: int = 130) -> str:
    """A figure, inside the page."""
    from bayescrowd.html.pictures import data_address

    width = round(figure.get_figwidth() * _PIXELS_AN_INCH)
    return render("picture", data_address(figure, dpi), width, description)
