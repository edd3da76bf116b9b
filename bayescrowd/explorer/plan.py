"""Set up an experiment: its strategies, its starting labels and its budget."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import panel as pn

import bayescrowd as bc
from bayescrowd.explorer import choices, markup
from bayescrowd.explorer.markup import COLOURS, FILL

LABELS_AN_ITEM = 5


class Plan:
    """The cards for strategies and budget."""

    def __init__(self, own_models: Mapping[str, Any]) -> None:
        self._own_models = own_models
        self._kind: str | None = None
        self.entries: list[choices.Entry] = []
        self.model = pn.widgets.Select(label="Model", **FILL)
        self.item = pn.widgets.Select(label="Item rule", **FILL)
        self.annotator = pn.widgets.Select(label="Annotator rule", **FILL)
        self.add = pn.widgets.Button(label="Add strategy", on_click=lambda _: self._add(), **FILL)
        self.start = pn.widgets.IntInput(label="Initial labels per item", value=1, start=0, **FILL)
        self.budget = pn.widgets.IntInput(label="Budget, in labels", start=1, step=100, **FILL)
        self.seed = pn.widgets.IntInput(label="Seed", value=0, start=0, **FILL)
        self._listed = pn.Column(**FILL)
        self.model.param.watch(lambda _: self._offer_rules(), "value")
        for rule in (self.item, self.annotator):
            rule.param.watch(lambda _: self._enable(), "value")
        rules = pn.Row(self.item, self.annotator, **FILL)
        self.layout = pn.Column(
            markup.card(self._listed, self.model, rules, self.add, heading="Strategies"),
            markup.card(self.start, pn.Row(self.budget, self.seed, **FILL)),
            **FILL,
        )

    def suit(self, data: bc.Annotations) -> None:
        """Fit the plan to new labels. Strategies are kept while the kind of label is."""
        self.budget.value = max(min(len(data), LABELS_AN_ITEM * len(data.items)), 1)
        if data.kind == self._kind:
            return
        self._kind, self._models = data.kind, choices.models(data.kind, self._own_models)
        first, *_, baseline = self._models
        self.model.param.update(options=list(self._models), value=first)
        random = choices.entry(baseline, self._models[baseline], "random", "random")
        self._list(list({each.name: each for each in (self._built(), random)}.values()))

    def _offer_rules(self) -> None:
        model = self._models[self.model.value]
        for rule, options in (
            (self.item, choices.item_rules(model)),
            (self.annotator, choices.annotator_rules(model)),
        ):
            kept = rule.value if rule.value in options else options[0]
            rule.param.update(options=options, value=kept)
        self._enable()

    def _built(self) -> choices.Entry:
        name = self.model.value
        return choices.entry(name, self._models[name], self.item.value, self.annotator.value)

    def _enable(self) -> None:
        pairs = choices.pair_rules(self._models[self.model.value])
        self.annotator.disabled = self.item.value in pairs
        self.add.disabled = len(self.entries) >= len(COLOURS)

    def _add(self) -> None:
        built = self._built()
        if built.name not in [each.name for each in self.entries]:
            self._list([*self.entries, built][: len(COLOURS)])

    def _remove(self, name: str, _: object) -> None:
        self._list([each for each in self.entries if each.name != name])

    def _list(self, entries: list[choices.Entry]) -> None:
        self.entries = entries
        self._listed[:] = [
            pn.Row(
                markup.pane(markup.key([name], [colour]), align="center", margin=(0, 0, 0, 10)),
                pn.widgets.Button(
                    label="\N{MULTIPLICATION SIGN}",
                    color="light",
                    margin=(0, 10, 0, 0),
                    on_click=partial(self._remove, name),
                ),
                **FILL,
            )
            for (name, *_), colour in zip(entries, COLOURS, strict=False)
        ]
        self._enable()
