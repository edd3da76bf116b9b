"""Take a file from the browser, with the keywords of `bc.read` that settle how to read it."""

from base64 import b64decode
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import panel as pn
import param
from panel.reactive import ReactiveHTML

import bayescrowd as bc
from bayescrowd.explorer.markup import FILL

MAX_BYTES = 100 * 2**20


class FileChooser(ReactiveHTML):
    """Panel's own sends a file of any size, and one that is too large drops the connection."""

    file = param.Dict(doc="Its name, and its content in base 64 unless it is too large.")

    _template = """
        <button id="choose" type="button" onclick="${script('choose')}" style="width: 100%;
            height: 31px; border: 1px dashed #9aa7b3; border-radius: 4px; background: none;
            font: inherit; cursor: pointer">Upload a file of labels</button>
        <input id="input" type="file" style="display: none" onchange="${script('send')}"></input>
    """
    _scripts: ClassVar[dict[str, str]] = {
        "choose": "input.click()",
        "send": f"""
        const [file] = input.files
        if (!file) return
        const send = (content) => {{
            data.file = {{name: file.name, content, time: Date.now()}}
            input.value = ""
        }}
        if (file.size > {MAX_BYTES}) return send(null)
        const reader = new FileReader()
        reader.onload = () => send(reader.result.split(",")[1] ?? "")
        reader.readAsDataURL(file)
        """,
    }


def read_upload(file: dict[str, Any], keywords: dict[str, Any]) -> bc.Annotations:
    """Read what the browser sent. Nothing of it stays on disk."""
    # The Windows rules drop a folder after either kind of slash.
    name = PureWindowsPath(file["name"]).name
    if file["content"] is None:
        raise ValueError(
            f"{name} is over the upload limit of {MAX_BYTES // 2**20} MiB. Open it with "
            "`bayescrowd explore FILE`, or with bc.explore(bc.read(path))."
        )
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(b64decode(file["content"]))
        return bc.read(path, **read_keywords(keywords))


def read_keywords(typed: dict[str, Any]) -> dict[str, Any]:
    """Turn what was typed into arguments of `bc.read`."""
    keywords = {name: value for name, value in typed.items() if value not in ("", None)}
    for name in {"classes", "missing", "scale"} & keywords.keys():
        keywords[name] = [part.strip() for part in keywords[name].split(",")]
    if "gold" in keywords:
        # As plain text it could name a file on the server.
        keywords["gold"] = (keywords["gold"],)
    if "scale" in keywords:
        try:
            low, high = map(float, keywords["scale"])
        except ValueError:
            raise ValueError("scale takes two numbers, such as 0, 100.") from None
        keywords["scale"] = low, high
    return keywords


class ReadingOptions:
    """A folded form with a field for each keyword."""

    def __init__(self, changed: Callable[[], None]) -> None:
        hints = dict.fromkeys(("item", "annotator", "label", "gold"), "column") | {
            "classes": "no, yes",
            "scale": "0, 100",
            "missing": "NA, skip",
            "sheet": "name",
            "encoding": "cp1252",
            "decimal": ". or ,",
        }
        self._fields: dict[str, Any] = {
            name: pn.widgets.TextInput(label=name, placeholder=hint, **FILL)
            for name, hint in hints.items()
        }
        for name, options in {
            "layout": {"find it": None, "long": "long", "wide": "wide"},
            "header": {"find it": True, "none": False},
        }.items():
            self._fields[name] = pn.widgets.Select(label=name, options=options, **FILL)
        fields = list(self._fields.values())
        for field in fields:
            field.param.watch(lambda _: changed(), "value")
        rows = [pn.Row(*fields[at : at + 2], **FILL) for at in range(0, len(fields), 2)]
        self.layout = pn.Card(
            *rows,
            header=pn.pane.HTML("How to read the file", margin=(4, 0)),
            collapsed=True,
            visible=False,
            margin=(5, 10),
            **FILL,
        )

    @property
    def typed(self) -> dict[str, Any]:
        """Each field's value."""
        return {name: field.value for name, field in self._fields.items()}
