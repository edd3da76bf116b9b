"""Means and mean squares in one pass, where NumPy would make several over a large trace."""

from numpy import ndarray

from bayescrowd.kernels import in_place


@in_place
def add_moments(draws: ndarray, origin: ndarray, means: ndarray, squares: ndarray) -> None:
    """For each column of `draws`, about its `origin`."""
    weight = 1 / len(draws)
    for draw in range(len(draws)):
        for entry in range(len(origin)):
            gap = draws[draw, entry] - origin[entry]
            means[entry] += weight * gap
            squares[entry] += weight * gap * gap
