"""The built-in models and rules. The one list of models is the package's stub, `__init__.pyi`."""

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
_KIND_OF_RULE = {
    **dict.fromkeys(("entropy", "discounted-entropy", "max-diagonal"), "categories"),
    **dict.fromkeys(("variance", "discounted-variance", "competence"), "ratings"),
}
_FOR_VOTES_AND_AVERAGES = ("least-loaded", "random")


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


def built_in_rules(model: Any) -> dict[str, list[str]]:
    """The names that `Strategy` takes with this model, under "item" and "annotator".

    Those of the default strategy come first.
    """
    from bayescrowd.active import scores
    from bayescrowd.kinds.categories.belief import ClassBelief
    from bayescrowd.kinds.ratings.belief import RatingBelief

    def suited(*rules: str) -> list[str]:
        return [r for r in dict.fromkeys(rules) if _KIND_OF_RULE.get(r, model.kind) == model.kind]

    belief = ClassBelief if model.kind == "categories" else RatingBelief
    ranking = belief.annotator_rule, *scores.PAIR_RULES, *scores.ANNOTATOR_RULES
    return {
        "item": suited(belief.item_rule, *scores.ITEM_RULES),
        "annotator": suited(*(ranking if model.has_graph else _FOR_VOTES_AND_AVERAGES)),
    }
