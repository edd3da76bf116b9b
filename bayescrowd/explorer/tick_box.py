"""A check box whose words are its label."""

from typing import ClassVar

import param
from panel.reactive import ReactiveHTML


class TickBox(ReactiveHTML):
    """Panel's own takes no click on its words, and has no name for a screen reader."""

    words = param.String()
    value = param.Boolean()

    _template = """
        <label style="display: flex; gap: 4px; align-items: center; cursor: pointer">
        <input id="box" type="checkbox" onchange="${script('send')}"></input>{{ words }}</label>
    """
    _scripts: ClassVar[dict[str, str]] = {
        "send": "data.value = box.checked",
        "value": "box.checked = data.value",
    }
