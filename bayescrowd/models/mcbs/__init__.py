"""The consensus bias sensitive model of Kara et al."""

from bayescrowd.models.mcbs import kernel
from bayescrowd.models.mcbs.model import MCBS

__all__ = ["MCBS", "kernel"]
