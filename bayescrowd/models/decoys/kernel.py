"""The decoy model without its graph: EM for the mode, and Gibbs from the modes near the votes."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from bayescrowd.core.belief import Variable
from bayescrowd.core.problem import Problem
from bayescrowd.inference.gibbs import Chain
from bayescrowd.inference.solver import Solver
from bayescrowd.inference.squarem import extrapolate
from bayescrowd.kernels import NO_RNG
from bayescrowd.kinds.categories.belief import ClassBelief, leaders, shares
from bayescrowd.kinds.categories.guessing import GuessMatrices
from bayescrowd.modelling import skill_prior
from bayescrowd.modelling.confusion_solver import standard_parameters
from bayescrowd.modelling.graph_model import KERNELS, Kernel
from bayescrowd.models.decoys import routes
from bayescrowd.models.decoys.model import COPYING_PRIOR, HARD_STEPS, Decoys
from bayescrowd.models.decoys.predictive import predictive
from bayescrowd.models.decoys.routes import COPYING, HABIT, SKILL, Chances
from bayescrowd.models.decoys.sources import NO_SOURCE, echoes, source_rows
from bayescrowd.models.decoys.states import NO_DRAWS, Design, Found, Workspace, update_items

START_SPREAD = 0.5
MOST_AT_ONCE, BLOCK_ENTRIES = 64, 100_000
"""Draws are named in blocks, which stay small enough for the cache and for a prompt interrupt."""
MOST_LABELS_KEPT = 100
"""Room for one item is kept for each count of labels, up to this."""
OWN = {
    "skill": ("annotator",),
    "copying": ("annotator",),
    "habit": ("annotator", "given_class"),
    "exposure": ("annotator", "class"),
}


def _found(design: Design, people: int) -> Found:
    items, size = len(design.known), len(design.vote_shares)
    shapes = (items, size), (items,), (len(design.cells), 2 * routes.HARD), (max(people, 1), size)
    return Found(*map(np.empty, shapes))


def _one_item(labels: int, like: Design) -> tuple[Design, Found]:
    """Room for an item in which each label has a cell and an annotator of its own."""
    cell, starts = np.arange(labels, dtype=np.uint32), np.array([0, labels], np.uint32)
    cells = np.repeat(cell[:, None], 3, axis=1)
    design = Design(starts, cell, cells, like.known[:1].copy(), like.vote_shares.copy())
    return design, _found(design, labels)


class _State:
    """The arrays that the kernels work on, and what they mean."""

    def __init__(self, model: Decoys, problem: Problem, batches: bool) -> None:
        self.batches = batches
        self.problem, people, size = problem, problem.n_annotators, problem.n_classes
        self.chances = Chances(*map(float, (model.floor, model.decoy_pull, model.hard_share)))
        vote_shares, self.source = model.units(problem)
        self.has_copiers = bool((self.source >= 0).any())
        who = problem.annotator.astype(np.int64)
        keys = (who * size + problem.label) * 3
        if self.has_copiers:
            keys += (echo := echoes(problem, source_rows(problem, self.source)))
            self._followed = np.bincount(who, echo > 0, people) / np.maximum(problem.workloads, 1)
        codes = np.zeros(people * size * 3, np.uint32)
        codes[keys] = 1
        (used,) = codes.nonzero()
        codes[used] = np.arange(len(used))
        cells = np.array(np.unravel_index(used, (people, size, 3))).T.astype(np.uint32, order="C")
        starts = problem.starts.astype(np.uint32)
        self.design = Design(starts, codes.take(keys), cells, problem.known, vote_shares)
        self._widths = np.array([2, 2, size, size][: 3 + batches])
        self.prior = prior = np.empty((people, self._widths.sum()))
        prior[:, :COPYING] = skill_prior.by_annotator(
            model.skill, model.annotators, problem.annotators
        )
        prior[:, COPYING:HABIT] = COPYING_PRIOR
        prior[:, HABIT : HABIT + size] = model.habit * vote_shares
        if batches:
            prior[:, HABIT + size :] = np.outer(model.exposure_strength(problem), vote_shares)
            self._items = np.bincount(who, problem.parts(), people)
        self.prevalence_prior = (not batches) * model.prevalence_strength(problem) * vote_shares
        self.rows, self.prevalence = prior.copy(), vote_shares
        self._allocate()

    def _allocate(self) -> None:
        self.found = _found(self.design, len(self.prior))
        self._counts = np.empty(self.prior.shape[1])
        self.space = Workspace.for_classes(len(self.prevalence))

    def from_the_votes(self, tilt: np.ndarray | float = 0.0) -> Self:
        """A start: skill and habit are the prior's, and everyone has seen what was voted.

        `tilt` is added to the log odds of the skills. This state stays as it is.
        """
        problem, counts, start = self.problem, self.prior.copy(), copy(self)
        counts[:, SKILL] *= np.exp(tilt)
        if self.batches:
            counts[:, HABIT + problem.n_classes :] += self._voted
        start.rows, start.prevalence = self._normalised(counts), self.design.vote_shares
        start._allocate()
        return start

    @cached_property
    def _voted(self) -> np.ndarray:
        """By annotator, the vote shares of their items."""
        problem, part = self.problem, self.problem.parts() ** 2
        by_class = (part * votes.take(problem.item) for votes in problem.votes().T)
        return np.transpose(
            [np.bincount(problem.annotator, at, len(self.prior)) for at in by_class]
        )

    def _normalised(self, rows: np.ndarray) -> np.ndarray:
        """Scale each of the vectors in an annotator's row to sum to 1."""
        sums = np.add.reduceat(rows + 1e-200, self._widths.cumsum() - self._widths, axis=1)
        return (rows + 1e-200) / sums.repeat(self._widths, axis=1)

    def update_items(self, rng: np.random.Generator | None = None) -> float:
        uniforms = NO_DRAWS if rng is None else rng.random((self.problem.n_items, 3))
        given = self.design, self.rows, self.prevalence, self.chances, uniforms
        return update_items(*given, self.found, self.space)

    def update_annotators(self, rng: np.random.Generator | None = None) -> None:
        given = self.design.cells, self.found.tally, self.found.seen, self.prior, self.chances
        routes.update_annotators(*given, rng is not None, rng or NO_RNG, self._counts, self.rows)
        if not self.batches:
            seen = self.prevalence_prior + self.found.seen[0]
            self.prevalence = shares(seen) if rng is None else rng.dirichlet(seen) + 1e-300

    def log_prior(self) -> float:
        """In the unconstrained space, up to a constant."""
        of_classes = self.prevalence_prior @ np.log(self.prevalence)
        return np.vdot(self.prior, np.log(self.rows)) + of_classes

    @property
    def position(self) -> np.ndarray:
        """The logs of all the parameters, in one vector."""
        return np.log(np.concatenate([self.rows.ravel(), self.prevalence]))

    def move_to(self, position: np.ndarray) -> None:
        values, split = np.exp(position.clip(-200, 200)), self.rows.size
        self.rows = self._normalised(values[:split].reshape(self.rows.shape))
        self.prevalence = shares(values[split:])

    def named(self, rows: np.ndarray, prevalence: np.ndarray) -> dict[str, Any]:
        """What some values of the parameters mean. They may have a leading axis of draws."""
        (floor, pull, hard), vote_shares = self.chances, self.design.vote_shares
        skill, copying, end = rows[..., SKILL], rows[..., COPYING], HABIT + len(vote_shares)
        named = {"skill": skill, "copying": copying, "habit": rows[..., HABIT:end]}
        if self.batches:
            named["exposure"] = rows[..., end:]
            leaning = self._items @ named["exposure"] - self._items.sum() * prevalence
            prevalence = prevalence + leaning / self.problem.n_items
        knows = floor + (1 - floor) * ((1 - hard) * skill + hard * skill**HARD_STEPS)
        guess = (1 - knows)[..., None] * (pull * vote_shares + (1 - pull) * named["habit"])
        copied = copying * (self._followed if self.has_copiers else 0)
        if self.has_copiers:
            knows = knows + copied * (knows[..., self.source] - knows)
            guess = guess + copied[..., None] * (guess[..., self.source, :] - guess)
        return named | {
            "prevalence": prevalence,
            "confusion": GuessMatrices(knows, guess),
            "accuracy": knows + (guess @ prevalence[..., None])[..., 0],
            "copied": copied,
        }

    def belief(self) -> ClassBelief:
        named = self.named(self.rows.copy(), self.prevalence)
        return _belief(self.found.probabilities, self.found.difficulty, named)

    def parameters(self) -> dict[str, Variable]:
        named = self.named(self.rows.copy(), self.prevalence)
        own = {name: Variable(dims, named[name]) for name, dims in OWN.items() if name in named}
        return standard_parameters(named["prevalence"], named["confusion"].whole_if_small()) | own


