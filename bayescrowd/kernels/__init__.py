"""Numba loops over plain arrays. They check no index: `Problem` has done that."""

import numpy as np
from numba import njit
from numba.core import event

from bayescrowd.kernels.collector import CollectorPause

event.register("numba:compile", CollectorPause())

NO_RNG = np.random.default_rng(0)
"""For a kernel that is told not to draw. Given None, Numba would compile it a second time."""

# Cached on disk, so only the first use compiles; free of the GIL, so chains run in threads.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
compiled = njit(**_OPTIONS)
inlined = njit(inline="always", error_model="numpy")

# The rest can make no array, so they count no references, and both compile and run sooner.
in_place = njit(**_OPTIONS, _nrt=False)
# Only compiled code can call these two. They are compiled again for each literal that an argument
# might be, so a counter that is passed to them starts at `np.intp(0)`.
_INNER = _OPTIONS | {"cache": False, "_nrt": False, "no_cpython_wrapper": True}
internal = njit(**_INNER, forceinline=True)
nested = njit(**_INNER)  # for a long one that is called in several places
