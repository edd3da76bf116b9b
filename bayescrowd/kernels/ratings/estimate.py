"""A running M-CBS fit: where it starts, when it stops, and how it takes more ratings."""

import numpy as np

from bayescrowd.kernels.ratings import calibration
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
    ITEM_RATE,
    ITEM_SHAPE,
    NOISE_RATE,
    NOISE_SHAPE,
    Priors,
    Ratings,
)
from bayescrowd.kernels.ratings.units import Units

CLAMP = 2.0**100
"""The precision with which the published model holds a known item."""


class Estimate:
    """The fit to no ratings at first. `refit` moves it to any ratings, from where it stands.

    Parameters
    ----------
    priors
        The model's settings.
    known
        One entry an item: its truth in the user's units, or NaN.
    units
        The units while there is no rating.
    """

    def __init__(self, priors: Priors, known: np.ndarray, units: Units) -> None:
        items, annotators = len(known), len(priors.adversary)
        self.priors, self.known, self.units = priors, known, units
        self.anchored = np.flatnonzero(~np.isnan(known))
        self.line, self.line_covariance = calibration.IDENTITY.copy(), np.zeros((2, 2))
        item_precision = ITEM_SHAPE / ITEM_RATE
        self.state = State(
            mean=np.zeros(items),
            variance=np.zeros(items),
            from_ratings=np.zeros((items, 2)),
            from_known=np.zeros((items, 2)),
            response=np.zeros((annotators, 2, 6)),
            adversary=priors.adversary.copy(),
            count=np.zeros(annotators, np.int64),
            crowd=np.array([0, item_precision, NOISE_SHAPE / (NOISE_RATE * item_precision)]),
            sums=np.zeros((annotators, 2, 7)),
        )
        self._items, self._annotators = np.arange(items), np.arange(annotators)
        nothing = Ratings(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0), 0.0)
        update_annotators(self.state, priors, nothing, self._annotators, np.arange(0))
        update_items(self.state, priors, nothing, self._items, np.arange(0))

    def refit(self, ratings: Ratings, units: Units, sweeps: int, tolerance: float) -> bool:
        """Fit all `ratings`, which are in `units`. Returns whether the percepts came to rest."""
        self._convert(units)
        rows = np.arange(len(ratings.value))
        self._start_new_items(ratings)
        calibrated = len(self.anchored) > 0 and not self.priors.published
        if self.priors.published:
            truth = units.to_standard(self.known[self.anchored])
            self.state.from_known[self.anchored] = CLAMP * np.c_[np.ones_like(truth), truth]
            self.state.mean[self.anchored] = truth
        elif calibrated:
            self.state.from_known[:] = 0
        settled = self._ascend(ratings, rows, sweeps, tolerance, calibrated=False)
        # The published model's known items settle the direction. Otherwise the majority does.
        if (calibrated or not len(self.anchored)) and self._mostly_adversaries():
            self._mirror()
            settled = self._ascend(ratings, rows, sweeps, tolerance, calibrated=False)
        if calibrated:
            self.line, self.line_covariance = calibration.fit_line(self.anchors())
            settled = self._ascend(ratings, rows, sweeps, tolerance, calibrated=True)
        return settled

    def truth(self, items: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of the items' truth, in the user's units."""
        mean, variance = calibration.carry(
            self.line, self.line_covariance, self.state.mean[items], self.state.variance[items]
        )
        known = self.known[items]
        free = np.isnan(known)
        mean = np.where(free, self.units.from_standard(mean), known)
        return mean, free * variance * self.units.spread**2

    def anchors(self) -> calibration.Anchors:
        """The known items, as the ratings alone place them."""
        crowd, (precision, pull) = self.state.crowd, self.state.from_ratings[self.anchored].T
        variance = 1 / (precision + crowd[ITEM_PRECISION])
        mean = (pull + crowd[ITEM_PRECISION] * crowd[ITEM_MEAN]) * variance
        truth = self.units.to_standard(self.known[self.anchored])
        return calibration.Anchors(truth, mean, variance)

    def _ascend(
        self, ratings: Ratings, rows: np.ndarray, sweeps: int, tolerance: float, calibrated: bool
    ) -> bool:
        state, priors = self.state, self.priors
        for _ in range(sweeps):
            before = state.mean.copy()
            update_annotators(state, priors, ratings, self._annotators, rows)
            if not priors.published:
                update_crowd(state, priors)
            if calibrated:
                self._calibrate()
            update_items(state, priors, ratings, self._items, rows)
            before -= state.mean
            if before @ before <= len(before) * tolerance**2:
                return True
        return False

    def _calibrate(self) -> None:
        anchors = self.anchors()
        self.line, self.line_covariance = calibration.climb(anchors, self.line, 3)
        shift, stretch, leftover = self.line
        self.state.from_known[self.anchored, 0] = (stretch / leftover) ** 2
        self.state.from_known[self.anchored, 1] = stretch * (anchors.truth - shift) / leftover**2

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

    def _mostly_adversaries(self) -> bool:
        rated = self.state.count > 0
        return bool(2 * (self.state.adversary[rated] > 0.5).sum() > rated.sum())

    def _mirror(self) -> None:
        """Swap honest annotators with adversaries, which explains the ratings just as well."""
        state, pivot = self.state, self.units.pivot
        state.mean[:] = 2 * pivot - state.mean
        state.crowd[ITEM_MEAN] = 2 * pivot - state.crowd[ITEM_MEAN]
        state.response[:] = state.response[:, ::-1].copy()
        state.response[..., BIAS] = (
            2 * pivot * (1 - state.response[..., SCALE]) - state.response[..., BIAS]
        )
        state.response[..., SCALE_VARIANCE:] = 0

    def _convert(self, units: Units) -> None:
        """Restate the fit in new units, since those of a growing set of ratings drift."""
        old, self.units, state = self.units, units, self.state
        if old == units or not state.count.any():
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
