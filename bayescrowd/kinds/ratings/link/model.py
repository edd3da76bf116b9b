"""The priors and the graph of the link for ratings.

truth[i]                ~ StudentT(4, centre[i] + terms[i] . weights, width[i] / sqrt(precision)),
                          censored at the ends of the declared scale
shift, stretch          ~ StudentT(3, 0, their prior scales)
the other weights       ~ Normal(0, their prior scales)
precision               ~ Gamma(2, 2 error**2)
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayescrowd.kinds.ratings import student

if TYPE_CHECKING:
    import pymc as pm

WEIGHTS = ("shift", "stretch", "curvature", "disagreement")
OTHER_WEIGHTS = tuple(f"other_questions_{at}" for at in range(1, 6))
ALL_WEIGHTS = (*WEIGHTS, "predictions", *OTHER_WEIGHTS)
OTHERS_SCALE = 0.2
LINE_TAILS, PRECISION_SHAPE = 3.0, 2.0
PRIOR_FILE = Path(__file__).with_name("prior.json")


class Prior(NamedTuple):
    """Scales, as multiples of the unit of shared error. `detail` is for the last two weights."""

    error: float
    shift: float
    stretch: float
    detail: float


LEARNED = Prior(**json.loads(PRIOR_FILE.read_text("utf-8")))
"""From public tasks, by benchmarks/link_prior_ratings.py."""


class Rows(NamedTuple):
    """By item, in the truth's units. `terms` has a column for each weight."""

    centre: np.ndarray
    terms: np.ndarray
    width: np.ndarray


class Regression(NamedTuple):
    """The known items, and the resolved priors. `scales` are those of the weights."""

    truth: np.ndarray
    rows: Rows
    ends: tuple[float, float]
    scales: np.ndarray
    line_tails: float
    error: float
    names: tuple[str, ...] = WEIGHTS

    @property
    def censored(self) -> np.ndarray:
        """By known item: -1 at the low end of the scale, 1 at the high end, and otherwise 0."""
        return (self.truth >= self.ends[1]).astype(float) - (self.truth <= self.ends[0])

    def graph(self, coords: dict[str, Any]) -> "pm.Model":
        import pymc as pm

        with pm.Model(coords={dim: list(at) for dim, at in coords.items()}, model=None) as model:
            self.declare()
        return model

    def declare(self, added: Any = 0) -> None:
        """Add the variables to the model that is open. `added` moves the items' locations."""
        import pymc as pm

        (centre, terms, width), (low, high) = self.rows, self.ends
        weights = [
            pm.StudentT(name, nu=self.line_tails, sigma=scale)
            if name in WEIGHTS[:2]
            else pm.Normal(name, 0, scale)
            for name, scale in zip(self.names, self.scales, strict=True)
        ]
        precision = pm.Gamma("precision", PRECISION_SHAPE, PRECISION_SHAPE * self.error**2)
        if len(self.truth):
            location = centre + pm.math.dot(terms, pm.math.stack(weights)) + added
            latent = pm.StudentT.dist(student.TAILS, mu=location, sigma=width * precision**-0.5)
            lower, upper = (end if np.isfinite(end) else None for end in self.ends)
            seen = self.truth.clip(low, high)
            pm.Censored("known_truth", latent, lower, upper, observed=seen, dims="known_item")
