"""The validated table of labels, and the integer-coded view of it that models get."""

from bayescrowd.annotations.problem import Problem
from bayescrowd.annotations.table import Annotations

__all__ = ["Annotations", "Problem"]