def _belief(
    probabilities: np.ndarray, difficulty: np.ndarray, named: dict[str, Any]
) -> ClassBelief:
    return ClassBelief(
        probabilities=probabilities,
        prevalence=named["prevalence"],
        confusion=named["confusion"].whole_if_small(),
        accuracy=named["accuracy"],
        extras={"difficulty": Variable(("item",), difficulty)}
        | {name: Variable(("annotator",), named[name]) for name in ("skill", "copied")},
    )


class DecoySolver(Solver):
    """EM for the posterior mode, in the unconstrained space."""

    max_sweeps, sweeps_at_once = 500, 3
    tolerance = 1e-8
    """It has settled when a round gains less log density than this times labels ** 1.5."""

    def __init__(self, model: Decoys, problem: Problem, start: _State | None = None) -> None:
        self._model, self._longest_step = model, 2.0
        self._alone: dict[int, tuple[Design, Found]] = {}
        self.state = start or _State(model, problem, model.has_batches(problem)).from_the_votes()
        self._expect()

    @cached_property
    def belief(self) -> ClassBelief:  # type: ignore[override]
        """Made only when it is read, since most rounds' never are."""
        return self.state.belief()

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
        vars(self).pop("belief", None)
        return bool(self.log_density - before < self.tolerance * max(len(problem.label), 1) ** 1.5)

    def sweep(self, problem: Problem) -> bool:
        return self._round(problem, self._step)

    def accelerated_sweep(self, problem: Problem) -> bool:
        return self._round(problem, self._extrapolate)

    def _extrapolate(self) -> None:
        """Two steps, an extrapolation and a third. One that loses ground is undone."""
        state, path = self.state, [self.state.position]
        for _ in range(2):
            self._step()
            path.append(state.position)
        reached, (ahead, length) = self.log_density, extrapolate(path, self._longest_step)
        state.move_to(ahead)
        self._expect()
        self._step()
        self._longest_step = max(self._longest_step, 2 * length)
        if self.log_density < reached:
            state.move_to(path[2])
            self._longest_step = max(length / 2, 1)
            self._expect()

    def update_item(self, item: int, annotators: np.ndarray, labels: np.ndarray) -> None:
        state, count = self.state, len(labels)
        design, found = self._alone.get(count) or _one_item(count, state.design)
        if count <= MOST_LABELS_KEPT:
            self._alone[count] = design, found
        design.cells[:, 1], design.known[0] = labels, state.design.known[item]
        design.cells[:, 2], design.vote_shares[:] = NO_SOURCE, state.design.vote_shares
        if state.has_copiers and not set(state.source[annotators].tolist()).isdisjoint(
            annotators.tolist()
        ):
            alone = replace(state.problem, item=0 * annotators, annotator=annotators, label=labels)
            design.cells[:, 2] = echoes(alone, source_rows(alone, state.source))
        given = state.rows.take(annotators, axis=0), state.prevalence, state.chances, NO_DRAWS
        update_items(design, *given, found, state.space)
        state.found.probabilities[item] = found.probabilities[0]
        state.found.difficulty[item] = found.difficulty[0]

    def parameters(self) -> dict[str, Variable]:
        return self.state.parameters()


