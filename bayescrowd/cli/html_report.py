"""What `aggregate --report` says of a fit."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import bayescrowd as bc
from bayescrowd import html as page
from bayescrowd.cli.columns import columns_of
from bayescrowd.cli.error_lines import for_command_line
from bayescrowd.cli.fitting import headline, scores

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 1000


def write_report(fit: "bc.Fit", title: str, path: Path) -> None:
    """Write one page, whole or not at all."""
    from bayescrowd.storage.atomic import replacing

    sections = {
        "Summary": _summary,
        "Diagnostics": _diagnostics,
        "Consensus": _consensus,
        "Annotators": _annotators,
    }
    with warnings.catch_warnings():
        # There would be one for every letter.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        written = {name: list(parts(fit)) for name, parts in sections.items()}
    text = page.render("report", title, written)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace")


def _table(frame: "pd.DataFrame") -> str:
    return page.table([(each.name, each.cells, each.is_number) for each in columns_of(frame)])


def _summary(fit: "bc.Fit") -> Iterator[str]:
    yield page.note(headline(fit))
    known = [] if fit.known is None else [f"items given as known: {len(fit.known):,}"]
    yield page.render("bullets", [*(line.strip() for line in repr(fit.data).splitlines()), *known])
    if (metrics := scores(fit)) is not None:
        yield page.note("Against gold, which the model did not see:")
        yield _table(metrics.to_frame().T)


def _diagnostics(fit: "bc.Fit") -> Iterator[str]:
    diagnosis = bc.diagnose(fit)
    for finding in diagnosis.findings.values():
        yield page.warning(for_command_line(finding))
    if diagnosis.ok:
        yield page.note("No fault was found.")
    if len(diagnosis.summary):
        yield page.note("The worst R-hat and effective sample size of each variable:")
        sizes = diagnosis.summary.filter(like="ess").round().astype("Int64")
        yield _table(diagnosis.summary.assign(**sizes))
    if not fit.sampled:
        yield page.note("A point estimate has no chains to check.")
    if scores(fit) is not None:
        yield page.picture(bc.plots.calibration(fit), "What the fit claims, against gold")


def _consensus(fit: "bc.Fit") -> Iterator[str]:
    items = bc.item_report(fit).drop(columns="doubt")
    if len(items) > MOST_ROWS:
        yield page.note(
            f"The {MOST_ROWS:,} most doubtful of {len(items):,} items. --out writes them all."
        )
    else:
        yield page.note("Every item, the most doubtful first.")
    yield _table(items.head(MOST_ROWS))
    if "disputed" in items and len(disputed := items[items["disputed"]]):
        cut = f" These are the first {MOST_ROWS:,}." if len(disputed) > MOST_ROWS else ""
        yield page.note(f"Items whose gold the crowd disputes: {len(disputed):,}.{cut}")
        yield _table(disputed.head(MOST_ROWS).drop(columns="disputed"))
    yield page.picture(bc.plots.item(fit, items.index[0]), "The most doubtful item")


def _annotators(fit: "bc.Fit") -> Iterator[str]:
    with warnings.catch_warnings():
        # The empty columns are left out instead.
        warnings.filterwarnings("ignore", "This fit has no draws")
        people = bc.annotator_report(fit).dropna(axis="columns", how="all")
    which, half = "Every annotator, the best first.", MOST_ROWS // 2
    if len(people) > MOST_ROWS:
        which = (
            f"The best {half:,} and the worst {half:,} of {len(people):,} annotators. "
            "--out-annotators writes them all."
        )
        people = people.iloc[[*range(half), *range(-half, 0)]]
    yield page.note(
        f"{which} Spammer and adversary are the probabilities that someone's labels ignore the "
        "truth, and that they run against it."
    )
    yield _table(people)
    if not len(fit.data):
        return
    habits = bc.plots.confusion if fit.data.kind == "categories" else bc.plots.response
    yield page.picture(bc.plots.forest(fit), "Annotators in order of skill")
    yield page.picture(habits(fit), "How the busiest annotators label")
    if "community" in people:
        yield page.picture(bc.plots.communities(fit), "Communities of annotators")
    yield page.picture(bc.plots.workload(fit), "How the work is spread")
