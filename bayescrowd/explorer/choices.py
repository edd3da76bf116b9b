"""The models and rules on offer, and the strategies that are built from them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import bayescrowd as bc


class Entry(NamedTuple):
    """One line of an experiment."""

    name: str
    model: Any
    strategy: Any


def checked_models(models: Mapping[str, Any]) -> dict[str, Any]:
    """Refuse anything but models by name."""
    if not isinstance(models, Mapping) or not all(
        hasattr(model, "kind") and hasattr(model, "fit") and not isinstance(model, type)
        for model in models.values()
    ):
        raise TypeError('models= takes models by name, such as {"four": bc.CBCC(communities=4)}.')
    return {str(name): model for name, model in models.items()}


def models(kind: str, own: Mapping[str, Any]) -> dict[str, Any]:
    """The models for this kind of label, the user's first. The last of all is the baseline."""
    plain = {name: each for name, each in bc.built_in_models().items() if not each.needs_side_data}
    built_in = {**plain, "CBCC (3 communities)": bc.CBCC(communities=3)}
    baselines = {name: built_in.pop(name) for name in ("MajorityVote", "Mean")}
    offered = {**own, **built_in, **baselines, **own}
    return {name: model for name, model in offered.items() if model.kind == kind}


def pair_rules(model: Any) -> dict[str, Any]:
    """The strategies that choose the annotator as well as the item."""
    if not model.has_graph:
        return {}
    for_ratings = {"O-CBS": bc.OCBS(), "O-CBS+": bc.OCBSPlus()} if model.kind == "ratings" else {}
    return {"information gain": bc.InformationGain(), **for_ratings}


def item_rules(model: Any) -> list[str]:
    """The item rules that suit a model, the default first."""
    return [*bc.built_in_rules(model)["item"], *pair_rules(model)]


def annotator_rules(model: Any) -> list[str]:
    """The annotator rules that suit a model, the default first."""
    return bc.built_in_rules(model)["annotator"]


def entry(name: str, model: Any, item: str, annotator: str) -> Entry:
    """Join a model and two rules."""
    if item in pair_rules(model):
        return Entry(f"{name}, {item}", model, pair_rules(model)[item])
    return Entry(f"{name}, {item} + {annotator}", model, bc.Strategy(item, annotator))
