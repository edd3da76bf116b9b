"""One browser tab's explorer: its cards, and how they are wired together."""

from collections.abc import Mapping
from typing import Any

import panel as pn

import bayescrowd as bc
from bayescrowd.explorer import markup
from bayescrowd.explorer.experiment import Experiment
from bayescrowd.explorer.inspector import Inspector
from bayescrowd.explorer.markup import FILL
from bayescrowd.explorer.plan import Plan
from bayescrowd.explorer.race import Race
from bayescrowd.explorer.source import Source


class Page:
    """Other threads only compute. Whatever they find reaches the page in `tick`."""

    def __init__(self, subject: bc.Annotations | bc.Fit | None, models: Mapping[str, Any]) -> None:
        self._given = {}
        if isinstance(subject, bc.Fit):
            title = f"Your {subject.model.name} fit"
            self._given = {
                title if name is None else f"{title} of {name}": part
                for name, part in subject.parts.items()
            }
            models = {f"Your {subject.model.name}": subject.model, **models}
            subject = subject.data
        self.plan = Plan(models)
        self.source = Source(subject, self._use)
        self.race = Race(self._begin)
        self.inspector = Inspector()
        banner = markup.pane(
            '<h2 style="color: white; font-size: 17px">bayescrowd explorer</h2>',
            styles={"background": "#12344d", "padding": "11px 17px"},
            margin=0,
        )
        body = markup.side_by_side(
            (pn.Column(self.source.layout, self.plan.layout, **FILL), "0 0 330px"),
            (pn.Column(self.race.layout, self.inspector.layout, **FILL), "1 1 480px"),
        )
        body.margin = 6
        styles = {"background": "#f2f5f8", "min-height": "100vh"}
        self.layout = pn.Column(banner, body, styles=styles, **FILL)
        self.tick()

    def _use(self, data: bc.Annotations) -> None:
        self._data = data
        self.plan.suit(data)

    def _begin(self, least_seconds: float) -> Experiment:
        plan = self.plan
        start, budget, seed = plan.start.value, plan.budget.value, plan.seed.value
        if self.source.loading.busy:
            raise ValueError("The data is still loading. Start again when it is here.")
        if not len(self._data):
            raise ValueError("This data has no labels to replay. Choose another set.")
        if not plan.entries:
            raise ValueError("Add at least one strategy.")
        if start is None or budget is None or seed is None:
            raise ValueError("Fill in the initial labels, the budget and the seed.")
        starting = self._data.frame["item"].value_counts().clip(upper=start).sum()
        if budget < starting:
            raise ValueError(
                f"The budget counts every label, and this replay starts with {starting:,}. Raise "
                f"“{plan.budget.label}”, or lower “{plan.start.label}”."
            )
        self.race.subject, self.race.colours = self.source.name.split(":")[0], plan.chart()
        return Experiment(self._data, plan.entries, start, budget, seed, least_seconds)

    def tick(self) -> None:
        """Bring every card up to date."""
        self.source.loading.poll()
        self.race.tick()
        experiment = self.race.experiment
        self.inspector.tick({**self._given, **(experiment.standings if experiment else {})})

    def close(self) -> None:
        """Stop working for a tab that has gone."""
        if self.race.experiment:
            self.race.experiment.stop()
