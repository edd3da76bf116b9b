"""A PyMC prior on whole confusion matrices: each comes from one of several Dirichlets."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayescrowd.graphs.crowd import Tensor
from bayescrowd.graphs.graph import log_sum
from bayescrowd.kinds.categories.belief import draw_dirichlet


def matrix_mixture(
    name: str, weight: Tensor, counts: Tensor, dims: tuple[str, ...]
) -> tuple[Tensor, Tensor]:
    """Declare the matrices, with the choice of component summed out.

    `pm.Mixture` would choose a component for each row; here all of a matrix's rows share one.
    `counts` has the shape (annotator, component, true class, given class). Returns the matrices and
    each one's membership probabilities.
    """
    matrices = pm.CustomDist(
        name,
        weight,
        counts,
        logp=lambda *arguments: log_sum(_log_joint(*arguments), axis=1).sum(),
        random=_draw,
        support_point=lambda _, size, weight, counts: (counts / counts.sum(-1, keepdims=True))[
            :, 0
        ],
        signature="(m),(j,m,t,g)->(j,t,g)",
        default_transform=_RowsSumToOne(),
        class_name="DirichletMixture",
        dims=dims,
    )
    return matrices, pt.special.softmax(_log_joint(matrices, weight, counts), axis=1)


class _RowsSumToOne(pm.logprob.transforms.SimplexTransform):
    """PyMC's simplex transform, whose Jacobian is summed to match a logp that is one number."""

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return super().log_jac_det(value, *inputs).sum()


def _log_joint(matrices: Tensor, weight: Tensor, counts: Tensor) -> Tensor:
    cells = (counts - 1) * pt.log(matrices)[:, None] - pt.gammaln(counts)
    return pt.log(weight) + (cells.sum(axis=-1) + pt.gammaln(counts.sum(axis=-1))).sum(axis=-1)


def _draw(
    weight: np.ndarray, counts: np.ndarray, rng: np.random.Generator, size: object = None
) -> np.ndarray:
    component = rng.choice(len(weight), len(counts), p=weight)
    return draw_dirichlet(rng, counts[np.arange(len(counts)), component])
