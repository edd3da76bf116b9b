"""A running M-CBS fit of either form: where it starts, and how it takes more ratings."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from bayescrowd.core.belief import Variable
from bayescrowd.core.problem import Problem
from bayescrowd.inference.solver import Solver
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.kinds.ratings.conversion import Annotators, rating_belief, truth_moments
from bayescrowd.kinds.ratings.line import Line
from bayescrowd.kinds.ratings.units import Units
from bayescrowd.models.mcbs.ascent import BIAS, PRECISION, SCALE, SCALE_VARIANCE, State
from bayescrowd.models.mcbs.conditionals import (
    ITEM_MEAN,
    ITEM_PRECISION,
    TYPICAL_NOISE,
    Ratings,
    mirror_is_likelier,
)
from bayescrowd.models.mcbs.model import MCBS


class Estimate(Solver):
    """Coordinate ascent. Its units follow the ratings that it has been given so far."""

    tolerance = 1e-6

    def __init__(self, model: MCBS, problem: Problem) -> None:
        items, annotators = problem.n_items, problem.n_annotators
        self.model, self.known = model, problem.known
        self.priors = self._usual_priors = model.resolve(problem.annotators)
        self.anchored, self.line = np.flatnonzero(problem.is_known), Line()
        self.units, self._loaded = Units(0.0, 1.0, 0.0), None
        self.ratings = self._standardised(
            problem.item[:0], problem.annotator[:0], problem.label[:0]
        )
        variance, adversary = np.zeros(items), self.priors.adversary.copy()
        self.state = self._begin(
            State(
                mean=np.zeros(items),
                variance=variance,
                doubt=variance,
                offset=np.zeros(items),
                from_ratings=np.zeros((items, 2)),
                from_known=np.zeros((items, 2)),
                response=np.zeros((annotators, 2, 6)),
                adversary=adversary,
                side=adversary,
                workload=np.zeros(annotators, np.int64),
                crowd=np.array([0.0, 1.0, 1.0]),
                sums=np.zeros((annotators, 2, 7)),
            ),
            problem,
        )
        self.sweep(problem)

    @abstractmethod
    def _begin(self, state: State, problem: Problem) -> State:
        """Make a blank state into the fit to no ratings."""

    @abstractmethod
    def _improve(self) -> None:
        """Update everything once."""

    @abstractmethod
    def _update_items(self, ratings: Ratings, first: int, stop: int) -> None:
        """Update some items, given all their ratings and no others."""

    def sweep(self, problem: Problem) -> bool:
        if problem is not self._loaded:
            self._load(problem)
        vars(self).pop("belief", None)
        change = self.state.mean.copy()
        self._improve()
        change -= self.state.mean
        return bool(change @ change < self.tolerance**2 * len(change))

    def _load(self, problem: Problem) -> None:
        self._loaded, self.span = problem, Units.of_range(problem)  # type: ignore[assignment]
        self.priors = self._usual_priors.tightened(self.model.sparsity(problem))
        self._convert(self.model.units(problem))
        self.ratings = self._standardised(problem.item, problem.annotator, problem.label)
        self._start_new_items(self.ratings)

    @cached_property
    def belief(self) -> RatingBelief:  # type: ignore[override]
        return self.belief_given(
            (self.state.mean, self.state.variance), self.annotators(), self.line
        )

    def belief_given(
        self, percept: tuple[np.ndarray, np.ndarray], annotators: Annotators, line: Line
    ) -> RatingBelief:
        """The belief in the user's units, from the percepts' mean and variance."""
        return rating_belief(percept, annotators, line, self.known, self.units, self.span)

    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        belief, ratings = (
            self.belief,
            self._standardised(np.full(len(labels), item), annotators, labels),
        )
        # The weight of a rating under heavy tails depends on where the item lies.
        for _ in range(3 if np.isfinite(self.priors.tails) else 1):
            self._update_items(ratings, item, item + 1)
        percept = (self.state.mean[item], self.state.variance[item])
        belief.mean[item], belief.variance[item] = truth_moments(
            percept, self.line, self.known[item], self.units
        )

    def annotators(self) -> Annotators:
        """Each annotator's response, on their likelier side."""
        side = np.rint(self.state.adversary).astype(int)
        response = self.state.response[np.arange(len(side)), side]
        noise = response[:, PRECISION] ** -0.5
        return Annotators(response[:, SCALE], response[:, BIAS], noise, self.state.side.copy())

    def named(
        self, percept: np.ndarray, truth: np.ndarray, annotators: Annotators, bias_width: np.ndarray
    ) -> dict[str, Variable]:
        """The variables that both graphs have."""
        scale, bias, noise, _ = annotators
        precision, units = (scale / noise) ** 2, self.units
        by_item = {
            "percept": percept,
            "truth": np.where(np.isnan(self.known), units.from_standard(truth), self.known),
        }
        by_annotator = {
            "scale": scale,
            "bias": bias * units.spread,
            "precision": precision / units.spread**2,
            "standard_bias": bias / bias_width,
            "standard_precision": precision,
        }
        return {
            name: Variable((dim,), np.array(values))
            for dim, each in {"item": by_item, "annotator": by_annotator}.items()
            for name, values in each.items()
        }

    def _standardised(self, item: np.ndarray, annotator: np.ndarray, rating: np.ndarray) -> Ratings:
        # Copies are writable and contiguous, so that one compiled version serves every caller.
        codes = item.astype(np.int32), annotator.astype(np.int32)
        return Ratings(*codes, self.units.to_standard(rating), self.units.pivot)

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

    def _keep_to_likelier_image(self) -> None:
        """Swapping honest annotators with adversaries explains the ratings just as well."""
        state, pivot = self.state, self.units.pivot
        if not mirror_is_likelier(self.priors, state.adversary, state.workload > 0):
            return
        state.offset[:] *= -1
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
        state.offset[:] *= factor
        state.response[..., BIAS] *= factor
        state.response[..., BIAS] += offset * (1 - state.response[..., SCALE])
        state.response[..., PRECISION] /= factor**2
        state.response[..., SCALE_VARIANCE:] = 0
        state.crowd[ITEM_MEAN] = factor * state.crowd[ITEM_MEAN] + offset
        state.crowd[ITEM_PRECISION] /= factor**2
        state.crowd[TYPICAL_NOISE] *= factor**2
