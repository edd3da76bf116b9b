"""Independent Bayesian classifier combination."""

from bayescrowd.models.ibcc import kernel
from bayescrowd.models.ibcc.model import IBCC

__all__ = ["IBCC", "kernel"]
