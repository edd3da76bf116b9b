"""Hard items. The kernel's matrices are indexed (annotator, given, perceived)."""

from bayescrowd.models.hard_items import kernel
from bayescrowd.models.hard_items.model import HardItems

__all__ = ["HardItems", "kernel"]
