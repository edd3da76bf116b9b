"""Score and simulate labels under `Decoys` without its graph.

The classes that an item was not given all act alike, so its states are summed over its cells, one
for each class that it was given, and one more for the rest. No work grows with the classes.
"""

from typing import Any, NamedTuple

import numpy as np

from bayescrowd.core.draws import Unit
from bayescrowd.core.predictive import OfDraw, Point, Predictive, Weigher
from bayescrowd.core.problem import Problem
from bayescrowd.kernels import compiled, inlined
from bayescrowd.kernels.classes import choose
from bayescrowd.kernels.runs import add_run, copy_run
from bayescrowd.kinds.categories.belief import draw_dirichlet
from bayescrowd.modelling import skill_prior
from bayescrowd.models.decoys.model import COPYING_PRIOR, HARD_STEPS, Decoys
from bayescrowd.models.decoys.sources import NO_SOURCE, SAME, echoes, source_rows
from bayescrowd.models.decoys.states import STATES

# What a label's class can be to its item.
NEITHER, TRUTH, DECOY, BOTH = range(4)


def predictive(model: Decoys, problem: Problem) -> Predictive | None:
    return DecoyPredictive(model, problem) if problem.n_classes > 1 else None


class _Sums(NamedTuple):
    given_others: np.ndarray  # annotation: one over its probability given its item's others
    evidence: np.ndarray  # item: the log probability of its labels
    cell_gain: np.ndarray  # cell: its class's posterior probability over its prior
    rest_gain: np.ndarray  # item: the same, for every class that it was not given


