"""Build the whole PyMC graph of a categorical model from its response probabilities."""

from dataclasses import replace

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad
from pytensor.graph import ancestors, graph_replace

from bayescrowd.annotations import Problem
from bayescrowd.inference.graph import Graph, Point, Tensor, empty_model
from bayescrowd.models.categorical import CategoricalModel, Crowd, Looks
from bayescrowd.models.priors import MATRIX_DIMS
from bayescrowd.result import Belief, ClassBelief, Variable
from bayescrowd.result.belief import leaders

# Where responses depend on the item, an annotator's confusion matrix is a mean over this many.
TYPICAL_ITEMS = 32


class CategoricalGraph(Graph):
    """truth ~ Categorical(prevalence) for each item, summed out; label ~ response[truth]."""

    def __init__(self, spec: CategoricalModel, problem: Problem) -> None:
        assert problem.classes is not None
        if problem.n_classes < 2:
            raise ValueError("A graph needs at least two classes. Declare them with classes=.")
        self.model = empty_model(problem)
        with self.model:
            data = self.data(problem)
            item, annotator, label = (
                pm.Data(name, data[name], dims="annotation")
                for name in ("item_code", "annotator_code", "label_code")
            )
            known = pm.Data("known_code", data["known_code"], dims="item")[:, None]
            crowd = Crowd(item, annotator, problem.items, problem.annotators, problem.classes)
            prevalence = spec.class_prior(crowd)
            response = spec.log_response(crowd)
            looks = response if isinstance(response, Looks) else None
            table, row, confusion = _tabulate(
                _checked(spec, response, crowd) if looks is None else looks.log_response, crowd
            )
            if looks is not None:
                look_chances = looks.easy + looks.hard
                confusion = (look_chances[:, :, None] * confusion[:, None]).sum(axis=2)
            accuracy = (confusion * np.eye(crowd.n_classes)).sum(axis=-1) @ prevalence
            for name, tensor, dims in (
                ("confusion", confusion, MATRIX_DIMS),
                ("accuracy", accuracy, "annotator"),
            ):
                if name not in self.model.named_vars:
                    pm.Deterministic(name, tensor, dims=dims)
            possible = (known < 0) | pt.eq(known, np.arange(crowd.n_classes))
            if looks is None:
                log_prior = pt.log(prevalence) + pt.where(possible, 0.0, -np.inf)
            else:
                # A known class rules some looks out, and a log of 0 would have no gradient.
                log_prior = pt.log((prevalence * possible) @ look_chances + 1e-300)
            pm.CustomDist(
                "label",
                log_prior,
                table,
                row,
                item,
                logp=_log_probability,
                random=_simulate,
                signature="(i,t),(r,t,g),(n),(n)->(n)",
                dtype="int64",
                observed=label,
                dims="annotation",
            )

        own, joint = _log_joint(label, log_prior, table, row, item)
        by_item = log_sum(joint)
        self.log_likelihood = {
            "item": by_item - log_sum(log_prior),
            "annotation": by_item[item] - log_sum(joint[item] - own),
        }
        probabilities = pt.exp(joint - by_item[:, None])
        if looks is not None:
            evidence, prior = probabilities / pt.exp(log_prior), prevalence * possible
            crowd.reported["difficulty"] = (("item",), (prior * (evidence @ looks.hard.T)).sum(1))
            probabilities = prior * (evidence @ look_chances.T)
        self._extras = {
            name: (tuple(dims), self.model[name])
            for name, dims in self.model.named_vars_to_dims.items()
            if tuple(dims) in (("item",), ("annotator",)) and name not in ("accuracy", *data)
        } | crowd.reported
        self.summary = {name: tensor for name, (_, tensor) in self._extras.items()} | {
            "probabilities": probabilities,
            "prevalence": pt.as_tensor(prevalence),
            "confusion": confusion,
            "accuracy": accuracy,
        }

    def data(self, problem: Problem) -> dict[str, np.ndarray]:
        return {
            "item_code": problem.item,
            "annotator_code": problem.annotator,
            "label_code": problem.label,
            "known_code": problem.known,
        }

    def read_belief(self, summary: Point) -> Belief:
        return ClassBelief(
            probabilities=summary["probabilities"],
            prevalence=summary["prevalence"],
            confusion=summary["confusion"],
            accuracy=summary["accuracy"],
            extras={
                name: Variable(dims, summary[name]) for name, (dims, _) in self._extras.items()
            },
        )

    def start(self, problem: Problem) -> np.ndarray:
        """Fit the parameters as if every clear majority were known to be right."""
        top = leaders(problem.votes())
        majority = np.where(top.sum(axis=1) == 1, top.argmax(axis=1), -1)
        self.load(replace(problem, known=np.where(problem.is_known, problem.known, majority)))
        position, _ = self.climb(self.position({}), steps=100)
        self.load(problem)
        return position

    def update_item(
        self, belief: Belief, item: int, annotators: np.ndarray, labels: np.ndarray
    ) -> None:
        assert isinstance(belief, ClassBelief)
        assert belief.confusion is not None
        weights = belief.probabilities[item] * belief.confusion[annotators[-1], :, labels[-1]]
        belief.probabilities[item] = weights / weights.sum()


def log_sum(logs: Tensor, axis: int = -1) -> Tensor:
    """log(sum(exp(logs))), safe from underflow whichever rewrites PyTensor applies."""
    top = disconnected_grad(logs.max(axis=axis, keepdims=True))
    return (top + pt.log(pt.exp(logs - top).sum(axis=axis, keepdims=True))).squeeze(axis)


def _checked(spec: CategoricalModel, response: Tensor, crowd: Crowd) -> Tensor:
    if response is None or pt.as_tensor(response).ndim not in (2, 3):
        raise ValueError(
            f"{spec.name}.log_response must return log probabilities of the shape "
            "(annotation, true class, given class). Index your variables with crowd.annotator."
        )
    size = crowd.n_classes
    return pt.broadcast_to(response, (crowd.annotator.shape[0], size, size))


def _tabulate(response: Tensor, crowd: Crowd) -> tuple[Tensor, Tensor, Tensor]:
    """A table of log responses, each annotation's row in it, and the confusion matrices."""
    everyone = pt.arange(len(crowd.annotators), dtype=crowd.annotator.dtype)

    def asked(changes: dict[Tensor, Tensor]) -> Tensor:
        return graph_replace(response, changes, strict=False)

    if crowd.item not in set(ancestors([response])):
        table = asked({crowd.annotator: everyone})
        return table, crowd.annotator, pt.exp(table)
    count = min(len(crowd.items), TYPICAL_ITEMS)
    typical = np.linspace(0, len(crowd.items) - 1, count).astype(crowd.item.dtype)
    pairs = {
        crowd.annotator: pt.repeat(everyone, count),
        crowd.item: pt.as_tensor(np.tile(typical, len(crowd.annotators))),
    }
    shape = (len(crowd.annotators), count, -1, crowd.n_classes)
    confusion = pt.exp(asked(pairs)).reshape(shape).mean(axis=1)
    return response, pt.arange(crowd.item.shape[0]), confusion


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
    item: np.ndarray,
    rng: np.random.Generator,
    size: object = None,
) -> np.ndarray:
    """Draw a fresh true class for each item, and then its labels."""

    def choose(logs: np.ndarray) -> np.ndarray:
        return (logs + rng.gumbel(size=logs.shape)).argmax(axis=-1)

    return choose(table[row, choose(log_prior)[item]])
