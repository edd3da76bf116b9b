"""The link for categories with the errors that items share. It adds to the log odds of class k

shared_error[k] + (0.3 + toward_crowd) x gap[k]
+ context x log(the group's share of k, over all items') + group_effect[group, k]
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse, special

from bayescrowd.core import joint
from bayescrowd.core.joint import GROUP_SD_PRIOR, SD_MULTIPLES, Groups, JointLink, indicators
from bayescrowd.core.problem import Problem
from bayescrowd.errors import Message
from bayescrowd.kernels.truths import draw_from_logit
from bayescrowd.kinds.categories.belief import draw_classes, draw_dirichlet
from bayescrowd.kinds.categories.link import kernel
from bayescrowd.kinds.categories.link.model import HALF_TAUGHT, Regression, Values
from bayescrowd.kinds.categories.link.predictors import of_items

if TYPE_CHECKING:
    import pymc as pm

SHARED_ERROR = 0.35
"""The sd in log odds. It is from public sets, by benchmarks/rates.py."""
TOWARD_CROWD, TOWARD_CROWD_SCALE = 0.3, 0.8
CONTEXT_SCALE, GROUP_SDS = 1.0, 0.25 * SD_MULTIPLES
CHAINS, MOST_EFFECTS = 16, 3000


class ClassJointLink(JointLink):
    """A mixture of the link's regressions, one for each sd of the groups' effects.

    Parameters
    ----------
    whole
        The link's regression over every item. Only the truth of `teachers` is read.
    chances
        The link's probabilities.
    gap
        By class, the log odds that take the link's class shares to the crowd model's. The link's
        follow the votes, which overstate a rare class if the crowd is noisy. Either may be right.
    independent
        How far the link has already gone toward the crowd model, from 0 to 1.
    """

    def __init__(
        self,
        problem: Problem,
        whole: Regression,
        teachers: np.ndarray,
        chances: np.ndarray,
        gap: np.ndarray,
        independent: float,
        groups: Groups,
        coords: dict[str, Any],
        shared_error: float = SHARED_ERROR,
    ) -> None:
        self._problem, self._chances, self._groups = problem, chances, groups
        self._blank = (np.diff(problem.starts) == 0) & ~problem.is_known
        size, self._seen = problem.n_classes, np.unique(groups.codes[teachers])
        self._coords = coords | {"group": groups.names[self._seen]}
        # With none the link's terms are fixed, and a first known item must not unfix them at once.
        taught = (len(teachers) / (len(teachers) + HALF_TAUGHT)) ** 0.5
        scales = {name: taught * at for name, at in whole.scales.items() if taught}
        own, each_class = list(scales), sparse.eye_array(size)
        scales["shared_error"] = np.full(size, shared_error)
        extra = {"shared_error": sparse.kron(np.ones((problem.n_items, 1)), each_class, "csr")}
        extra["toward_crowd"] = extra["shared_error"] @ sparse.csr_array(gap[:, None])
        scales["toward_crowd"] = np.array(_toward_crowd_scale(independent))
        offset = whole.rows.offset + TOWARD_CROWD * gap
        whole = whole._replace(rows=whole.rows._replace(offset=offset))
        self._pooled = len(groups.names) > 1
        if self._pooled:
            _refuse_many(len(self._seen), size)
            before = special.softmax(whole.rows.offset, axis=1)
            apart = np.log(groups.shrunk_means(before) / before.mean(axis=0))[groups.codes]
            member = indicators(groups.codes, len(groups.names))[:, self._seen]
            extra["context"] = sparse.csr_array(apart.reshape(-1, 1))
            extra["group_effect"] = sparse.kron(member, each_class, "csr")
            scales["context"] = np.array(CONTEXT_SCALE)
            scales["group_effect"] = np.full((len(self._seen), size), GROUP_SD_PRIOR @ GROUP_SDS)
        self._whole = whole._replace(scales=scales, extra=extra)
        cells = (teachers[:, None] * size + np.arange(size)).ravel()
        self.regression = self._whole._replace(
            truth=whole.truth[teachers],
            rows=of_items(whole.rows, teachers),
            extra={name: each[cells] for name, each in extra.items()},
        )
        if len(teachers):
            fitted = kernel.with_fitted_scales(kernel.Posterior(self.regression), own)
            self.regression = fitted.regression

    def given(self, sd: Any) -> Regression:
        """The regression under one sd of the groups' effects."""
        scales = dict(self.regression.scales)
        if self._pooled:
            scales["group_effect"] = sd * np.ones_like(scales["group_effect"])
        return self.regression._replace(scales=scales)

    def build(self) -> "pm.Model":
        import pymc as pm

        coords = {dim: list(at) for dim, at in self._coords.items()}
        with pm.Model(coords=coords, model=None) as model:
            self.given(joint.group_sd(GROUP_SDS) if self._pooled else None).declare(model)
        return model

    def sample(self, count: int, rng: np.random.Generator) -> Values:
        """The sds are weighed by Laplace's approximation. Given one, the draws are exact."""
        weights = GROUP_SD_PRIOR if self._pooled else np.ones(1)
        given = [self.given(sd) for sd in GROUP_SDS[: len(weights)]]
        fitted = [kernel.Posterior(each) for each in given if len(each.truth)]
        if fitted:
            weights = special.softmax(np.log(weights) + [each.log_evidence for each in fitted])
        index = rng.choice(len(weights), count, p=weights)
        points = rng.standard_normal((count, len(kernel.joined(given[0].scales))))
        for at, share in zip(*np.unique(index, return_counts=True), strict=True):
            if fitted:
                drawn = fitted[at].draw(rng, min(CHAINS, share), -(-share // CHAINS))
                points[index == at] = np.concatenate(drawn)[:share]
            points[index == at] *= kernel.joined(given[at].scales)
        values = kernel.split(self.regression, points)
        if "weight" in values:
            values["weight"] += self.regression.weights
        return values | ({"group_sd_index": index} if self._pooled else {})

    def truths(self, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        problem, whole, values = self._problem, self._whole, self.sample(count, rng)
        if "weight" in values:
            values["weight"] -= whole.weights
        dense = {"weight": whole.rows.features, "matrix": whole.rows.spread}
        others = {name: at for name, at in whole.scales.items() if name not in dense}
        points = np.hstack([values[name].reshape(count, -1) for name in others]).T
        design = kernel.design(whole._replace(scales=others))
        groups, size = self._groups, problem.n_classes
        unseen = np.setdiff1d(np.arange(len(groups.names) * self._pooled), self._seen)
        if len(unseen):
            member = indicators(groups.codes, len(groups.names))[:, unseen]
            design = sparse.hstack(
                [design, sparse.kron(member, sparse.eye_array(size), "csr")], "csr"
            )
        # An item takes two bytes a draw, where a blank item or a group takes a float a class.
        cells = 1 + problem.n_items // 16 + size * (len(unseen) + int(self._blank.sum()))
        for block in joint.blocks(count, cells):
            drawn = points[:, block]
            if len(unseen):
                effects = rng.standard_normal((len(unseen) * size, drawn.shape[1]))
                drawn = np.vstack([drawn, effects * GROUP_SDS[values["group_sd_index"][block]]])
            pairs = [
                (at, np.moveaxis(values[name][block], 0, -1))
                for name, at in dense.items()
                if name in whole.scales
            ]
            truth = draw_from_logit(whole.rows.offset, pairs, design, drawn, rng)
            truth[problem.is_known] = problem.known[problem.is_known, None]
            yield self._with_unlabelled(truth, rng)

    def _with_unlabelled(self, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Items with no evidence follow the class shares that each draw gives their group."""
        problem, codes, blank = self._problem, self._groups.codes, self._blank
        if not blank.any():
            return truth
        usual, size = self._chances.mean(axis=0) + 1e-12, problem.n_classes
        counts = problem.kind.totals(truth[~blank], self._groups._replace(codes=codes[~blank]))
        shares = draw_dirichlet(rng, counts.sum(axis=1, keepdims=True) + 1)
        if self._pooled:
            shares = draw_dirichlet(rng, counts + size * shares)
        tilt = (shares / usual).T[:, codes[blank]]
        truth[blank] = draw_classes(self._chances[blank].T[..., None] * tilt, rng)
        return truth


def _toward_crowd_scale(independent: float) -> float:
    """In units of the gap that is left, the sd of a mixture of the prior and the crowd model."""
    variance = TOWARD_CROWD_SCALE**2 + independent * (1 - TOWARD_CROWD) ** 2
    return (variance / max(1 - independent, 0.01)) ** 0.5


def _refuse_many(groups: int, classes: int) -> None:
    if groups * classes > MOST_EFFECTS:
        raise ValueError(
            Message(
                "The known items are in {:,} groups, which with {} classes make over {:,} effects "
                "to learn. Give {by=} fewer and larger groups.",
                groups,
                classes,
                MOST_EFFECTS,
            )
        )
