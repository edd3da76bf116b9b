"""What `aggregate --report` says of a fit."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import bayescrowd as bc
from bayescrowd.cli import page
from bayescrowd.cli.error_lines import for_command_line
from bayescrowd.cli.fitting import headline, scores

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
    text = page.document(title, {name: list(parts(fit)) for name, parts in sections.items()})
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace")


def _summary(fit: "bc.Fit") -> Iterator[str]:
    yield page.paragraph(headline(fit))
    known = [] if fit.known is None else [f"items given as known: {len(fit.known):,}"]
    yield page.bullets([*(line.strip() for line in repr(fit.data).splitlines()), *known])
    if (metrics := scores(fit)) is not None:
        yield page.paragraph("Against gold, which the model did not see:")
        yield page.table(metrics.to_frame().T)


def _diagnostics(fit: "bc.Fit") -> Iterator[str]:
    diagnosis = bc.diagnose(fit)
    for finding in diagnosis.findings.values():
        yield page.warning(for_command_line(finding))
    if diagnosis.ok:
        yield page.paragraph("No fault was found.")
    if len(diagnosis.summary):
        yield page.paragraph("The worst R-hat and effective sample size of each variable:")
        sizes = diagnosis.summary.filter(like="ess").round().astype("Int64")
        yield page.table(diagnosis.summary.assign(**sizes))
    if not fit.sampled:
        yield page.paragraph("A point estimate has no chains to check.")
    if scores(fit) is not None:
        yield page.picture(bc.plots.calibration(fit), "What the fit claims, against gold")


def _consensus(fit: "bc.Fit") -> Iterator[str]:
    items = bc.item_report(fit).drop(columns="doubt")
    if len(items) > MOST_ROWS:
        yield page.paragraph(
            f"The {MOST_ROWS:,} most doubtful of {len(items):,} items. --out writes them all."
        )
    else:
        yield page.paragraph("Every item, the most doubtful first.")
    yield page.table(items.head(MOST_ROWS))
    if "disputed" in items and len(disputed := items[items["disputed"]]):
        cut = f" These are the first {MOST_ROWS:,}." if len(disputed) > MOST_ROWS else ""
        yield page.paragraph(f"Items whose gold the crowd disputes: {len(disputed):,}.{cut}")
        yield page.table(disputed.head(MOST_ROWS).drop(columns="disputed"))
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
    yield page.paragraph(
        f"{which} Spammer and adversary are the probabilities that someone's labels ignore the "
        "truth, and that they run against it."
    )
    yield page.table(people)
    if not len(fit.data):
        return
    habits = bc.plots.confusion if fit.data.kind == "categories" else bc.plots.response
    yield page.picture(bc.plots.forest(fit), "Annotators in order of skill")
    yield page.picture(habits(fit), "How the busiest annotators label")
    if "community" in people:
        yield page.picture(bc.plots.communities(fit), "Communities of annotators")
    yield page.picture(bc.plots.workload(fit), "How the work is spread")
