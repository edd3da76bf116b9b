"""Models and strategies, by their names on the command line."""

import ast
from dataclasses import fields, is_dataclass, replace
from typing import Any

import bayescrowd as bc
from bayescrowd.built_in import MODEL_NAMES

STRATEGIES = {"information-gain": "InformationGain", "ocbs": "OCBS", "ocbs-plus": "OCBSPlus"}

MODEL_HELP = (
    f"One of {', '.join(MODEL_NAMES)}. Settings follow a colon: ibcc:paper, cbcc:communities=3."
)
STRATEGY_HELP = (
    f"One of {', '.join(STRATEGIES)}; or an item rule (entropy, discounted-entropy, variance, "
    "fewest, random) and an annotator rule (best, max-diagonal, competence, suppressed, "
    "least-loaded, random), as in entropy+best."
)


def model_named(text: str) -> Any:
    """The model that `--model` names."""
    return _built(text, MODEL_NAMES, f"There is no --model {text!r}. {MODEL_HELP}")


def strategy_named(text: str) -> Any:
    """The strategy that `--strategy` names."""
    refusal = f"There is no --strategy {text!r}. {STRATEGY_HELP}"
    item, _, annotator = (part.strip().lower() for part in text.partition("+"))
    if not annotator:
        return _built(text, STRATEGIES, refusal)
    try:
        return bc.Strategy(item, annotator)
    except ValueError:
        raise ValueError(refusal) from None


def _built(text: str, classes: dict[str, str], refusal: str) -> Any:
    name, _, settings = text.partition(":")
    found = [full for short, full in classes.items() if name.lower() in (short, full.lower())]
    if not found:
        raise ValueError(refusal)
    chosen = getattr(bc, found[0])()
    parts = [part.strip() for part in settings.split(",") if part]
    given = dict(("paper=True" if part == "paper" else part).partition("=")[::2] for part in parts)
    offered = [each.name for each in fields(chosen)] if is_dataclass(chosen) else []
    offered += ["paper"] if hasattr(chosen, "paper") else []
    if others := [key for key in given if key not in offered]:
        raise ValueError(
            f"{name} has no setting {others[0]!r}. It has {', '.join(offered) or 'none'}."
        )
    try:
        values = {key: ast.literal_eval(value) for key, value in given.items()}
    except (ValueError, SyntaxError):
        raise ValueError(f"Each setting in {text!r} takes a number, True or False.") from None
    if values.pop("paper", False):
        chosen = chosen.paper()
    try:
        return replace(chosen, **values) if values else chosen
    except TypeError as error:
        raise ValueError(f"The settings in {text!r} cannot be used. {error}") from None
