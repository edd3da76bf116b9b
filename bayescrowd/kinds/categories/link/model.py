"""The priors and the graph of the link for categories.

known_truth[i] ~ Categorical(softmax of the log odds below, over the classes k)

offset[i, k] + features[i, k] . (weight - its prior mean) + intercept[k]
+ the sum of trust[j] over those who voted k, over the root of the item's label count
+ the sum of spread[i, g] x matrix[g, k] over the classes g

Every prior is Normal. Known items that were chosen add `class_selection[k]`, or `ease_selection`
where k has the most votes. Those two absorb the choice, and no other item's odds have them.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import sparse

from bayescrowd.core.joint import Values

if TYPE_CHECKING:
    import pymc as pm

TERMS = ("votes", "evidence", "rivals", "margin", "probability", "confusion")
BASE_TERMS = 3
"""So many of them have a prior mean other than 0."""
DIMS = {
    "weight": ("term",),
    "trust": ("known_annotator",),
    "intercept": ("class",),
    "matrix": ("given_class", "true_class"),
    "class_selection": ("class",),
    "ease_selection": (),
    "shared_error": ("class",),
    "toward_crowd": (),
    "context": (),
    "group_effect": ("group", "class"),
}
SELECTION_SCALE = 3.0
HALF_TAUGHT = 20
"""So many known items take the link half way from its prior to what they teach."""
PRIOR_FILE = Path(__file__).with_name("prior.json")


class Prior(NamedTuple):
    """By kind of crowd model, the means of the first weights; and by name, the sds."""

    weights: dict[str, list[float]]
    scales: dict[str, float]


LEARNED = Prior(**json.loads(PRIOR_FILE.read_text("utf-8")))
"""From public sets, by benchmarks/link_categories.py."""


class Rows(NamedTuple):
    """What the log odds are made of, by item and class."""

    offset: np.ndarray  # the log odds at the prior's mean
    features: np.ndarray  # with a last axis of terms
    voters: sparse.csr_array  # a row for each (item, class), and a column for each of `trust`
    spread: np.ndarray
    leads: np.ndarray

    def log_odds(self, change: Values) -> np.ndarray:
        """For any item, from each variable's distance to its prior mean."""
        odds = self.offset + self.features @ change["weight"]
        if "trust" in change:
            odds += (self.voters @ change["trust"]).reshape(odds.shape)
        if "matrix" in change:
            odds += change["intercept"] + self.spread @ change["matrix"]
        return odds


class Regression(NamedTuple):
    """The known items, and the prior sd of each entry of each variable that is in use."""

    truth: np.ndarray
    rows: Rows
    weights: np.ndarray
    scales: Values
    extra: Mapping[str, sparse.csr_array] = MappingProxyType({})
    """Further variables, each with a row for each (item, class) and a column for each entry."""

    def graph(self, coords: dict[str, Any]) -> "pm.Model":
        import pymc as pm

        with pm.Model(coords={dim: list(at) for dim, at in coords.items()}, model=None) as model:
            self.declare(model)
        return model

    def declare(self, model: "pm.Model") -> None:
        """Add the variables to the model that is open."""
        import pymc as pm
        import pytensor.tensor as pt

        for name, scale in self.scales.items():
            pm.Normal(name, self.weights if name == "weight" else 0, scale, dims=DIMS[name])
        if not len(self.truth):
            return
        rows = self.rows
        odds = rows.offset + (rows.features * (model["weight"] - self.weights)).sum(axis=-1)
        for name, design in {"trust": rows.voters, **self.extra}.items():
            if name in self.scales:
                entries = design.tocoo()
                cells = np.divmod(entries.row, rows.offset.shape[1])
                odds = odds[cells].inc(entries.data * model[name].ravel()[entries.col])
        if "matrix" in self.scales:
            odds += model["intercept"] + pt.dot(rows.spread, model["matrix"])
        odds += model.named_vars.get("class_selection", 0)
        odds += model.named_vars.get("ease_selection", 0) * rows.leads
        pm.Categorical("known_truth", logit_p=odds, observed=self.truth, dims="known_item")
