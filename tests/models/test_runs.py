"""The kernels' vector arithmetic against NumPy, and the collector's pause while they compile."""

import gc

import numpy as np
import pytest
from numba import njit

from bayescrowd.kernels.runs import add_run, copy_run, multiply_run


@njit
def each_step(like, target, source):
    copy_run(like, target, 1, source, 3)
    multiply_run(like, target, 1, source, 2)
    add_run(like, target, 1, source, 0)
    multiply_run(like, target, 1, 0.5, 0)


@pytest.mark.parametrize("like", [(0,) * 5, *map(np.empty, (1, 3, 4, 9))])
def test_a_run_changes_as_in_numpy_and_its_neighbours_do_not(like):
    size, (target, source) = len(like), np.random.default_rng(0).random((2, 12))
    expected = target.copy()
    expected[1 : 1 + size] = (source[3 : 3 + size] * source[2 : 2 + size] + source[:size]) * 0.5
    each_step(like, target, source)
    np.testing.assert_array_equal(target, expected)


def test_an_array_with_gaps_is_refused():
    with pytest.raises(TypeError, match="contiguous"):
        each_step((0, 0), np.zeros(24)[::2], np.zeros(12))


@pytest.mark.parametrize("module", ["bayescrowd.kernel", "another.package"])
def test_the_collector_pauses_only_for_a_kernel_and_resumes_even_after_a_fault(module, monkeypatch):
    def faulty():
        return object()

    faulty.__module__, paused, disable = module, [], gc.disable
    monkeypatch.setattr(gc, "disable", lambda: paused.append(disable()))
    with pytest.raises(Exception, match="object"):
        njit(faulty)()
    assert len(paused) == module.startswith("bayescrowd")
    assert gc.isenabled()
