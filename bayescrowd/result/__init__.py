"""What a fit holds: beliefs about items and annotators, the trace, and the tables made of them."""

from bayescrowd.result.belief import Belief, ClassBelief, RatingBelief, Variable
from bayescrowd.result.fit import Fit
from bayescrowd.result.trace import Trace

__all__ = ["Belief", "ClassBelief", "Fit", "RatingBelief", "Trace", "Variable"]