class DecoyPredictive(Predictive):
    """Labels that share an annotator, a class and an echo are one `answer`."""

    def __init__(self, model: Decoys, problem: Problem) -> None:
        self._model, self._problem, size = model, problem, problem.n_classes
        self._shares, source = model.units(problem)
        self._has_batches = model.has_batches(problem)
        self._source_row = row = source_rows(problem, source)
        shape = problem.n_annotators, size, 3
        answer = problem.annotator, problem.label, echoes(problem, row)
        codes = np.ravel_multi_index(answer, shape)
        answers, self._answer = np.unique(codes, return_inverse=True)
        self._answers = np.unravel_index(answers, shape)
        codes = problem.item.astype(np.int64) * size + problem.label
        cells, self._cell = np.unique(codes, return_inverse=True)
        self._cells = np.divmod(cells, size)
        self._cell_starts = self._cells[0].searchsorted(np.arange(problem.n_items + 1))
        self._count = np.diff(problem.starts)
        self._item_mean = problem.item_averager()

    @property
    def free(self) -> dict[str, tuple[str, ...]]:
        first: dict[str, tuple[str, ...]] = (
            {"exposure": ("annotator", "class")}
            if self._has_batches
            else {"prevalence": ("class",)}
        )
        by_annotator = dict.fromkeys(("skill", "copying"), ("annotator",))
        return {**first, **by_annotator, "habit": ("annotator", "given_class")}

    def coords(self) -> dict[str, Any]:
        return self._problem.coords

    def scorer(self, by: Unit) -> OfDraw:
        if by == "item":
            return lambda draw: self._sums(draw, self._class_prior(draw)).evidence
        return lambda draw: -np.log(self._sums(draw, self._class_prior(draw)).given_others)

    def weigher(self) -> Weigher:
        problem = self._problem

        def weigh(draw: Point) -> tuple[np.ndarray, np.ndarray]:
            sums = self._sums(draw, prior := self._class_prior(draw))
            chances = prior * sums.rest_gain[:, None]
            chances[self._cells] = prior[self._cells] * sums.cell_gain
            known = problem.known[problem.is_known, None]
            chances[problem.is_known] = known == np.arange(problem.n_classes)
            return chances, sums.evidence

        return weigh

    def simulator(self, seed: int) -> OfDraw:
        rng, problem, model = np.random.default_rng(seed), self._problem, self._model
        followers = np.flatnonzero(self._source_row >= 0)

        def simulate(draw: Point) -> np.ndarray:
            label = _simulate(
                problem.starts,
                problem.annotator,
                problem.known,
                self._class_prior(draw),
                self._shares,
                self._knows(draw),
                np.ascontiguousarray(draw["habit"], float),
                model.hard_share,
                model.decoy_pull,
                rng,
            )
            chance = draw["copying"][problem.annotator[followers]]
            copies = followers[rng.random(len(followers)) < chance]
            label[copies] = label[self._source_row[copies]]
            return label

        return simulate

    def prior_sampler(self, name: str, seed: int) -> OfDraw:
        rng, problem, model = np.random.default_rng(seed), self._problem, self._model
        if name == "skill":
            counts = skill_prior.by_annotator(model.skill, model.annotators, problem.annotators)
            return lambda _: rng.beta(counts[:, 0], counts[:, 1])
        if name == "copying":
            return lambda _: rng.beta(*COPYING_PRIOR, problem.n_annotators)
        habit = np.full(problem.n_annotators, model.habit)
        strength = habit if name == "habit" else model.exposure_strength(problem)
        return lambda _: draw_dirichlet(rng, strength[:, None] * self._shares)

    def _class_prior(self, draw: Point) -> np.ndarray:
        """By item and class, without regard to known items."""
        if not self._has_batches:
            shape = self._problem.n_items, self._problem.n_classes
            return np.broadcast_to(draw["prevalence"], shape)
        prior = self._item_mean @ draw["exposure"]
        prior[self._count == 0] = self._shares
        return prior

    def _knows(self, draw: Point) -> np.ndarray:
        """By hardness and annotator."""
        floor, skill = self._model.floor, draw["skill"]
        return floor + (1 - floor) * np.stack([skill, skill**HARD_STEPS])

    def _chances(self, draw: Point) -> np.ndarray:
        """Of each answer, by role, hardness and answer."""
        (who, given, echo), pull = self._answers, self._model.decoy_pull
        copies = draw["copying"][who] * (echo != NO_SOURCE)
        knows = (1 - copies) * self._knows(draw).take(who, axis=1)
        guesses = 1 - copies - knows
        rest = guesses * ((1 - pull) * draw["habit"][who, given])
        rest += copies * (echo == SAME) + 1e-300
        falls = rest + guesses * pull
        return np.stack([rest, rest + knows, falls, falls + knows])

    def _sums(self, draw: Point, prior: np.ndarray) -> _Sums:
        problem, chances, hard = self._problem, self._chances(draw), self._model.hard_share
        logs = np.log(chances)
        logs[TRUTH:] -= logs[NEITHER]
        found = _sum_states(
            problem.starts,
            self._answer,
            self._cell,
            self._cell_starts,
            self._cells[1],
            problem.known,
            prior,
            self._shares,
            np.array([1 - hard, hard]),
            logs.T.copy(),
            (1 / chances).T.copy(),
        )
        return _Sums(*found)


