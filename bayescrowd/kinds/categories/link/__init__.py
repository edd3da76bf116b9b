"""The link from what a crowd perceives to the truth, for categories."""

from bayescrowd.kinds.categories.link.link import ClassLink

__all__ = ["ClassLink"]
