"""Community-based Bayesian classifier combination."""

from bayescrowd.models.cbcc import kernel
from bayescrowd.models.cbcc.model import CBCC

__all__ = ["CBCC", "kernel"]
