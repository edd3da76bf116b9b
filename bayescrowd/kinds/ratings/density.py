"""The density of ratings as tensors, with adversaries summed out and percepts integrated out."""

from typing import NamedTuple

import numpy as np
import pytensor.tensor as pt

from bayescrowd.graphs.crowd import Tensor
from bayescrowd.graphs.graph import choose, log_sum
from bayescrowd.kinds.ratings.quadrature import NODES
from bayescrowd.kinds.ratings.units import BOUND, GRAIN, Units


class Rows(NamedTuple):
    """One entry an annotation, in standard units.

    `rating` is by side and annotation: as given, and reflected too if there may be adversaries.
    """

    rating: Tensor
    slope: Tensor
    intercept: Tensor
    noise: Tensor
    tails: Tensor | None

    def log_density(self, percept: Tensor) -> Tensor:
        """By side and annotation, after any leading axes of `percept`."""
        return log_noise(self._error(percept), self.noise, self.tails)

    def score(self, percept: Tensor) -> Tensor:
        """The derivative of `log_density` in the percept."""
        error = self._error(percept)
        if self.tails is None:
            return self.slope * error / self.noise**2
        return self.slope * error * (self.tails + 1) / (self.tails * self.noise**2 + error**2)

    def information(self) -> Tensor:
        """The Fisher information of each rating about the percept."""
        return self._efficiency() * (self.slope / self.noise) ** 2

    def pull(self) -> Tensor:
        """`information` times the percept that each rating points to; roughly, for heavy tails."""
        rating = self.rating[0] if self.tails is None else pt.clip(self.rating[0], -5, 5)
        return self._efficiency() * self.slope * (rating - self.intercept) / self.noise**2

    def _efficiency(self) -> Tensor:
        return 1 if self.tails is None else (self.tails + 1) / (self.tails + 3)

    def _error(self, percept: Tensor) -> Tensor:
        return self.rating - (self.intercept + self.slope * percept)[..., None, :]


def log_noise(error: Tensor, noise: Tensor, tails: Tensor | None) -> Tensor:
    """The Normal or Student t log density of an error, softened by `GRAIN`."""
    square = (error**2 + GRAIN**2) / noise**2
    if tails is None:
        return -square / 2 - pt.log(noise * np.sqrt(2 * np.pi))
    peak = pt.gammaln((tails + 1) / 2) - pt.gammaln(tails / 2) - pt.log(np.pi * tails) / 2
    return peak - pt.log(noise) - (tails + 1) / 2 * pt.log1p(square / tails)


def total(values: Tensor, group: Tensor, size: Tensor | int) -> Tensor:
    """Sum the last axis within groups."""
    return pt.zeros((size, *tuple(values.T.shape)[1:]))[group].inc(values.T).T


def log_probability(
    label: Tensor,
    expected: Tensor,
    noise: Tensor,
    tails: Tensor,
    annotator: Tensor,
    log_sides: Tensor,
    adversary: Tensor,
    frame: Tensor,
    *,
    heavy: bool,
    sides: int,
) -> Tensor:
    """One value a rating, in the user's units.

    An annotator's values add up to the log density of all their ratings with their side summed
    out: each rating's expected log density, less an equal share of what was learned of the side.
    """
    units = Units(frame[0], frame[1], frame[2])
    rating = units.to_standard(label)
    errors = pt.stack([rating, 2 * units.pivot - rating][:sides]) - expected
    own = log_noise(errors, noise, tails if heavy else None) - pt.log(units.spread)
    if sides == 1:
        return own[0]
    joint = log_sides + total(own, annotator, log_sides.shape[1])
    log_chances = joint - log_sum(joint, axis=0)
    count = total(pt.ones_like(rating), annotator, log_sides.shape[1])
    learned = (log_chances - log_sides)[:, annotator] / count[annotator]
    return (pt.exp(log_chances)[:, annotator] * (own - learned)).sum(axis=0)


def simulate(
    expected: np.ndarray,
    noise: np.ndarray,
    tails: np.ndarray,
    annotator: np.ndarray,
    log_sides: np.ndarray,
    adversary: np.ndarray,
    frame: np.ndarray,
    *,
    heavy: bool,
    rng: np.random.Generator,
    size: object = None,
) -> np.ndarray:
    """Draw a side for each annotator, and then their ratings."""
    units = Units(*frame)
    rating = expected + noise * (rng.standard_t(tails) if heavy else rng.normal(size=len(noise)))
    reflects = (rng.random(len(adversary)) < adversary)[annotator]
    return units.from_standard(np.where(reflects, 2 * units.pivot - rating, rating))


def grid(centre: Tensor, width: Tensor, low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
    """Nodes by item from `low` to `high`, and their log weights up to a constant for each item.

    They are dense within `width` of `centre` and thin out beyond, so that one grid serves both an
    item's posterior and the far wider one that is left when its best rating is left out.
    """
    first, last = (pt.arcsinh((end - centre) / width) for end in (low, high))
    steps = first + (last - first) * ((np.arange(NODES) + 0.5) / NODES)[:, None]
    return centre + width * pt.sinh(steps), pt.log(pt.cosh(steps))


def truncated(mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
    """The moments of a Normal that is cut off at the bounds."""
    nodes, weights = grid(pt.clip(mean, -BOUND, BOUND), pt.sqrt(variance), -BOUND, BOUND)
    weights -= (nodes - mean) ** 2 / variance / 2
    weights = pt.exp(weights - log_sum(weights, axis=0))
    mean = (weights * nodes).sum(axis=0)
    return mean, (weights * (nodes - mean) ** 2).sum(axis=0)


def draw_from_grid(nodes: np.ndarray, logs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each column, a node by its log weight, spread over the cell that it stands for."""
    at = choose(logs, rng, axis=0), np.arange(nodes.shape[1])
    return nodes[at] + np.gradient(nodes, axis=0)[at] * rng.uniform(-0.5, 0.5, nodes.shape[1])
