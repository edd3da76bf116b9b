"""`RatingLink`: set up the regression for some known items, and read beliefs from its draws."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bayescrowd.core.belief import Variable
from bayescrowd.core.draws import SAMPLE_DIMS
from bayescrowd.core.finding import Finding
from bayescrowd.core.joint import Groups
from bayescrowd.core.link import Draws, Link
from bayescrowd.core.problem import Problem
from bayescrowd.errors import Message, counted, some
from bayescrowd.kinds.ratings import student
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.kinds.ratings.line import ENOUGH_FOR_ANOTHER_SCALE
from bayescrowd.kinds.ratings.link import kernel, known
from bayescrowd.kinds.ratings.link.joint import RatingJointLink
from bayescrowd.kinds.ratings.link.model import (
    ALL_WEIGHTS,
    LEARNED,
    LINE_TAILS,
    OTHER_WEIGHTS,
    OTHERS_SCALE,
    WEIGHTS,
    Prior,
    Regression,
    Rows,
)
from bayescrowd.kinds.ratings.link.predictions import beyond, informed, standardised
from bayescrowd.kinds.ratings.link.predictors import Predictors

if TYPE_CHECKING:
    import pymc as pm

UNBOUNDED = (-np.inf, np.inf)
UNFAIR, ENOUGH_TO_JUDGE = 0.02, 15


class RatingLink(Link[RatingBelief]):
    """A robust regression of the truth on the crowd's consensus, censored at the scale's ends.

    Parameters
    ----------
    prior
        By default the one that was learned from public tasks.
    fairness
        The probability that the known items were not picked by their truth. By default it is
        judged from them; give 1 for a random sample.
    predictions
        A regressor's values by item, on any scale. Only the fitted items can have them.
    """

    def __init__(
        self,
        problem: Problem,
        crowd: RatingBelief,
        prior: Prior = LEARNED,
        fairness: float | None = None,
        predictions: np.ndarray | None = None,
    ) -> None:
        self._prior, self._unaided, self._predictions = prior, crowd, predictions
        if predictions is not None:
            scores = standardised(predictions)
            crowd = informed(crowd, scores, np.diff(problem.starts) > 0)
            self._beyond = beyond(scores, crowd.mean)
        super().__init__(problem, crowd)
        self._moments: tuple[Draws, np.ndarray, np.ndarray, float] | None = None
        self._predictors = Predictors(problem, crowd)
        self._centre = centre = self._predictors.rows(problem, crowd).centre
        self._offset, self._factor, ends = 0.0, 1.0, problem.kind.scale or UNBOUNDED
        self._others = 0 if crowd.other_questions is None else crowd.other_questions.shape[1] - 1
        priors = dict(zip(WEIGHTS, (*prior[1:], prior.detail), strict=True))
        priors |= {} if predictions is None else {"predictions": prior.error}
        priors |= dict.fromkeys(OTHER_WEIGHTS[: self._others], OTHERS_SCALE)
        scales = np.array(list(priors.values()))
        unit = self._predictors.unit
        is_rescaled, self._on_scale = self._judge_scale()
        at, truth = self._on_scale, problem.known[self._on_scale]
        if is_rescaled:
            # Restate everything in the truth's units, and leave the line to the known items.
            self._factor = (truth.std() or 1e-3 * unit) / max(centre[at].std(), 0.1 * unit)
            self._offset = truth.mean() - self._factor * centre[at].mean()
            scales[:2] = max(centre.std() / unit, 1) * np.array([2, 0.5])
            ends, fairness = UNBOUNDED, 1.0
        self.fairness = known.fairness(truth, centre, at) if fairness is None else fairness
        self._picked = self._how_picked() if fairness is None else None
        self._used = at = at & (self._picked is None)
        truth = problem.known[at]
        # Doubtful known items should move the weights only by about their fairness. So the prior
        # gains pseudo-counts, and loses its heavy tails.
        fair = max(self.fairness, 1e-3) if len(truth) else 1
        scales = (scales**-2 + len(truth) * (1 - fair) / fair / prior.error**2) ** -0.5
        rows = Rows(*(each[at] for each in self._rows(problem, crowd)))
        tails = LINE_TAILS / fair**2
        self.regression = Regression(truth, rows, ends, scales, tails, prior.error, tuple(priors))

    def _judge_scale(self) -> tuple[bool, np.ndarray]:
        """Whether the truth is on another scale than the ratings, and which items to learn from."""
        problem, at = self.problem, self.problem.is_known
        seen = problem.label if len(problem.label) else self._centre
        reach, truth = problem.kind.scale or (seen.min(), seen.max()), problem.known[at]
        far = known.outside(problem.known, reach, 0.5)
        off = known.outside(truth, reach, 0.05) if problem.kind.scale else far
        # One alone may be a slip.
        is_rescaled = len(truth) >= ENOUGH_FOR_ANOTHER_SCALE and (
            off.sum() >= max(2, 0.1 * len(truth)) or known.in_miniature(truth, self._centre, at)
        )
        return is_rescaled, at if is_rescaled else at & ~far

    def _how_picked(self) -> str | None:
        """Known items that were clearly picked teach nothing, not even how far the crowd errs."""
        problem = self.problem
        rated = self._on_scale & (np.diff(problem.starts) > 0)
        errors = problem.known - problem.kind.naive_estimates(problem)
        if known.are_easy(errors[rated], self.crowd.variance[rated]):
            return "for being easy"
        is_clear = self.fairness < UNFAIR and self._on_scale.sum() >= ENOUGH_TO_JUDGE
        return "for a low or a high truth" if is_clear else None

    def _rows(self, problem: Problem, crowd: RatingBelief) -> Rows:
        centre, terms, width = (self._factor * at for at in self._predictors.rows(problem, crowd))
        if self._predictions is not None:
            terms = np.column_stack([terms, terms[:, 0] * self._beyond])
        if self._others:
            # New items come with nothing from their other questions.
            found = crowd.other_questions
            found = np.zeros((len(centre), 1 + self._others)) if found is None else found
            centre = centre + self._factor * found[:, 0]
            terms = np.hstack([terms, terms[:, :1] * found[:, 1:]])
        return Rows(self._offset + centre, terms, width)

    def coords(self) -> dict[str, Any]:
        return {"known_item": self.problem.items[self._used]}

    def build(self) -> "pm.Model":
        return self.regression.graph(self.coords())

    def sample(self, rng: np.random.Generator) -> Draws:
        return _named(self.regression, kernel.draw_posterior(self.regression, rng))

    def groups(self, draws: Draws) -> dict[str, Draws]:
        regression, points = self.regression, _points(draws)
        prior = kernel.draw_prior(regression, np.random.default_rng(0))
        groups = {"prior": _named(regression, prior)}
        if not len(regression.truth):
            return groups
        logs = np.array([kernel.log_likelihood(regression, chain) for chain in points])
        return groups | {
            "observed_data": {"known_truth": Variable(("known_item",), regression.truth)},
            "log_likelihood": {"known_truth": Variable((*SAMPLE_DIMS, "known_item"), logs)},
        }

    def predict(self, draws: Draws, problem: Problem, crowd: RatingBelief) -> RatingBelief:
        """The mixture over the draws is summed up as one Student t an item."""
        if self._moments is None or self._moments[0] is not draws:
            self._moments = draws, *_moments(draws)
        (_, weights, covariance, precision), free = self._moments, ~problem.is_known
        (centre, terms, width), predictors = self._rows(problem, crowd), self._predictors
        doubt = ((terms @ covariance) * terms).sum(axis=1)
        location = centre + terms @ weights
        residual = student.VARIANCE * width**2 / precision
        width = np.sqrt((residual + doubt) / student.VARIANCE)

        stretch = 1 + weights[1] * predictors.unit / predictors.between
        slope = self._factor * predictors.gain * stretch  # of the truth on the crowd's mean
        reducible = slope**2 * crowd.variance
        belief = replace(
            crowd,
            shared_variance=float(np.median(residual - reducible).clip(0)),
            reducible=free * reducible,
            unit=abs(slope) * crowd.unit,
        ).as_student(np.where(free, location, problem.known), free * width, self.regression.ends)
        if crowd.slope is None:
            return belief
        # Restate each annotator's map in terms of the truth. The ridge guards a slope of 0.
        on_truth = crowd.slope * slope / (slope**2 + (self._factor / 100) ** 2)
        usual = crowd.intercept + crowd.slope * crowd.mean.mean()
        return replace(belief, slope=on_truth, intercept=usual - on_truth * location.mean())

    def joint(self, groups: Groups, ignorable: bool = False) -> RatingJointLink:
        problem, picked = self.problem, None if ignorable else self._picked
        taught = replace(problem, known=np.nan * problem.known) if picked else problem
        # The link's hedge against an unfair sample narrows its prior, and would narrow a rate.
        link = RatingLink(taught, self._unaided, self._prior, 1.0, self._predictions)
        rows, teachers = link._rows(problem, self.crowd), np.flatnonzero(link._used)
        joint = RatingJointLink(problem, link.regression, teachers, rows, groups, self._prior.shift)
        joint.picked = picked
        return joint

    def findings(self) -> Iterator[Finding]:
        items, at = self.problem.items, self._on_scale
        truth = self.problem.known[at]
        if len(far := items[self.problem.is_known & ~at]):
            yield Finding(
                "known_off_scale",
                Message(
                    "{known=} is on another scale than the ratings for {} ({}), so nothing was "
                    "learned from there.",
                    counted(len(far), "item"),
                    some(far),
                ),
                f"Mend any slip. To teach another scale, give at least {ENOUGH_FOR_ANOTHER_SCALE} "
                "items on it, both low and high ones.",
                tuple(far),
            )
        if (correlation := known.contradiction(truth, self._centre, at)) is not None:
            yield Finding(
                "known_contradicts_crowd",
                f"The {len(truth):,} known items contradict the crowd: their rank correlation with "
                f"it is {correlation:.2f}.",
                Message(
                    "Check that {known=} has the right items, and that its scale runs the same "
                    "way. If so, these ratings say little of that truth."
                ),
                tuple(items[at]),
            )
        elif self._picked:
            yield Finding(
                "known_unrepresentative",
                f"The {len(truth):,} known items look as if they were picked {self._picked}, so "
                "they teach nothing about the other items.",
                "Give known items that were picked at random.",
                tuple(items[at]),
            )


def _named(regression: Regression, points: np.ndarray) -> Draws:
    values = dict(zip(regression.names, np.moveaxis(points, -1, 0)[:-1], strict=True))
    values["precision"] = np.exp(points[..., -1])
    return {name: Variable(SAMPLE_DIMS, at.copy()) for name, at in values.items()}


def _moments(draws: Draws) -> tuple[np.ndarray, np.ndarray, float]:
    """The weights' mean and covariance, and the mean precision."""
    points = np.concatenate(_points(draws))
    weights = points[:, :-1]
    # The prior's tails are so heavy that a few draws would set a plain covariance.
    covariance = np.cov(weights.clip(*np.quantile(weights, [0.01, 0.99], 0)).T)
    return weights.mean(axis=0), covariance, np.exp(points[:, -1]).mean()


def _points(draws: Draws) -> np.ndarray:
    weights = [draws[name].values for name in ALL_WEIGHTS if name in draws]
    return np.dstack([*weights, np.log(draws["precision"].values)])
