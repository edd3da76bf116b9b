"""A running M-CBS fit: where it starts, what a sweep does, and how it takes more ratings."""

import numpy as np

from bayescrowd.kernels.ratings import calibration, hyperpriors
from bayescrowd.kernels.ratings.ascent import (
    BIAS,
    ITEM_MEAN,
    ITEM_PRECISION,
    PRECISION,
    SCALE,
    SCALE_VARIANCE,
    TYPICAL_NOISE,
    State,
    update_annotators,
    update_crowd,
    update_items,
)
from bayescrowd.kernels.ratings.conditionals import (
    Priors,
    Ratings,
    mirror_is_likelier,
)
from bayescrowd.kernels.ratings.units import Units

CLAMP = 2.0**100
"""The precision with which the published model holds a known item."""


class Estimate:
    """The fit to no ratings at first. `load` gives it some, and each `sweep` improves it.

    Parameters
    ----------
    priors
        The model's settings.
    known
        One entry an item: its truth in the user's units, or NaN.
    """

    def __init__(self, priors: Priors, known: np.ndarray) -> None:
        items, annotators = len(known), len(priors.adversary)
        self.priors, self.known = priors, known
        self.anchored = np.flatnonzero(~np.isnan(known))
        self.line = calibration.Line()
        item_precision = hyperpriors.ITEM_SHAPE / hyperpriors.ITEM_RATE
        self.state = State(
            mean=np.zeros(items),
            variance=np.zeros(items),
            from_ratings=np.zeros((items, 2)),
            from_known=np.zeros((items, 2)),
            response=np.zeros((annotators, 2, 6)),
            adversary=priors.adversary.copy(),
            workload=np.zeros(annotators, np.int64),
            crowd=np.array(
                [
                    0,
                    item_precision,
                    hyperpriors.NOISE_SHAPE / (hyperpriors.NOISE_RATE * item_precision),
                ]
            ),
            sums=np.zeros((annotators, 2, 7)),
        )
        self.units = Units(0.0, 1.0, 0.0)
        self.ratings = Ratings(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0), 0.0)
        update_annotators(self.state, priors, self.ratings)

    def load(
        self, item: np.ndarray, annotator: np.ndarray, rating: np.ndarray, units: Units
    ) -> None:
        """Take these ratings, in any order, in place of the earlier ones."""
        self._convert(units)
        self.ratings = self._standardised(item, annotator, rating)
        self._start_new_items(self.ratings)
        if self.priors.published:
            truth = units.to_standard(self.known[self.anchored])
            self.state.from_known[self.anchored] = CLAMP * np.c_[np.ones_like(truth), truth]
            self.state.mean[self.anchored] = truth

    def sweep(self) -> float:
        """Improve everything once. Returns the root mean square change of the percepts."""
        state, priors = self.state, self.priors
        before = state.mean.copy()
        update_annotators(state, priors, self.ratings)
        clamped = priors.published and len(self.anchored) > 0
        if not clamped and mirror_is_likelier(priors, state.adversary, state.workload > 0):
            self._mirror()
        if not priors.published:
            update_crowd(state, priors)
        update_items(state, priors, self.ratings, 0, len(before))
        if len(self.anchored) and not clamped:
            self._calibrate()
        before -= state.mean
        return float(np.sqrt(before @ before / max(len(before), 1)))

    def update_item(self, item: int, annotator: np.ndarray, rating: np.ndarray) -> None:
        """Bring one item up to date from all its ratings, with everything else held."""
        ratings = self._standardised(np.full(len(rating), item, np.int32), annotator, rating)
        # The weight of a rating under heavy tails depends on where the item lies.
        for _ in range(3 if np.isfinite(self.priors.tails) else 1):
            update_items(self.state, self.priors, ratings, item, item + 1)

    def _standardised(self, item: np.ndarray, annotator: np.ndarray, rating: np.ndarray) -> Ratings:
        # Copies are writable and contiguous, so that one compiled version serves every caller.
        codes = item.astype(np.int32), annotator.astype(np.int32)
        return Ratings(*codes, self.units.to_standard(rating), self.units.pivot)

    def _calibrate(self) -> None:
        """Fit the line to where ratings alone put the known items, then let it move them."""
        state, anchored = self.state, self.anchored
        precision = state.from_ratings[anchored, 0] + state.crowd[ITEM_PRECISION]
        pull = (
            state.from_ratings[anchored, 1] + state.crowd[ITEM_PRECISION] * state.crowd[ITEM_MEAN]
        )
        truth = self.units.to_standard(self.known[anchored])
        self.line = calibration.fit_line(
            calibration.Anchors(truth, pull / precision, 1 / precision)
        )
        shift, stretch, leftover, _ = self.line
        state.from_known[anchored, 0] = (stretch / leftover) ** 2
        state.from_known[anchored, 1] = stretch * (truth - shift) / leftover**2
        state.variance[anchored] = 1 / (precision + state.from_known[anchored, 0])
        state.mean[anchored] = (pull + state.from_known[anchored, 1]) * state.variance[anchored]

    def _start_new_items(self, ratings: Ratings) -> None:
        """Start from the mean rating: from 0, ascent stays at 0 or picks a direction by chance."""
        size = len(self.known)
        count = np.bincount(ratings.item, minlength=size)
        new = (count > 0) & (self.state.from_ratings[:, 0] == 0)
        if new.any():
            total = np.bincount(ratings.item, ratings.value.clip(-4, 4), size)
            self.state.mean[new] = total[new] / count[new]
            self.state.variance[new] = self.state.crowd[TYPICAL_NOISE] / count[new]
            self.state.from_ratings[new, 0] = 1 / self.state.variance[new]

    def _mirror(self) -> None:
        """Swap honest annotators with adversaries, which explains the ratings just as well."""
        state, pivot = self.state, self.units.pivot
        state.mean[:] = 2 * pivot - state.mean
        state.crowd[ITEM_MEAN] = 2 * pivot - state.crowd[ITEM_MEAN]
        state.adversary[:] = 1 - state.adversary
        state.response[:] = state.response[:, ::-1].copy()
        state.response[..., BIAS] = (
            2 * pivot * (1 - state.response[..., SCALE]) - state.response[..., BIAS]
        )
        state.response[..., SCALE_VARIANCE:] = 0

    def _convert(self, units: Units) -> None:
        """Restate the fit in new units, since those of a growing set of ratings drift."""
        old, self.units, state = self.units, units, self.state
        if old == units or not state.workload.any():
            return
        factor, offset = old.spread / units.spread, units.to_standard(old.centre)
        state.mean[:] = factor * state.mean + offset
        state.variance[:] *= factor**2
        state.response[..., BIAS] *= factor
        state.response[..., BIAS] += offset * (1 - state.response[..., SCALE])
        state.response[..., PRECISION] /= factor**2
        state.response[..., SCALE_VARIANCE:] = 0
        state.crowd[ITEM_MEAN] = factor * state.crowd[ITEM_MEAN] + offset
        state.crowd[ITEM_PRECISION] /= factor**2
        state.crowd[TYPICAL_NOISE] *= factor**2
