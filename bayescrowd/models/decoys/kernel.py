"""The decoy model without its graph: EM for the mode, and Gibbs from the modes near the votes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayescrowd.core.belief import Variable
from bayescrowd.core.problem import Problem
from bayescrowd.inference.gibbs import Chain
from bayescrowd.inference.solver import Solver
from bayescrowd.kinds.categories.belief import ClassBelief, draw_dirichlet, leaders, shares
from bayescrowd.modelling import skill_prior
from bayescrowd.modelling.confusion_solver import class_belief, standard_parameters
from bayescrowd.modelling.graph_model import KERNELS, Kernel
from bayescrowd.models.decoys import routes
from bayescrowd.models.decoys.model import COPYING_PRIOR, HARD_STEPS, Decoys, parts
from bayescrowd.models.decoys.predictive import predictive
from bayescrowd.models.decoys.routes import COPYING, HABIT, SKILL, Chances
from bayescrowd.models.decoys.sources import source_rows
from bayescrowd.models.decoys.states import Design, Found, update_items

START_SPREAD = 0.5


def _echoes(problem: Problem, source: np.ndarray) -> np.ndarray:
    row = source_rows(problem, source)
    compared = np.where(problem.label[row] == problem.label, routes.SAME, routes.DIFFERS)
    return np.where(row < 0, routes.NO_SOURCE, compared)


def _found(design: Design, people: int) -> Found:
    items, size = len(design.known), len(design.vote_shares)
    shapes = (items, size), (items,), (len(design.cells), 2, 4), (max(people, 1), size)
    return Found(*[np.empty(shape) for shape in shapes])


def _normalised(rows: np.ndarray, n_classes: int) -> np.ndarray:
    """Scale each of the vectors in an annotator's row to sum to 1."""
    blocks = np.split(rows + 1e-200, [COPYING, HABIT, HABIT + n_classes], axis=1)
    return np.hstack([shares(block) for block in blocks])


