"""The hard-item model's point fit and Gibbs chain, which drive its kernels."""

from functools import partial

import numpy as np

from bayescrowd.core.belief import Variable
from bayescrowd.core.memory import require_memory
from bayescrowd.core.problem import Problem
from bayescrowd.errors import Message
from bayescrowd.inference.gibbs import Chain
from bayescrowd.inference.solver import Solver
from bayescrowd.kernels import classes
from bayescrowd.kinds.categories.belief import (
    MATRIX_DIMS,
    ClassBelief,
    draw_dirichlet,
    expected_accuracy,
    shares,
)
from bayescrowd.modelling.confusion_solver import class_belief
from bayescrowd.modelling.graph_model import KERNELS, Kernel
from bayescrowd.models.hard_items import expectation, gibbs, looks
from bayescrowd.models.hard_items.looks import Counts, Parameters, Priors, Tallies
from bayescrowd.models.hard_items.model import (
    HIDDEN,
    LEAST_STRENGTH,
    LURE_LIMIT,
    REVERSED,
    RIVAL_DIMS,
    UPRIGHT,
    HardItems,
)

SWEEPS_PER_DRAW = 4
HELD_SWEEPS = 80
# With about one label an item, the fixed point drifts to where one class takes all and annotators
# guess, though the posterior does not. Counting such items' votes again toward prevalence stops it.
LONE_VOTE_WEIGHT = 0.5
# Among many labels the hard share creeps smoothly for hundreds of sweeps, so it is pushed along,
# and the last digits are not waited for.
MANY_LABELS, EXTRAPOLATION = 100_000, 3


class _State:
    """The arrays that the kernels work on, and what they mean. It starts at the prior's means."""

    def __init__(self, model: HardItems, problem: Problem) -> None:
        size, people = problem.n_classes, problem.n_annotators
        self.class_prior = model.resolved_class_prior(problem)
        self.prior = prior = Priors(
            classes=self.class_prior.counts,
            rivals=model.rivals * (1 - np.eye(size)),
            skill=model.skill_counts(problem.annotators),
            sway=np.tile(model.sway, (people, 1)),
            most_hard=float(model.most_hard),
            least_strength=LEAST_STRENGTH,
            strength_rate=1 / (model.strength - LEAST_STRENGTH),
        )
        self.tallies = Tallies(*_zeros(size, 2, (size, size), (people, 2), (people, 2)))
        self.now = Parameters(*_zeros(size, 1, (size, size), 1, people, people))
        matrices = (people, size, size)
        self.counts = Counts(*_zeros(matrices, matrices, (people, size)))
        expectation.expect_parameters(self.now, prior, self.tallies, 0.0)
        self.now.strength[0] = prior.least_strength + 1 / prior.strength_rate
        self.probabilities = _vote_shares(problem)
        self.difficulty = np.zeros(problem.n_items)

    def mean_confusion(self) -> np.ndarray:
        return self.counts.cells.transpose(0, 2, 1) / self.counts.totals[:, :, None]

    def on_any_item(self, confusion: np.ndarray) -> np.ndarray:
        """P(given | true), from P(given | perceived)."""
        now, size = self.now, len(self.now.prevalence)
        lured = LURE_LIMIT * now.sway[:, None, None]
        sees_rival = UPRIGHT * lured + REVERSED * (1 - lured) + HIDDEN
        misled = now.hard_share[0] * sees_rival * (size > 1)
        return (1 - misled) * confusion + misled * (now.rivals @ confusion)

    def belief(self) -> ClassBelief:
        return class_belief(
            self.probabilities,
            self.class_prior.prevalence(self.now.prevalence).copy(),
            self.on_any_item(self.mean_confusion()),
            difficulty=Variable(("item",), self.difficulty),
            skill=Variable(("annotator",), self.now.skill.copy()),
            sway=Variable(("annotator",), self.now.sway.copy()),
            rival_share=Variable(MATRIX_DIMS[1:], self.now.rivals.copy()),
        )

    def parameters(self, confusion: np.ndarray) -> dict[str, Variable]:
        now, size = self.now, len(self.now.prevalence)
        prevalence = self.class_prior.prevalence(now.prevalence)
        accuracy = expected_accuracy(prevalence, self.on_any_item(confusion))
        named = {
            "prevalence": Variable(("class",), prevalence),
            "hard_share": Variable((), now.hard_share.reshape(())),
            "strength": Variable((), now.strength.reshape(())),
            "skill": Variable(("annotator",), now.skill),
            "sway": Variable(("annotator",), now.sway),
            "confusion": Variable(MATRIX_DIMS, confusion),
            "accuracy": Variable(("annotator",), accuracy),
        }
        if size > 2:
            named["rivals"] = Variable(RIVAL_DIMS, now.rivals[np.eye(size) == 0].reshape(size, -1))
        return named


def _zeros(*shapes: int | tuple[int, ...]) -> list[np.ndarray]:
    return [np.zeros(shape) for shape in shapes]


def _vote_shares(problem: Problem) -> np.ndarray:
    votes = problem.votes() + 1e-9
    votes[problem.is_known] = np.eye(problem.n_classes)[problem.known[problem.is_known]]
    return shares(votes)


def _most_labels(problem: Problem) -> int:
    return int(np.diff(problem.starts).max())


