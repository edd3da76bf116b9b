"""Build the whole PyMC graph of a categorical model from its response probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayescrowd.core.draws import Unit
from bayescrowd.core.predictive import Point
from bayescrowd.core.problem import Problem
from bayescrowd.core.side_data import AnySideData
from bayescrowd.graphs.crowd import Tensor
from bayescrowd.graphs.graph import choose, log_sum
from bayescrowd.kinds.categories.class_graph import ClassGraph
from bayescrowd.kinds.categories.looks import Looks

_RESPONSE_SHAPE = (
    "log_response must return log probabilities of the shape (annotation, true class, given "
    "class). Index your variables with crowd.annotator or crowd.item."
)
_PRIOR_SHAPE = "class_prior must return probabilities of the shape (class,) or (item, class)."


class CategoricalGraph(ClassGraph):
    """truth ~ Categorical(class prior) for each item, summed out; label ~ response[truth]."""

    def __init__(self, spec: Any, problem: Problem) -> None:
        super().__init__(problem)
        crowd, label, size = self.crowd, self.label, problem.n_classes
        with self.model:
            self.class_prior = _as_tensor(spec.class_prior(crowd), (1, 2), spec, _PRIOR_SHAPE)
            response = spec.log_response(crowd)
            looks = response if isinstance(response, Looks) else None
            if looks is None:
                response = _as_tensor(response, (2, 3), spec, _RESPONSE_SHAPE)
                returned = response
                response = pt.broadcast_to(response, (crowd.annotator.shape[0], size, size))
                look_chances = pt.eye(size)
            else:
                response = returned = looks.log_response
                look_chances = pt.as_tensor(looks.easy + looks.hard)
            self.declared = [self.class_prior, response, look_chances]

            # Where only the annotator matters, one row each is far less work than one a label.
            if crowd.sources(response) <= {"annotator"}:
                table, row = crowd.by_annotator(response), crowd.annotator
                confusion = pt.exp(table)
            else:
                table, row = response, pt.arange(crowd.item.shape[0])
                confusion = crowd.by_annotator(pt.exp(response))
            if not isinstance(problem.side, AnySideData):
                self._require_probabilities(spec.name, returned, look_chances)

            prior = self.class_prior * self.is_possible
            if looks is None:
                log_prior = self.log_prior()
            else:
                log_prior = pt.log(prior @ look_chances + 1e-300)
                confusion = (look_chances[:, :, None] * confusion[:, None]).sum(axis=2)
            extras = self.own_columns()
            extras.pop("accuracy", None)
            standard = self.name_standard_terms(confusion)
            pm.CustomDist(
                "label",
                log_prior,
                table,
                row,
                crowd.item,
                logp=_log_probability,
                random=_simulate,
                signature="(i,t),(r,t,g),(n),(n)->(n)",
                dtype="int64",
                observed=label,
                dims="annotation",
            )

        own, joint = _log_joint(label, log_prior, table, row, crowd.item)
        by_item, without_own = log_sum(joint), joint[crowd.item] - own
        self.log_likelihood = {
            "item": by_item - log_sum(log_prior),
            "annotation": by_item[crowd.item] - log_sum(without_own),
        }
        self._given_others = {"log_prior": without_own, "table": table, "row": row}
        probabilities = pt.exp(joint - by_item[:, None])
        if looks is not None:
            evidence = probabilities / pt.exp(log_prior)
            extras["difficulty"] = (("item",), (prior * (evidence @ looks.hard.T)).sum(1))
            probabilities = prior * (evidence @ look_chances.T)
        self.sum_up(probabilities, standard, **extras)

    def _require_probabilities(self, name: str, response: Tensor, look_chances: Tensor) -> None:
        """Try the hooks away from the initial point, where logits can pass for probabilities."""
        free, crowd = set(self.model.free_RVs), self.crowd
        draw = pm.initial_point.make_initial_point_fn(
            model=self.model, jitter_rvs=free, return_transformed=False
        )(0)
        tensors = {"sums": pt.exp(response).sum(axis=-1), "looks": look_chances, "item": crowd.item}
        try:
            with np.errstate(all="ignore"):
                found = self.evaluator(tensors | {"prior": self.class_prior})(draw)
        except (ValueError, IndexError, AssertionError) as error:
            raise ValueError(
                f"The shapes in {name} do not fit together ({str(error).splitlines()[0]}). "
                f"{_RESPONSE_SHAPE} {_PRIOR_SHAPE}"
            ) from error
        prior, size = found["prior"], crowd.n_classes
        *rows, states = found["sums"].shape
        # One row an item or an annotator can match the number of annotations by chance.
        is_indexed = crowd.sources(response) and rows == [len(found["item"])]
        if states not in (1, found["looks"].shape[1]) or not (rows in ([], [1]) or is_indexed):
            raise ValueError(f"{name}.{_RESPONSE_SHAPE}")
        if prior.shape not in ((size,), (1, size), (len(crowd.items), size)):
            raise ValueError(f"{name}.{_PRIOR_SHAPE} It has the shape {prior.shape}.")
        if (prior < 0).any() or _differs_from_one(prior.sum(axis=-1)):
            raise ValueError(
                f"{name}.class_prior must return probabilities, but they are negative or do not "
                "sum to 1 over the classes. If they are logits, use pm.math.softmax(x, axis=-1)."
            )
        if _differs_from_one(found["sums"]):
            raise ValueError(
                f"{name}.log_response must return log probabilities, but their exponentials do not "
                "sum to 1 over the given class, which is the last axis. If they are logits, use "
                "pm.math.log_softmax(x, axis=-1); if they are probabilities, pm.math.log(x)."
            )
        if _differs_from_one(found["looks"].sum(axis=-1)):
            raise ValueError(f"In the Looks of {name}, easy + hard must sum to 1 for each class.")

    def replicator(self, by: Unit, seed: int) -> Callable[[Point], np.ndarray]:
        if by == "item":
            return self.simulator(seed)
        evaluate, rng = self.evaluator(self._given_others), np.random.default_rng(seed)
        return lambda draw: _simulate(**evaluate(draw), item=slice(None), rng=rng)


def _as_tensor(returned: Any, ndims: tuple[int, ...], spec: Any, advice: str) -> Tensor:
    if returned is None or pt.as_tensor(returned).ndim not in ndims:
        raise ValueError(f"{spec.name}.{advice}")
    return pt.as_tensor(returned)


def _differs_from_one(sums: np.ndarray) -> bool:
    return bool((np.abs(sums - 1) > 1e-4).any())


def _log_joint(
    label: Tensor, log_prior: Tensor, table: Tensor, row: Tensor, item: Tensor
) -> tuple[Tensor, Tensor]:
    """By true class: the log probability of each label, and of each item with its labels."""
    by_given_class = table.transpose(0, 2, 1).reshape((-1, table.shape[1]))
    own = by_given_class[row * table.shape[2] + label]
    return own, log_prior[item].inc(own)


def _log_probability(label: Tensor, *parameters: Tensor) -> Tensor:
    """One value an item, since an item's labels share its true class."""
    return log_sum(_log_joint(label, *parameters)[1])


def _simulate(
    log_prior: np.ndarray,
    table: np.ndarray,
    row: np.ndarray,
    item: np.ndarray | slice,
    rng: np.random.Generator,
    size: object = None,
) -> np.ndarray:
    """Draw a fresh true class for each item, and then its labels."""
    return choose(table[row, choose(log_prior, rng)[item]], rng)
