"""Numba loops over plain arrays. They check no index: `Problem` has done that."""

from numba import njit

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