@compiled
def _sum_states(
    starts: np.ndarray,
    answer: np.ndarray,
    cell: np.ndarray,
    cell_starts: np.ndarray,
    cell_class: np.ndarray,
    known: np.ndarray,
    class_prior: np.ndarray,
    decoy_prior: np.ndarray,
    hardness: np.ndarray,
    log_gain: np.ndarray,
    inverse_chance: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `_Sums`. The last two arguments are by answer, hardness and role.

    `log_gain` has the log chance with no role, and what each other role adds to that.
    One over a label's probability given the others is the posterior mean of one over its chance.
    """
    given_others, cell_gain = np.empty(len(answer)), np.empty(len(cell_class))
    evidence, rest_gain = np.empty(len(known)), np.empty(len(known))
    room = len(decoy_prior) + 1
    gain, mass = np.empty((room, 2, 4)), np.empty((room, 2, 4))
    truth, decoy, row = np.empty(room), np.empty(room), np.empty(room)
    base, as_truth = np.empty(2), np.empty(room)
    for i in range(len(known)):
        first, rest = cell_starts[i], cell_starts[i + 1] - cell_starts[i]
        truth[rest] = decoy[rest] = 1.0
        for c in range(rest):
            k = cell_class[first + c]
            truth[c] = class_prior[i, k] + 1e-300 if known[i] < 0 else 1.0 * (known[i] == k)
            decoy[c] = decoy_prior[k]
            truth[rest] = max(truth[rest] - truth[c], 0.0)
            decoy[rest] = max(decoy[rest] - decoy[c], 0.0)

        # The log probability of the labels if no class had a role, and what each role adds.
        for c in range(rest + 1):
            as_truth[c] = 0.0
            copy_run(STATES, gain, c * len(STATES), 0.0, 0)
            copy_run(STATES, mass, c * len(STATES), 0.0, 0)
        for n in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            to, of = (cell[n] - first) * len(STATES), answer[n] * len(STATES)
            add_run(STATES, gain, to, log_gain, of)
        for h in range(2):
            base[h] = 0.0
            for c in range(rest):
                base[h] += gain[c, h, NEITHER]

        top = -np.inf
        for t in range(rest + 1):
            if truth[t] > 0:
                for h in range(2):
                    for d in range(rest + 1):
                        top = max(top, base[h] + _gain(gain, h, t, d))
        total = 0.0
        for t in range(rest + 1):
            if truth[t] == 0:
                continue
            for h in range(2):
                for d in range(rest + 1):
                    weight = hardness[h] * decoy[d] * np.exp(base[h] + _gain(gain, h, t, d) - top)
                    as_truth[t] += weight
                    row[d] = truth[t] * weight
                # Sums on either side of each cell, since a difference could lose all its digits.
                before = after = 0.0
                for d in range(rest + 1):
                    mass[d, h, BOTH if d == t else DECOY] += row[d]
                    mass[d, h, TRUTH if d == t else NEITHER] += before
                    mass[rest - d, h, TRUTH if rest - d == t else NEITHER] += after
                    before, after = before + row[d], after + row[rest - d]
                total += before

        evidence[i], rest_gain[i] = top + np.log(total), as_truth[rest] / total
        for c in range(rest):
            cell_gain[first + c] = as_truth[c] / total
        for n in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            mean, own, given = 0.0, np.uint64(cell[n] - first), np.uint64(answer[n])
            for h in range(2):
                for role in range(4):
                    mean += mass[own, h, role] * inverse_chance[given, h, role]
            given_others[n] = mean / total
    return given_others, evidence, cell_gain, rest_gain


@inlined
def _gain(gain: np.ndarray, hard: int, truth: int, decoy: int) -> float:
    if truth == decoy:
        return gain[truth, hard, BOTH]
    return gain[truth, hard, TRUTH] + gain[decoy, hard, DECOY]


@compiled
def _simulate(
    starts: np.ndarray,
    annotator: np.ndarray,
    known: np.ndarray,
    class_prior: np.ndarray,
    decoy_prior: np.ndarray,
    knows: np.ndarray,
    habit: np.ndarray,
    hard_share: float,
    pull: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """A fresh state for each item, and then its labels before any is copied."""
    label, size = np.empty(len(annotator), np.int32), len(decoy_prior)
    for i in range(len(known)):
        truth = choose(class_prior[i], size, rng.random()) if known[i] < 0 else known[i]
        decoy, hard = choose(decoy_prior, size, rng.random()), int(rng.random() < hard_share)
        for n in range(starts[i], starts[i + 1]):
            if rng.random() < knows[hard, annotator[n]]:
                label[n] = truth
            elif rng.random() < pull:
                label[n] = decoy
            else:
                label[n] = choose(habit[annotator[n]], size, rng.random())
    return label
