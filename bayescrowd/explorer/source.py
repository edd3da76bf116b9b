"""Choose the labels: the user's own, an example, a public set or an upload."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

import bayescrowd as bc
from bayescrowd import html
from bayescrowd.explorer import markup
from bayescrowd.explorer.background import Background
from bayescrowd.explorer.markup import FILL
from bayescrowd.explorer.reading_options import LABELS, ReadingOptions
from bayescrowd.explorer.upload import FileChooser, read_upload

MOST_LIKELY_CLASSES = 20


class Source:
    """The card for the data. `chosen` is told of each set that loads; a failure changes nothing."""

    def __init__(self, given: bc.Annotations | None, chosen: Callable[[bc.Annotations], None]):
        self._chosen = chosen
        self._announced: bc.Annotations | None = None
        self._loaders: dict[str, Callable[[], bc.Annotations]] = {}
        if given is not None:
            self._loaders["Your data"] = lambda: given
        for kind in ("categories", "ratings"):
            self._loaders[f"Simulated {kind}"] = partial(bc.datasets.example, kind)
        for name, about in bc.datasets.catalogue()["about"].items():
            self._loaders[f"{name}: {about}"] = partial(bc.datasets.load, name)
        self.loading = Background(self._failed)
        self.menu = pn.widgets.Select(label="Data set", options=list(self._loaders), **FILL)
        self.chooser = FileChooser(height=31, margin=(5, 10), **FILL)
        self.kind = pn.widgets.RadioButtonGroup(options=["categories", "ratings"], **FILL)
        self.question = pn.widgets.Select(label="Question", visible=False, **FILL)
        self._options = ReadingOptions(self._read)
        self.summary, self.message = markup.pane(), markup.pane(visible=False, css_classes=["live"])
        parts = self.menu, self.chooser, self.message, self._options.layout, self.question
        self.layout = markup.card(*parts, self.summary, self.kind, heading="Data")
        self._loaded(self.menu.value, self._loaders[self.menu.value]())
        self.menu.param.watch(self._pick, "value")
        self.chooser.param.watch(lambda _: self._upload(), "file")
        self.question.param.watch(lambda _: self._show(), "value")
        self.kind.param.watch(lambda _: self._announce(), "value")

    def _pick(self, event: Any) -> None:
        if event.new != self.name or self.loading.busy:
            self._load(event.new, self._loaders[event.new])

    def _upload(self) -> None:
        self._options.clear()
        self._options.layout.visible = True
        self._read()

    def _read(self) -> None:
        file = self.chooser.file
        self._load(f"Uploaded {file['name']}", partial(read_upload, file, self._options.typed))

    def _load(self, name: str, loader: Callable[[], bc.Annotations]) -> None:
        self.message.param.update(object=html.note("Loading…"), visible=True)
        # A download that hangs must not hold up the next choice.
        self.loading.abandon()
        self.loading.submit(loader, partial(self._loaded, name))

    def _failed(self, error: BaseException) -> None:
        self.menu.value = self.name
        advice = html.for_form(error, LABELS)
        self.message.param.update(object=html.problem(advice or error), visible=True)
        if advice != str(error):
            self._options.layout.collapsed = False

    def _loaded(self, name: str, data: bc.Annotations) -> None:
        self.name, self._parts = name, list(data.parts.values())
        self._loaders[name] = lambda: data
        self.menu.param.update(options=list(self._loaders), value=name)
        self.message.visible = False
        # A replay is of one question.
        options = {str(question): at for at, question in enumerate(data.parts)}
        self.question.param.update(options=options, value=0, visible=len(options) > 1)
        self._show()

    def _show(self) -> None:
        data = self._parts[self.question.value]
        self._readings = {data.kind: data}
        kind = data.kind
        if data.classes is not None and not data.declared and data.classes.dtype.kind in "iuf":
            self._readings["ratings"] = data.as_kind("ratings")
            kind = "ratings" if len(data.classes) > MOST_LIKELY_CLASSES else kind
        self.kind.visible = len(self._readings) > 1
        self.kind.value = kind
        self._announce()

    def _announce(self) -> None:
        data = self._readings[self.kind.value]
        if data is not self._announced:
            self._announced = data
            self.summary.object = html.note(repr(data))
            self._chosen(data)
