"""The built-in models. The one list of them is the package's stub, `__init__.pyi`."""

import re
from pathlib import Path
from typing import Any

import bayescrowd

_STUB = Path(__file__).with_name("__init__.pyi").read_text("utf-8")

# By the name on the command line. They are read as text, so that `--help` imports no model.
MODEL_NAMES = {
    re.sub("(?<=[a-z])(?=[A-Z])", "-", name).lower(): name
    for name in re.findall(r"^from \.models\.\w+ import \(?\s*(\w+)", _STUB, re.MULTILINE)
}


def built_in_models() -> dict[str, Any]:
    """Every built-in model by name, at its defaults and at any published setting.

    The recommended ones come first.
    """
    from bayescrowd.recommended import RECOMMENDED

    models = {model.name: model for model in RECOMMENDED.values()}
    for name in MODEL_NAMES.values():
        model = models[name] = getattr(bayescrowd, name)()
        if hasattr(model, "paper"):
            models[f"{name} (paper)"] = model.paper()
    return models
