"""`Fit`, and the trace that holds its result."""

from bayescrowd.result.fit import Fit

__all__ = ["Fit"]
