"""The point fit of a hierarchical graph, whose joint mode would be degenerate.

The hyperparameters are estimated with every other variable integrated out, by a variational bound
in which those have independent Normal posteriors. Counting their volume keeps a pooling scale from
running to 0 or to infinity, however the model is parameterised.
"""

from typing import NamedTuple

import numpy as np
from pytensor.graph import ancestors
from scipy import sparse
from scipy.linalg import hadamard

from bayescrowd.core.problem import Problem
from bayescrowd.graphs.crowd import Tensor
from bayescrowd.graphs.graph import Graph
from bayescrowd.inference.graph_solver import GraphSolver

# The bound's expectation is a mean over this many fixed points, so the fit has no randomness.
POINTS = 16
# A scale's posterior is skewed. Adding half the scale's log to its log density moves the mode to
# the posterior mean: exactly for a log-normal, and nearer for a heavier tail.
TILT = 0.5


class _Layout(NamedTuple):
    """The directions in which the fit moves. A simplex has one for each entry's log weight."""

    to_position: sparse.csr_array  # coordinate x direction
    simplexes: sparse.csr_array  # simplex x direction
    is_spread: np.ndarray  # direction: false for a hyperparameter
    is_scale: np.ndarray  # direction
    is_scalar: np.ndarray  # direction


class VariationalSolver(GraphSolver):
    """`position` holds the hyperparameters, and the centres of the other variables."""

    warm_up_sweeps = 1

    def __init__(self, graph: Graph, problem: Problem) -> None:
        self._layout = layout = _layout(graph)
        self._design = _design(layout)
        self._sd = np.where(layout.is_scale, 0.3, 0.1)
        super().__init__(graph, problem)

    def _climb(self) -> bool:
        found = self.maximise(self._bound, np.zeros(2 * len(self._sd)))
        shift, widening = found.x.reshape(2, -1)
        self.position = self.position + self._layout.to_position @ (self._sd * shift)
        self._sd = self._sd * np.exp(widening / 2)
        return bool(np.abs(found.x).max() < 0.1 or np.abs(found.jac).max() < 0.02)

    def _bound(self, step: np.ndarray) -> tuple[float, np.ndarray]:
        """Steps are measured in the present sds, which spares L-BFGS most ill conditioning."""
        to_position, simplexes, is_spread, is_scale, _ = self._layout
        shift, widening = step.reshape(2, -1)
        shift, sd = self._sd * shift, self._sd * np.exp(widening / 2)
        points = self.position + (to_position @ (shift + sd * self._design).T).T
        densities, gradients = zip(*map(self.graph.space.log_density, points), strict=True)
        slopes = np.array(gradients) @ to_position
        # Scaling all of a simplex's weights changes nothing, so that direction has no volume.
        unseen = simplexes @ sd**-2
        entropy = np.log(sd) @ is_spread + np.log(unseen).sum() / 2
        by_entropy = is_spread - (1 / unseen) @ simplexes / sd**2
        by_shift = self._sd * (slopes.mean(axis=0) + TILT * is_scale)
        by_widening = (by_entropy + sd * (slopes * self._design).mean(axis=0)) / 2
        return np.mean(densities) + entropy + TILT * shift @ is_scale, np.append(
            by_shift, by_widening
        )


def _layout(graph: Graph) -> _Layout:
    maps, simplexes, marks = [], [], []
    for variable, shape in graph.space.shapes.items():
        transform = getattr(graph.model.rvs_to_transforms[variable], "name", None)
        size = int(np.prod(shape))
        is_scale = size == 1 and transform in ("log", "interval")
        is_spread = not (is_scale or _is_hyperparameter(graph, variable))
        rows, width = (size // shape[-1], shape[-1] + 1) if transform == "simplex" else (size, 1)
        # PyMC's coordinates on a simplex are the centred log weights, without the last.
        block = (np.eye(width) - 1 / width)[:-1] if width > 1 else np.ones((1, 1))
        maps.append(sparse.kron(sparse.eye_array(rows), block))
        members = sparse.kron(sparse.eye_array(rows), np.ones((1, width)), format="csr")
        simplexes.append(members[: rows * (is_spread and width > 1)])
        marks.append(np.tile([is_spread, is_scale, size == 1], (rows * width, 1)))
    to_position, members = (sparse.block_diag(each, format="csr") for each in (maps, simplexes))
    return _Layout(to_position, members, *np.vstack(marks).T)


def _is_hyperparameter(graph: Graph, variable: Tensor) -> bool:
    """Whether a variable is at the top of others' priors, and is no standardised effect.

    An independent posterior for it would ignore how the others move with it, and so count against
    close pooling.
    """
    free = set(graph.model.free_RVs)

    def parents(tensors: list[Tensor]) -> set[Tensor]:
        return free.intersection(ancestors(tensors, blockers=free))

    uses = [parents([each]) for child in free for each in child.owner.inputs]
    uses = [each for each in uses if variable in each]
    is_bounded = graph.model.rvs_to_transforms[variable] is not None
    is_alone = all(len(each) == 1 for each in uses)
    is_shared = not {"item", "annotator"} & set(graph.dims(variable.name))
    is_top = bool(uses) and not parents(variable.owner.inputs)
    return is_top and is_shared and (is_bounded or is_alone)


def _design(layout: _Layout) -> np.ndarray:
    """Signs by point and direction: the columns of a Hadamard matrix, and their mirror image.

    The bound is exact to the third order wherever directions that interact have different
    columns. So scalars, which act on all the others, get one each.
    """
    half = hadamard(POINTS // 2)
    is_scalar = layout.is_scalar[layout.is_spread]
    order, own = (~is_scalar).argsort(kind="stable").argsort(), min(is_scalar.sum(), 2)
    column = np.where(order < own, order, own + (order - own) % (len(half) - own))
    signs = np.random.default_rng(0).choice([-1, 1], len(column))
    design = np.zeros((POINTS, len(layout.is_spread)))
    design[:, layout.is_spread] = np.vstack([half, -half])[:, column] * signs
    return design
