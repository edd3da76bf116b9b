"""The kernels' binomial draws, against SciPy's distribution."""

import numba
import numpy as np
import pytest
from scipy import stats

from bayescrowd.kernels.binomial import binomial


@numba.njit
def many(rng, count, chance):
    return [binomial(rng, count, chance) for _ in range(20_000)]


@pytest.mark.parametrize(("count", "chance"), [(1, 0.3), (7, 0.9), (512, 0.5), (3000, 0.02)])
def test_draws_have_the_binomial_distribution(count, chance):
    drawn = np.bincount(many(np.random.default_rng(0), count, chance), minlength=count + 1)
    gaps = drawn.cumsum() / 20_000 - stats.binom.cdf(range(count + 1), count, chance)
    assert np.abs(gaps).max() < 0.012


@pytest.mark.parametrize("chance", [0.0, 1.0])
def test_a_sure_outcome_is_always_drawn(chance):
    assert set(many(np.random.default_rng(0), 600, chance)) == {600 * chance}