class _DecoyChain(Chain):
    """Draws the annotators given the items' states, and the states given the annotators."""

    def __init__(self, model: Decoys, mode: _State, rng: np.random.Generator) -> None:
        start = mode.from_the_votes(_tilt(rng, len(mode.rows)))
        self._rng, self._state = rng, _mode(model, mode.problem, start)
        self._state.update_items(rng)
        # Classes that lead level at the mode do so by symmetry, which chance must not break.
        level = leaders(mode.found.probabilities)
        self._tied = np.flatnonzero(level.sum(axis=1) > 1)
        self._level = level[self._tied]
        entries = mode.rows.size + len(mode.design.cell) // 50 + 1
        self.at_once = int(np.clip(BLOCK_ENTRIES // entries, 1, MOST_AT_ONCE))

    def advance(self) -> None:
        self._state.update_annotators(self._rng)
        self._state.update_items(self._rng)

    def record(self, stored: Mapping[str, np.ndarray], thin: int) -> ClassBelief:
        state, count = self._state, len(next(iter(stored.values())))
        rows, prevalence = (np.empty((count, *at.shape)) for at in (state.rows, state.prevalence))
        probabilities, difficulty = map(np.zeros_like, state.found[:2])
        for draw in range(count):
            for _ in range(thin):
                self.advance()
            rows[draw], prevalence[draw] = state.rows, state.prevalence
            probabilities += state.found.probabilities
            difficulty += state.found.difficulty
        named = state.named(rows, prevalence)
        for name, values in stored.items():
            values[:] = named[name]
        knows, guesses = named["confusion"].knows, named["confusion"].guesses
        means = {at: named[at].mean(0) for at in ("prevalence", "accuracy", "skill", "copied")}
        means["confusion"] = GuessMatrices(knows.mean(axis=0), guesses.mean(axis=0))
        tied = probabilities[self._tied]
        pooled = tied.mean(axis=1, where=self._level, keepdims=True)
        probabilities[self._tied] = np.where(self._level, pooled, tied)
        return _belief(probabilities / count, difficulty / count, means)

    def belief(self) -> ClassBelief:
        return self._state.belief()

    def parameters(self) -> dict[str, Variable]:
        return self._state.parameters()


def _tilt(rng: np.random.Generator, size: int) -> np.ndarray:
    """Chains go in pairs with opposite tilts. If the crowd has two schools, each then gets one."""
    seeds: Any = rng.bit_generator.seed_seq
    pair, side = divmod(sum(seeds.spawn_key), 2)
    return (-1) ** side * np.random.default_rng([seeds.entropy, pair]).normal(0, START_SPREAD, size)


def _mode(model: Decoys, problem: Problem, start: _State | None = None) -> _State:
    solver = DecoySolver(model, problem, start)
    solver.solve(problem)
    return solver.state


def _chains(model: Decoys, problem: Problem) -> Callable[[np.random.Generator], Chain]:
    return partial(_DecoyChain, model, _mode(model, problem))


KERNELS[Decoys] = Kernel(DecoySolver, _chains, predictive=predictive)