class _State:
    """The arrays that the kernels work on, and what they mean. It starts from the votes."""

    def __init__(self, model: Decoys, problem: Problem, batches: bool) -> None:
        self.batches = batches
        self.problem, people, size = problem, problem.n_annotators, problem.n_classes
        self.chances = Chances(*map(float, (model.floor, model.decoy_pull, model.hard_share)))
        vote_shares, self.source = model.units(problem)
        echo, who = _echoes(problem, self.source), problem.annotator.astype(np.int64)
        keys = (who * size + problem.label) * 3 + echo
        is_used = np.bincount(keys, minlength=people * size * 3) > 0
        cells = np.argwhere(is_used.reshape(people, size, 3)).copy()
        cell = (is_used.cumsum() - 1)[keys]
        self.design = Design(problem.starts, cell, cells, problem.known, vote_shares)
        self.found = _found(self.design, people)
        self._items = np.bincount(who, parts(problem), people)
        self._followed = np.bincount(who, echo > 0, people) / np.maximum(problem.workloads, 1)
        self.prior = np.hstack(
            [
                skill_prior.by_annotator(model.skill, model.annotators, problem.annotators),
                np.tile([*COPYING_PRIOR, *(model.habit * vote_shares)], (people, 1)),
                np.outer(model.exposure_strength(problem), vote_shares)[:, : batches * size],
            ]
        )
        self.rows, self.prevalence = self.prior.copy(), vote_shares
        self.prevalence_prior = (not batches) * model.prevalence_strength(problem) * vote_shares

    def start_from_the_votes(self, tilt: np.ndarray | float) -> None:
        """Skill and habit are the prior's, and everyone has seen what their items were voted.

        `tilt` is added to the log odds of the skills.
        """
        problem, counts = self.problem, self.prior.copy()
        counts[:, SKILL] *= np.exp(tilt)
        if self.batches:
            part, who = parts(problem) ** 2, problem.annotator
            for k, votes in enumerate(problem.votes().T, HABIT + problem.n_classes):
                counts[:, k] += np.bincount(who, part * votes[problem.item], len(counts))
        self.rows = _normalised(counts, problem.n_classes)

    def update_items(self, rng: np.random.Generator | None = None) -> float:
        return update_items(self.design, self.rows, self.prevalence, self.chances, rng, self.found)

    def update_annotators(self, rng: np.random.Generator | None = None) -> None:
        counts = self.found.tally, self.found.seen, self.prior
        routes.update_annotators(self.design.cells, *counts, self.chances, rng, self.rows)
        if not self.batches:
            seen = self.prevalence_prior + self.found.seen[0]
            self.prevalence = shares(seen) if rng is None else draw_dirichlet(rng, seen)

    def log_prior(self) -> float:
        """In the unconstrained space, up to a constant."""
        of_classes = self.prevalence_prior @ np.log(self.prevalence)
        return np.vdot(self.prior, np.log(self.rows)) + of_classes

    @property
    def position(self) -> np.ndarray:
        """The logs of all the parameters, in one vector."""
        return np.log(np.append(self.rows, self.prevalence))

    def move_to(self, position: np.ndarray) -> None:
        rows, prevalence = np.split(np.exp(position.clip(-200, 200)), [self.rows.size])
        self.rows = _normalised(rows.reshape(self.rows.shape), len(prevalence))
        self.prevalence = shares(prevalence)

    def belief(self) -> ClassBelief:
        (floor, pull, hard), vote_shares = self.chances, self.design.vote_shares
        habit, exposure = np.hsplit(self.rows[:, HABIT:], [len(vote_shares)])
        prevalence = self.prevalence
        if self.batches:
            prevalence = prevalence + self._items @ (exposure - prevalence) / self.problem.n_items
        skill, copied = self.rows[:, SKILL].copy(), self.rows[:, COPYING] * self._followed
        knows = (floor + (1 - floor) * ((1 - hard) * skill + hard * skill**HARD_STEPS))[:, None]
        guess = (1 - knows) * (pull * vote_shares + (1 - pull) * habit)
        knows, guess = (at + copied[:, None] * (at[self.source] - at) for at in (knows, guess))
        return class_belief(
            self.found.probabilities,
            prevalence,
            knows[:, None] * np.eye(len(vote_shares)) + guess[:, None],
            difficulty=Variable(("item",), self.found.difficulty),
            skill=Variable(("annotator",), skill),
            copied=Variable(("annotator",), copied),
        )

    def parameters(self, belief: ClassBelief) -> dict[str, Variable]:
        assert belief.confusion is not None
        habit, exposure = np.hsplit(self.rows[:, HABIT:].copy(), [len(belief.prevalence)])
        own = {"exposure": Variable(("annotator", "class"), exposure)} if self.batches else {}
        return standard_parameters(belief.prevalence, belief.confusion) | {
            "skill": belief.extras["skill"],
            "copying": Variable(("annotator",), self.rows[:, COPYING].copy()),
            "habit": Variable(("annotator", "given_class"), habit),
            **own,
        }


