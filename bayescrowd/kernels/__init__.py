"""Numba loops over plain arrays. They check no index: `Problem` has done that."""

from numba import njit

# Cached on disk, so only the first use compiles; free of the GIL, so chains run in threads.
compiled = njit(cache=True, nogil=True, error_model="numpy")
inlined = njit(inline="always", error_model="numpy")
