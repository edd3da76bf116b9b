"""`report`: one page that says what a fit found, and what to do about it."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from bayescrowd import html
from bayescrowd.annotations.groups import By
from bayescrowd.reporting.sections import SECTIONS
from bayescrowd.reporting.subject import Subject
from bayescrowd.result import Fit, require_fit
from bayescrowd.storage.atomic import replacing


@dataclass(frozen=True, repr=False)
class Report:
    """What `report` returns. A notebook shows it.

    Attributes
    ----------
    title
        The page's heading.
    sections
        The parts of each section as HTML, by its heading.
    """

    title: str
    sections: dict[str, list[str]]

    @property
    def html(self) -> str:
        """The whole page. It has no script and loads nothing."""
        return html.render("report", self.title, self.sections)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, whole or not at all."""
        with replacing(path) as scratch:
            scratch.write_text(self.html, encoding="utf-8", errors="backslashreplace")

    def __repr__(self) -> str:
        return f'Report: {self.title}. Show it in a notebook, or use .save("report.html").'

    def _repr_html_(self) -> str:
        page = html.render("report", self.title, self.sections, is_framed=True)
        return html.render("framed", self.title, page)


def report(
    fit: Fit,
    title: str = "Consensus report",
    *,
    by: By | None = None,
    wording: Callable[[object], str] = str,
) -> Report:
    """Say whom to drop and what to check again, with the tables and pictures behind that.

    Parameters
    ----------
    fit
        Any fit.
    title
        The page's heading.
    by
        Groups of items to give rates for, as in `rate`.
    wording
        Turns advice into text. The command line uses it to name its options.

    Examples
    --------
    >>> report(fit).save("report.html")  # doctest: +SKIP
    """
    require_fit(fit, "report")
    subject = Subject(fit, by, wording)
    written = {name: list(section(subject)) for name, section in SECTIONS.items()}
    return Report(str(title), {name: parts for name, parts in written.items() if parts})
