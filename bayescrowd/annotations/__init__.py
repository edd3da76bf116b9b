"""The validated table of labels."""

from bayescrowd.annotations.table import Annotations

__all__ = ["Annotations"]
