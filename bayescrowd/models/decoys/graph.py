"""Sum each item's class, decoy and hardness out of the graph, in time linear in the classes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad

from bayescrowd.core.draws import Unit
from bayescrowd.core.predictive import Point
from bayescrowd.core.problem import Problem
from bayescrowd.graphs.crowd import Tensor
from bayescrowd.graphs.graph import choose, log_sum
from bayescrowd.kinds.categories.class_graph import ClassGraph
from bayescrowd.models.decoys.model import Decoys, Routes

# What a class can be to an item. Arrays of gains have the axes (item, class, role, hardness).
TRUTH, DECOY, BOTH = range(3)


class DecoyGraph(ClassGraph):
    """A label's probability depends only on whether it is its item's truth, decoy, or both."""

    def __init__(self, spec: Decoys, problem: Problem) -> None:
        super().__init__(problem)
        self._pull, self._hardness = (
            spec.decoy_pull,
            np.array([1 - spec.hard_share, spec.hard_share]),
        )
        item, annotator, size = self.crowd.item, self.crowd.annotator, problem.n_classes
        with self.model:
            self.class_prior = spec.class_prior(self.crowd)
            routes = spec.routes(self.crowd)
            self.declared = [self.class_prior, routes.knows, routes.habit]
            log_prior = self.log_prior()
            copied, confusion = self._on_any_item(routes)
            standard = self.name_standard_terms(confusion)
            given = (routes.knows, routes.habit, routes.copying, routes.source_row, annotator)
            pm.CustomDist(
                "label",
                pt.broadcast_to(log_prior, (problem.n_items, size)),
                routes.decoy_prior,
                item,
                *given,
                logp=self._log_probability,
                random=self._simulate,
                signature="(i,k),(k),(n),(h,j),(j,k),(j),(n),(n)->(n)",
                dtype="int64",
                observed=self.label,
                dims="annotation",
            )

        own_base, own_gain = self._log_response(self.label, *given)
        base, gain = _by_item(self.label, item, own_base, own_gain, log_prior.shape)
        joint = self._log_joint(log_prior, routes.decoy_prior, base, gain)
        is_given = pt.eq(self.label[:, None], np.arange(size))[:, :, None, None]
        others_gain = gain[item] - is_given * own_gain[:, None]
        without_own = self._log_joint(
            log_prior[item], routes.decoy_prior, base[item] - own_base, others_gain
        )
        by_item = _total(joint)
        self.log_likelihood = {
            "item": by_item - log_sum(log_prior),
            "annotation": by_item[item] - _total(without_own),
        }
        self._given_others = dict(
            enumerate((without_own, others_gain, routes.decoy_prior, self.label, *given))
        )
        states = pt.exp(joint - by_item[:, None, None])
        self.sum_up(
            states.sum(axis=2),
            standard,
            difficulty=(("item",), states[:, :, 1].sum(axis=1)),
            skill=(("annotator",), self.model["skill"]),
            copied=(("annotator",), copied),
        )

    def _on_any_item(self, routes: Routes) -> tuple[Tensor, Tensor]:
        """By annotator: the share of their labels that are copies, and P(given | true)."""
        who, size = self.crowd.annotator, len(self.crowd.annotators)
        knows = (self._hardness @ routes.knows)[:, None, None]
        guess = self._pull * routes.decoy_prior + (1 - self._pull) * routes.habit
        own = knows * np.eye(self.crowd.n_classes) + (1 - knows) * guess[:, None]
        followed, labels = (pt.zeros(size)[who].inc(each) for each in (routes.source_row >= 0, 1))
        copied = routes.copying * followed / pt.maximum(labels, 1)
        source = pt.concatenate([routes.source, np.full(size, -1)])[:size]
        return copied, own + copied[:, None, None] * (own[source] - own)

    def _log_response(
        self,
        label: Tensor,
        knows: Tensor,
        habit: Tensor,
        copying: Tensor,
        source_row: Tensor,
        annotator: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """By label and hardness: its log probability with no role, and what each role adds."""
        copies = (copying[annotator] * (source_row >= 0))[:, None]
        by_knowing = (1 - copies) * knows.T[annotator]
        guesses = (1 - copies) * (1 - knows.T[annotator])
        by_habit = habit.ravel()[annotator * habit.shape[1] + label][:, None]
        rest = guesses * (1 - self._pull) * by_habit + 1e-300
        rest += copies * pt.eq(label[source_row], label)[:, None]
        roles = pt.stack([by_knowing, guesses * self._pull, by_knowing + guesses * self._pull], 1)
        return pt.log(rest), pt.log(rest[:, None] + roles) - pt.log(rest)[:, None]

    def _log_joint(self, log_prior: Tensor, decoy: Tensor, base: Tensor, gain: Tensor) -> Tensor:
        """By item, true class and hardness, with the decoy summed out."""
        log_decoy = pt.log(decoy)[:, None]
        apart = gain[:, :, TRUTH] + _log_sum_of_others(log_decoy + gain[:, :, DECOY])
        either = log_sum(pt.stack([apart, log_decoy + gain[:, :, BOTH]]), axis=0)
        return log_prior[:, :, None] + np.log(self._hardness) + base[:, None] + either

    def _log_probability(
        self, label: Tensor, log_prior: Tensor, decoy: Tensor, item: Tensor, *given: Tensor
    ) -> Tensor:
        """One value an item, since an item's labels share its state."""
        by_item = _by_item(label, item, *self._log_response(label, *given), log_prior.shape)
        return _total(self._log_joint(log_prior, decoy, *by_item))

    def _simulate(
        self,
        log_prior: np.ndarray,
        decoy_prior: np.ndarray,
        item: np.ndarray,
        *given: np.ndarray,
        rng: np.random.Generator,
        size: object = None,
    ) -> np.ndarray:
        """Draw a fresh state for each item, and then its labels."""
        truth = choose(log_prior, rng)
        decoy = choose(np.broadcast_to(np.log(decoy_prior), log_prior.shape), rng)
        hard = (rng.random(len(truth)) < self._hardness[1]).astype(int)
        return self._labels((truth[item], decoy[item], hard[item]), None, rng, *given)

    def _labels(
        self,
        state: tuple[np.ndarray, ...],
        observed: np.ndarray | None,
        rng: np.random.Generator,
        *given: np.ndarray,
    ) -> np.ndarray:
        """Copies are of the `observed` labels, or with none, of the new ones."""
        (truth, decoy, hard), (knows, habit, copying, source_row, annotator) = state, given
        to_know, to_fall, to_copy = rng.random((3, len(truth)))
        by_habit = choose(np.log(habit + 1e-300)[annotator], rng)
        guess = np.where(to_fall < self._pull, decoy, by_habit)
        label = np.where(to_know < knows[hard, annotator], truth, guess)
        copies = (source_row >= 0) & (to_copy < copying[annotator])
        return np.where(copies, (label if observed is None else observed)[source_row], label)

    def replicator(self, by: Unit, seed: int) -> Callable[[Point], np.ndarray]:
        if by == "item":
            return self.simulator(seed)
        named: dict[Any, Tensor] = self._given_others
        evaluate, rng = self.evaluator(named), np.random.default_rng(seed)

        def replicate(draw: Point) -> np.ndarray:
            joint, gain, decoy_prior, observed, *given = evaluate(draw).values()
            truth, hard = np.divmod(choose(joint.reshape(-1, 2 * len(decoy_prior)), rng), 2)
            rows = np.arange(len(truth))
            gain = gain[rows, :, :, hard]
            logs = gain[:, :, DECOY] + gain[rows, truth, TRUTH, None]
            logs[rows, truth] = gain[rows, truth, BOTH]
            decoy = choose(np.log(decoy_prior) + logs, rng)
            return self._labels((truth, decoy, hard), observed, rng, *given)

        return replicate


def _by_item(
    label: Tensor, item: Tensor, base: Tensor, gain: Tensor, shape: Tensor
) -> tuple[Tensor, Tensor]:
    """Add up the labels' terms. A gain counts only for the class that was given."""
    items, size = shape[0], shape[1]
    gains = pt.zeros((items * size, 3, 2))[item * size + label].inc(gain)
    return pt.zeros((items, 2))[item].inc(base), gains.reshape((items, size, 3, 2))


def _total(joint: Tensor) -> Tensor:
    return log_sum(joint.reshape((joint.shape[0], 2 * joint.shape[1])))


def _log_sum_of_others(logs: Tensor) -> Tensor:
    """Along axis 1. Taking the largest term from the total would lose the rest to rounding."""
    top = disconnected_grad(logs.max(axis=1, keepdims=True))
    is_top = pt.eq(pt.arange(logs.shape[1])[:, None], logs.argmax(axis=1, keepdims=True))
    scaled = pt.exp(logs - top)
    without_lesser = top + pt.log(pt.where(is_top, 1, scaled.sum(axis=1, keepdims=True) - scaled))
    without_top = log_sum(pt.where(is_top, -np.inf, logs), axis=1)[:, None]
    return pt.where(is_top, without_top, without_lesser)
