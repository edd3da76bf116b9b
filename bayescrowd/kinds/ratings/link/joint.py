"""The link for ratings with effects by group. In units of the shared error, a location gains

context x (the group's mean centre, less all items') + group_effect[group]
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from bayescrowd.core import joint
from bayescrowd.core.joint import (
    GROUP_SD_PRIOR,
    SD_MULTIPLES,
    Groups,
    JointLink,
    Values,
    indicators,
)
from bayescrowd.core.problem import Problem
from bayescrowd.kinds.ratings import student
from bayescrowd.kinds.ratings.link import kernel
from bayescrowd.kinds.ratings.link.model import PRECISION_SHAPE, Regression, Rows
from bayescrowd.kinds.ratings.student import TAILS

if TYPE_CHECKING:
    import pymc as pm

CONTEXT_SCALE = 0.5
CHAINS, WARM_UP, THIN = 16, 100, 3


class RatingJointLink(JointLink):
    """The error that all items share is the link's own `shift`.

    Parameters
    ----------
    regression, teachers
        The link's regression, and which items are in it.
    rows
        Of every item.
    shift
        The prior scale of the error on a whole task, and so the median sd of that on one group.
    """

    def __init__(
        self,
        problem: Problem,
        regression: Regression,
        teachers: np.ndarray,
        rows: Rows,
        groups: Groups,
        shift: float,
    ) -> None:
        self._problem, self._regression, self._teachers = problem, regression, teachers
        self._rows, self._groups, self._unit = rows, groups, rows.terms[0, 0]
        self._seen, self._member = np.unique(groups.codes[teachers], return_inverse=True)
        self._pooled, self.sds = len(groups.names) > 1, shift * SD_MULTIPLES
        apart = groups.shrunk_means((rows.centre - rows.centre.mean())[:, None])
        self._terms = np.hstack([rows.terms, apart[groups.codes]])

    def build(self) -> "pm.Model":
        import pymc as pm

        items, groups = self._problem.items[self._teachers], self._groups.names[self._seen]
        with pm.Model(
            coords={"known_item": list(items), "group": list(groups)}, model=None
        ) as model:
            added: Any = 0
            if self._pooled:
                effect = pm.Normal("group_effect", 0, joint.group_sd(self.sds), dims="group")
                added = pm.Normal("context", 0, CONTEXT_SCALE) * self._terms[self._teachers, -1]
                added += self._unit * effect[self._member]
            self._regression.declare(added)
        return model

    def sample(self, count: int, rng: np.random.Generator) -> Values:
        steps = self._gibbs(rng)
        kept = [next(steps) for _ in range(WARM_UP + THIN * -(-count // CHAINS))][WARM_UP::THIN]
        weights, precision, index, effects = (
            np.concatenate(each)[:count] for each in zip(*kept, strict=True)
        )
        values = dict(zip(self._regression.names, weights.T[:-1], strict=True)) | {
            "precision": precision
        }
        pooling = {"context": weights[:, -1], "group_sd_index": index, "group_effect": effects}
        return values | (pooling if self._pooled else {})

    def _gibbs(self, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
        """Each Student t is a Normal under a Gamma weight. The arrays begin with a chain axis.

        The groups' effects are integrated out while their sd and the weights are drawn.
        """
        regression, unit, side = self._regression, self._unit, self._regression.censored
        terms, width = self._terms[self._teachers] / unit, regression.rows.width / unit
        target = (regression.truth.clip(*regression.ends) - regression.rows.centre) / unit
        scales, tails = np.append(regression.scales, CONTEXT_SCALE), regression.line_tails
        member, sds = indicators(self._member, len(self._seen)), self.sds * self._pooled
        by_term = [member * column[:, None] for column in terms.T]
        weights, effects = np.zeros((CHAINS, len(scales))), np.zeros((CHAINS, len(self._seen)))
        precision = np.full(CHAINS, regression.error**-2)
        if len(target):
            start = kernel.approximate(regression)
            weights[:, :-1], precision[:] = start.mean, start.shape / start.rate
        while True:
            location = weights @ terms.T + effects[:, self._member]
            sharpness = np.sqrt(precision)[:, None] / width
            gap = (target - location) * sharpness
            beyond = student.below(-(side * gap)[:, side != 0])
            beyond = np.maximum(beyond * rng.random(beyond.shape), 1e-14)
            gap[:, side != 0] = -side[side != 0] * student.quantile(beyond)
            latent = location + gap / sharpness

            weight = rng.chisquare(TAILS + 1, gap.shape) / (TAILS + gap**2)
            squares = (weight * gap**2).sum(axis=1) / precision
            rate = PRECISION_SHAPE * regression.error**2 + squares / 2
            precision = rng.gamma(PRECISION_SHAPE + len(target) / 2, 1 / rate)
            weight *= precision[:, None] / width**2
            prior = np.ones_like(weights)
            prior[:, :2] = rng.chisquare(tails + 1, (CHAINS, 2))
            prior[:, :2] /= tails + (weights / scales)[:, :2] ** 2

            total, pull = weight @ member, (weight * latent) @ member
            sums = np.stack([weight @ each for each in by_term], axis=-1)
            left = pull - np.matvec(sums, weights)
            variances = sds[:, None, None] ** 2 / (1 + sds[:, None, None] ** 2 * total)
            logs = (variances * left**2 + np.log1p(-variances * total)).sum(axis=-1).T / 2
            index = (np.log(GROUP_SD_PRIOR) + logs + rng.gumbel(size=logs.shape)).argmax(axis=1)
            variance = variances[index, np.arange(CHAINS)]

            information = (terms.T * weight[:, None]) @ terms - (sums.mT * variance[:, None]) @ sums
            information += (prior / scales**2)[:, None] * np.eye(len(scales))
            right = (weight * latent) @ terms - np.vecmat(variance * pull, sums)
            right += np.matvec(np.linalg.cholesky(information), rng.standard_normal(right.shape))
            weights = np.linalg.solve(information, right[..., None])[..., 0]
            effects = rng.normal(variance * (pull - np.matvec(sums, weights)), np.sqrt(variance))
            yield weights, precision, index, effects

    def truths(self, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        problem, rows, values = self._problem, self._rows, self.sample(count, rng)
        names = *self._regression.names, "context"
        weights = np.array([values.get(name, np.zeros(count)) for name in names])
        for block in joint.blocks(count, problem.n_items):
            truth = rows.centre[:, None] + self._terms @ weights[:, block]
            if self._pooled:
                effects = rng.standard_normal((len(self._groups.names), truth.shape[1]))
                effects *= self.sds[values["group_sd_index"][block]]
                effects[self._seen] = values["group_effect"][block].T
                truth += self._unit * effects[self._groups.codes]
            scale = rows.width[:, None] / np.sqrt(values["precision"][block])
            truth += scale * student.draw(TAILS, truth.shape, rng)
            truth = truth.clip(*self._regression.ends)
            truth[problem.is_known] = problem.known[problem.is_known, None]
            yield truth
