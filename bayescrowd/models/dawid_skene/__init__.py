"""The maximum-likelihood model of Dawid and Skene (1979)."""

from bayescrowd.models.dawid_skene import kernel
from bayescrowd.models.dawid_skene.model import DawidSkene

__all__ = ["DawidSkene", "kernel"]
