"""The posterior of the link's graph, without compiling it.

A point has every variable's entries in a row, each in prior sds from its prior mean.
"""

from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from bayescrowd.core.link import CHAINS, DRAWS
from bayescrowd.kinds.categories.link.model import Regression, Values

SCALE_COUNT, SCALE_ROUNDS = 2.0, 3
WARM_UP, FEWEST_STEPS, MOST_STEPS = 40, 2, 8


class Posterior:
    """Newton's method finds the mode, and the curvature there gives Laplace's approximation."""

    def __init__(self, regression: Regression) -> None:
        self.regression, self._shape = regression, regression.rows.offset.shape
        self._design = sparse.csr_array(design(regression) * joined(regression.scales))
        self._transposed = self._design.T.tocsr()
        self._cells = np.arange(self._shape[0]) * self._shape[1] + regression.truth
        self.mode = np.zeros((self._design.shape[1], 1))
        value, gradient = self.log_density(self.mode)
        for _ in range(50):
            self._root = linalg.cholesky(self._precision(), lower=True, check_finite=False)
            step = linalg.cho_solve((self._root, True), gradient, check_finite=False)
            if np.vdot(gradient, step) < 1e-6:
                break
            while (tried := self.log_density(self.mode + step))[0] < value:
                step /= 2
            self.mode, (value, gradient) = self.mode + step, tried
        self.log_evidence = value[0] - np.log(self._root.diagonal()).sum()

    def _chances(self, points: np.ndarray) -> np.ndarray:
        """By (item, class) and point. The points are columns."""
        # Sums along a short axis are slow unless it comes first.
        odds = (self._design @ points).reshape(*self._shape, -1).swapaxes(0, 1).copy()
        odds += self.regression.rows.offset.T[..., None]
        odds = np.exp(odds - odds.max(axis=0))
        return (odds / odds.sum(axis=0)).swapaxes(0, 1).reshape(-1, points.shape[1])

    def log_likelihood(self, points: np.ndarray) -> np.ndarray:
        """By known item and point."""
        return np.log(self._chances(points)[self._cells] + 1e-300)

    def log_density(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The graph's, up to a constant, and its gradient."""
        errors = self._chances(points)
        value = np.log(errors[self._cells] + 1e-300).sum(axis=0) - (points**2).sum(axis=0) / 2
        errors[self._cells] -= 1
        return value, -(self._transposed @ errors) - points

    def _precision(self) -> np.ndarray:
        (count, size), weighted = self._shape, self._design * self._chances(self.mode)
        rows = np.arange(count * size)
        means = (sparse.csr_array((np.ones(len(rows)), (rows // size, rows))) @ weighted).toarray()
        return (self._transposed @ weighted).toarray() - means.T @ means + np.eye(len(self.mode))

    @cached_property
    def _factor(self) -> np.ndarray:
        """Takes standard Normal noise to the approximation's."""
        return linalg.solve_triangular(self._root, np.eye(len(self.mode)), lower=True).T

    def scale_statistics(self) -> dict[str, np.ndarray]:
        """Each entry's square at the mode, and the share of its variance that the data remove."""
        both = np.array([self.mode[:, 0] ** 2, 1 - (self._factor**2).sum(axis=1)])
        return split(self.regression, both)

    def draw(
        self, rng: np.random.Generator, chains: int = CHAINS, length: int = DRAWS
    ) -> np.ndarray:
        """By chain and draw, from Hamiltonian Monte Carlo.

        The approximation's dynamics are a rotation, which is followed exactly (split HMC). Only
        the rest of the density needs steps, so a few of them give a nearly independent draw.
        """
        factor, steps = self._factor, FEWEST_STEPS

        def state(noise: np.ndarray) -> np.ndarray:
            value, gradient = self.log_density(self.mode + factor @ noise)
            return np.vstack([noise, factor.T @ gradient + noise, value])

        size, draws, moves = len(factor), [], 0
        # Where the crowd is nearly perfect, the approximation overshoots a cliff. Start inside it.
        held = state(rng.standard_normal((size, chains)) / 4)
        for turn in range(-WARM_UP, length):
            angle = rng.uniform(0.8, 1.8, chains) / steps
            speed = rng.standard_normal((size, chains))
            tried, bar = held, held[-1] - (speed**2).sum(axis=0) / 2 - rng.exponential(size=chains)
            for _ in range(steps):
                noise, speed = tried[:size], speed + angle / 2 * tried[size:-1]
                tried = state(np.cos(angle) * noise + np.sin(angle) * speed)
                speed = np.cos(angle) * speed - np.sin(angle) * noise + angle / 2 * tried[size:-1]
            accepted = tried[-1] - (speed**2).sum(axis=0) / 2 > bar
            held, moves = np.where(accepted, tried, held), moves + accepted
            if turn < 0 and turn % 5 == 4:
                steps, moves = min(steps + int(np.min(moves) < 2), MOST_STEPS), 0
            draws.append(held[:size].T)
        return np.stack(draws[WARM_UP:], axis=1) @ factor.T + self.mode[:, 0]


def with_fitted_scales(posterior: Posterior, names: list[str]) -> Posterior:
    """Let some variables' prior sds follow the known items, by MacKay's update (empirical Bayes).

    Crowds differ in which terms they need. Each learned sd counts as `SCALE_COUNT` entries.
    """
    learned = posterior.regression.scales
    for _ in range(SCALE_ROUNDS):
        scales, statistics = dict(posterior.regression.scales), posterior.scale_statistics()
        for name in names:
            squares, freedom = statistics[name]
            squares = squares * scales[name] ** 2
            if name != "weight":  # Only the weights have an sd each.
                squares, freedom = squares.sum(), freedom.sum()
            variance = (SCALE_COUNT * learned[name] ** 2 + squares) / (SCALE_COUNT + freedom)
            scales[name] = np.sqrt(variance)
        posterior = Posterior(posterior.regression._replace(scales=scales))
    return posterior


def split(regression: Regression, points: np.ndarray) -> Values:
    """The last axis, cut into the variables."""
    scales = regression.scales
    parts = np.split(points, np.cumsum([each.size for each in scales.values()])[:-1], axis=-1)
    return {
        name: part.reshape(points.shape[:-1] + scales[name].shape)
        for name, part in zip(scales, parts, strict=True)
    }


def joined(values: Values) -> np.ndarray:
    """The inverse of `split`, for one point."""
    return np.concatenate([each.ravel() for each in values.values()])


def design(regression: Regression) -> sparse.csr_array:
    """A row for each (item, class), and a column for each entry of each variable."""
    rows, scales = regression.rows, regression.scales
    count, size = rows.offset.shape
    by_class = sparse.kron(np.ones((count, 1)), sparse.eye_array(size), "csr")
    blocks = {
        "weight": rows.features.reshape(count * size, -1),
        "trust": rows.voters,
        "intercept": by_class,
        "class_selection": by_class,
        "ease_selection": rows.leads.reshape(-1, 1),
        **regression.extra,
    }
    if "matrix" in scales:
        blocks["matrix"] = sparse.kron(rows.spread, sparse.eye_array(size), "csr")
    return sparse.hstack([sparse.csr_array(blocks[name]) for name in scales], "csr")
