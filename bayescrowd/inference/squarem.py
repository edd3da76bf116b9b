"""The extrapolation that speeds up EM (SQUAREM; Varadhan and Roland 2008)."""

import numpy as np


def norm(vector: np.ndarray) -> float:
    """Never 0, and with no threads, which would only burn time at these sizes."""
    return max(np.einsum("i,i", vector, vector) ** 0.5, 1e-300)


def extrapolate(path: list[np.ndarray], longest: float) -> tuple[np.ndarray, float]:
    """Where three points are heading, and the length of that leap. At 1 it is the third point."""
    step, bend = path[1] - path[0], path[2] - 2 * path[1] + path[0]
    length = min(max(norm(step) / norm(bend), 1), longest)
    return path[0] + 2 * length * step + length**2 * bend, length
