"""Look into a fit or a running strategy: its items, its annotators and its communities."""

import time
from functools import partial
from typing import Any

import pandas as pd
import panel as pn

import bayescrowd as bc
from bayescrowd import html
from bayescrowd.explorer import markup
from bayescrowd.explorer.background import Background
from bayescrowd.explorer.experiment import Standing
from bayescrowd.explorer.keyboard import TabKeys
from bayescrowd.explorer.listing import LONGEST_ID, Listing
from bayescrowd.explorer.markup import COLOURS, FILL
from bayescrowd.explorer.movement import Movement

# Drawing competes with a running experiment for the interpreter.
REDRAW_SECONDS = 1.5
MOST_LABELS_LISTED = MOST_MEMBERS_LISTED = 200
type Subject = bc.Fit | Standing


class Inspector:
    """The card with a tab for each view. Only the open one is kept up to date."""

    def __init__(self) -> None:
        self._subjects: dict[str, Subject] = {}
        self._shown: Subject | None = None
        self._drawn_at = 0.0
        self.drawing = Background(lambda error: self._put(html.problem(error)))
        self.menu = pn.widgets.Select(label="Look into", max_width=420, **FILL)
        self.items = Listing("item", self._draw)
        self.annotators = Listing("annotator", self._draw)
        self.pictures = [markup.pane() for _ in range(3)]
        self._labels, self._movement = markup.pane(), Movement()
        item = pn.Column(self.pictures[0], self._movement.layout, self._labels, **FILL)
        self.tabs = pn.Tabs(
            ("Items", _beside(self.items, item)),
            ("Annotators", _beside(self.annotators, self.pictures[1])),
            ("Communities", self.pictures[2]),
            margin=(0, 10),
            **FILL,
        )
        self.layout = markup.card(self.menu, self.tabs, TabKeys(height=0, margin=0))
        self.layout.visible = False
        self.menu.param.watch(lambda _: self._refresh(), "value")
        self.tabs.param.watch(lambda _: self._refresh(), "active")

    def tick(self, subjects: dict[str, Subject]) -> None:
        """Offer these subjects, and catch up with the chosen one."""
        before, self._subjects = self._subjects, subjects
        self.layout.visible = bool(subjects)
        if list(subjects) != list(before):
            fresh = [name for name in subjects if name not in before]
            keep = self.menu.value in subjects and isinstance(subjects[self.menu.value], Standing)
            value = self.menu.value if keep else next(iter(fresh or subjects), None)
            self.menu.param.update(options=list(subjects), value=value)
        self.drawing.poll()
        is_due = not self.drawing.busy and time.monotonic() > self._drawn_at + REDRAW_SECONDS
        if is_due and subjects.get(self.menu.value) is not self._shown:
            self._refresh()

    def _refresh(self) -> None:
        self._shown = self._subjects.get(self.menu.value)
        if self._shown is None:
            return
        # Every tab would otherwise be as tall as the tallest.
        for place, tab in enumerate(self.tabs):
            tab.visible = place == self.tabs.active
        fit = _fit_of(self._shown)
        if self.tabs.active == 0:
            self.items.show(_item_rows(fit))
        elif self.tabs.active == 1:
            self.annotators.show(fit.annotators)
        self._draw()

    def _draw(self) -> None:
        if self._shown is None:
            return
        fit = _fit_of(self._shown)
        if self.tabs.active == 0:
            self.drawing.submit(partial(_item, self._shown, self.items.chosen), self._put_item)
        elif self.tabs.active == 1:
            self.drawing.submit(partial(_annotator, fit, self.annotators.chosen), self._put)
        else:
            self.drawing.submit(partial(_communities, fit), self._put)

    def _put(self, picture: str) -> None:
        self.pictures[self.tabs.active].object = picture
        self._drawn_at = time.monotonic()

    def _put_item(self, parts: tuple[str, str, Any]) -> None:
        picture, self._labels.object, movement = parts
        self._put(picture)
        if movement:
            self._movement.show(*movement)
        else:
            self._movement.layout.visible = False


def _beside(listing: Listing, detail: Any) -> pn.Row:
    return markup.side_by_side((listing.layout, "1 1 320px"), (detail, "1.2 1 320px"))


def _fit_of(subject: Subject) -> bc.Fit:
    return subject.fit if isinstance(subject, Standing) else subject


def _item_rows(fit: bc.Fit) -> pd.DataFrame:
    rows = fit.consensus.drop(columns=["entropy", "tied", "lower", "upper"], errors="ignore")
    gold = fit.data.gold
    if gold is not None:
        # Whole-number classes must not turn into floats beside the items that have no gold.
        rows.insert(1, "gold", gold if fit.data.classes is None else gold.astype(object))
    return rows


def _item(subject: Subject, name: Any) -> tuple[str, str, Any]:
    fit, movement = _fit_of(subject), None
    frame = subject.bought if isinstance(subject, Standing) else fit.data.frame
    rows = frame[frame["item"] == name]
    labels = rows[["annotator", "label"]].astype(str)
    short = pd.Series(html.abbreviated(people := fit.data.annotators, LONGEST_ID), people)
    labels["annotator"] = short.loc[rows["annotator"]].to_numpy()
    for skill in fit.annotators.columns.intersection(["accuracy", "competence"]):
        labels[f"their {skill}"] = fit.annotators[skill].loc[rows["annotator"]].to_numpy()
    if isinstance(subject, Standing):
        labels["bought as number"] = arrivals = (rows.index + 1).tolist()
        movement = subject.movement(name), arrivals, fit.data.classes is None
    listed = markup.table(labels.head(MOST_LABELS_LISTED))
    if len(labels) > MOST_LABELS_LISTED:
        listed += html.note(f"The first {MOST_LABELS_LISTED} of {len(labels):,} labels.")
    return markup.picture(bc.plots.item(fit, name), f"Item {name}"), listed, movement


def _annotator(fit: bc.Fit, name: Any) -> str:
    if fit.data.classes is None:
        return markup.picture(bc.plots.response(fit, [name]), f"Response curve of {name}")
    return markup.picture(bc.plots.confusion(fit, [name]), f"Confusion matrix of {name}")


def _communities(fit: bc.Fit) -> str:
    if "community" in fit.annotators:
        return markup.picture(bc.plots.communities(fit), "Communities") + _members(fit.annotators)
    remedy = "" if fit.data.classes is None else " A strategy with CBCC finds some."
    missing = html.note(f"This model has no communities.{remedy} Here is its whole crowd.")
    return missing + markup.picture(bc.plots.forest(fit), "Annotators in order")


def _members(people: pd.DataFrame) -> str:
    people = people.assign(short=html.abbreviated(people.index, LONGEST_ID))
    parts = [html.note("Members, the busiest first:")]
    busiest = people.sort_values("count", ascending=False, kind="stable")
    for group, names in busiest.groupby("community")["short"]:
        more = len(names) - MOST_MEMBERS_LISTED
        listed = ", ".join(names.iloc[:MOST_MEMBERS_LISTED]) + f" and {more:,} more" * (more > 0)
        key = markup.key([f"Community {group}"], [COLOURS[group % len(COLOURS)]])
        parts.append(key + html.note(listed))
    return "".join(parts)