class HardItemsSolver(Solver):
    """Collapsed variational Bayes, from perceptions that follow the vote shares."""

    belief: ClassBelief
    tolerance = 2e-5
    """The mean change in an item's probabilities, once it has settled."""

    def __init__(self, model: HardItems, problem: Problem) -> None:
        require_memory(
            24 * len(problem.label) * problem.n_classes,
            f"A fit of {len(problem.label):,} labels x {problem.n_classes:,} classes",
            Message("Use {bc.IBCC()}, or merge rare classes."),
        )
        self._state = state = _State(model, problem)
        self._perceived = state.probabilities[problem.item]
        self._take(problem)
        cell = problem.annotator.astype(np.int64) * problem.n_classes + problem.label
        for seen, column in enumerate(self._perceived.T):
            state.counts.reports[:, :, seen].flat = np.bincount(
                cell, column, state.counts.totals.size
            )
        looks.add_prior(state.now, state.counts)
        self.sweep(problem)

    def _take(self, problem: Problem) -> None:
        self._problem, self._most, prior = problem, _most_labels(problem), self._state.prior
        weights = (LONE_VOTE_WEIGHT / np.maximum(np.diff(problem.starts), 1.0) ** 3)[problem.item]
        votes = np.bincount(problem.label, weights, problem.n_classes)
        self._prior = prior._replace(classes=prior.classes + votes)

    def sweep(self, problem: Problem) -> bool:
        settled = self._improve(problem)
        self.belief = self._state.belief()
        return settled

    def accelerated_sweep(self, problem: Problem) -> bool:
        share = self._state.now.hard_share
        before = share[0]
        settled = any(self._improve(problem) for _ in range(3))
        if not settled and len(problem.label) > MANY_LABELS:
            ahead = share[0] + EXTRAPOLATION * (share[0] - before)
            share[0] = np.clip(ahead, share[0] / 2, self._prior.most_hard)
        return self.sweep(problem) or settled

    def _improve(self, problem: Problem) -> bool:
        state, old = self._state, self._problem
        if problem is not old:
            # An item's earlier labels keep their places at the head of its rows.
            moved = np.arange(len(old.item)) + (problem.starts - old.starts)[old.item]
            perceived = np.zeros((len(problem.item), problem.n_classes))
            perceived[moved] = self._perceived
            self._perceived = perceived
            self._take(problem)
        exposure, change = expectation.expect_items(
            *classes.rows(problem),
            state.class_prior.by_item,
            state.now,
            state.counts,
            state.tallies,
            self._perceived,
            state.probabilities,
            state.difficulty,
            self._most,
        )
        expectation.expect_parameters(state.now, self._prior, state.tallies, exposure)
        looks.add_prior(state.now, state.counts)
        slack = 5 if len(problem.label) > MANY_LABELS else 1
        return change < slack * self.tolerance * problem.n_items

    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        state, problem, now = self._state, self._problem, self._state.now
        by_item = state.class_prior.by_item
        state.difficulty[item] = expectation.judge_item(
            annotators,
            labels,
            problem.known[item],
            self._perceived[problem.starts[item] : problem.starts[item + 1]],
            state.counts.cells,
            state.counts.totals,
            now.sway,
            now.prevalence if by_item is None else by_item[item],
            now.hard_share[0],
            now.rivals,
            state.probabilities[item],
        )

    def parameters(self) -> dict[str, Variable]:
        return self._state.parameters(self._state.mean_confusion())


class HardItemsChain(Chain):
    """Gibbs, from perceptions that follow the votes."""

    def __init__(self, model: HardItems, problem: Problem, rng: np.random.Generator) -> None:
        self._problem, self._rng, self._most = problem, rng, _most_labels(problem)
        self._state = state = _State(model, problem)
        truth = classes.choose_each(shares(state.probabilities**2), rng.random(problem.n_items))
        self._perceptions = truth[problem.item]
        np.add.at(state.counts.reports, (problem.annotator, problem.label, self._perceptions), 1)
        looks.add_prior(state.now, state.counts)
        again = (np.diff(problem.item) == 0) & (np.diff(problem.annotator) == 0)
        self._repeaters = np.unique(problem.annotator[1:][again])
        # Left free from the start, prevalence lets a clique's shared errors pass for a class, and
        # a chain takes hundreds of sweeps to leave that minor mode.
        held = state.prior._replace(classes=state.prior.classes + state.probabilities.sum(axis=0))
        self._sweep(HELD_SWEEPS, held)

    def advance(self) -> None:
        self._sweep(SWEEPS_PER_DRAW, self._state.prior)

    def _sweep(self, times: int, prior: Priors) -> None:
        state = self._state
        gibbs.sweep(
            times,
            *classes.rows(self._problem),
            state.class_prior.by_item,
            prior,
            state.now,
            state.counts,
            state.tallies,
            self._perceptions,
            self._repeaters,
            state.probabilities,
            state.difficulty,
            self._most,
            self._rng,
        )

    def parameters(self) -> dict[str, Variable]:
        counts = self._state.counts.cells.transpose(0, 2, 1)
        return self._state.parameters(draw_dirichlet(self._rng, counts))

    def belief(self) -> ClassBelief:
        return self._state.belief()


KERNELS[HardItems] = Kernel(HardItemsSolver, lambda *arguments: partial(HardItemsChain, *arguments))
