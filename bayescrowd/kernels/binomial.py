"""Binomial draws for the small counts that Gibbs steps make by the thousand."""

from numpy.random import Generator

from bayescrowd.kernels import internal

MOST_AT_ONCE = 512
"""The chance of no hit among so many cannot underflow."""


@internal
def binomial(rng: Generator, count: int, chance: float) -> int:
    """By inversion. Numba's own takes twice as long at these sizes, and seconds to compile."""
    rarer = chance if chance < 0.5 else 1 - chance
    odds, hits, left = rarer / (1 - rarer), 0, count
    while left:
        trials = left if left < MOST_AT_ONCE else MOST_AT_ONCE
        left -= trials
        mass, found = _power(1 - rarer, trials), 0
        uniform = rng.random() - mass
        while uniform > 0 and found < trials:
            mass *= odds * (trials - found) / (found + 1)
            uniform -= mass
            found += 1
        hits += found
    return hits if chance < 0.5 else count - hits


@internal
def _power(base: float, exponent: int) -> float:
    """By squaring, where `**` would call the slower `pow`."""
    result = 1.0
    while exponent:
        result *= base if exponent & 1 else 1.0
        base, exponent = base * base, exponent >> 1
    return result
