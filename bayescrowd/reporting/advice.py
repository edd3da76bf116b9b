"""What to do next: whom to drop, and what to check again."""

from collections.abc import Iterator

import pandas as pd

from bayescrowd import html
from bayescrowd.errors import counted
from bayescrowd.reporting.subject import Subject

DROP, WATCH = 0.9, 0.5
LEAST_CONFIDENCE, LEAST_VOTE_SHARE, TIMES_USUAL_SD = 0.8, 0.7, 1.25
MOST_TO_CHECK, IN_VIEW, MOST_NAMED = 0.1, 10, 1000


def advice(subject: Subject) -> Iterator[str]:
    """Every name stands in a sentence that says why."""
    if findings := subject.diagnosis.findings:
        yield html.warning(f"First see Diagnostics, which has {counted(len(findings), 'finding')}.")
    yield from _annotators(subject.people)
    yield from _items(subject)
    yield from _gold(subject.disputed)


def _listed(heading: str, why: str, lines: list[str]) -> str:
    more = lines[IN_VIEW:MOST_NAMED]
    return html.render("advice", heading, why, lines[:IN_VIEW], more, len(lines))


def _annotators(people: pd.DataFrame) -> Iterator[str]:
    faults = people.reindex(columns=["spammer", "adversary"], fill_value=0)
    # A model's own `adversary` is not weighed against `spammer`, so the sum can pass 1.
    chance = faults.sum(axis=1).clip(upper=1)
    table = people.assign(chance=chance, is_spam=faults["spammer"] >= faults["adversary"])
    table = table.iloc[::-1].sort_values("chance", ascending=False, kind="stable")
    sure, likely = table["chance"] >= DROP, table["chance"] >= WATCH
    fault = "that their labels ignore the truth or run against it"
    if sure.any():
        why = (
            f"The probability is at least {DROP:.0%} {fault}. They gave "
            f"{table['workload'][sure].sum():.0%} of the labels. Give them no more work."
        )
        if not table["is_spam"][sure].all():
            why += " Someone who runs against the truth may have misread the task: ask first."
        yield _listed(f"Drop {counted(sure.sum(), 'annotator')}", why, _people(table[sure]))
    else:
        yield _listed("Drop nobody", f"Nobody has a {DROP:.0%} probability {fault}.", [])
    if len(watched := table[likely & ~sure]):
        why = f"It is likelier than not {fault}. Check some of their work before you decide."
        yield _listed(f"Watch {counted(len(watched), 'annotator')}", why, _people(watched))


def _people(table: pd.DataFrame) -> list[str]:
    return [
        f"{name}: {'ignores' if is_spam else 'runs against'} the truth "
        f"(probability {min(chance, 0.99):.0%}{' or more' * (chance > 0.99)}, "
        f"from {counted(count, 'label')})"
        for name, is_spam, chance, count in table[["is_spam", "chance", "count"]].itertuples()
    ]


def _items(subject: Subject) -> Iterator[str]:
    fit = subject.fit
    items = subject.items if fit.known is None else subject.items.drop(fit.known.index)
    if "confidence" in items:
        measure, sureness, least = "confidence", items["confidence"], LEAST_CONFIDENCE
        if not all(part.belief.models_annotators for part in fit.parts.values()):
            # A majority vote is sure of everything but a tie.
            measure, least = "share of the votes", LEAST_VOTE_SHARE
            sureness = items["support"] / items["count"]
        rule = f"a {measure} below {least:.0%}"
        rows = items.assign(sure=sureness.fillna(0)).sort_values("sure", kind="stable")
        rows = rows.loc[rows["sure"] < least, ["label", "sure", "count"]]
        form = f"{{}}, with a {measure} of {{:.0%}}"
    else:
        # A link adds doubt that all items share, and that no further rating removes.
        sd = fit.crowd.consensus["sd"].reindex(items.index)
        rule = f"ratings that leave over {TIMES_USUAL_SD:g} times the median item's doubt"
        usual = (
            sd.median() if subject.is_one_question else sd.groupby("question").transform("median")
        )
        doubtful = (sd > TIMES_USUAL_SD * usual) | (items["count"] == 0)
        rows = items.loc[doubtful, ["mean", "lower", "upper", "count"]]
        form = "{:.4g}, but anywhere from {:.4g} to {:.4g}"
    rule += ", or no label" * bool((rows["count"] == 0).any())
    rows, most = _named(rows), max(IN_VIEW, round(MOST_TO_CHECK * len(items)))
    lines = [
        f"{name}: {form.format(*values)} ({counted(count, 'label')})"
        if count
        else f"{name}: no label yet"
        for name, *values, count in rows.head(most).itertuples()
    ]
    if lines:
        which = f"These are the worst of {len(rows):,} with" if len(rows) > most else "Each has"
        why = f"{which} {rule}. Buy more labels for them, or have an expert settle them."
        noun = "item" if subject.is_one_question else "answer"
        yield _listed(f"Check {counted(len(lines), noun)} again", why, lines)
    else:
        yield _listed("No item stands out as doubtful", f"None has {rule}.", [])


def _named(rows: pd.DataFrame) -> pd.DataFrame:
    """An item and its question become one name."""
    if rows.index.nlevels == 1:
        return rows
    return rows.set_axis([f"{item}, on {question}" for item, question in rows.index])


def _gold(disputed: pd.DataFrame) -> Iterator[str]:
    if not len(disputed):
        return
    said, form = ("label", "{}") if "label" in disputed else ("mean", "{:.4g}")
    rows = _named(disputed).sort_values("gold_probability", kind="stable")[["gold", said]]
    lines = [
        f"{name}: gold says {form.format(gold)}, and the crowd {form.format(crowd)}"
        for name, gold, crowd in rows.itertuples()
    ]
    why = "The crowd firmly disagrees with it. Either may be wrong."
    yield _listed(f"Check the gold of {counted(len(lines), 'item')}", why, lines)