class DecoySolver(Solver):
    """EM for the posterior mode, in the unconstrained space."""

    belief: ClassBelief
    max_sweeps, sweeps_at_once = 500, 3
    tolerance = 1e-8
    """It has settled when a round gains less log density than this times labels ** 1.5."""

    def __init__(self, model: Decoys, problem: Problem, tilt: np.ndarray | float = 0.0) -> None:
        self._model, self._longest_step, self.state = (
            model,
            2.0,
            _State(model, problem, model.has_batches(problem)),
        )
        self.state.start_from_the_votes(tilt)
        self._expect()
        self.belief = self.state.belief()

    def _expect(self) -> None:
        state = self.state
        self.log_density = state.update_items() + state.log_prior()

    def _step(self) -> None:
        self.state.update_annotators()
        self._expect()

    def _round(self, problem: Problem, climb: Callable[[], None]) -> bool:
        if problem is not self.state.problem:
            old, self.state = self.state, _State(self._model, problem, self.state.batches)
            self.state.rows = old.rows
            if not old.batches:
                self.state.prevalence = old.prevalence
            self._expect()
        before = self.log_density
        climb()
        self.belief = self.state.belief()
        return bool(self.log_density - before < self.tolerance * max(len(problem.label), 1) ** 1.5)

    def sweep(self, problem: Problem) -> bool:
        return self._round(problem, self._step)

    def accelerated_sweep(self, problem: Problem) -> bool:
        return self._round(problem, self._extrapolate)

    def _extrapolate(self) -> None:
        """Two steps, an extrapolation and a third (SQUAREM). One that loses ground is undone."""
        state, path = self.state, [self.state.position]
        for _ in range(2):
            self._step()
            path.append(state.position)
        reached, step, bend = self.log_density, path[1] - path[0], path[2] - 2 * path[1] + path[0]
        ratio = np.linalg.norm(step) / (np.linalg.norm(bend) + 1e-300)
        length = min(max(ratio, 1), self._longest_step)
        state.move_to(path[0] + 2 * length * step + length**2 * bend)
        self._expect()
        self._step()
        self._longest_step = max(self._longest_step, 2 * length)
        if self.log_density < reached:
            state.move_to(path[2])
            self._longest_step = max(length / 2, 1)
            self._expect()

    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        state, count = self.state, len(labels)
        alone = replace(state.problem, item=0 * annotators, annotator=annotators, label=labels)
        cells = np.column_stack([np.arange(count), labels, _echoes(alone, state.source)])
        given = state.design.known[item : item + 1], state.design.vote_shares
        design = Design(np.array([0, count]), np.arange(count), cells, *given)
        found = _found(design, count)
        update_items(design, state.rows[annotators], state.prevalence, state.chances, None, found)
        state.found.probabilities[item] = found.probabilities[0]
        state.found.difficulty[item] = found.difficulty[0]

    def parameters(self) -> dict[str, Variable]:
        return self.state.parameters(self.belief)


class _DecoyChain(Chain):
    """Draws the annotators given the items' states, and the states given the annotators."""

    def __init__(
        self, model: Decoys, problem: Problem, level: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._rng, self._state = rng, _mode(model, problem, _tilt(rng, problem.n_annotators))
        self._state.update_items(rng)
        self._belief: ClassBelief | None = None
        self._tied = np.flatnonzero(level.sum(axis=1) > 1)
        self._level = level[self._tied]

    def advance(self) -> None:
        self._state.update_annotators(self._rng)
        self._state.update_items(self._rng)
        self._belief = None

    def belief(self) -> ClassBelief:
        if self._belief is None:
            self._belief = self._state.belief()
            if len(self._tied):
                tied = self._belief.probabilities[self._tied]
                pooled = tied.mean(axis=1, where=self._level, keepdims=True)
                self._belief.probabilities[self._tied] = np.where(self._level, pooled, tied)
        return self._belief

    def parameters(self) -> dict[str, Variable]:
        return self._state.parameters(self.belief())


def _tilt(rng: np.random.Generator, size: int) -> np.ndarray:
    """Chains go in pairs with opposite tilts. If the crowd has two schools, each then gets one."""
    seeds: Any = rng.bit_generator.seed_seq
    pair, side = divmod(sum(seeds.spawn_key), 2)
    return (-1) ** side * np.random.default_rng([seeds.entropy, pair]).normal(0, START_SPREAD, size)


def _mode(model: Decoys, problem: Problem, tilt: np.ndarray | float = 0.0) -> _State:
    solver = DecoySolver(model, problem, tilt)
    solver.solve(problem)
    return solver.state


def _chains(model: Decoys, problem: Problem) -> Callable[[np.random.Generator], Chain]:
    # Classes that lead level at the mode do so by symmetry, which chance must not break.
    return partial(_DecoyChain, model, problem, leaders(_mode(model, problem).found.probabilities))


KERNELS[Decoys] = Kernel(DecoySolver, _chains, predictive=predictive)
