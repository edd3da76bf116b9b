"""`ClassLink`: set up the regression for some known items, and read beliefs from it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from bayescrowd.core.belief import Variable
from bayescrowd.core.draws import SAMPLE_DIMS
from bayescrowd.core.finding import Finding
from bayescrowd.core.joint import Groups
from bayescrowd.core.link import CHAINS, DRAWS, Draws, Link
from bayescrowd.core.problem import Problem
from bayescrowd.errors import Message
from bayescrowd.kinds.categories.belief import ClassBelief, row_maxima, shares
from bayescrowd.kinds.categories.link import kernel, known
from bayescrowd.kinds.categories.link.independence import independence
from bayescrowd.kinds.categories.link.joint import SHARED_ERROR, ClassJointLink
from bayescrowd.kinds.categories.link.model import (
    BASE_TERMS,
    DIMS,
    LEARNED,
    SELECTION_SCALE,
    TERMS,
    Prior,
    Regression,
    Rows,
    Values,
)
from bayescrowd.kinds.categories.link.other_questions import OTHERS_SCALE, OTHERS_WEIGHT
from bayescrowd.kinds.categories.link.predictions import REDUNDANCY, WEIGHT_SCALE, Classifier
from bayescrowd.kinds.categories.link.predictors import (
    Predictors,
    crowd_kind,
    matching_shift,
    of_items,
    pooled,
)
from bayescrowd.kinds.categories.link.sample import KnownSample
from bayescrowd.kinds.categories.link.track_record import with_track_record

if TYPE_CHECKING:
    import pymc as pm

MOST_TRUSTED, ENOUGH_TO_JUDGE = 300, 10
UNSEEN_EASE_PENALTY = 2.5
"""A good crowd also gets few corrections, so doubt a choice that left no trace in the labels."""
SHARPENING = 10.0
"""Log odds times this give nearly the consensus labels, however sure the link is."""
MOST_WIDENING = 3.0


class ClassLink(Link[ClassBelief]):
    """A multinomial logit of the truth on the votes and on the crowd model's evidence.

    Probabilities are those at the posterior's mode, so they depend on no seed.

    Parameters
    ----------
    prior
        By default the one that was learned from public sets.
    predictions
        A classifier's probabilities, by item and class. Only the fitted items can have them.
    independent
        How far to take the crowd model as it is, from 0 to 1. By default the labels decide.
    """

    def __init__(
        self,
        problem: Problem,
        crowd: ClassBelief,
        prior: Prior = LEARNED,
        predictions: np.ndarray | None = None,
        redundancy: float = REDUNDANCY,
        independent: float | None = None,
    ) -> None:
        super().__init__(problem, crowd)
        weights = prior.weights[crowd_kind(crowd)]
        if independent is None:
            independent = independence(problem, crowd, weights)
        self._prior, self.independent = prior, independent
        self._weights = (1 - independent) * np.array(weights)
        self.predictors = Predictors(problem, crowd, np.append(self._weights, independent))
        self._before = self.predictors.before
        self._labelled = np.diff(problem.starts) > 0
        self._classifier: Classifier | None = None
        self._terms: tuple[str, ...] = self.predictors.terms
        if crowd.other_questions is not None:
            self._before = shares(self._before * np.exp(OTHERS_WEIGHT * crowd.other_questions))
            self._terms += ("other_questions",)
        if predictions is not None:
            unaided = self._before, crowd.probabilities
            self._classifier = Classifier(problem, predictions, *unaided, redundancy)
            self._before = shares(self._before * np.exp(self._classifier.shift))
            self._terms += ("predictions",)
        self._sample = sample = KnownSample(problem, self._before)
        self._teachers = sample.items if sample.may_teach else sample.items[:0]
        self._used = sample.items[:0] if self._seem_easy else self._teachers

    @property
    def _seem_easy(self) -> bool:
        """Whether a choice best explains how few of them correct the vote."""
        return len(self._teachers) > 0 and _favours_the_vote(self._account)

    @cached_property
    def _trusted(self) -> np.ndarray:
        return self._most_tried(self._teachers)

    def _most_tried(self, items: np.ndarray) -> np.ndarray:
        """Those who labelled the most known items. Nobody is preferred to an equal."""
        problem = self.problem
        counts = np.bincount(problem.annotator[np.isin(problem.item, items)])
        least = np.sort(counts)[-MOST_TRUSTED - 1] if len(counts) > MOST_TRUSTED else 0
        return np.flatnonzero(counts > least)

    @cached_property
    def _rows(self) -> Rows:
        return self._own_rows(self._trusted)

    def _own_rows(self, trusted: np.ndarray) -> Rows:
        rows = self.predictors.rows(self.problem, self.crowd, trusted)
        return self._classifier.added_to(rows) if self._classifier else rows

    def plain_regression(self) -> Regression:
        """Under the learned prior as it is, for known items that were picked at random."""
        rows, truth = of_items(self._rows, self._teachers), self.problem.known[self._teachers]
        if not self.predictors.by_class:
            rows, truth = pooled(rows, truth)
        return self._under_prior(rows, truth)

    def _under_prior(self, rows: Rows, truth: np.ndarray) -> Regression:
        learned = {
            "predictions": WEIGHT_SCALE,
            "other_questions": OTHERS_SCALE,
        } | self._prior.scales
        size, terms = self.problem.n_classes, self._terms
        scales = {"weight": np.array([learned[name] for name in terms])}
        shapes = {"trust": rows.voters.shape[1:]}
        if self.predictors.by_class:
            shapes |= {"intercept": (size,), "matrix": (size, size)}
        scales |= {name: np.full(at, learned[name]) for name, at in shapes.items() if all(at)}
        return Regression(truth, rows, np.pad(self._weights, (0, len(terms) - BASE_TERMS)), scales)

    @cached_property
    def _account(self) -> kernel.Posterior:
        """With the most probable account of how the known items were chosen."""
        plain, odds = self.plain_regression(), self._sample.selection
        shapes = {"class_selection": (self.problem.n_classes,), "ease_selection": ()}
        if "class_selection" in odds and self._sample.lean_by_doubt_alone:
            # Doubt explains the lean of their labels. Their truth may still show a choice by class.
            least = min(odds["class_selection"], known.SELECTION_LOG_ODDS["class_selection"])
            odds = odds | {"class_selection": least}
        accounts, hinted, may_be_easy = [], odds["ease_selection"] > 0, self._sample.may_be_easy
        for names in (each for count in range(3) for each in combinations(odds, count)):
            scales = plain.scales | {name: np.full(shapes[name], SELECTION_SCALE) for name in names}
            fitted = kernel.Posterior(plain._replace(scales=scales))
            support = fitted.log_evidence + sum(odds[name] for name in names)
            if _favours_the_vote(fitted):
                support -= UNSEEN_EASE_PENALTY * (not hinted) if may_be_easy else np.inf
            accounts.append((support, fitted))
        return max(accounts, key=lambda at: at[0])[1]

    @cached_property
    def posterior(self) -> kernel.Posterior:
        """With prior sds that follow the known items."""
        selection = self._sample.selection
        names = [name for name in self._account.regression.scales if name not in selection]
        return kernel.with_fitted_scales(self._account, names)

    @cached_property
    def regression(self) -> Regression:
        if len(self._used):
            return self.posterior.regression
        none = np.empty((0, self.problem.n_classes))
        rows = Rows(none, none[..., None], sparse.csr_array((0, 0)), none, none)
        scales = {"weight": np.array([self._prior.scales[name] for name in TERMS[:BASE_TERMS]])}
        return Regression(self._used, rows, self._weights, scales)

    def coords(self) -> dict[str, Any]:
        return {
            "term": self._terms if len(self._used) else TERMS[:BASE_TERMS],
            "known_item": self.problem.items[self._used],
            "known_annotator": self.problem.annotators[self._trusted],
        }

    def build(self) -> "pm.Model":
        return self.regression.graph(self.coords() | self.problem.kind.coords)

    def sample(self, rng: np.random.Generator) -> Draws:
        return self._named(self.posterior.draw(rng)) if len(self._used) else self._draw_prior(rng)

    def _draw_prior(self, rng: np.random.Generator) -> Draws:
        size = sum(each.size for each in self.regression.scales.values())
        return self._named(rng.standard_normal((CHAINS, DRAWS, size)))

    def _changes(self, points: np.ndarray) -> Values:
        scales = self.regression.scales
        return {
            name: at * scales[name] for name, at in kernel.split(self.regression, points).items()
        }

    def _named(self, points: np.ndarray) -> Draws:
        values = self._changes(points)
        values["weight"] += self.regression.weights
        return {name: Variable(SAMPLE_DIMS + DIMS[name], at) for name, at in values.items()}

    def groups(self, draws: Draws) -> dict[str, Draws]:
        regression = self.regression
        groups: dict[str, Draws] = {
            "prior": self._draw_prior(np.random.default_rng(0)),
            "constant_data": {"independence": Variable((), np.array(self.independent))},
        }
        if not len(self._used):
            return groups
        values = {name: draws[name].values for name in regression.scales}
        values["weight"] = values["weight"] - regression.weights
        parts = [
            (at / regression.scales[name]).reshape(CHAINS * DRAWS, -1)
            for name, at in values.items()
        ]
        blocks = np.array_split(np.hstack(parts), 40)
        logs = np.vstack([self.posterior.log_likelihood(each.T).T for each in blocks])
        logs = logs.reshape(CHAINS, DRAWS, -1)
        return groups | {
            "observed_data": {"known_truth": Variable(("known_item",), regression.truth)},
            "log_likelihood": {"known_truth": Variable((*SAMPLE_DIMS, "known_item"), logs)},
        }

    def enough_draws(self) -> Draws:
        """None, and the belief then lacks only the annotators' intervals, which are slow."""
        return {}

    def predict(self, draws: Draws, problem: Problem, crowd: ClassBelief) -> ClassBelief:
        if problem is self.problem:
            chances = self._chances
        elif len(self._used):
            rows = self.predictors.rows(problem, crowd, self._trusted)
            chances = _softmax(rows.log_odds(self._learned) + self._class_shift)
        else:
            chances = self.predictors.untaught(problem.votes(), crowd.probabilities)
        if crowd.confusion is not None and problem.n_items == self.problem.n_items:
            crowd = with_track_record(problem, crowd, chances, len(self._used), bool(draws))
        return self._completed(problem, crowd, chances)

    def update_item(
        self,
        draws: Draws,
        belief: ClassBelief,
        crowd: ClassBelief,
        item: int,
        annotators: np.ndarray,
        labels: Any,
    ) -> None:
        if len(self._used) or self.problem.known[item] >= 0:
            super().update_item(draws, belief, crowd, item, annotators, labels)
            return
        votes = np.bincount(labels, minlength=self.problem.n_classes)[None]
        belief.probabilities[item] = self.predictors.untaught(
            votes, crowd.probabilities[item : item + 1]
        )

    @cached_property
    def _learned(self) -> Values:
        return self._changes(self.posterior.mode[:, 0])

    @cached_property
    def _class_shift(self) -> np.ndarray | float:
        """Items that were chosen by class say nothing of the classes' shares, so those stay."""
        if "class_selection" not in self._learned:
            return 0.0
        after, before = (
            _softmax(SHARPENING * odds[self._labelled])
            for odds in (self._rows.log_odds(self._learned), self._rows.offset)
        )
        return matching_shift(after, before.sum(axis=0), least_slack=0) / SHARPENING

    @cached_property
    def _chances(self) -> np.ndarray:
        if not len(self._used):
            return self._before
        return _softmax(self._rows.log_odds(self._learned) + self._class_shift)

    def _completed(self, problem: Problem, crowd: ClassBelief, chances: np.ndarray) -> ClassBelief:
        """Hold the known items, and give those with no label the fitted items' class shares."""
        chances, blank = chances.copy(), np.diff(problem.starts) == 0
        if blank.any():
            free, truth = self._labelled & ~self.problem.is_known, self.problem.known
            counts = free @ self._chances + np.bincount(truth[truth >= 0], None, problem.n_classes)
            # A model with side data may know more of such an item than its prevalence.
            tilt = (crowd.probabilities[blank] + 1e-12) / (crowd.prevalence + 1e-12)
            odds = (counts + 1) * (tilt if self.crowd.models_annotators else 1)
            if crowd.other_questions is not None:
                odds = odds * np.exp(OTHERS_WEIGHT * crowd.other_questions[blank])
            chances[blank] = shares(
                odds * self._classifier.ratios[blank] if self._classifier else odds
            )
        at = problem.is_known
        chances[at] = problem.known[at, None] == np.arange(problem.n_classes)
        return replace(crowd, probabilities=chances, prevalence=chances.mean(axis=0))

    def joint(
        self, groups: Groups, ignorable: bool = False, shared_error: float = SHARED_ERROR
    ) -> ClassJointLink:
        problem, at = self.problem, self._sample.items
        is_judged = not ignorable and len(at) >= ENOUGH_TO_JUDGE and not self._sample.seem_suggested
        picked = self._how_chosen() if is_judged else None
        teachers = at[:0] if picked else at
        trusted = self._most_tried(teachers)
        rows = self._rows if np.array_equal(trusted, self._trusted) else self._own_rows(trusted)
        whole = self._under_prior(rows, problem.known)
        coords = problem.kind.coords | {
            "term": self._terms,
            "known_item": problem.items[teachers],
            "known_annotator": problem.annotators[trusted],
        }
        chances = self._completed(problem, self.crowd, self._chances).probabilities
        gap = matching_shift(
            self._before[self._labelled], self._labelled @ self.crowd.probabilities
        )
        shared_error *= self._widening
        joint = ClassJointLink(
            problem, whole, teachers, chances, gap, self.independent, groups, coords, shared_error
        )
        joint.picked = picked
        return joint

    @property
    def _widening(self) -> float:
        """Of the shared error, since a shift of the log odds moves surer probabilities less.

        A crowd that all misreads an item looks independent too, so its rates are no more certain.
        """
        if not self.independent:
            return 1.0
        wary = ClassLink(self.problem, self.crowd, self._prior, independent=0.0)
        before, after = (
            np.sum(at * (1 - at)) + 1e-9 for at in (wary.predictors.before, self.predictors.before)
        )
        return float(np.clip(before / after, 1, MOST_WIDENING))

    def findings(self) -> Iterator[Finding]:
        if not len(at := self._sample.items):
            return
        truth, names = self.problem.known[at], tuple(self.problem.items[at])
        if (accuracy := known.contradiction(truth, self._before[at])) is not None:
            yield Finding(
                "known_contradicts_crowd",
                f"The {len(at):,} known items contradict the crowd: it is right on {accuracy:.0%} "
                f"of them, at a mean confidence of {row_maxima(self._before[at]).mean():.0%}.",
                Message(
                    "Check that {known=} has the right items, and means the same by each class. If "
                    "so, these labels say little of that truth."
                ),
                names,
            )
        elif len(at) >= ENOUGH_TO_JUDGE and (how := self._how_chosen()):
            yield Finding(
                "known_unrepresentative",
                f"The {len(at):,} known items look as if they were picked {how}, so they teach "
                "less about the other items.",
                "Give known items that were picked at random.",
                names,
            )

    def _how_chosen(self) -> str | None:
        if self._sample.are_agreed_on or self._seem_easy:
            return "for being easy"
        return "by class" if self._sample.seem_chosen_by_class else None


def _favours_the_vote(account: kernel.Posterior) -> bool:
    return bool(kernel.split(account.regression, account.mode[:, 0]).get("ease_selection", 0) > 0)


def _softmax(log_odds: np.ndarray) -> np.ndarray:
    return shares(np.exp(log_odds - row_maxima(log_odds)[:, None]))
