"""Take a file from the browser, and read it."""

from base64 import b64decode
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import param
from panel.reactive import ReactiveHTML

import bayescrowd as bc
from bayescrowd.explorer.reading_options import read_keywords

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
