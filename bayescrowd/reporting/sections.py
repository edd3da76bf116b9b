"""The report's sections. To add one, write a function that yields HTML and enter it in `SECTIONS`.

A section that yields nothing is left out.
"""

from collections.abc import Callable, Iterator, Mapping

import pandas as pd

from bayescrowd import html, plots
from bayescrowd.columns import columns_of
from bayescrowd.errors import Phrase
from bayescrowd.plots.annotators import forest_of
from bayescrowd.plots.rates import can_draw
from bayescrowd.reporting import glossary
from bayescrowd.reporting.advice import advice
from bayescrowd.reporting.subject import Subject
from bayescrowd.workflow.rates import rate

MOST_ROWS = 1000


def table(frame: pd.DataFrame, meanings: Mapping[str, str]) -> str:
    """A table, and under it what each of its columns means."""
    columns = columns_of(frame)
    terms = {each.name: meanings.get(each.name, glossary.OF_THE_MODEL) for each in columns}
    rows = html.table([(each.name, each.cells, each.is_number) for each in columns])
    return rows + html.render("terms", terms)


def _summary(subject: Subject) -> Iterator[str]:
    yield html.note(". ".join(repr(subject.fit).splitlines()[:2]) + ".")
    yield from advice(subject)


def _data(subject: Subject) -> Iterator[str]:
    yield html.render("bullets", [line.strip() for line in repr(subject.fit.data).splitlines()])
    if subject.scores is not None:
        yield html.note("The consensus against gold, which the model did not see:")
        yield table(subject.scores.to_frame().T, glossary.SCORES)


def _diagnostics(subject: Subject) -> Iterator[str]:
    diagnosis = subject.diagnosis
    for finding in diagnosis.findings.values():
        yield html.warning(subject.worded(finding))
    if diagnosis.ok:
        yield html.note("No fault was found.")
    if len(diagnosis.summary):
        sizes = diagnosis.summary.filter(like="ess").round().astype("Int64")
        yield table(diagnosis.summary.assign(**sizes), glossary.CHAINS)
    if not subject.fit.sampled:
        yield html.note("A point estimate has no chains to check.")
    if subject.scores is not None and subject.is_one_question:
        yield html.picture(plots.calibration(subject.fit), "What the fit claims, against gold")


def _consensus(subject: Subject) -> Iterator[str]:
    items, which = subject.items.drop(columns="doubt"), "Every item, the most doubtful first."
    if len(items) > MOST_ROWS:
        source = subject.worded(Phrase("bc.item_report(fit) has", "--out writes"))
        which = f"The {MOST_ROWS:,} most doubtful of {len(items):,} items. {source} them all."
    yield html.note(which)
    yield table(items.head(MOST_ROWS), glossary.ITEMS)
    if subject.is_one_question:
        yield html.picture(plots.item(subject.fit, items.index[0]), "The most doubtful item")


def _annotators(subject: Subject) -> Iterator[str]:
    fit, people = subject.fit, subject.people
    which, half = "Every annotator, the best first.", MOST_ROWS // 2
    if len(people) > MOST_ROWS:
        source = subject.worded(Phrase("bc.annotator_report(fit) has", "--out-annotators writes"))
        which = (
            f"The best {half:,} and the worst {half:,} of {len(people):,} annotators. "
            f"{source} them all."
        )
        people = people.iloc[[*range(half), *range(-half, 0)]]
    yield html.note(which)
    yield table(people, glossary.ANNOTATORS)
    if not len(fit.data):
        return
    habits = plots.confusion if fit.data.kind == "categories" else plots.response
    yield html.picture(forest_of(fit, None, None, subject.people), "Annotators in order of skill")
    if subject.is_one_question:
        yield html.picture(habits(fit), "How the busiest annotators label")
    if "community" in people:
        yield html.picture(plots.communities(fit), "Communities of annotators")
    yield html.picture(plots.workload(fit), "How the work is spread")


def _rates(subject: Subject) -> Iterator[str]:
    """Unasked only with a link, since without one the intervals are far too narrow."""
    if subject.by is None and not (subject.fit.linked and len(subject.fit.data)):
        return
    rates = rate(subject.fit, subject.by)
    more = "" if subject.fit.known is not None else " Some known items would narrow the intervals."
    yield html.note(f"What is true of the items as a whole.{more}")
    yield table(rates.head(MOST_ROWS), glossary.RATES)
    if len(rates) > 1 and can_draw(rates):
        yield html.picture(plots.rates(rates), "Rates, with their 90% intervals")


def _dependence(subject: Subject) -> Iterator[str]:
    if (pairs := subject.pairs) is None or not len(found := pairs[pairs["dependent"]]):
        return
    yield html.note(
        f"The errors of {len(found):,} of the {len(pairs):,} pairs of annotators who share enough "
        "items agree beyond chance. Such a pair's agreement counts for less than two votes. The "
        "strongest come first."
    )
    keys = [name for name in ("question", "first", "second") if name in found]
    shown = found.drop(columns=["z", "dependent"]).set_index(keys)
    yield table(shown.head(MOST_ROWS), glossary.PAIRS)
    if subject.is_one_question:
        yield html.picture(plots.dependence(pairs), "Whose errors agree with whose")


SECTIONS: dict[str, Callable[[Subject], Iterator[str]]] = {
    "Summary": _summary,
    "Data": _data,
    "Diagnostics": _diagnostics,
    "Rates": _rates,
    "Consensus": _consensus,
    "Annotators": _annotators,
    "Dependence": _dependence,
}
