"""Models and strategies, by their names on the command line."""

import ast
import re
from dataclasses import fields, is_dataclass, replace
from typing import Any

import bayescrowd as bc
from bayescrowd.built_in import MODEL_NAMES

STRATEGIES = {"information-gain": "InformationGain", "ocbs": "OCBS", "ocbs-plus": "OCBSPlus"}

# What stands between commas, but for those inside quotes or brackets.
_PART = re.compile(r"""(?:'[^']*'|"[^"]*"|\[.*?\]+|\(.*?\)+|[^,])+""")
# In the annotation of a setting that names columns.
_NAMES_COLUMNS = re.compile(r"Hashable|ColumnsLike")

MODEL_HELP = (
    f"One of {', '.join(MODEL_NAMES)}. Settings follow a colon: ibcc:paper, "
    "cbcc:communities=3, mcbs:features=length,topic."
)
STRATEGY_HELP = (
    f"One of {', '.join(STRATEGIES)}; or an item rule (entropy, discounted-entropy, variance, "
    "discounted-variance, fewest, random) and an annotator rule (informative, best, "
    "max-diagonal, competence, suppressed, least-loaded, random), as in entropy+best."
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
    given = _settings(settings)
    offered = {each.name: str(each.type) for each in fields(chosen)} if is_dataclass(chosen) else {}
    offered |= {"paper": "bool"} if hasattr(chosen, "paper") else {}
    if others := [key for key in given if key not in offered]:
        raise ValueError(
            f"{name} has no setting {others[0]!r}. It has {', '.join(offered) or 'none'}."
        )
    values = {key: _value(value) for key, value in given.items()}
    for key, value in values.items():
        takes_names = _NAMES_COLUMNS.search(offered[key])
        has_names = any(
            isinstance(each, str) for each in (value if isinstance(value, list) else [value])
        )
        if value == "" or (has_names and not takes_names):
            takes = "a column's name" if takes_names else "a number, True or False"
            raise ValueError(f"The setting {key!r} in {text!r} takes {takes}.")
    if values.pop("paper", False):
        chosen = chosen.paper()
    try:
        return replace(chosen, **values) if values else chosen
    except TypeError as error:
        raise ValueError(f"The settings in {text!r} cannot be used. {error}") from None


def _settings(text: str) -> dict[str, str]:
    """Each setting's text. A part with no "=" goes on with the list before it."""
    given: dict[str, str] = {}
    key = ""
    for part in map(str.strip, _PART.findall(text)):
        if part == "paper":
            given[part] = "True"
        elif "=" in part or not key:
            key, _, value = map(str.strip, part.partition("="))
            given[key] = value
        else:
            given[key] += f",{part}"
    return given


def _value(text: str) -> Any:
    """A Python literal; or else a column's name, or a list of them."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        is_bracketed = text.startswith("[") and text.endswith("]")
        parts = _PART.findall(text[1:-1] if is_bracketed else text)
        return [_value(part.strip()) for part in parts] if is_bracketed or parts[1:] else text
