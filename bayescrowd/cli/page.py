"""The parts of an HTML page that runs nothing and loads nothing. All text is escaped here."""

import warnings
from base64 import b64encode
from collections.abc import Iterable
from html import escape
from io import BytesIO
from typing import TYPE_CHECKING

from bayescrowd.cli.columns import columns_of
from bayescrowd.cli.terminal import inert

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_DOTS_AN_INCH, _PIXELS_AN_INCH = 130, 90
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 68rem;
       margin: 0 auto; padding: 1rem 1.5rem 4rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ddd }
nav a { margin-right: 1.2rem; color: #0072b2 }
.rows { max-height: 28rem; width: fit-content; max-width: 100%; overflow: auto; margin: 1rem 0;
        border: 1px solid #ddd }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: .2rem .6rem; text-align: left; vertical-align: top }
th { position: sticky; top: 0; background: #e9eef2; white-space: nowrap }
td { white-space: pre-wrap; max-width: 26em }
tr:nth-child(even) { background: #f7f8f9 }
.number { text-align: right; white-space: nowrap }
.warning { border-left: 4px solid #d55e00; background: #fdf3ec; padding: .5rem .8rem }
img { display: block; max-width: 100%; height: auto; margin: 1.5rem 0 }
"""


def document(title: str, sections: dict[str, list[str]]) -> str:
    """A page of headed sections, each a list of the parts below."""
    links = "".join(f'<a href="#{name.lower()}">{name}</a>' for name in sections)
    body = [
        f'<h2 id="{name.lower()}">{name}</h2>\n' + "\n".join(parts)
        for name, parts in sections.items()
    ]
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{_text(title)}</title>\n<style>{_STYLE}</style>\n</head>\n<body>",
            f"<h1>{_text(title)}</h1>\n<nav>{links}</nav>",
            *body,
            "</body>\n</html>\n",
        ]
    )


def paragraph(text: str) -> str:
    """Plain text."""
    return f"<p>{_text(text)}</p>"


def warning(text: str) -> str:
    """Text that stands out."""
    return f'<p class="warning">{_text(text)}</p>'


def bullets(lines: Iterable[str]) -> str:
    """A list."""
    return f"<ul>{''.join(f'<li>{_text(line)}</li>' for line in lines)}</ul>"


def table(frame: "pd.DataFrame") -> str:
    """A table that scrolls under its header."""
    columns = columns_of(frame)
    kinds = [' class="number"' if column.is_number else "" for column in columns]

    def row(tag: str, cells: Iterable[str]) -> str:
        pairs = zip(kinds, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{kind}>{_text(cell)}</{tag}>' for kind, cell in pairs)}</tr>"

    head = row("th", (column.name for column in columns))
    rows = "\n".join(row("td", cells) for cells in zip(*(c.cells for c in columns), strict=True))
    return f'<div class="rows"><table><thead>{head}</thead><tbody>\n{rows}</tbody></table></div>'


def picture(figure: "Figure", description: str) -> str:
    """A figure, inside the page. As pixels, its size does not grow with the data."""
    png = BytesIO()
    with warnings.catch_warnings():
        # There would be one for every letter.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(png, format="png", dpi=_DOTS_AN_INCH, metadata={"Software": None})
    width = round(figure.get_figwidth() * _PIXELS_AN_INCH)
    source = f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"
    return f'<img alt="{_text(description)}" width="{width}" src="{source}">'


def _text(text: str) -> str:
    return escape(inert(text))
