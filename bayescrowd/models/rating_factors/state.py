"""The arrays that the kernel works on.

A rating is the dot product of an item's vector (1, percept, factor scores) and an annotator's
(bias, slope, loadings), plus noise. Ratings, percepts and exposures are measured from the pivot.
Only a batch's mean exposure bears on the ratings, so that is all that the kernel holds.
"""

from typing import NamedTuple, Self

import numpy as np

from bayescrowd.core.peers import checkable
from bayescrowd.core.problem import Problem
from bayescrowd.models.rating_factors.model import (
    FACTORS,
    RatingFactors,
    batches,
)

SIZE = 2 + FACTORS


class Data(NamedTuple):
    """The ratings by item, and the resolved priors. A cell is one batch's ratings of one item."""

    starts: np.ndarray  # item + 1, into the next three
    annotator: np.ndarray
    rating: np.ndarray
    cell: np.ndarray
    cell_starts: np.ndarray  # batch + 1, into the next two
    cell_item: np.ndarray
    cell_share: np.ndarray  # of the item's ratings
    batch: np.ndarray  # annotator
    members: np.ndarray  # batch: its annotators, which is its exposure's prior precision
    workload: np.ndarray  # annotator
    isolated: np.ndarray  # the annotators whose items have no other's rating and no known truth
    known: np.ndarray  # item: its truth in standard units, or NaN
    known_items: np.ndarray
    centre: float  # the prior mean of an exposure, which is minus the pivot
    prior_precision: np.ndarray  # SIZE: of an annotator's vector
    log_roles: np.ndarray  # annotator x 3
    lean: np.ndarray  # annotator: the prior mean of their bias, which is taken off their ratings
    precision_shape: np.ndarray  # annotator
    precision_rate: np.ndarray  # annotator
    tails: float

    @classmethod
    def of(cls, model: RatingFactors, problem: Problem) -> Self:
        units, batch, items = model.units(problem), batches(problem), max(problem.n_items, 1)
        members, within = np.bincount(batch).astype(float), model.within_sd(problem)
        pairs = batch[problem.annotator] * items + problem.item
        cells, cell, count = np.unique(pairs, return_inverse=True, return_counts=True)
        bias_sd, slope_sd, loading_sd = model.response_sds(within, model.between_sd(problem))
        checked = np.bincount(problem.annotator[checkable(problem)], minlength=len(batch))
        is_alone = (problem.workloads > 0) & (checked == 0) & (members[batch] == 1)
        lean, _, roles = model.own_priors(problem.annotators)
        shape, rate = model.precision_prior(problem)
        return cls(
            starts=problem.starts.copy(),
            annotator=problem.annotator.astype(np.uint32),
            rating=units.to_standard(problem.label)
            - units.pivot
            - within * lean[problem.annotator],
            cell=cell.astype(np.uint32),
            cell_starts=np.searchsorted(cells // items, np.arange(len(members) + 1)),
            cell_item=(cells % items).astype(np.uint32),
            cell_share=count / np.diff(problem.starts)[cells % items],
            batch=batch,
            members=members,
            workload=problem.workloads,
            isolated=np.flatnonzero(is_alone),
            known=units.to_standard(problem.known),
            known_items=np.flatnonzero(problem.is_known),
            centre=-float(units.pivot),
            prior_precision=np.array([bias_sd, slope_sd, *[loading_sd] * FACTORS]) ** -2,
            log_roles=np.log(roles),
            lean=within * lean,
            precision_shape=shape,
            precision_rate=rate,
            tails=float(model.tails),
        )


class State(NamedTuple):
    """A draw, or the moments of the variational factors. Sweeps change it in place."""

    item: np.ndarray  # item x SIZE x SIZE: second moments, so that row 0 is the mean
    percept: np.ndarray  # item x 2: its mean and variance given the rest, but not its known truth
    item_precision: np.ndarray  # item
    expected: np.ndarray  # item x 2: the mean and variance of its annotators' mean exposure
    weight: np.ndarray  # annotation: the Gamma variable that makes Normal noise a Student t
    response: np.ndarray  # annotator x SIZE
    response_square: np.ndarray  # annotator x SIZE x SIZE
    role: np.ndarray  # annotator x 3: probabilities
    role_response: np.ndarray  # annotator x SIZE: the mean of the role's slope times response
    entropy: np.ndarray  # annotator: of their role and response, needed only by the bound
    precision: np.ndarray  # annotator
    exposure: np.ndarray  # batch x 2: mean and variance
    percept_precision: np.ndarray  # 1
    line: np.ndarray  # the shift, stretch and leftover that known items teach
    room: np.ndarray  # 3 x SIZE x SIZE: to work in, so that the sweeps need make no array

    @classmethod
    def blank(cls, data: Data) -> Self:
        items, people = len(data.known), len(data.batch)
        return cls(
            item=np.zeros((items, SIZE, SIZE)),
            percept=np.zeros((items, 2)),
            item_precision=np.ones(items),
            expected=np.tile([data.centre, 0.0], (items, 1)),
            weight=np.ones(len(data.rating)),
            response=np.zeros((people, SIZE)),
            response_square=np.zeros((people, SIZE, SIZE)),
            role=np.zeros((people, 3)),
            role_response=np.zeros((people, SIZE)),
            entropy=np.zeros(people),
            precision=data.precision_shape / data.precision_rate,
            exposure=np.tile([data.centre, 0.0], (len(data.members), 1)),
            percept_precision=np.ones(1),
            # So much is left over that the known items do not pull until the line is fitted.
            line=np.array([0.0, 1.0, 1e6]),
            room=np.empty((3, SIZE, SIZE)),
        )
