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
        self._colours: dict[str, str] = {}
        self._charted: dict[str, str] = {}
        self._suggested_budget: int | None = None
        self._is_budget_typed = False
        self.model = pn.widgets.Select(label="Model", **FILL)
        self.item = pn.widgets.Select(label="Item rule", **FILL)
        self.annotator = pn.widgets.Select(label="Annotator rule", **FILL)
        self.add = pn.widgets.Button(label="Add strategy", on_click=lambda _: self._add(), **FILL)
        self.start = pn.widgets.IntInput(label="Initial labels per item", value=1, start=0, **FILL)
        self.budget = pn.widgets.IntInput(label="Budget, in labels", start=1, step=100, **FILL)
        self.seed = pn.widgets.IntInput(label="Seed", value=0, start=0, **FILL)
        self._listed = pn.Column(**FILL)
        self.model.param.watch(lambda _: self._offer_rules(), "value")
        self.budget.param.watch(self._note_budget, "value")
        for rule in (self.item, self.annotator):
            rule.param.watch(lambda _: self._enable(), "value")
        menus = self.model, self.item, self.annotator
        self.layout = pn.Column(
            markup.card(self._listed, *menus, self.add, heading="Strategies"),
            markup.card(self.start, pn.Row(self.budget, self.seed, **FILL)),
            **FILL,
        )

    def suit(self, data: bc.Annotations) -> None:
        """Fit the plan to new labels. Strategies are kept while the kind of label is."""
        if not self._is_budget_typed:
            self._suggested_budget = max(min(len(data), LABELS_AN_ITEM * len(data.items)), 1)
            self.budget.value = self._suggested_budget
        if data.kind == self._kind:
            return
        self._kind, self._models = data.kind, choices.models(data.kind, self._own_models)
        first, *_, baseline = self._models
        self.model.param.update(options=list(self._models), value=first)
        for rule in (self.item, self.annotator):
            rule.value = rule.options[0]
        random = choices.entry(baseline, self._models[baseline], "random", "random")
        self._list(list({each.name: each for each in (self._built(), random)}.values()))

    def chart(self) -> dict[str, str]:
        """Each strategy's colour. Until the next call, it goes to another only if none is left."""
        self._charted = self._colours
        return self._charted

    def _note_budget(self, event: Any) -> None:
        self._is_budget_typed = event.new not in (None, self._suggested_budget)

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
        self._colours = self._coloured([each.name for each in entries])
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
            for name, colour in self._colours.items()
        ]
        self._enable()

    def _coloured(self, names: list[str]) -> dict[str, str]:
        colours = {name: self._colours[name] for name in names if name in self._colours}
        for name in names:
            free = [each for each in COLOURS if each not in colours.values()]
            if name not in colours:
                own = self._charted.get(name)
                colours[name] = min(free, key=lambda c: (c != own, c in self._charted.values()))
        return {name: colours[name] for name in names}
