"""`Fit`, and the trace that holds its result."""

from bayescrowd.result.fit import Fit, require_fit

__all__ = ["Fit", "require_fit"]
